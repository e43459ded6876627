"""Which configurations suit a query of many sources, and which is likeliest to win."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.config import Config
from eegraph_tune.graph.csr import Graph

_ALONE = 2
"""Configurations for one source at a time that race, in each memory mode."""
_FEW, _BLOCKS_FILL = 8, 32
"""Sources from which a shared batch, and a block for each, are likely to beat one at a time."""
_PROBE_ARCS, _DEEP_LEVELS = 1 << 18, 16
_deep: WeakKeyDictionary[Graph, bool] = WeakKeyDictionary()


def refusal(
    algorithm: Algorithm,
    config: Config,
    listed: Sequence[Config],
    free: Mapping[str, Sequence[int]],
) -> str | None:
    """A `listed` configuration may be given other values of its `free` numbers."""
    if config in listed:
        return None
    unnumbered: dict[str, Any] = dict.fromkeys(free, 0)
    if not any(replace(one, **unnumbered) == replace(config, **unnumbered) for one in listed):
        return f"`eegraph-tune configs --algorithm {algorithm.name}` lists the ways to ask together"
    if (config.direction == "switch") != bool(config.alpha):
        return "alpha goes with switching"
    for name, allowed in free.items():
        if getattr(config, name) not in allowed:
            return f"{name} is from {allowed[0]} to {allowed[-1]}" + (
                ", and a power of two" * isinstance(allowed, tuple)
            )
    return None


def unsuited(problem: Problem, config: Config) -> str | None:
    if problem.ends is None:
        return "it answers sources together; give --sources"
    query = Query.of(problem)
    if query.needs_tree and config.method in ("bitwise", "lanewise"):
        return "it keeps no paths, which --predecessors and --nearest need"
    if config.method == "lanewise" and config.batch * query.value_type.itemsize > 512:
        return "a batch of 128 needs 32-bit values"
    return None


def candidates(
    problem: Problem, together: Sequence[Config], alone: Sequence[Config]
) -> list[Config]:
    """Those worth racing of the ones that apply, likeliest first."""
    query = Query.of(problem)
    listed = [config for config in together if _is_of_use(config, together, query.searches)]
    for mode in () if query.nearest else dict.fromkeys(config.memory for config in alone):
        plain = (c for c in alone if not (c.builds_schedule or c.rearranges))
        listed += [config for config in plain if config.memory == mode][:_ALONE]
    order = _likeliest_methods(problem.graph, query)
    return sorted(
        listed,
        key=lambda c: (c.memory != "device", order.index(c.method if c.together else "alone")),
    )


def _is_of_use(config: Config, others: Sequence[Config], searches: int) -> bool:
    """Not if a narrower batch takes all the sources, nor if it pushes where it could switch."""
    kin = [
        other for other in others if (other.method, other.memory) == (config.method, config.memory)
    ]
    if config.direction == "push" and any(other.direction == "switch" for other in kin):
        return False
    return not any(searches <= other.batch < config.batch for other in kin)


def _likeliest_methods(graph: Graph, query: Query) -> tuple[str, ...]:
    shared, count = ("bitwise", "lanewise"), query.searches
    if query.limited and count >= _FEW:
        return "blockwise", "threadwise", *shared, "gridwise", "alone"
    if count >= _BLOCKS_FILL and _is_deep(graph):
        return "blockwise", "threadwise", "gridwise", *shared, "alone"
    if query.limited or query.needs_tree:
        return "gridwise", "threadwise", "blockwise", *shared, "alone"
    if count < _FEW or _is_deep(graph):
        return "alone", "threadwise", *shared, "gridwise", "blockwise"
    return *shared, "threadwise", "alone", "blockwise", "gridwise"


def _is_deep(graph: Graph) -> bool:
    """On such a graph, searches from different sources seldom reach a vertex in the same round."""
    from eegraph_tune.graph.traversal import traverse

    if graph not in _deep:
        _deep[graph] = traverse(graph, graph.max_degree_vertex, _PROBE_ARCS).depth > _DEEP_LEVELS
    return _deep[graph]
