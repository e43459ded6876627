"""Decides what a tuning run covers: which problems, in which memory modes, and what is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eegraph_tune.algorithms import parameters, queries
from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.algorithms.registry import CORE, algorithm_named
from eegraph_tune.engines import planning, space
from eegraph_tune.engines.base import DeviceInfo, MemoryPlan
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.planning import Plan, Planner
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.workload import Workload


@dataclass(frozen=True)
class Problems:
    posed: list[Problem]
    undefined: dict[Algorithm, str]
    """The default algorithms that are not defined on the graph, each with the reason."""

    @property
    def parameters(self) -> Parameters:
        """Those that were asked for and apply, and those that the algorithms assume besides."""
        return tuple(sorted({pair for problem in self.posed for pair in problem.parameters}))


@dataclass(frozen=True)
class Scope:
    plans: list[Plan]
    modes: tuple[str, ...]
    missing_modes: dict[str, str]
    other_modes: list[Algorithm]
    """The default algorithms that have no configuration in `modes`."""
    unfit: list[Plan]
    """The default algorithms for which nothing fits."""
    unnamed: Sequence[Algorithm] = ()
    """The default algorithms to which none of the named configurations applies."""


def problems_of(graph: Graph, request: Request, workload: Workload) -> Problems:
    """The algorithms named, or those of the default five that are defined on this graph."""
    posed, undefined = [], {}
    if request.is_program_alone:  # a search stands in, since that is what decides on sources
        return Problems([Problem(graph, algorithm_named("bfs"))], {})
    for algorithm in dict.fromkeys(map(algorithm_named, request.algorithms or CORE)):
        if reason := algorithm.refusal(graph):
            if request.algorithms:
                raise InputError(reason)
            undefined[algorithm] = reason
            continue
        asked = parameters.own(algorithm.name, request.parameters)
        values = parameters.merged(algorithm.assumed(graph), asked)
        ends = workload.ends(algorithm, values)
        posed.append(Problem(queries.oriented(graph, values), algorithm, values, ends=ends))
        algorithm.check(posed[-1])
        queries.check_kind(posed[-1])
    return Problems(posed, undefined)


def scope_of(
    problems: Problems,
    request: Request,
    device: DeviceInfo,
    planner: Planner,
) -> Scope:
    """An algorithm that was asked for by name is never left out: that raises an error instead."""
    if request.is_program_alone:
        return Scope([Plan(problems.posed[0], (), {}, [])], (), {}, [], [])
    backend, by_name = device.backend, bool(request.algorithms)
    if request.goal.objective != "time":  # a GPU's sensor would miss the CPU's energy
        device = replace(device, cpu_too=False)
    modes = planning.memory_modes(device, request.memory_modes, request.validate_all)
    plans, other_modes = [], []
    for problem in problems.posed:
        standard = space.listed(backend, problem.algorithm)
        if by_name or any(config.memory in modes for config in standard):
            misleads = problem.algorithm.sample_misleads(problem.graph)
            whole = bool(problem.ends) or (misleads and request.sample_fraction is None)
            plan = planning.plan(problem, backend, modes, planner, device.slow_float64)
            plans.append(replace(plan, needs=_worth_judging(plan), unsampled=whole))
        else:
            other_modes.append(problem.algorithm)
    unnamed: list[Algorithm] = []
    if request.configs:
        plans, unnamed = _narrowed(plans, request, device, planner)
    unfit = [plan for plan in plans if not plan.candidates]
    if unfit and (by_name or len(unfit) == len(plans)):
        raise unfit[0].shortfall(backend)
    missing = planning.missing_modes(device, request.memory_modes)
    fitting = [plan for plan in plans if plan.candidates]
    return Scope(fitting, modes, missing, other_modes, unfit, unnamed)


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
    plans: Sequence[Plan], request: Request, device: DeviceInfo, planner: Planner
) -> tuple[list[Plan], list[Algorithm]]:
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
            unnamed.append(plan.problem.algorithm)
    if unused := [name for name in refusals if name not in used]:
        raise refusals[unused[0]]
    return narrowed, unnamed


def _worth_judging(plan: Plan) -> dict[Config, MemoryPlan]:
    resident = bool(plan.on_device) and "device" in plan.modes
    return {
        c: needs for c, needs in plan.needs.items() if space.may_repay(plan.problem, c, resident)
    }
