"""The recording process's jobs: time a case, meter it, or sweep its wide space."""

import random
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import median, median_low
from time import perf_counter

import numpy as np

from eegraph_tune import space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines.base import DeviceInfo, EngineOptions
from eegraph_tune.formats import native
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.measure.records import Power
from eegraph_tune.measure.worker_session import Opener
from eegraph_tune.model.records import Case, Energy, Wide, Window
from eegraph_tune.search.budget import Budget
from eegraph_tune.space import wide
from eegraph_tune.space.config import Config
from eegraph_tune.training import shapes
from eegraph_tune.training.catalogue import THESIS
from eegraph_tune.training.prepare import Prepared, StoredGraph
from eegraph_tune.training.sweep import Care, Sweep

Watch = Callable[[float, Callable[[], object]], Power | None]
"""Repeats some work while another process meters a window of so many seconds."""

_ON_FULL = {"cuda": Care((2.0, 4.0), 5, 0.015), "cpu": Care((2.0, 4.0), 7, 0.06, noisy=True)}
_ON_SAMPLE = {"cuda": Care((1.5, 4.0), 2, 0.008), "cpu": Care((2.5, 4.0), 4, 0.01, noisy=True)}
_ON_WIDE = Care((1.3, 3.0), 3, 0.006, least_deadline=0.0002)
_FULL_SHARE = 0.65
_LIKELIEST = 10
_WINDOW_SECONDS = 0.1
_LONGER_WINDOWS = 4
"""So many of the quickest get a window of twice the length."""
_SLOWEST_METERED_SECONDS = 0.06
_THESIS_SHARE = 0.4
"""Of the metered cases, those in which all of the thesis's variants are metered too."""


@cache
def _graph(path: Path) -> Graph:
    return native.read(path, verify=False)


def _problem(stored: StoredGraph, algorithm: str) -> Problem:
    return Problem(_graph(stored.path), CORE[algorithm])


class Recorder:
    def __init__(self, opener: Opener, backend: str, watch: Watch) -> None:
        self._opener, self._backend, self._watch = opener, backend, watch
        self._engine = opener(EngineOptions(backend))
        self._modes = tuple(mode for mode in self._engine.info().memory_modes if mode != "hybrid")

    def warm_up(self) -> tuple[DeviceInfo, str]:
        """Compile for the types that the corpus's graphs have."""
        tiny = with_random_weights(shapes.draw("powerlaw", 8, 4), 1)
        heavy = replace(tiny, weights=np.full(tiny.edges, 1 << 30, np.uint32))
        problems = [Problem(tiny, one) for one in CORE.values()]
        problems += [Problem(heavy, one) for one in CORE.values() if one.uses_weights]
        self._engine.precompile(problems)
        for problem in problems:
            self._engine.start(problem, self._candidates(problem))
        return self._engine.info(), self._engine.modelled_hash()

    def _candidates(self, problem: Problem) -> list[Config]:
        return space.candidates(self._backend, problem, self._modes)

    def case(self, prepared: Prepared, algorithm: str, capped: bool, seconds: float) -> Case:
        problem, recipe = _problem(prepared.full, algorithm), prepared.recipe
        configs = self._candidates(problem)
        limit = self._cap(problem, configs) if capped else None
        thesis = [space.resolve(self._backend, problem.algorithm, name) for name in THESIS]
        with ExitStack() as held:
            engine = self._engine
            if capped:
                engine = held.enter_context(self._opener(EngineOptions(self._backend, 0, limit)))
            planned = {config: engine.needs(problem, config) for config in configs}
            needs = {config: one for config, one in planned.items() if not one.shortfall}
            engine.start(problem, list(needs))
            budget = Budget(seconds)
            source, traits = prepared.full.source(algorithm), prepared.full.traits_for(algorithm)
            care = _ON_FULL[self._backend]
            sweep = Sweep(engine, problem, source, care, budget.part(_FULL_SHARE), thesis)
            full = sweep.run(dict.fromkeys(needs), traits, 2 + 2 * seconds)
            samples, shares = {}, {config: one.resident_share for config, one in needs.items()}
            for name, one in (prepared.capped_samples if capped else prepared.samples).items():
                part = Budget(max(0.15, seconds * (1 - _FULL_SHARE) / len(prepared.samples)))
                care = _ON_SAMPLE[self._backend]
                sweep = Sweep(
                    engine, _problem(one, algorithm), one.source(algorithm), care, part, thesis
                )
                samples[name] = sweep.run(shares, one.traits_for(algorithm), 1 + seconds)
        rows = {c.name: (n.device_bytes, n.host_bytes, n.resident_share) for c, n in needs.items()}
        credit = recipe.public.credit if recipe.public else None
        return Case(recipe.name, algorithm, limit, recipe.family, credit, rows, full, samples)

    def _cap(self, problem: Problem, configs: list[Config]) -> int:
        """Vertex state and a quarter of the edge bytes, and never room for the whole graph."""
        needs = {config: self._engine.needs(problem, config) for config in configs}
        mapped = [one for config, one in needs.items() if config.memory == "zero-copy"]
        whole = min(one.device_bytes for config, one in needs.items() if config.memory == "device")
        state = median_low(one.device_bytes for one in mapped)
        return min(state + mapped[0].host_bytes // 4, whole - 1)

    def wide(self, prepared: Prepared, case: Case, seconds: float) -> Wide:
        """The standard list goes first and sets the bounds; the rest follow in a random order."""
        problem = _problem(prepared.full, case.algorithm)
        listed = wide.configs(self._backend, problem, ("device",))
        random.Random(0).shuffle(listed)
        known = [c for c in _by_time(case, 0) if c.memory == "device"]
        configs = dict.fromkeys([*known, *listed])
        source = prepared.full.source(case.algorithm)
        sweep = Sweep(self._engine, problem, source, _ON_WIDE, Budget(0.7 * seconds))
        timings = sweep.run(configs, case.full.traits, 0.3 * seconds)
        return Wide(case.graph, case.algorithm, len(configs), timings)

    def energy(self, prepared: Prepared, case: Case) -> Energy:
        problem = _problem(prepared.full, case.algorithm)
        source = prepared.full.source(case.algorithm) if problem.algorithm.takes_source else None
        resident, once = _by_time(case, 0), _by_time(case, 1)
        field = self._field(case, resident, once)
        if random.Random(case.graph + case.algorithm).random() < _THESIS_SHARE:
            thesis = (space.resolve(self._backend, problem.algorithm, name) for name in THESIS)
            field += [config for config in thesis if config in resident and config not in field]
        self._engine.start(problem, field)
        queries, download = {}, None
        for config in random.Random(0).sample(field, len(field)):
            length = _WINDOW_SECONDS * (2 if config in resident[:_LONGER_WINDOWS] else 1)
            with self._engine.place(problem, config) as placed, placed.bind(config) as runner:
                queries[config.name] = self._window(length, partial(runner.query, source, 5.0))
                if config == field[0]:
                    download = self._window(_WINDOW_SECONDS, runner.download)

        def set_up(config: Config) -> None:
            with self._engine.place(problem, config) as placed:
                placed.bind(config).close()

        placements = {config: case.full.runs[config.name].placement for config in field}
        mapped = [c for c in field if c.memory == "zero-copy"]
        mapped = [c for c in mapped if case.full.setups[placements[c]] < _SLOWEST_METERED_SECONDS]
        firsts = {placements[c]: c for c in (resident[0], once[0], *mapped[:1])}
        setups = {
            c.name: self._window(_WINDOW_SECONDS, partial(set_up, c)) for c in firsts.values()
        }
        return Energy(case.graph, case.algorithm, _metered(queries), _metered(setups), download)

    def _field(self, case: Case, resident: list[Config], once: list[Config]) -> list[Config]:
        """The likeliest winners, the baseline, and another kind in a random memory mode."""
        field = list(dict.fromkeys([resident[0], *once[:3], *resident]))[:_LIKELIEST]
        kinds = {(c.balance, c.activation, c.memory) for c in field}
        unlike = [c for c in resident if (c.balance, c.activation, c.memory) not in kinds]
        mode = random.Random(str(case.key)).choice(("device", *self._modes))
        unlike.sort(key=lambda config: config.memory != mode)
        baseline = space.resolve(self._backend, CORE[case.algorithm], space.BASELINE)
        others = [c for c in (baseline, *unlike) if c in resident and c not in field]
        brief = (c for c in others if case.full.runs[c.name].seconds < _SLOWEST_METERED_SECONDS)
        return field + list(dict.fromkeys(brief))[:2]

    def _window(self, seconds: float, work: Callable[[], object]) -> Window | None:
        times: list[float] = []

        def timed() -> None:
            began = perf_counter()
            work()
            times.append(perf_counter() - began)

        timed()
        power = self._watch(max(seconds, 8 * min(times[0], 0.04)), timed)
        return Window(power.watts, power.window_seconds, median(times)) if power else None


def _metered(windows: dict[str, Window | None]) -> dict[str, Window]:
    return {name: window for name, window in windows.items() if window}


def _by_time(case: Case, setups: int) -> list[Config]:
    """The configurations that were measured, by their query and so many setups."""
    timings = case.full
    costs = {
        name: run.seconds + setups * timings.setups[run.placement]
        for name, run in timings.runs.items()
        if run.status == "ok"
    }
    return [Config.parse(name) for name in sorted(costs, key=costs.__getitem__)]
