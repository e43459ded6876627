"""What is asked of a graph, as far as it bears on the cost."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms import parameters as declared
from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE, PLAIN
from eegraph_tune.graph import array_search

GROUPS = ("default", "others", "together")
"""The default five, the other algorithms, and queries from many sources or with limits."""

_MODELLED = ("pivots", "top", "max_depth", "cutoff", "predecessors", "nearest", "summary")
_PROBED_SOURCES = 8


class Reach(NamedTuple):
    """The work of a search with a limit, as a mean over some of the sources."""

    rounds: float
    vertices: float
    arcs: float


@dataclass(frozen=True)
class Together:
    sources: int
    targets: int | None
    reach: Reach | None
    """None if there is no limit, or it is too far to probe."""


@dataclass(frozen=True)
class QueryKind:
    algorithm: str
    parameters: Parameters = ()
    together: Together | None = None

    @staticmethod
    def of(problem: Problem) -> "QueryKind":
        together = None
        if ends := problem.ends:
            targets = None if ends.targets is None else len(ends.targets)
            together = Together(len(ends.sources), targets, _reach(problem))
        return QueryKind(problem.algorithm.name, problem.parameters, together)

    @property
    def definition(self) -> Algorithm:
        return ALGORITHMS[self.algorithm]

    @property
    def group(self) -> str:
        return "together" if self.together else "default" if self.algorithm in CORE else "others"

    @property
    def subject(self) -> str:
        return self.algorithm + " together" * bool(self.together)

    @property
    def pool(self) -> str:
        """Algorithms that share their methods teach the prior about each other."""
        methods = self.definition.methods if self.algorithm in PLAIN else (self.algorithm,)
        return f"{'+'.join(methods)} together" if self.together else methods[0]

    @property
    def name(self) -> str:
        """Such as `bfs`, `bc:16` for 16 pivots, or `sssp:64:cutoff:summary` for 64 sources."""
        if not self.together:
            pivots = self.parameter("pivots")
            return f"{self.algorithm}:{pivots}" if pivots else self.algorithm
        options = [*declared.changed(self.parameters), *["targets"] * bool(self.together.targets)]
        return ":".join([self.algorithm, str(self.together.sources), *sorted(options)])

    @property
    def unmodelled(self) -> list[str]:
        """The parameters that are not at their defaults, and that no corpus varies."""
        return [name for name in declared.changed(self.parameters) if name not in _MODELLED]

    def parameter(self, name: str) -> float | None:
        return declared.value_of(name, self.parameters)

    def searches(self, vertices: int) -> int:
        """How many searches one query makes; 0 unless it is made of several."""
        if self.together:
            return 1 if self.parameter("nearest") else self.together.sources
        return self.definition.searches(vertices, self.parameters)


def _reach(problem: Problem) -> Reach | None:
    query, weights = Query.of(problem), problem.graph.weights if problem.uses_weights else None
    if not query.limited:
        return None

    def lengths(places: np.ndarray) -> np.ndarray | float:
        found = 1.0 if weights is None else weights[places]
        return np.where(found >= query.worst, 0, np.inf) if query.widest else found

    limit = 1.0 if query.widest else float(query.worst)
    probed = query.sources[:: -(-len(query.sources) // _PROBED_SOURCES)].tolist()
    works = []
    for source in probed:
        if (work := array_search.limited_work(problem.graph, source, limit, lengths)) is None:
            return None
        works.append(work)
    return Reach(*map(fmean, zip(*works, strict=True)))
