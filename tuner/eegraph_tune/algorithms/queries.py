"""A query from many sources, or with a limit, targets or paths, as the engines read it."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, infinity
from eegraph_tune.algorithms.parameters import Parameters, of_query, value_of
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.algorithms.ppr import PersonalisedPageRank
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import transposed

NO_VERTEX = 2**32 - 1
"""The predecessor of a source."""

_reversed: WeakKeyDictionary[Graph, Graph] = WeakKeyDictionary()


class Query(NamedTuple):
    sources: np.ndarray
    """Repeats are kept, unless the sources count as one."""
    targets: np.ndarray | None
    value_type: np.dtype
    widest: bool
    start: Any
    """A source's own value."""
    unreached: Any
    worst: Any
    """The worst value that counts as reached."""
    limited: bool
    predecessors: bool
    nearest: bool
    summary: bool
    top: int | None
    epsilon: float | None

    @staticmethod
    def of(problem: Problem) -> "Query":
        if (ends := problem.ends) is None:
            raise TypeError("the problem has one plain source")
        if problem.query is None:
            algorithm = problem.algorithm
            terms = _terms(algorithm, algorithm.value_type(problem.graph), problem.parameters)
            sources = np.unique(ends.sources) if terms.nearest else ends.sources
            object.__setattr__(problem, "query", Query(sources, ends.targets, *terms[2:]))
        return problem.query

    @property
    def searches(self) -> int:
        return 1 if self.nearest else len(self.sources)

    def starts_of(self, search: int) -> np.ndarray:
        """The vertices that one of its searches starts from."""
        return self.sources if self.nearest else self.sources[search : search + 1]

    @property
    def is_pair(self) -> bool:
        """Whether it asks for the way from one vertex to one other."""
        one_target = self.targets is not None and len(self.targets) == 1
        return one_target and len(self.sources) == 1 and not self.summary

    @property
    def is_local(self) -> bool:
        """Whether it asks only about the surroundings of its sources."""
        return self.limited or self.epsilon is not None

    @property
    def kind(self) -> tuple[Any, ...]:
        """Equal for the queries that one runner suits. They differ in their ends and limits."""
        asked = self.predecessors, self.nearest, self.summary, self.top, self.epsilon is None
        ends = (self.searches - 1).bit_length(), self.targets is None, self.is_pair
        return *ends, self.limited, *asked

    @property
    def needs_tree(self) -> bool:
        """A vertex's nearest source is the root of its tree."""
        return self.predecessors or self.nearest

    @property
    def only_totals(self) -> bool:
        """An engine gives totals in place of values."""
        return self.summary and not self.nearest

    @property
    def columns(self) -> np.ndarray | None:
        """The only vertices whose values an engine gives. A tree needs those on the way too."""
        return None if self.needs_tree else self.targets

    @property
    def total_type(self) -> np.dtype:
        """The type in which values are added up. 64-bit integers are added in two halves."""
        return np.dtype(np.float64 if self.value_type.kind == "f" else np.uint64)

    @property
    def is_empty(self) -> bool:
        """It has no source, or wants no vertex, so no engine need be asked."""
        return not len(self.sources) or (self.targets is not None and not len(self.targets))


def oriented(graph: Graph, parameters: Parameters) -> Graph:
    """The graph on which a search follows the arcs forwards. Engines know nothing of `reverse`."""
    return backwards(graph) if value_of("reverse", parameters) else graph


def backwards(graph: Graph) -> Graph:
    """The graph with its arcs reversed. It is built once."""
    if not graph.directed:
        return graph
    if graph not in _reversed:
        _reversed[graph] = transposed(graph)
    return _reversed[graph]


def rounding_slack(graph: Graph) -> float:
    """A factor that no two float64 sums of one path's weights, in any order, differ by."""
    return 1 + graph.vertices * 2.0**-50


def shapes_answer(parameters: Parameters) -> bool:
    """Whether a search with these parameters gives other than a value for every vertex."""
    return bool((of_query(parameters).keys() - {"reverse"}) | (dict(parameters).keys() & {"top"}))


def plain_problem(problem: Problem) -> Problem:
    """The plain problem whose kernels answer this one's sources in turn."""
    is_ppr = isinstance(problem.algorithm, PersonalisedPageRank)
    dropped = {*of_query(problem.parameters), "top"} - {"reverse"}
    kept = tuple(pair for pair in problem.parameters if pair[0] not in dropped)
    algorithm = CORE["pr"] if is_ppr else problem.algorithm
    return replace(problem, algorithm=algorithm, parameters=kept, ends=None)


def needs_ends(algorithm: Algorithm, parameters: Parameters) -> bool:
    """Whether even a search from one source is answered by `Runner.query_many`."""
    is_ppr = isinstance(algorithm, PersonalisedPageRank)
    return is_ppr or (algorithm.takes_source and shapes_answer(parameters))


def check_kind(problem: Problem) -> None:
    """Raise InputError if its options contradict each other."""
    given = dict(problem.parameters)
    if given.get("summary") and given.get("predecessors"):
        raise InputError("a summary has no paths: give --summary or --predecessors, not both")
    if "top" in given and problem.ends and problem.ends.targets is not None:
        raise InputError("give --top or --targets, not both")


@lru_cache(maxsize=64)
def _terms(algorithm: Algorithm, value_type: np.dtype, parameters: Parameters) -> Query:
    """A query with no ends. Working it out takes as long as a short search."""
    given, zero, endless = dict(parameters), value_type.type(0), infinity(value_type)
    widest = isinstance(algorithm, PathAlgorithm) and algorithm.widest
    limits = [given[name] for name in ("max_depth", "cutoff") if name in given]
    return Query(
        sources=np.zeros(0, np.uint32),
        targets=None,
        value_type=value_type,
        widest=widest,
        start=endless if widest else zero,
        unreached=endless if algorithm.unreached else zero,
        worst=_worst(value_type, widest, min(limits, default=None)),
        limited=bool(limits),
        predecessors=given.get("predecessors", False),
        nearest=given.get("nearest", False),
        summary=given.get("summary", False),
        top=given.get("top"),
        epsilon=given.get("epsilon"),
    )


def _worst(value_type: np.dtype, widest: bool, limit: float | None) -> Any:
    if value_type.kind == "f":
        range_ = np.finfo(value_type)
        if widest:
            return value_type.type(limit or range_.smallest_subnormal)
        return value_type.type(range_.max if limit is None else limit + 0.0)
    endless = int(infinity(value_type))
    if widest:
        return value_type.type(min(max(1, math.ceil(limit or 0)), endless))
    return value_type.type(endless - 1 if limit is None else min(math.floor(limit), endless - 1))
