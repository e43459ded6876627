"""The public `ManyResult`. It keeps the answers as they arrived, and widens them when read."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.algorithms import answers
from eegraph_tune.algorithms.answers import Answer, Listed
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

    __slots__ = ("_answers", "_paths", "_query")

    def __init__(
        self, origin: ResultContext, query: Query, rounds: int, found: Sequence[Answer]
    ) -> None:
        self._origin, self._query, self._rounds, self._answers = origin, query, rounds, found
        self._paths: _Paths | None = None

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
        if query.targets is not None and not _holds(query.targets, at):
            raise InputError(f"{vertex!r} is not one of this query's targets")
        if query.is_empty and source is None:
            return None
        paths = self._paths = self._paths or _Paths(query, self._answers)
        path = paths.to(at, self._search_from(source, paths))
        return path and labels.of(np.array(path)).tolist()

    def _search_from(self, source: Hashable | None, paths: "_Paths") -> int:
        query = self._query
        if source is None:
            if query.searches > 1:
                raise InputError("this query has several sources: say which, with source=")
            return 0
        if query.nearest:
            raise InputError("each path starts at the nearest source, so none can be named")
        if (search := paths.searches.get(self._origin.labels.vertex(source))) is None:
            raise InputError(f"{source!r} is not one of this query's sources")
        return search

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """What was worked out for paths is left behind."""
        kept = "_origin", "_query", "_rounds", "_answers"
        return None, {name: getattr(self, name) for name in kept} | {"_paths": None}

    def _table(self) -> ResultTable:
        return results.table_of_many(self._origin.labels, self._query, self._answers)

    def _spread(self) -> np.ndarray:
        return answers.spread(self._query, self._answers[0], self._origin.labels.ids.count)

    def __repr__(self) -> str:
        sources = f"{len(self._query.sources):,} sources"
        return f"<ManyResult of {self.algorithm} from {sources}, by {self.config}>"


class _Paths:
    """Follows predecessors. It keeps those of the search that was last asked about."""

    def __init__(self, query: Query, found: Sequence[Answer]) -> None:
        self._query, self._kept = query, (-1, dict[int, int]())
        self._answers = [
            one
            for answer in found
            for one in (answer.each() if isinstance(answer, Listed) else [answer])
        ]
        self.searches = {source: place for place, source in enumerate(query.sources.tolist())}
        """The place of a search from each source."""

    def to(self, vertex: int, search: int) -> list[int] | None:
        if (kept := self._kept)[0] != search:
            place = bisect_right(self._answers, search, key=lambda answer: answer.first) - 1
            kept = self._kept = search, answers.predecessors_in(self._answers[place], search)
        path, parents = [vertex], kept[1]
        with suppress(KeyError):
            while (vertex := parents[vertex]) != NO_VERTEX:
                path.append(vertex)
        return path[::-1] if _holds(self._query.starts_of(search), path[-1]) else None


def _holds(ascending: np.ndarray, vertex: int) -> bool:
    place = bisect_left(ascending.data, vertex)
    return place < len(ascending) and ascending.item(place) == vertex
