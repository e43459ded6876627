"""What every algorithm declares, and the problem that an engine is given.

A result is an array with a row for each vertex, most often of one value. In an unsigned integer
result the type's largest value is `inf`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import xxhash

from eegraph_tune.algorithms.parameters import DECLARED, Parameters, value_of
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.simple import regardless_of_weights, simple_undirected

LONGEST_QUERY_SECONDS = 3600.0
_REHEARSED_SOURCES = 40

Verifier = Callable[[np.ndarray], str | None]
"""Says what is wrong with a result, or None if it is right. Cheap when called again."""


class Pairs(NamedTuple):
    """Rows of a result that gives values to pairs of vertices."""

    vertices: np.ndarray
    others: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Ends:
    """The sources of a query that is not a plain one, and the only vertices that it asks about."""

    sources: np.ndarray = field(compare=False)
    targets: np.ndarray | None = field(compare=False)
    """Distinct and ascending. None means every vertex."""
    digest: str

    @staticmethod
    def of(sources: Any, targets: Any = None) -> "Ends":
        sources = np.array(sources, np.uint32)
        if targets is not None and len(targets := np.array(targets, np.uint32)) > 1:
            targets = np.unique(targets)
        parts = (part for part in (sources, targets) if part is not None)
        return Ends(sources, targets, " ".join(map(xxhash.xxh3_64_hexdigest, map(bytes, parts))))


@dataclass(frozen=True)
class Problem:
    """An algorithm on a graph. `graph` becomes the algorithm's view of the one that is given.

    `resident_share` is the share of the edge bytes that a mode which keeps only part of them on
    the device may hold there. A sample borrows it from the full graph; None means what fits.
    """

    graph: Graph
    algorithm: "Algorithm"
    parameters: Parameters = ()
    resident_share: float | None = None
    vector: np.ndarray | None = field(default=None, compare=False)
    """A float64 for each vertex, for an algorithm that takes them. None means seeded ones."""
    ends: Ends | None = None
    """With these it is answered by `Runner.query_many`, as `algorithms/queries.py` describes."""
    device_share: float = 1.0
    """The share of the multiprocessors and of the link that a query may use: see `Samples`."""
    query: Any = field(default=None, init=False, repr=False, compare=False)
    """The result of `Query.of`, which every layer calls, kept so that it is worked out once."""

    def __post_init__(self) -> None:
        if self.uses_weights and self.graph.weight_fault:
            raise InputError(self.graph.weight_fault)
        graph = self.algorithm.view(self.graph)
        if self.algorithm.counts_arcs and not self.uses_weights:
            graph = regardless_of_weights(graph)
        object.__setattr__(self, "graph", graph)

    def parameter(self, name: str) -> Any:
        """The value that was given, or the default."""
        return value_of(name, self.parameters)

    @property
    def uses_weights(self) -> bool:
        return self.algorithm.weighs(self.parameters)


class Algorithm(ABC):
    """An algorithm's definition, apart from any way of running it."""

    name: str
    title: str
    methods: tuple[str, ...]
    """Values of the `method` axis that compute it."""
    proposals: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    """Names of configurations of its own kernels, by backend, likeliest winners first."""
    usual_type: type = np.uint32
    """The type of the result's values, unless `value_type` chooses it by the graph."""
    takes_source = False
    takes_vector = False
    uses_weights = False
    on_ignored_weights: str | None = None
    """What to say when it ignores a graph's weights, if people expect it to read them."""
    counts_arcs = False
    """A parallel arc changes its result even where it reads no weights."""
    values_are_vertices = False
    """The result holds vertex numbers, which users see as their own ids."""
    labels_groups = False
    """Its values only tell groups of vertices apart."""
    unreached: float | None = None
    """The value of a vertex that no path reaches, if the values are those of paths."""
    pairwise = False
    """Its usual result gives values to pairs. Any result with columns is read through `pairs`."""
    levelled = False
    """The first value to reach a vertex in a synchronous round is final."""
    ignores_directions = False
    """It reads every arc as an edge, and no loop or parallel edge."""
    follows_wedges = False
    """Its work grows with the number of paths of two edges."""

    def refusal(self, graph: Graph) -> str | None:
        """Why the algorithm is not defined on this graph, or None."""
        return None

    def check(self, problem: Problem) -> None:
        """Raise InputError if the problem's parameters make no sense on its graph."""
        return

    def weighs(self, parameters: Parameters) -> bool:
        """Whether it reads the weights, given these parameters."""
        may_weigh = self.name in DECLARED["weighted"].algorithms
        return value_of("weighted", parameters) if may_weigh else self.uses_weights

    def remarks(self, problem: Problem) -> Iterator[str]:
        """What someone who runs this problem should know of its answer or its cost."""
        return iter(())

    def tuning_remarks(self, problem: Problem, asked: Parameters) -> Iterator[str]:
        """What the figures stand for, where that is not plain. The rest were `assumed`."""
        return iter(())

    def view(self, graph: Graph) -> Graph:
        """The graph as the algorithm reads it, with the same vertices. A view is its own view."""
        return simple_undirected(graph) if self.ignores_directions else graph

    def unsuited(self, problem: Problem, method: str) -> str | None:
        """Why one of its methods cannot solve this problem, or None."""
        return None

    def assumed(self, graph: Graph) -> Parameters:
        """Values to tune with, where the defaults make a query too long to repeat."""
        return ()

    def sample_misleads(self, graph: Graph) -> bool:
        """Whether to measure on the whole graph, where that is affordable and a sample errs."""
        return False

    def rehearsal(self, problem: Problem, graph: Graph) -> Problem:
        """A problem like this one on the check graph, which is quick and well defined."""
        ends = problem.ends
        if ends:
            targets = None if ends.targets is None else ends.targets[:8] % graph.vertices
            more = [*ends.sources[: _REHEARSED_SOURCES - 2] % graph.vertices, 0]
            sources = [0, *more] if len(ends.sources) > 1 else [0]  # a pair stays one
            ends = Ends.of(sources, targets)
        return replace(problem, graph=graph, vector=None, ends=ends)

    def value_type(self, graph: Graph) -> np.dtype:
        return np.dtype(self.usual_type)

    def searches(self, vertices: int, parameters: Parameters) -> int:
        """How many searches it makes from sources of its own choosing."""
        return 0

    def row_shape(self, vertices: int, parameters: Parameters) -> tuple[int, ...]:
        """The shape of what the result holds for each vertex."""
        return ()

    def result_shape(self, problem: Problem) -> tuple[int, ...]:
        vertices = problem.graph.vertices
        return vertices, *self.row_shape(vertices, problem.parameters)

    def pairs(self, result: np.ndarray) -> Iterator[Pairs]:
        """A pairwise result in blocks of rows, in order of vertex. There is at least one block."""
        raise TypeError(f"{self.title} gives one value for each vertex")

    def agreeing(self, problem: Problem, trusted: np.ndarray) -> Verifier:
        """A check against another result, for where a verifier would cost too much."""
        slack = 2e-4 * abs(trusted) if trusted.dtype.kind == "f" else None
        return compared_with(problem, trusted, slack)

    @abstractmethod
    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        """A check of results that shares no code with any engine."""


def infinity(value_type: np.dtype) -> np.generic:
    """The value that stands for `inf` in a result of this type."""
    return value_type.type(np.inf if value_type.kind == "f" else np.iinfo(value_type).max)


def is_weighted(problem: Problem) -> bool:
    return problem.uses_weights and problem.graph.weighted


def result_bytes(problem: Problem) -> int:
    algorithm = problem.algorithm
    return math.prod(algorithm.result_shape(problem)) * algorithm.value_type(problem.graph).itemsize


def compared_with(
    problem: Problem, expected: np.ndarray, slack: np.ndarray | None = None
) -> Verifier:
    """A verifier that wants these values: exactly, or each to within its `slack`."""

    def verify(values: np.ndarray) -> str | None:
        if (values.shape, values.dtype) != (expected.shape, expected.dtype):
            size = " by ".join(map(str, expected.shape))
            return f"the result is not {size} values of type {expected.dtype}"
        right = values == expected
        if slack is not None and not right.all():
            with np.errstate(invalid="ignore"):
                right |= np.isfinite(expected) & (np.abs(values - expected) <= slack)
            right |= np.isnan(expected) & np.isnan(values)
        if right.all():
            return None
        place = np.unravel_index(right.argmin(), right.shape)
        row, by_vertex = int(place[0]), len(values) == problem.graph.vertices
        owner = f"vertex {problem.graph.ids.label(row)}" if by_vertex else f"row {row}"
        return f"{owner} has the value {values[place]}, not {expected[place]}"

    return verify
