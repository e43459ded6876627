"""Records one case at a time, by the race that `recommend` runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from statistics import median_low

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.choose import storage
from eegraph_tune.choose.corpus import Case, Timings, parsed
from eegraph_tune.choose.forecast import Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Situation
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.choose.race import Race, Rules
from eegraph_tune.choose.recording import shapes
from eegraph_tune.choose.recording.graphs import Prepared, StoredGraph, posed
from eegraph_tune.engines import planning, space
from eegraph_tune.engines.base import EngineOptions, MemoryPlan
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import TuneError
from eegraph_tune.graph.sources import typical_sources
from eegraph_tune.graph.traits import examine
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.measured_trials import MeasuredTrials, Pace, TrialGraph
from eegraph_tune.measure.timing import TimingEffort

_ON_GPU = Pace(TimingEffort(0, 0.002, 0.05), 0.1, verified=False)
_ON_CPU = replace(_ON_GPU, query=TimingEffort(0.02, 0.1, 0.03))  # it is noisier
_SAMPLE_WINDOW_SECONDS = 0.2
"""A sample draws little above the idle power, so its window is longer."""

_FIELD, _FIELD_WITH_SETUP = 36, 8
"""So many of the prior's favourites are timed: for a resident graph, and for one query."""
_METERED, _METERED_FOR_ONE_QUERY = 3, 2
_SLOWEST_METERED_SECONDS = 0.1


class Recorder:
    """Each method gives a case with one more part."""

    def __init__(self, session: DeviceSession) -> None:
        self._session, self._device = session, session.device
        self._modes = planning.memory_modes(session.device, ())
        self._prior, _ = storage.find(self._device.backend)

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

    def blank(self, prepared: Prepared, query: str, capped: bool) -> Case:
        """A case with its candidates, and no run yet."""
        problem, recipe = prepared.full.problem(query), prepared.recipe
        needs = self._needs(problem, None)
        limit = _cap(needs) if capped else None
        needs = self._needs(problem, limit) if capped else needs
        traits, kind = prepared.full.traits_for(query), QueryKind.of(problem)
        if problem.ends:  # as `--instant` examines it
            traits = examine(problem.graph, typical_sources(problem.graph, problem.ends.sources))
        return Case(
            *(recipe.name, kind.algorithm, limit, recipe.family),
            recipe.public.credit if recipe.public else None,
            {c.name: (n.device_bytes, n.host_bytes, n.resident_share) for c, n in needs.items()},
            Timings(traits, [], None, {}),
            {},
            dict(kind.parameters),
            kind.together,
            kernels=self._session.digests[kind.algorithm],
        )

    def timed(self, prepared: Prepared, case: Case, sampler: str | None) -> Case:
        """The prior's favourites, and all that it has not seen: on the full graph, or a sample."""
        stored = prepared.samples[sampler, case.key[2]] if sampler else None
        tried = self._race(prepared, case, stored, self._field(case)).tried()
        traits = stored.traits_for(case.query.name) if stored else case.full.traits
        timings = Timings.of(traits, tried, self._share(case, stored) if stored else 1.0)
        if not (sampler or timings.download):
            raise TuneError("no configuration finished")
        return case.with_part(sampler, timings)

    def metered(self, prepared: Prepared, case: Case, sampler: str | None) -> Case:
        """The likeliest winners and the thesis's variants: on the full graph, or on a sample."""
        quickest = _by_time(case.full, 0)[:_METERED]
        if not sampler:  # and the quickest with their setup, for 1,000 queries and for one
            quickest += _by_time(case.full, 1 / 1000)[:_METERED]
            quickest += _by_time(case.full, 1)[:_METERED_FOR_ONE_QUERY]
        variants = [c for c in self._references(prepared, case) if c in _by_time(case.full, 0)]
        brief = all(case.full.runs[c.name].seconds < _SLOWEST_METERED_SECONDS for c in variants)
        field = list(dict.fromkeys([*quickest, *variants * brief]))
        stored = prepared.samples[sampler, False] if sampler else None
        race = self._race(prepared, case, stored, field, patient=field)
        race.follow(race.meter(field, race.budget))
        old = case.parts[sampler]
        new, idle = Timings.of(old.traits, race.tried()), race.trials.idle_watts()
        queries = {name: run.watts for name, run in new.runs.items() if run.watts}
        others = new.watts | ({"idle": idle} if idle else {})
        return case.with_part(sampler, old.with_watts(queries, others))

    def _race(
        self,
        prepared: Prepared,
        case: Case,
        sample: StoredGraph | None,
        field: Sequence[Config],
        patient: Sequence[Config] = (),
    ) -> Race:
        """A race after its first look, in which a query runs on while it could win with setup."""
        stored, query, session = sample or prepared.full, case.query.name, self._session
        session.worker.reopen(EngineOptions(self._device.backend, memory_limit=case.memory_limit))
        session.forget()  # the same job under another cap, or for energy, is measured anew
        problem, pace = stored.problem(query), _ON_GPU if self._device.on_gpu else _ON_CPU
        if sample:
            problem = replace(problem, device_share=self._share(case, sample))
            pace = replace(pace, window_seconds=_SAMPLE_WINDOW_SECONDS)
        references = (*patient, *self._references(prepared, case))
        field = list(dict.fromkeys([*field, *references]))
        shares = {config: case.needs[config.name][2] for config in field}
        graph = TrialGraph(problem, [stored.source(query)], stands_in=bool(sample))
        rules = Rules(Goal(resident=bool(sample)), references=references)
        race = Race(MeasuredTrials(session, graph, shares, pace=pace), rules)
        race.follow(race.first_look(field))
        return race

    def _share(self, case: Case, sample: StoredGraph) -> float:
        return self._device.share_for(sample.traits.edges / max(1, case.full.traits.edges))

    def _references(self, prepared: Prepared, case: Case) -> list[Config]:
        """The thesis's variants can be very slow, so they are waited for only in metered cases."""
        wanted = case.query.name in prepared.recipe.metered.split() and not case.together
        variants = space.thesis_variants(self._device.backend, case.query.definition)
        return [config for config in variants if wanted and config.name in case.needs]

    def _field(self, case: Case) -> list[Config]:
        situation, prior = Situation.recorded(case, self._device.name), self._prior
        if not (prior and prior.covers(situation)):
            return list(situation.shares)
        made = Forecaster(prior, situation).forecast(Rules(Goal()))
        resident, once = made.outcome.resident.configs(), made.outcome.ranking.configs()
        favourites = [*islice(resident, _FIELD), *islice(once, _FIELD_WITH_SETUP)]
        unseen = [config for config in situation.shares if not made.knows(config)]
        return [parsed(config.name) for config in (*favourites, *unseen)]

    def _candidates(self, problem: Problem) -> list[Config]:
        return space.candidates(self._device.backend, problem, self._modes)

    def _needs(self, problem: Problem, limit: int | None) -> dict[Config, MemoryPlan]:
        """The memory plans of the configurations that fit, and may repay their layout."""
        self._session.worker.reopen(EngineOptions(self._device.backend, memory_limit=limit))
        configs = self._candidates(problem)
        planned = zip(configs, self._session.needs(problem, configs), strict=True)
        fitting = {config: needs for config, needs in planned if not needs.shortfall}
        resident = any(config.memory == "device" for config in fitting)
        return {c: needs for c, needs in fitting.items() if space.may_repay(problem, c, resident)}


def _cap(needs: Mapping[Config, MemoryPlan]) -> int:
    """Vertex state and a quarter of the edge bytes, and never room for the whole graph."""
    mapped = [one for config, one in needs.items() if config.memory == "zero-copy"]
    whole = min(one.device_bytes for config, one in needs.items() if config.memory == "device")
    state = median_low(one.device_bytes for one in mapped)
    return min(state + mapped[0].host_bytes // 4, whole - 1)


def _by_time(timings: Timings, setups: float) -> list[Config]:
    """The configurations that finished, by their query and so many setups."""
    runs = timings.finished.items()
    costs = {parsed(name): r.seconds + setups * timings.setups[r.placement] for name, r in runs}
    return sorted(costs, key=costs.__getitem__)
