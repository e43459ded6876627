"""Records what a corpus still lacks, within a time limit."""

import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from eegraph_tune.choose import corpus as corpora
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.corpus import Case, Corpus, Key, Origin
from eegraph_tune.choose.recording.catalogue import Recipe
from eegraph_tune.choose.recording.graphs import Prepared, prepare_all
from eegraph_tune.choose.recording.recorder import Recorder
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.measure.bench import Opener
from eegraph_tune.measure.device_session import DeviceSession, open_session
from eegraph_tune.support import host
from eegraph_tune.support.files import check_destination

_CLOSING_SECONDS = 4.0
_PREPARING_SHARE = 0.4


class Part(NamedTuple):
    """What one step adds to a case."""

    key: Key
    sampler: str | None
    """None for the full graph."""
    metered: bool

    def can_follow(self, case: Case | None) -> bool:
        """False if a part that it builds on has failed."""
        if self.metered:
            return bool(case and self.sampler in case.parts)
        return bool(case or not self.sampler)


class _Unkept:
    """A recording's measurements go to its corpus, and not to the user's store."""

    def find(self, *_: object, **__: object) -> None:
        return None

    save = withdraw = find


def record(
    recipes: Sequence[Recipe],
    backend: str,
    graphs: Path,
    seconds: float,
    output: Path,
    opener: Opener = open_engine,
    again: Collection[str] = (),
) -> Corpus:
    """Times come first, then energy. The cases of the algorithms in `again` are recorded anew."""
    check_destination(output)
    budget = Budget(seconds - _CLOSING_SECONDS)
    earlier = corpora.read(output) if output.exists() else None
    with (
        tempfile.TemporaryDirectory() as work,
        open_session(opener, EngineOptions(backend), _Unkept(), fresh=True) as session,
        ThreadPoolExecutor(1) as beside,
    ):
        recorder, corpus = Recorder(session), earlier or Corpus(_origin(session))
        if corpus.origin.device != session.device.name:
            raise InputError(f"{output} was recorded on {corpus.origin.device}; name a new file")
        kept = {key: case for key, case in corpus.cases.items() if case.algorithm not in again}
        lacking = {one: list(_lacking(one, kept, session.has_sensor)) for one in recipes}
        queries = {part.key[1] for parts in lacking.values() for part in parts}
        compiling = beside.submit(recorder.warm_up, queries)
        wanted = [recipe for recipe in recipes if lacking[recipe]]
        prepared = prepare_all(wanted, graphs, Path(work), budget.part(_PREPARING_SHARE), _say)
        compiling.result()
        corpora.write(output, corpus)
        steps = [(one, part) for one in prepared for part in lacking[one.recipe]]
        for one, part in sorted(steps, key=lambda step: step[1].metered):
            case = corpus.cases.get(part.key)
            if budget.left and part.can_follow(case) and (case := _take(recorder, one, part, case)):
                corpus.add(case)
                corpora.append(output, case)
        corpora.write(output, corpus)
    return corpus


def _lacking(recipe: Recipe, cases: dict[Key, Case], has_sensor: bool) -> Iterator[Part]:
    for capped, queries in ((False, recipe.timed), (True, recipe.capped)):
        for query in queries.split():
            case = cases.get(key := (recipe.name, query, capped))
            recorded = case.parts if case else {}
            is_metered = has_sensor and not capped and query in recipe.metered.split()
            samplers = recipe.samplers_for(query)
            yield from (Part(key, one, False) for one in (None, *samplers) if one not in recorded)
            for one in (None, *samplers[:1]) if is_metered else ():
                if not (one in recorded and recorded[one].metered):
                    yield Part(key, one, True)


def _take(recorder: Recorder, prepared: Prepared, part: Part, case: Case | None) -> Case | None:
    """The case with this part, or None if that fails."""
    (graph, query, capped), sampler, metered = part
    title = f"{graph} {query}{' capped' * capped}, {sampler or 'full'}{', metered' * metered}"
    began, add = perf_counter(), recorder.metered if metered else recorder.timed
    try:
        if case is None or not (sampler or metered):
            case = recorder.blank(prepared, query, capped)
        case = add(prepared, case, sampler)
    except (TuneError, OSError) as error:
        _say(f"{title} failed: {error}")
        return None
    _say(f"{title}: {perf_counter() - began:.2f} s")
    return case


def _origin(session: DeviceSession) -> Origin:
    key, sensor, idle = session.key, session.meter.sensor, session.idle()
    return Origin(
        *(corpora.VERSION, key.backend, key.name, key.driver, key.kernel_hash, host.cores()),
        sensor.name if sensor and idle else None,
        idle.watts if idle else None,
        datetime.now(UTC).date().isoformat(),
    )


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
