"""Which configurations suit a query that is not a plain one, and which is likeliest to win."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import REARRANGED_ARCS, Config
from eegraph_tune.graph.array_search import by_level
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support import host

_SHARED, _APART = ("bitwise", "lanewise"), ("blockwise", "threadwise", "gridwise")
_PLAIN = "plain"
"""Stands among the methods for the configurations that take one source at a time."""

_PLAIN_A_MODE = 2
_FEW, _FEW_RANKED, _BLOCKS_FILL = 8, 16, 32
"""Sources from which a shared batch, one of ppr, and a block for each are likely to beat one
source at a time."""
_SMALL_ARCS = 20_000
"""A CPU thread reads so many in the time that a GPU takes to start and to hand a result over."""
_SMALL_ROUTE_ARCS = 2_000_000
"""On a shallow graph of so many, a CPU finds a weighted route before a GPU has passed its barriers.
The two are level at about twice as many."""
_BITMAP_VERTICES, _BITMAP_DEGREE = 1_800_000, 256
"""The most that a block's shared memory has a bit for, and that one thread should walk."""
_PROBES, _PROBE_ARCS, _DEEP_LEVELS = 16, 1 << 18, 16
_SCATTERED_ROWS, _SCATTERED_TOTALS = 1 / 64, 1 / 1024
"""The share of the vertices that searches must reach for work on every vertex to repay itself."""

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
    """Why a configuration does not suit this kind of query, or None."""
    if problem.ends is None:
        return "it answers sources together; give --sources" if config.together else None
    query = Query.of(problem)
    if not isinstance(problem.algorithm, PathAlgorithm):
        pushes = config.method in _APART
        if pushes != (query.epsilon is not None):
            return "it pushes locally; give --epsilon" if pushes else "it does not take --epsilon"
    if config.method == "bidirectional" and not query.is_pair:
        return "it answers one source and one target, with no summary"
    if (config.method, config.balance) == ("blockwise", "thread") and not _suits_bitmap(problem):
        return (
            f"it gives summaries with no targets, for up to {_BITMAP_VERTICES:,} vertices "
            f"of up to {_BITMAP_DEGREE} arcs"
        )
    if query.needs_tree and config.method in _SHARED:
        return "it keeps no paths, which --predecessors and --nearest need"
    if config.method == "lanewise" and config.batch * query.value_type.itemsize > 512:
        return "a batch of 128 needs 32-bit values"
    return None


def kind(problem: Problem) -> Hashable:
    """Equal for the queries on one graph that one choice of configuration suits."""
    query = Query.of(problem)
    return query.kind, _is_small(problem, query)


def candidates(
    problem: Problem, together: Sequence[Config], plain: Sequence[Config], on_gpu: bool
) -> list[Config]:
    """The configurations that apply and are worth racing, likeliest first."""
    query, likeliest = Query.of(problem), _likeliest_methods(problem, on_gpu)
    order = [*likeliest, *_SHARED, "threadwise", _PLAIN, "blockwise", "gridwise", "bidirectional"]
    listed = [config for config in together if _is_of_use(config, together, query)]
    plain = [config for config in plain if serves(problem, config)]
    for mode in dict.fromkeys(config.memory for config in plain):
        listed += [c for c in plain if c.memory == mode and not c.rearranges][:_PLAIN_A_MODE]
    if likeliest[0] == _PLAIN:
        listed += _one_of_each_idea(plain)
    modes = {"cpu": -1 if on_gpu and _suits_cpu(problem, query) else 1, "device": 0}
    return sorted(
        dict.fromkeys(listed),
        key=lambda c: (modes.get(c.memory, 2), order.index(c.method if c.together else _PLAIN)),
    )


def serves(problem: Problem, config: Candidate) -> bool:
    """Whether a plain configuration is as quick for this query's searches as for a plain one."""
    if not isinstance(config, Config) or config.builds_schedule:
        return False
    starts_once = config.lead or config.memory == "staged"
    return not (starts_once and problem.parameter("nearest"))


def is_in_turn(problem: Problem, on_gpu: bool) -> bool:
    """Whether a query is best answered by the quickest plain kernel, a search at a time."""
    graph, query = problem.graph, Query.of(problem)
    if query.is_local or query.searches >= _FEW:
        return False
    if _has_two_ends(problem, query):  # a GPU spends a deep search waiting, not reading arcs
        return on_gpu and is_deep(graph)
    return not query.needs_tree or graph.edges > _SMALL_ARCS


def is_settled(problem: Problem, on_gpu: bool) -> bool:
    """Whether the first candidate's method wins by construction, so that no prior need be asked."""
    query = Query.of(problem)
    if _has_two_ends(problem, query) or query.epsilon:
        return True
    if query.needs_tree or not isinstance(problem.algorithm, PathAlgorithm):
        return _likeliest_methods(problem, on_gpu) == (_PLAIN,) or _is_scattered(problem, query)
    if on_gpu and query.searches >= _FEW and _suits_bitmap(problem) and is_deep(problem.graph):
        return True
    return not query.limited and _is_scattered(problem, query)


def _likeliest_methods(problem: Problem, on_gpu: bool) -> tuple[str, ...]:
    graph, query = problem.graph, Query.of(problem)
    if is_in_turn(problem, on_gpu):
        return (_PLAIN,)
    if query.searches < _FEW:
        return "bidirectional", "gridwise", "threadwise", "blockwise"
    if query.is_local or _is_scattered(problem, query):
        return _APART
    if not isinstance(problem.algorithm, PathAlgorithm):
        # A CPU's batch has one thread, where the plain kernel of a large graph has them all.
        shares_out = not on_gpu and graph.edges >= REARRANGED_ARCS
        enough = _FEW * host.cores() if shares_out else _FEW_RANKED
        return (_PLAIN,) if query.searches < enough else _SHARED
    if is_deep(graph):
        fills = query.searches >= _BLOCKS_FILL or (on_gpu and _suits_bitmap(problem))
        return _APART if query.needs_tree or fills else (_PLAIN, *_APART)
    if query.needs_tree:
        return (_PLAIN,) if graph.edges >= REARRANGED_ARCS else _APART
    return _SHARED


def _is_of_use(config: Config, others: Sequence[Config], query: Query) -> bool:
    """Not if a narrower batch takes all the sources, nor if it pushes where it could switch.

    Beside a GPU, the CPU is of use only for a query that may touch little of the graph.
    """
    if config.memory == "cpu":
        return query.is_pair or query.is_local or all(one.memory == "cpu" for one in others)
    family = attrgetter("method", "memory", "balance")
    kin = [other for other in others if family(other) == family(config)]
    if config.direction == "push" and any(other.direction == "switch" for other in kin):
        return False
    return not any(query.searches <= other.batch < config.batch for other in kin)


def _one_of_each_idea(plain: Sequence[Config]) -> Iterator[Config]:
    """The likeliest of each sort of plain configuration in device memory and the given order."""
    seen = set()
    for config in plain:
        numbers = config.local, config.light, config.lead, config.momentum
        idea = config.method, config.direction, *map(bool, numbers)
        if (config.memory, config.order) == ("device", "given") and idea not in seen:
            seen.add(idea)
            yield config


def _has_two_ends(problem: Problem, query: Query) -> bool:
    """Whether it can be searched from both ends. Widest paths have too many ties to gain."""
    return query.is_pair and isinstance(problem.algorithm, PathAlgorithm) and not query.widest


def _suits_bitmap(problem: Problem) -> bool:
    """Whether a search needs no more than a bit for each vertex, and a thread for each row."""
    graph, query = problem.graph, Query.of(problem)
    in_hops = problem.algorithm.levelled and query.only_totals and query.targets is None
    return in_hops and graph.vertices <= _BITMAP_VERTICES and graph.max_degree <= _BITMAP_DEGREE


def _suits_cpu(problem: Problem, query: Query) -> bool:
    """Whether a CPU is sure to beat a GPU. On a directed graph, a pair needs a slow setup there."""
    graph = problem.graph
    is_brief = problem.algorithm.levelled or graph.edges <= _SMALL_ROUTE_ARCS
    if is_brief and _has_two_ends(problem, query) and not (graph.directed or is_deep(graph)):
        return True
    return _is_small(problem, query) and not (query.is_pair and graph.directed)


def _is_small(problem: Problem, query: Query) -> bool:
    """Whether a bound shows that it reads no more than `_SMALL_ARCS`."""
    if query.epsilon:
        return len(query.sources) / query.epsilon <= _SMALL_ARCS
    if not (query.limited and problem.algorithm.levelled and len(query.sources) < _FEW):
        return False
    graph, arcs, later_hops = problem.graph, 0, int(query.worst) - 1
    for source in query.sources.tolist():
        row = graph.targets[graph.offsets[source] : graph.offsets[source + 1]]
        arcs += len(row)
        if later_hops > 0 and arcs <= _SMALL_ARCS:
            second = int((graph.offsets[row + 1] - graph.offsets[row]).sum())
            arcs += second * graph.max_degree ** min(later_hops - 1, _DEEP_LEVELS)
    return arcs <= _SMALL_ARCS


def _is_scattered(problem: Problem, query: Query) -> bool:
    """Whether a typical one of many searches reaches only a small part of the graph.

    The shared methods and the plain ones spend time on every vertex for every source, which is
    quadratic on a graph of small components.
    """
    if query.searches < _FEW:
        return False
    probed = query.sources[:: -(-len(query.sources) // _PROBES)].tolist()
    share = _SCATTERED_TOTALS if query.summary else _SCATTERED_ROWS
    left = share * problem.graph.vertices * len(probed)
    for source in probed:
        reached, _, complete = by_level(problem.graph, source, _PROBE_ARCS)
        if not complete or (left := left - len(reached)) < 0:
            return False
    return True


def is_deep(graph: Graph) -> bool:
    """On such a graph, searches from different sources seldom reach a vertex in the same round."""
    if graph not in _deep:
        _, levels, _ = by_level(graph, graph.max_degree_vertex, _PROBE_ARCS)
        _deep[graph] = len(levels) - 1 > _DEEP_LEVELS
    return _deep[graph]
