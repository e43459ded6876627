"""Decides what a tuning run covers: its sources, its problems, and their candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eegraph_tune.algorithms import parameters, queries
from eegraph_tune.algorithms.base import Algorithm, Ends, Problem
from eegraph_tune.algorithms.registry import CORE, algorithm_named
from eegraph_tune.choose.goal import Goal
from eegraph_tune.engines import planning, space
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.base import DeviceInfo, MemoryPlan
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.planning import Plan, Planner
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import choose_sources, draw_sources, typical_sources
from eegraph_tune.running import ends
from eegraph_tune.running.ends import Note
from eegraph_tune.support.text import joined
from eegraph_tune.tune.request import Request

SOURCES = 3
SEEDED_TOGETHER = 1024


@dataclass(frozen=True)
class Workload:
    sources: list[int]
    """The vertices that plain queries start from, one after another."""
    together: np.ndarray
    """The sources of a query that is not a plain one."""
    targets: np.ndarray | None
    forced: bool
    """Every search is asked together, whatever its parameters."""
    parts: int
    """A long list is measured by one of this many equal parts."""

    def ends(self, algorithm: Algorithm, values: parameters.Parameters) -> Ends | None:
        if not (algorithm.takes_source and (self.forced or queries.needs_ends(algorithm, values))):
            return None
        return Ends.of(self.together[:: self._parts_for(values)], self.targets)

    def goal_of(self, problem: Problem, request: Request) -> Goal:
        """Where a query is measured as one of several equal parts, it counts that many times."""
        goal = request.goal_for(problem.algorithm.name)
        parts = self._parts_for(problem.parameters) if problem.ends else 1
        return replace(goal, queries=goal.queries * parts)

    def _parts_for(self, values: parameters.Parameters) -> int:
        return 1 if parameters.value_of("nearest", values) else self.parts


def workload_of(graph: Graph, request: Request, note: Note) -> Workload:
    skip = request.skip_unknown
    searched, listed = queries.oriented(graph, request.parameters), np.zeros(0, np.int64)
    if request.source_file:
        listed = ends.in_file("source", request.source_file, graph, skip, note)
    elif request.sources:
        listed = ends.in_words(request.sources, graph, skip, note)
    elif request.together:
        listed = draw_sources(searched, SEEDED_TOGETHER, request.seed)
    targets = None
    if isinstance(request.targets, Path):
        targets = ends.in_file("target", request.targets, graph, skip, note)
    elif request.targets:
        targets = ends.in_words(request.targets, graph, skip, note)
    forced = bool(request.together or request.source_file or request.targets)
    distinct = typical_sources(searched, listed) if forced else list(dict.fromkeys(listed.tolist()))
    sources = distinct or choose_sources(searched, SOURCES, request.seed)
    widest = BACKENDS[request.engine.backend].widest_batch
    together = listed if len(listed) else np.array(sources[:1])
    return Workload(sources, together, targets, forced, max(1, len(listed) // widest))


def problems_of(graph: Graph, request: Request, workload: Workload, note: Note) -> list[Problem]:
    """The algorithms named, or those of the default five that are defined on this graph."""
    if request.is_program_alone:  # a search stands in, since that is what decides on sources
        return [Problem(graph, algorithm_named("bfs"))]
    posed = []
    for algorithm in dict.fromkeys(map(algorithm_named, request.algorithms or CORE)):
        if reason := algorithm.refusal(graph):
            if request.algorithms:
                raise InputError(reason)
            note(f"{algorithm.title} is left out: {reason}")
            continue
        asked = parameters.own(algorithm.name, request.parameters)
        values = parameters.merged(algorithm.assumed(graph), asked)
        listed = workload.ends(algorithm, values)
        posed.append(Problem(queries.oriented(graph, values), algorithm, values, ends=listed))
        algorithm.check(posed[-1])
        queries.check_kind(posed[-1])
    return posed


def plans_of(
    problems: list[Problem], request: Request, device: DeviceInfo, planner: Planner, note: Note
) -> list[Plan]:
    """An algorithm that was asked for by name is never left out: that raises an error instead."""
    if request.is_program_alone:
        return [Plan(problems[0], (), {}, [])]
    backend, by_name = device.backend, bool(request.algorithms)
    if request.goal.objective != "time":  # a GPU's sensor would miss the CPU's energy
        device = replace(device, cpu_too=False)
    modes = planning.memory_modes(device, request.memory_modes, request.validate_all)
    for mode, why in planning.missing_modes(device, request.memory_modes).items():
        note(f"{mode} memory is left out: {why}")
    plans, in_other_modes = [], []
    for problem in problems:
        if by_name or any(one.memory in modes for one in space.listed(backend, problem.algorithm)):
            misleads = problem.algorithm.sample_misleads(problem.graph)
            whole = bool(problem.ends) or (misleads and request.sample_fraction is None)
            plan = planning.plan(problem, backend, modes, planner, device.slow_float64)
            plans.append(replace(plan, needs=_worth_judging(plan), unsampled=whole))
        else:
            in_other_modes.append(problem.algorithm.title)
    if in_other_modes:
        note(f"{' or '.join(modes)} memory leaves out {joined(in_other_modes)}")
    if request.configs:
        plans = _narrowed(plans, request, device, planner, note)
    fitting = [plan for plan in plans if plan.candidates]
    for shortfall in (plan.shortfall(backend) for plan in plans if not plan.candidates):
        if by_name or not fitting:
            raise shortfall
        note(str(shortfall))
    if titles := [plan.problem.algorithm.title for plan in fitting if plan.too_large]:
        note(f"the graph does not fit in device memory for {joined(titles)}")
    return fitting


def usable(name: str, problem: Problem, device: DeviceInfo, modes: Sequence[str] = ()) -> Config:
    """The configuration of this name. InputError says why it cannot run the problem here."""
    config = space.resolve(device.backend, problem.algorithm, name)
    if reason := space.unsuited(problem, config):
        raise InputError(f"{config.name} cannot run {problem.algorithm.title} here: {reason}")
    if modes and config.memory not in modes:
        raise InputError(f"{config.name} uses {config.memory} memory, which --memory excludes")
    planning.memory_modes(device, [config.memory])
    return config


def _narrowed(
    plans: Sequence[Plan], request: Request, device: DeviceInfo, planner: Planner, note: Note
) -> list[Plan]:
    """Each name is for the algorithms that it can run, and must be for one at least."""
    narrowed, unnamed, refusals, used = [], [], dict[str, InputError](), set[str]()
    for plan in plans:
        found, last = {}, None
        for name in request.configs:
            try:
                found[name] = usable(name, plan.problem, device, request.memory_modes)
            except InputError as error:
                refusals.setdefault(name, last := error)
        if configs := list(dict.fromkeys(found.values())):
            needs = dict(zip(configs, planner(plan.problem, configs), strict=True))
            narrowed.append(replace(plan, needs=needs, unsampled=True))
            used |= found.keys()
        elif request.algorithms and last:
            raise last
        else:
            unnamed.append(plan.problem.algorithm.title)
    if unused := [name for name in refusals if name not in used]:
        raise refusals[unused[0]]
    if unnamed:
        note(f"no --config applies to {joined(unnamed)}, which is left out")
    return narrowed


def _worth_judging(plan: Plan) -> dict[Config, MemoryPlan]:
    resident = bool(plan.on_device) and "device" in plan.modes
    return {
        c: needs for c, needs in plan.needs.items() if space.may_repay(plan.problem, c, resident)
    }
