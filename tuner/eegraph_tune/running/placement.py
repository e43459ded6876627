"""Chooses a configuration and places a graph for it. Every `run` and `prepare` comes this way."""

from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines import open_engine, planning
from eegraph_tune.engines.base import Engine, MemoryPlan, Placed, Resource, Runner
from eegraph_tune.errors import DoesNotFit, TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.running.options import RunOptions
from eegraph_tune.space.config import Config
from eegraph_tune.support import progress


@dataclass(frozen=True)
class ResidentGraph(Resource):
    """A problem that is ready for queries. Each time is of a single, cold pass."""

    problem: Problem
    config: Config
    needs: MemoryPlan
    engine: Engine
    placed: Placed
    runner: Runner
    startup_seconds: float
    setup_seconds: float
    held: ExitStack

    def close(self) -> None:
        self.held.close()


def turn_on(options: RunOptions) -> AbstractContextManager[None]:
    """Keeps other runs off a GPU. Runs share a CPU as any programs do."""
    return device_lock(options.engine) if options.engine.backend == "cuda" else nullcontext()


def place(options: RunOptions, graph: Graph, problem: Problem) -> ResidentGraph:
    """`graph` is the one that the user gave, of which the problem has the algorithm's view."""
    began = perf_counter()
    with ExitStack() as held:
        engine = held.enter_context(open_engine(options.engine))
        config, needs = choose(engine, options, graph, problem)
        engine.start(problem, [config])
        started = perf_counter()
        placed = held.enter_context(engine.place(problem, config))
        runner = held.enter_context(placed.bind(config))
        seconds = started - began, perf_counter() - started
        return ResidentGraph(
            problem, config, needs, engine, placed, runner, *seconds, held.pop_all()
        )


def choose(
    engine: Engine, options: RunOptions, graph: Graph, problem: Problem
) -> tuple[Config, MemoryPlan]:
    """The configuration that was asked for, or else the first standard one that fits."""
    device, config = engine.info(), options.config
    if config is None:
        modes = planning.memory_modes(device, options.modes)
        plan = planning.plan(
            problem,
            device.backend,
            modes,
            lambda _, all_: [engine.needs(problem, c) for c in all_],
            device.slow_float64,
        )
        if not plan.candidates:
            raise plan.shortfall(device.backend)
        return plan.candidates[0], plan.needs[plan.candidates[0]]
    planning.memory_modes(device, [config.memory])
    if config.schedule and (
        options.schedule_fault(graph) or engine.needs(problem, config).shortfall
    ):
        config = replace(config, schedule=None)
    needs = engine.needs(problem, config)
    if needs.shortfall:
        raise DoesNotFit(
            f"{config.name} does not fit: {needs.shortfall}; `recommend` looks for one that does"
        )
    return config, needs


def verify(problem: Problem, config_name: str, source: int | None, values: np.ndarray) -> None:
    """Check a result with the algorithm's own verifier."""
    with progress.step("Verifying"):
        fault = problem.algorithm.verifier(problem, source)(values)
    if fault:
        raise TuneError(f"{config_name} gave a wrong answer: {fault}")
