"""Records one case at a time, through the same worker and timer as live trials."""

import math
import random
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import median_low

import numpy as np

from eegraph_tune import space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines import planning
from eegraph_tune.engines.base import EngineOptions, MemoryPlan
from eegraph_tune.errors import TuneError
from eegraph_tune.formats import native
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import typical_sources
from eegraph_tune.graph.traits import examine
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.live import LiveTrialRunner, Pace, TrialGraph
from eegraph_tune.measure.records import PhaseName, Trial
from eegraph_tune.measure.timing import TimingEffort
from eegraph_tune.measure.trial_runner import until
from eegraph_tune.model.cases import timings_of, window_of
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.records import Case, Energy, GraphTimings, Wide, Window
from eegraph_tune.search.budget import Budget
from eegraph_tune.space import wide
from eegraph_tune.space.config import Config
from eegraph_tune.training import shapes
from eegraph_tune.training.catalogue import THESIS
from eegraph_tune.training.posing import posed
from eegraph_tune.training.prepare import Prepared, StoredGraph

_BRIEF, _BRIEFER = TimingEffort(0, 0.008, 0.05), TimingEffort(0, 0.002, 0.05)
_ON_FULL = Pace(_BRIEF, _BRIEF, 0.1, short_timings=0, verified=False)
_ON_SAMPLE = replace(_ON_FULL, query=_BRIEFER, shared=_BRIEFER)
_PACES = {
    "cuda": (_ON_FULL, _ON_SAMPLE),
    "cpu": (replace(_ON_FULL, query=TimingEffort(0.02, 0.1, 0.03)), _ON_FULL),  # it is noisier
}

_MARGINS = 2.0, 4.0
"""The least and the most that a loser runs, in multiples of the leader. The budget decides."""
_ONE_QUERY_MARGIN = 1.6
"""A query runs on while it could bring setup and one query within this multiple of the best."""
_LEAST_DEADLINE_SECONDS = 0.0004
_COSTLY_SETUP_SECONDS = 0.05
_FULL_SHARE = 0.65
_QUICKEST, _QUICKEST_WITH_SETUP = 5, 2
_SLOWEST_METERED_SECONDS = 0.06
_THESIS_SHARE = 0.25
"""Of the metered cases, those in which all of the thesis's variants are metered too."""


@cache
def _graph(path: Path) -> Graph:
    return native.read(path, verify=False)


def _problem(stored: StoredGraph, query: str) -> Problem:
    return posed(_graph(stored.path), query)


class Recorder:
    def __init__(self, session: DeviceSession) -> None:
        self._session, self._backend = session, session.device.backend
        self._modes = planning.memory_modes(session.device, ())

    def warm_up(self, queries: Iterable[str]) -> None:
        """Compile for these kinds of query, and the types that the corpus's graphs have."""
        tiny = with_random_weights(shapes.draw("powerlaw", 8, 4), 1)
        heavy = replace(tiny, weights=np.full(tiny.edges, 1 << 30, np.uint32))
        graphs = tiny, heavy, shapes.VARIATIONS["real"](tiny)
        problems = [posed(graph, query) for query in queries for graph in graphs]
        kinds = {
            (one.algorithm, bool(one.ends), one.algorithm.value_type(one.graph)): one
            for one in problems
        }
        self._session.start([(problem, self._candidates(problem)) for problem in kinds.values()])

    def case(self, prepared: Prepared, query: str, capped: bool, seconds: float) -> Case:
        problem, recipe = _problem(prepared.full, query), prepared.recipe
        needs = self._needs(problem, None)
        limit = _cap(needs) if capped else None
        needs = self._needs(problem, limit) if capped else needs
        needs = {c: needs[c] for c in _worth_timing(problem, needs)}
        shares = {config: one.resident_share for config, one in needs.items()}

        def timings(stored: StoredGraph, allowed: float) -> GraphTimings:
            sampled = stored is not prepared.full
            own = {c: share for c, share in shares.items() if c.predictable or not sampled}
            runner = self._runner(stored, query, own, sampled)
            configs = sorted(own, key=_timing_order)
            certain = [] if sampled else [c for c in configs if not any(_timing_order(c))]
            trials = time_all(runner, configs, allowed, 1 + seconds, self._thesis(problem), certain)
            if problem.ends:  # as `--instant` examines it
                graph = _graph(stored.path)
                sources = typical_sources(graph, problem.ends.sources)
                return timings_of(examine(graph, sources), trials)
            return timings_of(stored.traits_for(query), trials)

        full = timings(prepared.full, seconds * _FULL_SHARE)
        if not full.download:
            raise TuneError("no configuration finished")
        drawn = {} if problem.ends else prepared.capped_samples if capped else prepared.samples
        each = max(0.15, seconds * (1 - _FULL_SHARE) / max(1, len(drawn)))
        samples = {name: timings(stored, each) for name, stored in drawn.items()}
        rows = {c.name: (n.device_bytes, n.host_bytes, n.resident_share) for c, n in needs.items()}
        credit, kind = recipe.public.credit if recipe.public else None, QueryKind.of(problem)
        return Case(
            *(recipe.name, kind.algorithm, limit, recipe.family, credit, rows, full, samples),
            parameters=dict(kind.parameters),
            together=kind.together,
        )

    def wide(self, prepared: Prepared, case: Case, seconds: float) -> Wide:
        """The standard list goes first and sets the bounds; the rest follow in a random order."""
        self._cap_memory(None)
        listed = wide.configs(self._backend, _problem(prepared.full, case.algorithm), ("device",))
        random.Random(0).shuffle(listed)
        known = [c for c in _by_time(case, 0) if c.memory == "device"]
        shares = dict.fromkeys([*known, *listed], 1.0)
        runner = self._runner(prepared.full, case.algorithm, shares, False)
        trials = time_all(runner, list(shares), 0.7 * seconds, 0.3 * seconds)
        return Wide(case.graph, case.algorithm, len(shares), timings_of(case.full.traits, trials))

    def energy(self, prepared: Prepared, case: Case) -> Energy:
        self._cap_memory(None)
        resident, once = _by_time(case, 0), _by_time(case, 1)
        field, query = self._field(case, resident, once), case.query.name
        if random.Random(case.graph + query).random() < _THESIS_SHARE:
            variants = self._thesis(_problem(prepared.full, query))
            field += [config for config in variants if config in resident and config not in field]
        shares = {config: case.needs[config.name][2] for config in field}
        runner = self._runner(prepared.full, query, shares, False)

        def windows(configs: list[Config], phase: PhaseName) -> dict[str, Window]:
            for config in configs:
                runner.time(config, until(5.0))
                runner.meter(config, phase, long=False)
            found = {
                t.config.name: window_of(t.phase(phase))
                for t in runner.trials()
                if t.config in configs
            }
            return {name: window for name, window in found.items() if window}

        queries = windows(random.Random(0).sample(field, len(field)), "query")
        timed = {config: case.full.runs[config.name].placement for config in field}
        mapped = [c for c in field if c.memory == "zero-copy"]
        mapped = [c for c in mapped if case.full.setups[timed[c]] < _SLOWEST_METERED_SECONDS]
        firsts = {timed[config]: config for config in (resident[0], once[0], *mapped[:1])}
        setups = windows(list(firsts.values()), "setup")
        download = windows(field[:1], "download").get(field[0].name)
        return Energy(case.graph, query, queries, setups, download)

    def _candidates(self, problem: Problem) -> list[Config]:
        return space.candidates(self._backend, problem, self._modes)

    def _thesis(self, problem: Problem) -> list[Config]:
        named = {} if problem.ends else space.SPACES[self._backend].aliases(problem.algorithm)
        return [named[name] for name in THESIS if name in named]

    def _cap_memory(self, limit: int | None) -> None:
        self._session.worker.reopen(EngineOptions(self._backend, memory_limit=limit))

    def _needs(self, problem: Problem, limit: int | None) -> dict[Config, MemoryPlan]:
        self._cap_memory(limit)
        configs = self._candidates(problem)
        return dict(zip(configs, self._session.needs(problem, configs), strict=True))

    def _runner(
        self, stored: StoredGraph, query: str, shares: Mapping[Config, float], sampled: bool
    ) -> LiveTrialRunner:
        graph = TrialGraph(_problem(stored, query), [stored.source(query)], sampled)
        self._session.forget()  # the same job under another cap, or for energy, is measured anew
        return LiveTrialRunner(self._session, graph, graph, shares, _PACES[self._backend][sampled])

    def _field(self, case: Case, resident: list[Config], once: list[Config]) -> list[Config]:
        """The likeliest winners, the baseline, and another kind in a random memory mode."""
        field = list(dict.fromkeys([*resident[:_QUICKEST], *once[:_QUICKEST_WITH_SETUP]]))
        kinds = {(c.balance, c.activation, c.memory) for c in field}
        unlike = [c for c in resident if (c.balance, c.activation, c.memory) not in kinds]
        mode = random.Random(str(case.key)).choice(("device", *self._modes))
        unlike.sort(key=lambda config: config.memory != mode)
        baseline = space.baseline(self._backend, case.query.definition)
        others = [c for c in (baseline, *unlike) if c and c in resident and c not in field]
        brief = (c for c in others if case.full.runs[c.name].seconds < _SLOWEST_METERED_SECONDS)
        return field + list(dict.fromkeys(brief))[:2]


def _worth_timing(problem: Problem, needs: Mapping[Config, MemoryPlan]) -> list[Config]:
    fitting = [config for config, one in needs.items() if not one.shortfall]
    resident = any(config.memory == "device" for config in fitting)
    return [config for config in fitting if space.may_repay(problem, config, resident)]


def _timing_order(config: Config) -> tuple[bool, bool]:
    """If time runs out, it should be on the placements that seldom win."""
    return config.memory != "device", config.layout in ("coo", "ell", "hyb")


def time_all(
    runner: LiveTrialRunner,
    configs: list[Config],
    seconds: float,
    overtime: float,
    spared: Collection[Config] = (),
    certain: Collection[Config] = (),
) -> list[Trial]:
    """Time each configuration, or bound it. Those `spared`, and each mode's first, get longer.

    Past the `overtime`, only those that are `certain` still get a turn.
    """
    budget, limit, generous = Budget(seconds), Budget(seconds + overtime), seconds / 6
    placements = list(dict.fromkeys(map(runner.placement, configs)))
    ordered = sorted(configs, key=lambda config: placements.index(runner.placement(config)))
    quickest = cheapest = math.inf
    first_setups: dict[str, tuple[str | None, float]] = {}
    for done, config in enumerate(ordered):
        placement, setup = first_setups.get(config.memory, (None, 0.0))
        costly = config.memory != "device" and setup > max(_COSTLY_SETUP_SECONDS, 3 * cheapest)
        late = not limit.left and config not in certain
        if late or (costly and placement != runner.placement(config)):
            continue
        least, most = (margin * quickest for margin in _MARGINS)
        deadline = max(
            least, min(most, budget.left / (len(ordered) - done)), _LEAST_DEADLINE_SECONDS
        )
        if config in spared or placement is None:
            deadline = max(deadline, generous)
        runner.time(config, partial(_allowance, deadline, cheapest))
        trial = runner.trial(config)
        if trial and trial.setup:
            first_setups.setdefault(config.memory, (trial.placement, trial.setup.seconds))
        if trial and trial.status == "ok" and trial.setup and trial.query:
            quickest = min(quickest, trial.query.seconds)
            cheapest = min(cheapest, trial.query.seconds + trial.setup.seconds)
    return runner.trials()


def _allowance(deadline: float, cheapest: float, setup: float) -> float:
    return max(deadline, _ONE_QUERY_MARGIN * cheapest - setup)


def _cap(needs: Mapping[Config, MemoryPlan]) -> int:
    """Vertex state and a quarter of the edge bytes, and never room for the whole graph."""
    mapped = [one for config, one in needs.items() if config.memory == "zero-copy"]
    whole = min(one.device_bytes for config, one in needs.items() if config.memory == "device")
    return min(
        median_low(one.device_bytes for one in mapped) + mapped[0].host_bytes // 4, whole - 1
    )


def _by_time(case: Case, setups: int) -> list[Config]:
    """The configurations that were measured, by their query and so many setups."""
    timings = case.full
    costs = {
        name: run.seconds + setups * timings.setups[run.placement]
        for name, run in timings.runs.items()
        if run.status == "ok"
    }
    return [Config.parse(name) for name in sorted(costs, key=costs.__getitem__)]
