"""Chooses a configuration and places a graph for it. Every `run` and `prepare` comes this way."""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from eegraph_tune.algorithms.answers import Answer, searches_in
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import plain_problem
from eegraph_tune.engines import current_device, open_engine, planning, space, together
from eegraph_tune.engines.base import Engine, MemoryPlan, Placed, Resource, Runner
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.combined import Combined
from eegraph_tune.engines.function import FunctionEngine
from eegraph_tune.engines.planning import Plan
from eegraph_tune.errors import DoesNotFit, TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.on_device import is_on_device
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.profiles.store import runs_on
from eegraph_tune.running import choice, levels
from eegraph_tune.running.choice import MANY_QUERIES, SMALL_ARCS, Choice
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support import progress

if TYPE_CHECKING:
    from eegraph_tune.choose.forecast import Forecast
    from eegraph_tune.running.live_race import LiveRace

_MOST_KINDS = 4


@dataclass(frozen=True)
class Ready:
    """What answers one kind of query. Each time is of a single, cold pass."""

    config: Candidate
    needs: MemoryPlan
    placed: Placed
    runner: Runner
    startup_seconds: float
    setup_seconds: float
    basis: str
    """Why this configuration, as in a `Choice`."""


class ResidentGraph(Resource):
    """A graph on its device, set up for each kind of query when that is first asked.

    `graph` is the one that the user gave, of which a problem has the algorithm's view. Where the
    choice is left open, it is made for about this many `queries`.
    """

    def __init__(self, options: RunOptions, graph: Graph, queries: int = 1) -> None:
        began, self.queries = perf_counter(), queries
        self.options, self.graph, self.engine = options, graph, open_engine(options.engine)
        if options.functions:
            self.engine = Combined([self.engine, FunctionEngine(options.functions)])
        self._opening_seconds = perf_counter() - began
        self._process = os.getpid()
        self._placed: dict[Hashable, Placed] = {}
        self._ready: dict[Hashable, Ready] = {}
        self._beside: dict[Hashable, Runner] = {}
        self.races: dict[Hashable, tuple[LiveRace, Plan, Forecast | None]] = {}
        """With `tune`, the latest for each kind of query, and what its field was chosen from."""

    @property
    def is_inherited(self) -> bool:
        """Whether this is a forked child's copy, which has neither the threads nor the GPU."""
        return os.getpid() != self._process

    def is_ready(self, problem: Problem) -> bool:
        return _kind(problem) in self._ready

    def ready(self, problem: Problem) -> Ready:
        """It may close the runners that were given out before, to make room."""
        kind = _kind(problem)
        if kind not in self._ready:
            if len(self._ready) >= _MOST_KINDS:
                self._ready.pop(next(iter(self._ready))).runner.close()
            self._ready[kind] = self._set_up(problem)
        return self._ready[kind]

    def beside(self, problem: Problem, config: Candidate) -> Runner:
        """A runner of this configuration, for which no room is made. Raises DoesNotFit."""
        if (key := (_kind(problem), config)) not in self._beside:
            if len(self._beside) >= _MOST_KINDS:
                self._beside.pop(next(iter(self._beside))).close()
            self.engine.start(problem, [config])
            self._beside[key] = self._bound(problem, config)[1]
        return self._beside[key]

    def twin(self, problem: Problem) -> "ResidentGraph":
        """Another with the same options, set up alike for this problem. Raises DoesNotFit."""
        ready, twin = self.ready(problem), ResidentGraph(self.options, self.graph, self.queries)
        with ExitStack() as unfinished:
            placed, runner = unfinished.enter_context(twin)._bound(problem, ready.config)
            unfinished.pop_all()
        twin._ready[_kind(problem)] = replace(ready, placed=placed, runner=runner)
        return twin

    def _set_up(self, problem: Problem) -> Ready:
        """If the device refuses a configuration that nobody asked for, the next one is tried."""
        began, engine, options = perf_counter() - self._opening_seconds, self.engine, self.options
        plan = plan_of(engine, options, problem) if options.tune else None
        chosen, needs = choose(engine, options, self.graph, problem, self.queries, plan)
        while True:
            engine.start(problem, [chosen.config])
            started = perf_counter()
            try:
                placed, runner = self._bound(problem, chosen.config)
                break
            except DoesNotFit as refusal:
                had_others = bool(self._ready or self._beside)
                self._clear()
                if had_others:  # it may fit alone
                    continue
                if chosen.basis == "given":
                    raise
                if not (plan := plan or plan_of(engine, options, problem)).candidates[1:]:
                    raise
                if chosen.config in plan.needs:  # the plain query's choice may not be
                    plan = plan.without(chosen.config, str(refusal))
                chosen = Choice(plan.candidates[0], "default")
                needs = plan.needs[chosen.config]
        seconds, self._opening_seconds = (started - began, perf_counter() - started), 0.0
        ready = Ready(chosen.config, needs, placed, runner, *seconds, chosen.basis)
        return self._racing(ready, plan, chosen.forecast) if plan and options.tune else ready

    def _bound(self, problem: Problem, config: Candidate) -> tuple[Placed, Runner]:
        placement = problem.graph, self.engine.placement(problem, config)
        if placement not in self._placed:
            self._placed[placement] = self.engine.place(problem, config)
        return self._placed[placement], self._placed[placement].bind(config, problem)

    def _racing(self, ready: Ready, plan: Plan, made: "Forecast | None") -> Ready:
        engine, problem = self.engine, plan.problem
        from eegraph_tune.measure.bench import Loan
        from eegraph_tune.running.live_race import LiveRace

        if problem.ends:
            made = None
        elif made is None or self.queries == 1:  # a forecast for one query searched only briefly
            made = choice.predicted(plan, engine.info(), MANY_QUERIES)
        rivals = [
            *dict.fromkeys([*(made.outcome.resident.configs() if made else ()), *plan.candidates])
        ]
        loan = Loan(engine.placement(problem, ready.config), ready.placed, ready.setup_seconds)
        if self.queries == 1 and not problem.ends:  # no other setup would pay for one query
            rivals = [one for one in rivals if engine.placement(problem, one) == loan.placement]
        paced = self.queries > 1 and not problem.ends and problem.graph.edges > SMALL_ARCS
        race = LiveRace(engine, problem, ready.config, ready.runner, loan, rivals, paced)
        self.races[_kind(problem)] = race, plan, made
        return replace(ready, runner=race)

    def busiest_race(self) -> "tuple[LiveRace, Plan, Forecast | None]":
        return max(self.races.values(), key=lambda entered: entered[0].queries)

    def _clear(self) -> None:
        with ExitStack() as closing:
            runners = *(one.runner for one in self._ready.values()), *self._beside.values()
            for held in (*self._placed.values(), *runners):
                closing.enter_context(held)
            self._placed, self._ready, self._beside = {}, {}, {}

    def close(self) -> None:
        if not self.is_inherited:
            with current_device.Preserved(), self.engine:
                self._clear()


def _kind(problem: Problem) -> Hashable:
    """Equal for problems that one runner suits: they differ in their ends, limits and vectors."""
    if problem.ends is None:
        return problem.graph, problem.parameter("personalize") is not None
    return problem.graph, together.kind(problem)


def turn_on(options: RunOptions) -> AbstractContextManager[None]:
    """Keeps other runs off a GPU. Runs share a CPU as any programs do.

    A progress callback does not wait, since the run that called it may be holding the turn.
    """
    waits = options.engine.on_gpu and not progress.waiting_displays()
    return device_lock(options.engine) if waits else nullcontext()


def plan_of(engine: Engine, options: RunOptions, problem: Problem) -> Plan:
    """The standard configurations in the wanted memory modes. At least one fits."""
    device = engine.info()
    plan = planning.plan(
        problem,
        device.backend,
        planning.memory_modes(device, options.modes),
        planning.planner_of(engine),
        device.slow_float64,
    )
    if not plan.candidates:
        raise plan.shortfall(device.backend)
    return plan


def choose(
    engine: Engine,
    options: RunOptions,
    graph: Graph,
    problem: Problem,
    queries: int = 1,
    plan: Plan | None = None,
) -> tuple[Choice, MemoryPlan]:
    """The configuration that was asked for, or else the best that is known without measuring."""
    device, config = engine.info(), options.config_for(problem)
    if config is None:
        likely = plan or _plan_to_choose_by(engine, options, graph, problem, queries)
        chosen = choice.choose(engine, likely, graph, options.engine.memory_limit, queries)
        if (needs := engine.needs(problem, chosen.config)).shortfall and not plan:
            fitting = plan_of(engine, replace(options, modes=likely.modes), problem)
            return choose(engine, options, graph, problem, queries, fitting)
        if problem.ends and not chosen.config.together and chosen.basis != "stored":
            # Its searches run in turn, so the choice for a plain query is the best one known.
            plain = choose(engine, options, graph, plain_problem(problem), queries)
            if together.serves(problem, plain[0].config):
                return plain
        return chosen, needs
    planning.memory_modes(device, [config.memory])
    if config.schedule and (
        options.schedule_fault(graph) or engine.needs(problem, config).shortfall
    ):
        config = config.portable()
    needs = engine.needs(problem, config)
    if needs.shortfall:
        raise DoesNotFit(
            f"{config.name} does not fit: {needs.shortfall}; `recommend` looks for one that does"
        )
    return Choice(config, "given"), needs


def _plan_to_choose_by(
    engine: Engine, options: RunOptions, graph: Graph, problem: Problem, queries: int
) -> Plan:
    """Planning every configuration outlasts a small job, so this has those that may be chosen.

    For a resident graph they are presumed to fit as the first does.
    """
    device = engine.info()
    first = planning.first_on_device(problem, engine, planning.memory_modes(device, options.modes))
    if first is None or any(runs_on(graph, device.name)):
        return plan_of(engine, options, problem)
    if queries == 1 and not choice.suits_one_query(first, device, first.candidates[0]):
        return plan_of(engine, options, problem)
    if not choice.prior_pays(first, device, queries):
        return first
    if is_on_device(problem.graph) and not problem.ends:
        with suppress(DoesNotFit):
            levels.examine_by(engine, problem.graph)
    if queries == 1:
        return plan_of(engine, options, problem)
    configs = space.candidates(device.backend, problem, ("device",), device.slow_float64)
    presumed = dict.fromkeys(configs, first.needs[first.candidates[0]])
    return Plan(problem, ("device",), presumed, configs)


def verify(problem: Problem, config_name: str, source: int | None, values: np.ndarray) -> None:
    """Check a result with the algorithm's own verifier."""
    with progress.step("Verifying"):
        fault = problem.algorithm.verifier(problem, source)(values)
    if fault:
        raise TuneError(f"{config_name} gave a wrong answer: {fault}")


def verified(problem: Problem, config_name: str, answers: Iterable[Answer]) -> Iterator[Answer]:
    """The same answers, each handed on once all its searches have been checked."""
    from eegraph_tune.algorithms.answer_checks import AnswerCheck

    check = AnswerCheck(problem)
    for answer in answers:
        if fault := check.fault(answer, searches_in(answer)):
            raise TuneError(f"{config_name} gave a wrong answer: {fault}")
        yield answer
