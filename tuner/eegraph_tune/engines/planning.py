"""Works out, before anything runs, which algorithms apply and which configurations fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from eegraph_tune import space
from eegraph_tune.algorithms import caveats
from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.registry import CORE, algorithm_named
from eegraph_tune.engines.base import DeviceInfo, MemoryPlan
from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.space.config import Config
from eegraph_tune.support.text import joined

Planner = Callable[[Problem, Sequence[Config]], Sequence[MemoryPlan]]


@dataclass(frozen=True)
class Plan:
    """A problem on the full graph, and what each standard configuration needs there."""

    problem: Problem
    modes: tuple[str, ...]
    needs: dict[Config, MemoryPlan]
    on_device: list[Config]
    """Those that fit in device memory, even if that mode is not wanted."""
    unplanned: tuple[Config, ...] = ()
    """CPU+GPU schedules, which are planned only if they are to be tried."""
    unsampled: bool = False

    @property
    def too_large(self) -> bool:
        """The algorithm's view of the graph, with its working state, does not fit the device."""
        return not self.on_device

    @property
    def candidates(self) -> list[Config]:
        """Those that fit, likeliest winners first."""
        return [config for config, needs in self.needs.items() if needs.shortfall is None]

    @property
    def predictable(self) -> list[Config]:
        """The candidates of which a sample says something: all but CPU+GPU schedules."""
        return [c for c in self.candidates if c.memory != "hybrid" and not self.unsampled]

    def with_schedules(self, planner: Planner) -> "Plan":
        if not self.unplanned:
            return self
        more = dict(zip(self.unplanned, planner(self.problem, self.unplanned), strict=True))
        return replace(self, needs=self.needs | more, unplanned=())

    def shortfall(self, backend: str) -> DoesNotFit:
        """Why nothing fits, by the configuration that comes closest."""
        config, needs = min(self.needs.items(), key=lambda item: item[1].device_bytes)
        remedy = "; --backend cpu runs it in host memory" if backend != "cpu" else ""
        return DoesNotFit(
            f"no configuration of {self.problem.algorithm.title} fits. "
            f"The smallest, {config.name}: {needs.shortfall}{remedy}"
        )


def applicable(graph: Graph, names: Sequence[str], notes: list[str]) -> list[Algorithm]:
    """The algorithms named, or those of the default five that are defined on this graph."""
    algorithms = []
    for algorithm in dict.fromkeys(map(algorithm_named, names or CORE)):
        reason = algorithm.refusal(graph)
        if reason and names:
            raise InputError(reason)
        if reason:
            notes.append(f"{algorithm.title} is left out: {reason}")
        else:
            algorithms.append(algorithm)
    notes += caveats.on_weights(graph, algorithms)
    notes += caveats.on_views(graph, algorithms)
    return algorithms


def memory_modes(device: DeviceInfo, wanted: Sequence[str], notes: list[str]) -> tuple[str, ...]:
    """The wanted modes that can run here. A missing one is fatal only if no other is left."""
    missing = {
        mode: device.missing_modes.get(mode, f"the {device.backend} engine has no such mode")
        for mode in wanted or device.missing_modes
        if mode not in device.memory_modes
    }
    modes = tuple(mode for mode in device.memory_modes if mode in wanted or not wanted)
    if not modes:
        raise InputError(
            "; ".join(f"{mode} memory cannot run: {why}" for mode, why in missing.items())
        )
    notes += (f"{mode} memory is left out: {why}" for mode, why in missing.items())
    return modes


def in_modes(
    algorithms: Sequence[Algorithm], backend: str, modes: tuple[str, ...], notes: list[str]
) -> list[Algorithm]:
    """Those of the default algorithms that have a configuration in one of these memory modes."""
    standard = space.SPACES[backend].standard
    kept = [one for one in algorithms if any(c.memory in modes for c in standard(one))]
    if others := [one.title for one in algorithms if one not in kept]:
        notes.append(f"{' or '.join(modes)} memory leaves out {joined(others)}")
    return kept


def plan(problem: Problem, backend: str, modes: tuple[str, ...], planner: Planner) -> Plan:
    configs = space.candidates(backend, problem, modes)
    if not configs:
        title, listed = problem.algorithm.title, " or ".join(modes)
        offered = dict.fromkeys(c.memory for c in space.SPACES[backend].standard(problem.algorithm))
        if offered.keys().isdisjoint(modes):
            raise InputError(f"{title} runs in {' or '.join(offered)} memory, not in {listed}")
        raise InputError(f"no configuration of {title} in {listed} memory suits this problem")
    on_device = space.candidates(backend, problem, ("device",))
    unplanned = tuple(config for config in configs if config.memory == "hybrid")
    configs = [config for config in configs if config not in unplanned]
    asked = list(dict.fromkeys(configs + on_device))
    needs = dict(zip(asked, planner(problem, asked), strict=True))
    fitting = [config for config in on_device if needs[config].shortfall is None]
    made = Plan(problem, modes, {config: needs[config] for config in configs}, fitting, unplanned)
    return made if made.candidates else made.with_schedules(planner)


def unsampled(plans: Sequence[Plan], notes: list[str]) -> list[Plan]:
    """The plans, with those marked that a sample would mislead."""
    marked = [
        replace(one, unsampled=one.problem.algorithm.sample_misleads(one.problem.graph))
        for one in plans
    ]
    if titles := [one.problem.algorithm.title for one in marked if one.unsampled]:
        notes.append(f"a sample misleads about {joined(titles)}, so that is profiled whole")
    return marked


def schedules(
    plans: Sequence[Plan], planner: Planner, on_full: bool, notes: list[str]
) -> list[Plan]:
    """The plans with their CPU+GPU schedules, if the full graph is going to be measured."""
    if on_full:
        return [one.with_schedules(planner) for one in plans]
    if titles := [one.problem.algorithm.title for one in plans if one.unplanned]:
        notes.append(
            f"CPU+GPU schedules for {joined(titles)} cannot be judged on a sample; "
            "--validate races them"
        )
    return list(plans)


def feasible(plans: Sequence[Plan], backend: str, by_name: bool, notes: list[str]) -> list[Plan]:
    """The plans in which something fits. One that was asked for by name may not be left out."""
    hopeless = [one for one in plans if not one.candidates]
    if hopeless and (by_name or len(hopeless) == len(plans)):
        raise hopeless[0].shortfall(backend)
    notes += (str(one.shortfall(backend)) for one in hopeless)
    return [one for one in plans if one.candidates]
