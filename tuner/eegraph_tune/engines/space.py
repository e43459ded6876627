"""Which configurations exist, what they are called, and which of them apply to a problem."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from types import ModuleType
from typing import Any, Protocol

from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.parameters import changed
from eegraph_tune.algorithms.pr import needs_float64
from eegraph_tune.engines import together
from eegraph_tune.engines.backends import CPU, GPU
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import REARRANGED_ARCS, Config
from eegraph_tune.engines.cpu import space as cpu
from eegraph_tune.engines.cuda import space as cuda
from eegraph_tune.engines.hybrid import space as hybrid
from eegraph_tune.errors import InputError
from eegraph_tune.graph import orders

BASELINE = "async-dd"
"""The alias of the configuration that gains are measured against."""

_FEW = 4


class Space(Protocol):
    """What the `space` module of a backend's own engine declares."""

    TOGETHER_NUMBERS: dict[str, dict[str, Sequence[int]]]

    def standard(self, algorithm: Algorithm) -> list[Config]:
        """For one source at a time, likeliest winners first, in every memory mode."""

    def together(self, algorithm: Algorithm) -> Iterable[Config]:
        """For many sources at once."""

    def adapted(
        self, problem: Problem, configs: list[Config], slow_float64: bool
    ) -> Iterable[Config]:
        """`configs`, with any twins that this graph or device calls for."""

    def aliases(self, algorithm: Algorithm) -> dict[str, Config]:
        """The thesis's names (`async-dd`, `um-sync-td`...) for entries of the standard list."""

    def refusal(self, algorithm: Algorithm, config: Config) -> str | None:
        """Why the engine cannot run this combination, or None. Accepts the whole wide space."""


_SPACES: Mapping[str, Space] = {GPU: cuda, CPU: cpu}
_BESIDE: Mapping[str, list[ModuleType]] = {GPU: [hybrid], CPU: []}
"""The spaces of each backend's further engines."""


def standard(backend: str, algorithm: Algorithm) -> list[Config]:
    """What a backend's engines propose for one source at a time."""
    spaces: list[Any] = [_SPACES[backend], *_BESIDE[backend]]
    return [one for space in spaces for one in space.standard(algorithm)]


@cache
def standard_together(backend: str, algorithm: Algorithm) -> list[Config]:
    """What they propose for other queries. Beside a GPU, the CPU offers its local searches."""
    own = list(_SPACES[backend].together(algorithm)) if algorithm.takes_source else []
    beside = standard_together(CPU, algorithm) if backend == GPU else []
    return own + [replace(one, memory="cpu") for one in beside if not one.batch]


def aliases(backend: str, algorithm: Algorithm) -> dict[str, Config]:
    return _SPACES[backend].aliases(algorithm)


def resolve(backend: str, algorithm: Algorithm, name: str) -> Config:
    """The configuration that a name or an alias stands for."""
    named = aliases(GPU, algorithm) | aliases(backend, algorithm)  # a foreign one gets its reason
    try:
        config = named.get(name.lower()) or Config.parse(name.lower())
    except InputError as error:
        raise InputError(f"{error}; `eegraph-tune configs` lists them") from None
    if reason := refusal(backend, algorithm, config):
        raise InputError(f"{name} cannot run {algorithm.title} on the {backend} engine: {reason}")
    return config


def refusal(backend: str, algorithm: Algorithm, config: Config) -> str | None:
    if config.together or config.memory == "cpu":
        free = _SPACES[backend].TOGETHER_NUMBERS.get(config.method, {})
        return together.refusal(algorithm, config, standard_together(backend, algorithm), free)
    owner = next((space for space in _BESIDE[backend] if space.owns(config)), None)
    return (owner or _SPACES[backend]).refusal(algorithm, config)


def listed(backend: str, algorithm: Algorithm) -> list[Config]:
    """The standard configurations, for one source at a time and then for many together."""
    return [*standard(backend, algorithm), *standard_together(backend, algorithm)]


def baseline(backend: str, problem: Problem) -> Config | None:
    """None for an algorithm or a kind of query that the thesis does not have."""
    return None if problem.ends else aliases(backend, problem.algorithm).get(BASELINE)


def thesis_variants(backend: str, algorithm: Algorithm) -> list[Config]:
    """The thesis's four, baseline first. Empty for an algorithm that it does not have."""
    named = aliases(backend, algorithm)
    return [named[name] for name in (BASELINE, "async-td", "sync-dd", "sync-td") if name in named]


def unsuited(problem: Problem, config: Candidate) -> str | None:
    """Why a valid configuration does not apply to this problem, or None."""
    if not isinstance(config, Config):
        return None
    if reason := problem.algorithm.unsuited(problem, config.method):
        return reason
    if reason := together.unsuited(problem, config):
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
    if config.light and (not graph.weighted or algorithm.value_type(graph) == "u8"):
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
    backend: str,
    problem: Problem,
    modes: tuple[str, ...],
    slow_float64: bool = False,
    first_few: bool = False,
) -> list[Config]:
    """The standard configurations in these memory modes that apply to the problem."""

    def applying(configs: list[Config], most: int | None = None) -> list[Config]:
        suited = (one for one in configs if one.memory in modes and not unsuited(problem, one))
        return list(islice(suited, most))

    configs = applying(standard(backend, problem.algorithm), _FEW if first_few else None)
    if problem.ends:
        shared = applying(standard_together(backend, problem.algorithm))
        return together.candidates(problem, shared, configs, backend == GPU)
    return applying([*_SPACES[backend].adapted(problem, configs, slow_float64)])


def may_repay(problem: Problem, config: Config, resident: bool) -> bool:
    """Another layout needs a large graph, and one in host memory a graph that is not `resident`."""
    large = problem.graph.edges >= REARRANGED_ARCS
    return not config.rearranges or (large and not (resident and config.memory != "device"))
