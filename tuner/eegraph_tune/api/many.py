"""The public `ManyResult`. It keeps the answers as they arrived, and widens them when read."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.algorithms import answers
from eegraph_tune.algorithms.answers import Answer, Reached
from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.api.keywords import in_keywords
from eegraph_tune.errors import InputError
from eegraph_tune.graph.labels import Labels
from eegraph_tune.running import frames, results
from eegraph_tune.running.table import ResultTable


@dataclass(frozen=True)
class ResultContext:
    """What the results of one prepared graph share. It does not keep the graph alive."""

    algorithm: Algorithm
    config: str
    labels: Labels
    notes: tuple[str, ...]


class AnyResult:
    """What every result says of the query that made it."""

    __slots__ = ("_origin", "_rounds")
    _origin: ResultContext
    _rounds: int

    @property
    def algorithm(self) -> str:
        """The algorithm's name, such as `bfs`."""
        return self._origin.algorithm.name

    @property
    def config(self) -> str:
        """The name of the configuration that ran."""
        return self._origin.config

    @property
    def rounds(self) -> int:
        """How many rounds the query took."""
        return self._rounds

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about the graph, the profile and the query. Their wording may change."""
        return tuple(map(in_keywords, self._origin.notes))


class ManyResult(AnyResult):
    """An answer for each source, from `PreparedGraph.query_many`. It outlives the graph."""

    __slots__ = ("_answers", "_query", "_tree")

    def __init__(
        self, origin: ResultContext, query: Query, rounds: int, found: Sequence[Answer]
    ) -> None:
        self._origin, self._query, self._rounds, self._answers = origin, query, rounds, found
        self._tree: tuple[int, Reached] | None = None

    @property
    def sources(self) -> np.ndarray:
        """The ids that were searched from, in the order of the rows."""
        return self._origin.labels.array.take(self._query.sources)

    def to_pandas(self) -> Any:
        """A pandas data frame with a row for each source and each vertex that it reaches.

        The columns are `source`, `vertex`, `value` and, if asked for, `predecessor`. A summary has
        a row for each source, with `source`, `reached`, `total` and `largest`.
        """
        return frames.to_pandas(self._table())

    def to_arrow(self) -> Any:
        """The same rows as `to_pandas`, as a PyArrow table."""
        return frames.to_arrow(self._table())

    def path_to(self, vertex: Hashable, source: Hashable | None = None) -> list[Any] | None:
        """The ids along a best path, with both its ends, or None if `vertex` was not reached.

        It needs `predecessors=True`. Name the `source` if there are several, unless the query was
        for the `nearest`.
        """
        query, labels = self._query, self._origin.labels
        if not query.predecessors:
            raise InputError("paths are kept only by a query with predecessors=True")
        at = labels.vertex(vertex)
        if query.targets is not None and at not in query.targets:
            raise InputError(f"{vertex!r} is not one of this query's targets")
        if query.is_empty and source is None:
            return None
        tree, path = self._tree_of(self._search_from(source)), []
        assert tree.parents is not None
        while at != NO_VERTEX:
            row = tree.vertices.searchsorted(np.uint32(at))
            if row == len(tree.vertices) or tree.vertices[row] != at:
                return None
            path.append(labels.label(at))
            at = int(tree.parents[row])
        return path[::-1]

    def _search_from(self, source: Hashable | None) -> int:
        query = self._query
        if source is None:
            if query.searches > 1:
                raise InputError("this query has several sources: say which, with source=")
            return 0
        if query.nearest:
            raise InputError("each path starts at the nearest source, so none can be named")
        places = np.flatnonzero(query.sources == self._origin.labels.vertex(source))
        if not len(places):
            raise InputError(f"{source!r} is not one of this query's sources")
        return int(places[0])

    def _tree_of(self, search: int) -> Reached:
        if (kept := self._tree) is None or kept[0] != search:
            place = bisect_right(self._answers, search, key=lambda answer: answer.first) - 1
            (rows,) = answers.tree_rows(self._query, self._answers[place], search)
            kept = self._tree = search, rows
        return kept[1]

    def _table(self) -> ResultTable:
        return results.table_of_many(self._origin.labels, self._query, self._answers)

    def _spread(self) -> np.ndarray:
        return answers.spread(self._query, self._answers[0], self._origin.labels.ids.count)

    def __repr__(self) -> str:
        sources = f"{len(self._query.sources):,} sources"
        return f"<ManyResult of {self.algorithm} from {sources}, by {self.config}>"
