"""Works out, before anything runs, which configurations fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines import space
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.base import DeviceInfo, Engine, MemoryPlan
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import DoesNotFit, InputError

Planner = Callable[[Problem, Sequence[Config]], Sequence[MemoryPlan]]


@dataclass(frozen=True)
class Plan:
    """A problem on the full graph, and what each standard configuration needs there."""

    problem: Problem
    modes: tuple[str, ...]
    needs: dict[Any, MemoryPlan]
    """By configuration."""
    on_device: list[Config]
    """Those that fit in device memory, even if that mode is not wanted."""
    unsampled: bool = False
    """A sample would mislead, so the problem is profiled whole."""

    @property
    def too_large(self) -> bool:
        """The algorithm's view of the graph, with its working state, does not fit the device."""
        return bool(self.needs) and not self.on_device

    @property
    def candidates(self) -> list[Config]:
        """Those that fit, likeliest winners first."""
        return [config for config, needs in self.needs.items() if needs.shortfall is None]

    @property
    def is_sampled(self) -> bool:
        """Whether a sample says something of a candidate, or of a program that stands for them."""
        only_schedules = self.needs and all(one.builds_schedule for one in self.candidates)
        return not (self.unsampled or only_schedules)

    def without(self, config: Candidate, reason: str) -> "Plan":
        """The plan once the device has refused a configuration that seemed to fit."""
        refused = replace(self.needs[config], shortfall=reason)
        return replace(self, needs=self.needs | {config: refused})

    def shortfall(self, backend: str) -> DoesNotFit:
        """Why nothing fits, by the configuration that comes closest."""
        config, needs = min(self.needs.items(), key=lambda item: item[1].device_bytes)
        remedy = "; --backend cpu runs it in host memory" if BACKENDS[backend].on_gpu else ""
        return DoesNotFit(
            f"no configuration of {self.problem.algorithm.title} fits. "
            f"The smallest, {config.name}: {needs.shortfall}{remedy}"
        )


def missing_modes(device: DeviceInfo, wanted: Sequence[str]) -> dict[str, str]:
    """The wanted memory modes that cannot run here, each with the reason. None wanted means all."""
    return {
        mode: device.missing_modes.get(mode, f"the {device.backend} engine has no such mode")
        for mode in wanted or device.missing_modes
        if mode not in device.memory_modes
    }


def memory_modes(device: DeviceInfo, wanted: Sequence[str], every: bool = False) -> tuple[str, ...]:
    """The wanted modes that can run here. A missing one is fatal only if no other is left.

    With none wanted it is all of them, but `hybrid`, which has yet to win a race, only if `every`.
    """
    unusual = {"hybrid": every, "cpu": device.cpu_too}
    usual = [mode for mode in device.memory_modes if unusual.get(mode, True)]
    if modes := tuple(mode for mode in device.memory_modes if mode in (wanted or usual)):
        return modes
    missing = missing_modes(device, wanted).items()
    raise InputError("; ".join(f"{mode} memory cannot run: {why}" for mode, why in missing))


def planner_of(engine: Engine) -> Planner:
    return lambda problem, configs: [engine.needs(problem, config) for config in configs]


def first_on_device(problem: Problem, engine: Engine, modes: tuple[str, ...]) -> Plan | None:
    """The plan of just the likeliest winner, if that lies in device memory and fits there."""
    device = engine.info()
    few = space.candidates(device.backend, problem, modes, device.slow_float64, not problem.ends)
    for first in few[:1]:
        if first.memory == "device" and not (needs := engine.needs(problem, first)).shortfall:
            return Plan(problem, modes, {first: needs}, [first])
    return None


def plan(
    problem: Problem,
    backend: str,
    modes: tuple[str, ...],
    planner: Planner,
    slow_float64: bool = False,
) -> Plan:
    configs = space.candidates(backend, problem, modes, slow_float64)
    if not configs:
        title, listed = problem.algorithm.title, " or ".join(modes)
        offered = dict.fromkeys(c.memory for c in space.listed(backend, problem.algorithm))
        if offered.keys().isdisjoint(modes):
            raise InputError(f"{title} runs in {' or '.join(offered)} memory, not in {listed}")
        standard = space.listed(backend, problem.algorithm)
        why = next(space.unsuited(problem, config) for config in standard if config.memory in modes)
        raise InputError(
            f"no configuration of {title} in {listed} memory suits this problem: {why}"
        )
    is_same = modes == ("device",) and not slow_float64
    on_device = configs if is_same else space.candidates(backend, problem, ("device",))
    asked = list(dict.fromkeys(configs + on_device))
    needs = dict(zip(asked, planner(problem, asked), strict=True))
    fitting = [config for config in on_device if needs[config].shortfall is None]
    return Plan(problem, modes, {config: needs[config] for config in configs}, fitting)
