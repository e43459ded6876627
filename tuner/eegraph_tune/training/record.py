"""Records a corpus within a time limit. The same command again adds what is still missing.

python -m eegraph_tune.corpus.record --backend cuda --graphs DIR --seconds 380 --output FILE
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from eegraph_tune.engines import BACKENDS, choose_backend, open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.measure.device_session import open_session
from eegraph_tune.measure.records import Measurement
from eegraph_tune.measure.worker_session import Opener
from eegraph_tune.model import records
from eegraph_tune.model.records import Case, Corpus, Key, Origin, Record
from eegraph_tune.search.budget import Budget
from eegraph_tune.support.files import check_destination
from eegraph_tune.training.catalogue import CATALOGUES, Recipe
from eegraph_tune.training.prepare import Prepared, prepare_all
from eegraph_tune.training.recorder import Recorder

_CLOSING_SECONDS = 4.0
_IDLE_SECONDS = 0.2
_PREPARING_SHARE = {"cuda": 0.16, "cpu": 0.5}
_ENERGY_SHARE = 0.34
_WIDE_SHARE = 0.055
_ENERGY_CASE_SECONDS = 4.0
_LENT_SHARE = 0.15
"""Of the time for energy, what timing may take if it runs late."""
_LEAST_PACE = 0.6

Job = tuple[Prepared, Key]


def record(
    recipes: Sequence[Recipe],
    backend: str,
    graphs: Path,
    seconds: float,
    output: Path,
    opener: Opener = open_engine,
    again: bool = False,
) -> Corpus:
    """`again` also times the cases that are there, and keeps the lower of each two times."""
    check_destination(output)
    budget = Budget(seconds - _CLOSING_SECONDS)
    earlier = records.read(output) if output.exists() else None
    if earlier and not again:
        recipes = [recipe for recipe in recipes if not _is_recorded(recipe, earlier)]
        if not recipes:
            return earlier
    with (
        tempfile.TemporaryDirectory() as work,
        open_session(opener, EngineOptions(backend), _Unkept(), fresh=True) as session,
        ThreadPoolExecutor(1) as beside,
    ):
        recorder, meter = Recorder(session), session.meter
        compiling = beside.submit(
            recorder.warm_up, {q for one in recipes for q in one.timed.split()}
        )
        prepared = prepare_all(
            recipes, graphs, Path(work), budget.part(_PREPARING_SHARE[backend]), _say
        )
        compiling.result()
        idle = meter.window(_IDLE_SECONDS)
        corpus = _resumed(
            earlier, records.origin_of(session.device, session.modelled_hash, meter, idle), output
        )
        records.write(output, corpus)
        _say(f"{len(prepared)} graphs are ready, and {budget.left:.0f} s are left")
        recording = _Recording(recorder, corpus, output, budget)
        recording.run(prepared, seconds, not meter.obstacle, again)
        if meter.obstacle:
            _say(f"energy is not metered: {meter.obstacle}")
        records.write(output, corpus)
    return corpus


def _is_recorded(recipe: Recipe, corpus: Corpus) -> bool:
    """Whether the corpus has all that it asks for, so that its graph need not be built."""
    wanted: list[tuple[str, bool, Container[Key]]] = [
        (recipe.timed, False, corpus.cases),
        (recipe.capped, True, corpus.cases),
        (recipe.metered if corpus.origin.sensor else "", False, corpus.energy),
        (recipe.wide, False, corpus.wide),
    ]
    return all(
        (recipe.name, query, capped) in recorded
        for queries, capped, recorded in wanted
        for query in queries.split()
    )


class _Unkept:
    """A recording's measurements go to its corpus, and not to the user's store."""

    def find(self, scope: str, subject: str) -> None:
        return None

    def save(self, scope: str, subject: str, measurement: Measurement, reusable: bool) -> None:
        return None

    def withdraw(self, scope: str, subject: str) -> None:
        return None


def _resumed(earlier: Corpus | None, origin: Origin, output: Path) -> Corpus:
    if earlier is None:
        return Corpus(origin)
    if (earlier.origin.device, earlier.origin.kernel_hash) != (origin.device, origin.kernel_hash):
        raise InputError(
            f"{output} was recorded on another device or other kernels; name a new file"
        )
    return earlier


class _Recording:
    def __init__(self, recorder: Recorder, corpus: Corpus, output: Path, budget: Budget) -> None:
        self._recorder, self._corpus = recorder, corpus
        self._output, self._budget = output, budget

    def run(
        self, prepared: Sequence[Prepared], seconds: float, has_sensor: bool, again: bool
    ) -> None:
        """Time first. What that leaves goes to the wide space and to energy."""
        corpus, budget = self._corpus, self._budget
        timed = [
            job
            for one in prepared
            for job in (*_jobs(one, one.recipe.timed), *_jobs(one, one.recipe.capped, True))
            if again or job[1] not in corpus.cases
        ]
        wide = [
            j for one in prepared for j in _jobs(one, one.recipe.wide) if j[1] not in corpus.wide
        ]
        by_graph = [_jobs(one, one.recipe.metered) for one in prepared if has_sensor]
        turns = sorted((pair for jobs in by_graph for pair in enumerate(jobs)), key=lambda p: p[0])
        metered = [job for _, job in turns if job[1] not in corpus.energy]

        wide_seconds = seconds * _WIDE_SHARE if wide else 0
        energy_seconds = min(seconds * _ENERGY_SHARE, len(metered) * _ENERGY_CASE_SECONDS)
        planned = budget.left - wide_seconds - energy_seconds
        self._time(timed, Budget(planned), Budget(planned + _LENT_SHARE * energy_seconds))
        allowed = Budget(min(wide_seconds, budget.left))
        for done, (one, key) in enumerate(wide):
            if key in corpus.cases and (share := allowed.left / (len(wide) - done)):
                self._do("wide", key, self._recorder.wide, one, corpus.cases[key], share)
        for one, key in metered:
            if key in corpus.cases and budget.left > _ENERGY_CASE_SECONDS:
                self._do("energy", key, self._recorder.energy, one, corpus.cases[key])

    def _time(self, jobs: Sequence[Job], budget: Budget, limit: Budget) -> None:
        """Each case is allowed its part of what is left. Cases that overrun tighten the rest."""
        weights = [_weight(job) for job in jobs]
        for done, (one, key) in enumerate(jobs):
            if limit.left:
                share = weights[done] * max(_LEAST_PACE, budget.left / sum(weights[done:]))
                self._do("time", key, self._recorder.case, one, *key[1:], share)

    def _do(self, what: str, key: Key, job: Callable[..., Record], *arguments: Any) -> None:
        before, title = self._budget.left, f"{key[0]} {key[1]}{' capped' * key[2]}, {what}"
        try:
            made = job(*arguments)
        except (TuneError, OSError) as error:
            _say(f"{title} failed: {error}")
            return
        if isinstance(made, Case) and key in self._corpus.cases:
            made = self._corpus.cases[key].least(made)
        self._corpus.add(made)
        records.append(self._output, made)
        _say(f"{title}: {before - self._budget.left:.2f} s, {self._budget.left:.0f} s left")


def _jobs(prepared: Prepared, queries: str, capped: bool = False) -> list[Job]:
    return [(prepared, (prepared.recipe.name, name, capped)) for name in queries.split()]


def _weight(job: Job) -> float:
    """The seconds that a case is planned for on a large GPU. Its least trials may take longer."""
    prepared, (_, query, capped) = job
    traits = prepared.full.traits_for(query)
    levels = sum(stretch.levels for stretch in traits.walks[0].stretches)
    deep = levels / 1500 if query not in ("cc", "pr") else 0
    return 0.4 + deep + traits.edges / 7e7 * (2 if capped or query == "pr" or ":" in query else 1)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Record a corpus, or add what one still lacks.")
    parser.add_argument("--backend", choices=BACKENDS, required=True)
    parser.add_argument("--graphs", type=Path, required=True, help="the folder of public graphs")
    parser.add_argument("--seconds", type=float, required=True, help="the limit on the whole run")
    parser.add_argument("--output", type=Path, required=True, help="a .jsonl.gz file")
    parser.add_argument(
        "--again",
        action="store_true",
        help="on a noisy host: time every case once more, and keep the least",
    )
    given = parser.parse_args()
    try:
        if not given.graphs.is_dir():
            raise InputError(f"{given.graphs} is not a folder")
        backend = choose_backend(given.backend)
        corpus = record(
            CATALOGUES[backend],
            backend,
            given.graphs,
            given.seconds,
            given.output,
            again=given.again,
        )
    except TuneError as error:
        _say(str(error))
        sys.exit(error.exit_status)
    print(f"{len(corpus.cases)} cases, {len(corpus.energy)} metered, {len(corpus.wide)} wide")
