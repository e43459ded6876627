"""Which configurations exist, what they are called, and which of them apply to a problem."""

from dataclasses import replace
from typing import Protocol

from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.parameters import changed
from eegraph_tune.algorithms.pr import needs_float64
from eegraph_tune.errors import InputError
from eegraph_tune.graph import orders
from eegraph_tune.space import cpu, cuda, together
from eegraph_tune.space.config import REARRANGED_ARCS, Config

BASELINE = "async-dd"
"""The alias of the configuration that gains are measured against."""

_STORED_ORDER_TWINS = 3


class Space(Protocol):
    """One backend's configurations."""

    def standard(self, algorithm: Algorithm) -> list[Config]:
        """The chosen list, likeliest winners first, in every memory mode including `unified`."""

    def aliases(self, algorithm: Algorithm) -> dict[str, Config]:
        """The thesis's names (`async-dd`, `um-sync-td`...) for entries of the standard list."""

    def refusal(self, algorithm: Algorithm, config: Config) -> str | None:
        """Why the engine cannot run this combination, or None. Accepts the whole wide space."""


SPACES: dict[str, Space] = {"cuda": cuda, "cpu": cpu}


def resolve(backend: str, algorithm: Algorithm, name: str) -> Config:
    """The configuration that a name or an alias stands for."""
    space = SPACES[backend]
    aliases = cuda.aliases(algorithm) | space.aliases(algorithm)  # a foreign one gets its reason
    try:
        config = aliases.get(name.lower()) or Config.parse(name.lower())
    except InputError as error:
        raise InputError(f"{error}; `eegraph-tune configs` lists them") from None
    if reason := refusal(backend, algorithm, config):
        raise InputError(f"{name} cannot run {algorithm.title} on the {backend} engine: {reason}")
    return config


def refusal(backend: str, algorithm: Algorithm, config: Config) -> str | None:
    if config.together or not algorithm.methods:
        return together.refusal(backend, algorithm, config)
    return SPACES[backend].refusal(algorithm, config)


def listed(backend: str, algorithm: Algorithm) -> list[Config]:
    """The standard configurations, for one source at a time and then for many together."""
    return [*SPACES[backend].standard(algorithm), *together.standard(backend, algorithm)]


def baseline(backend: str, algorithm: Algorithm) -> Config | None:
    """None for an algorithm that the thesis does not have."""
    return SPACES[backend].aliases(algorithm).get(BASELINE)


def unsuited(problem: Problem, config: Config) -> str | None:
    """Why a valid configuration does not apply to this problem, or None."""
    if reason := problem.algorithm.unsuited(problem.graph, config.method):
        return reason
    if config.together and (reason := together.unsuited(problem, config)):
        return reason
    unusual = sorted(changed(problem.parameters).keys() - {"tolerance", "iterations"})
    if config.builds_schedule and unusual:
        return f"CPU+GPU schedules do not take --{unusual[0]}"
    stepped = problem.parameter("iterations") is not None and "power" in problem.algorithm.methods
    hastened = config.momentum or config.warm
    if stepped and (hastened or (config.method, config.update) != ("power", "sync")):
        return "--iterations admits only plain synchronous power iteration"
    if hastened and problem.graph.directed:
        return "momentum and a warm start are sound only on an undirected graph"
    in_host_memory = config.memory in ("zero-copy", "staged")
    pulls_directed = config.pulls and problem.graph.directed
    if in_host_memory and pulls_directed and not config.cache:
        return "pulling on a directed graph needs its transpose, which only cache1 builds there"
    return _unsuited_layout(problem, config)


def _unsuited_layout(problem: Problem, config: Config) -> str | None:
    if (config.hot or config.layout == "packed") and needs_float64(problem):
        return "it holds ranks in float32, which is too coarse for these parameters"
    graph, algorithm = problem.graph, problem.algorithm
    if config.light and (graph.weights is None or algorithm.value_type(graph) == "u8"):
        return "it needs weights, and distances that a float64 holds exactly"
    if config.order == "given":
        return None
    if problem.parameter("weighted") or problem.parameter("personalize"):
        return "another order does not take --weighted or --personalize"
    stored = orders.stored(problem.graph)
    if config.memory != "device" and not (stored and config.order == f"by-{stored.name}"):
        return "an order is computed in device memory, unless `convert --order` has stored it"
    return None


def candidates(
    backend: str, problem: Problem, modes: tuple[str, ...], slow_float64: bool = False
) -> list[Config]:
    """The standard configurations in these memory modes that apply to the problem."""

    def applying(configs: list[Config]) -> list[Config]:
        return [one for one in configs if one.memory in modes and not unsuited(problem, one)]

    configs = applying(SPACES[backend].standard(problem.algorithm))
    if problem.ends:
        shared = applying(together.standard(backend, problem.algorithm))
        return together.candidates(problem, shared, configs)
    if backend == "cuda" and (stored := orders.stored(problem.graph)):
        configs = _in_stored_order(problem, configs, f"by-{stored.name}")
    return list(cuda.with_singles(problem, configs)) if slow_float64 else configs


def may_repay(problem: Problem, config: Config, resident: bool) -> bool:
    """Another layout needs a large graph, and one in host memory a graph that is not `resident`."""
    large = problem.graph.edges >= REARRANGED_ARCS
    return not config.rearranges or (large and not (resident and config.memory != "device"))


def _in_stored_order(problem: Problem, configs: list[Config], order: str) -> list[Config]:
    """That order costs no setup, so each mode's likeliest come first in it."""
    listed = []
    for mode in dict.fromkeys(config.memory for config in configs):
        own = [config for config in configs if config.memory == mode]
        twins = [replace(config, order=order) for config in own[:_STORED_ORDER_TWINS]]
        valid = (twin for twin in twins if not cuda.refusal(problem.algorithm, twin))
        listed += [*(twin for twin in valid if not unsuited(problem, twin)), *own]
    return list(dict.fromkeys(listed))
