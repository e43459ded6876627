"""Runs one configuration once, in this process."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from time import perf_counter

import numpy as np

from eegraph_tune import space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines import open_engine, planning
from eegraph_tune.engines.base import Engine, EngineOptions, MemoryPlan, QueryStats
from eegraph_tune.errors import DoesNotFit, InputError, TuneError
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.measure.worker_session import Opener
from eegraph_tune.space.config import Config
from eegraph_tune.space.schedule import HybridSchedule
from eegraph_tune.support import progress


@dataclass(frozen=True)
class Execution:
    """Each time is of a single, cold pass."""

    config: Config
    schedule: HybridSchedule | None
    """The one that was followed, whether `config` gave it or setup built it."""
    device: str
    values: np.ndarray
    needs: MemoryPlan
    stats: QueryStats
    startup_seconds: float
    setup_seconds: float
    query_seconds: float
    download_seconds: float


def execute(
    problem: Problem,
    config: Config | None,
    source: int | None,
    options: EngineOptions,
    modes: tuple[str, ...] = (),
    opener: Opener = open_engine,
    opened: Callable[[Engine], None] = lambda _: None,
) -> Execution:
    """Without a configuration, run the first standard one in these memory modes that fits.

    `opened` is shown the engine before anything is planned or run.
    """
    if reason := problem.algorithm.refusal(problem.graph):
        raise InputError(reason)
    if config and (reason := space.unsuited(problem, config)):
        raise InputError(f"{config.name} cannot run here: {reason}")
    with device_lock(options) if options.backend == "cuda" else nullcontext():
        moments = [perf_counter()]
        with progress.step(f"Running {problem.algorithm.title}"), opener(options) as engine:
            opened(engine)
            config, needs = fitting_config(engine, problem, config, modes)
            engine.start(problem, [config])
            moments.append(perf_counter())
            with engine.place(problem, config) as placed, placed.bind(config) as runner:
                moments.append(perf_counter())
                stats = runner.query(source)
                moments.append(perf_counter())
                values = runner.download()
                moments.append(perf_counter())
            seconds = (end - start for start, end in pairwise(moments))
            device, schedule = engine.info().name, placed.schedule
            return Execution(config, schedule, device, values, needs, stats, *seconds)


def verify(problem: Problem, source: int | None, execution: Execution) -> None:
    """Check the result with the algorithm's own verifier."""
    with progress.step("Verifying"):
        fault = problem.algorithm.verifier(problem, source)(execution.values)
    if fault:
        raise TuneError(f"{execution.config.name} gave a wrong answer: {fault}")


def fitting_config(
    engine: Engine, problem: Problem, config: Config | None, modes: tuple[str, ...]
) -> tuple[Config, MemoryPlan]:
    device = engine.info()
    if config is None:
        usable = planning.memory_modes(device, modes, [])
        plan = planning.plan(
            problem,
            device.backend,
            usable,
            lambda _, all_: [engine.needs(problem, c) for c in all_],
        )
        if not plan.candidates:
            raise plan.shortfall(device.backend)
        return plan.candidates[0], plan.needs[plan.candidates[0]]
    planning.memory_modes(device, [config.memory], [])
    needs = engine.needs(problem, config)
    if needs.shortfall and config.schedule:
        return fitting_config(engine, problem, replace(config, schedule=None), modes)
    if needs.shortfall:
        raise DoesNotFit(
            f"{config.name} does not fit: {needs.shortfall}; `recommend` looks for one that does"
        )
    return config, needs
