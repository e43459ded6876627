"""A query from many sources, or with a limit, targets or paths, as the engines read it."""

import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, infinity
from eegraph_tune.algorithms.parameters import Parameters, of_query, value_of
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import transposed

NO_VERTEX = 2**32 - 1
"""The predecessor of a source."""

_reversed: WeakKeyDictionary[Graph, Graph] = WeakKeyDictionary()


@dataclass(frozen=True)
class Query:
    sources: np.ndarray
    """Repeats are kept, unless the sources count as one."""
    targets: np.ndarray | None
    value_type: np.dtype
    widest: bool
    unreached: Any
    worst: Any
    """The worst value that counts as reached."""
    limited: bool
    predecessors: bool
    nearest: bool
    summary: bool
    top: int | None

    @staticmethod
    def of(problem: Problem) -> "Query":
        if (ends := problem.ends) is None:
            raise TypeError("the problem has one plain source")
        algorithm, given = problem.algorithm, dict(problem.parameters)
        value_type, nearest = algorithm.value_type(problem.graph), given.get("nearest", False)
        widest = isinstance(algorithm, PathAlgorithm) and algorithm.widest
        limits = [given[name] for name in ("max_depth", "cutoff") if name in given]
        return Query(
            sources=np.unique(ends.sources) if nearest else ends.sources,
            targets=ends.targets,
            value_type=value_type,
            widest=widest,
            unreached=infinity(value_type) if algorithm.unreached else value_type.type(0),
            worst=_worst(value_type, widest, min(limits, default=None)),
            limited=bool(limits),
            predecessors=given.get("predecessors", False),
            nearest=nearest,
            summary=given.get("summary", False),
            top=given.get("top"),
        )

    @property
    def searches(self) -> int:
        return 1 if self.nearest else len(self.sources)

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
    def start(self) -> Any:
        """A source's own value."""
        return infinity(self.value_type) if self.widest else self.value_type.type(0)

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
    if not (graph.directed and value_of("reverse", parameters)):
        return graph
    if graph not in _reversed:
        _reversed[graph] = transposed(graph)
    return _reversed[graph]


def shapes_answer(parameters: Parameters) -> bool:
    """Whether a search with these parameters gives other than a value for every vertex."""
    return bool((of_query(parameters).keys() - {"reverse"}) | (dict(parameters).keys() & {"top"}))


def needs_ends(algorithm: Algorithm, parameters: Parameters) -> bool:
    """Whether even a search from one source is answered by `Runner.query_many`."""
    return algorithm.takes_source and (not algorithm.methods or shapes_answer(parameters))


def check_kind(problem: Problem) -> None:
    """Raise InputError if its options contradict each other."""
    given = dict(problem.parameters)
    if given.get("summary") and given.get("predecessors"):
        raise InputError("a summary has no paths: give --summary or --predecessors, not both")
    if "top" in given and problem.ends and problem.ends.targets is not None:
        raise InputError("give --top or --targets, not both")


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
