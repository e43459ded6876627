"""The public `Result`. Making one costs a query next to nothing: all else is done on first use."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import widened
from eegraph_tune.api import conversion
from eegraph_tune.api.conversion import Pairwise
from eegraph_tune.api.many import AnyResult, ManyResult, ResultContext
from eegraph_tune.errors import InputError
from eegraph_tune.running import frames, results
from eegraph_tune.running.table import ResultTable


class Result(AnyResult):
    """Values of vertices or pairs, from `run` or `PreparedGraph.query`. It outlives the graph."""

    __slots__ = ("_found", "_pairwise", "_source", "_values", "_wide")

    def __init__(self, origin: ResultContext, source: int | None, rounds: int, found: Any) -> None:
        """`found` is an array, a narrow row, or the result of a search that was not a plain one."""
        self._origin = origin
        self._source = source
        self._rounds = rounds
        self._found = found
        self._wide: Any = None
        self._values: np.ndarray | None = None
        self._pairwise: Pairwise | None = None

    @property
    def ids(self) -> np.ndarray:
        """Your vertex ids, in the order of a value for each vertex. Read-only."""
        return self._origin.labels.array

    @property
    def values(self) -> np.ndarray:
        """A float64 for each vertex, with real `inf`. CC gives ids, and colouring and MIS int64.

        APSP gives an n by n matrix, and MSF and friends the third array of `pairs`. If float64
        would round an integer, the array holds Python integers and `inf` instead.
        """
        if self._values is None:
            self._values = self._converted()
        return self._values

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows of MSF, APSP, friends or BC's edges: arrays of ids, other ids and values."""
        if (pairwise := self._paired()) is None:
            title = self._origin.algorithm.title
            raise InputError(f"{title} gives `values`, one for each vertex, and no pairs")
        vertices, others, _ = pairwise.rows
        return self.ids.take(vertices), self.ids.take(others), self.values.ravel()

    @property
    def raw(self) -> Any:
        """The engine's own array: NumPy's, or CuPy's if it was left on the device.

        An unsigned type's largest value stands for `inf`, and a vertex is its place in `ids`.
        """
        if self._wide is None:
            found = self._found
            self._wide = found._spread() if isinstance(found, ManyResult) else widened(found)
        return self._wide

    def path_to(self, vertex: Hashable) -> list[Any] | None:
        """The ids along a best path from the source, or None if `vertex` was not reached.

        It needs a query with `predecessors=True`.
        """
        if not isinstance(self._found, ManyResult):
            raise InputError("paths are kept only by a query with predecessors=True")
        return self._found.path_to(vertex)

    def value_of(self, vertex: Hashable) -> Any:
        """One vertex's value, as in `to_dict`, without converting the others."""
        place = self._origin.labels.vertex(vertex)
        if pairwise := self._paired():
            return pairwise.row(place, self.ids)
        value = self.raw[place].item()
        if self._origin.algorithm.values_are_vertices:
            return self._origin.labels.label(value)
        return math.inf if value == conversion.endless(self.raw.dtype) else value

    def to_dict(self) -> dict[Any, Any]:
        """The value of each id. Integers are Python's, so exact, and infinity is `math.inf`.

        With `pairs`, an id's value is `{other: value}` for the rows that start with it. So an edge
        of MSF stands under only one of its ends, the first in `ids`.
        """
        ids = self.ids
        if pairwise := self._paired():
            values = [pairwise.row(vertex, ids) for vertex in range(len(ids))]
        elif self._origin.algorithm.values_are_vertices:
            values = self.values.tolist()
        else:
            values = conversion.as_list(self._on_host())
        return dict(zip(ids.tolist(), values, strict=True))

    def to_pandas(self, *, unreached: str = "inf") -> Any:
        """A pandas data frame with the columns `vertex` and `value`, and `other` for pairs.

        An unreached vertex has `inf`, or with `unreached="empty"` a missing value, or with `"skip"`
        no row. Those two keep integer distances as integers. A query with a limit, targets, paths,
        `top` or `epsilon` has the rows of `ManyResult.to_pandas` instead.
        """
        return frames.to_pandas(self._table(), unreached)

    def to_arrow(self, *, unreached: str = "inf") -> Any:
        """The same rows as `to_pandas`, as a PyArrow table."""
        return frames.to_arrow(self._table(), unreached)

    @property
    def source(self) -> Any:
        """The id that the query started from, or None if the algorithm has no source."""
        return None if self._source is None else self._origin.labels.label(self._source)

    def _on_host(self) -> np.ndarray:
        return self.raw if isinstance(self.raw, np.ndarray) else self.raw.get()

    def _table(self) -> ResultTable:
        found, origin = self._found, self._origin
        if isinstance(found, ManyResult) and _is_shaped(found):
            return found._table()
        rows = 0 if isinstance(found, ManyResult) else None  # its source was skipped
        return results.table_of(origin.algorithm, origin.labels, self._on_host()[:rows])

    def _paired(self) -> Pairwise | None:
        if self._pairwise is None and self.raw.ndim > 1:
            self._pairwise = Pairwise(self._origin.algorithm, self._on_host())
        return self._pairwise

    def _converted(self) -> np.ndarray:
        algorithm = self._origin.algorithm
        if pairwise := self._paired():
            return pairwise.values()
        if algorithm.values_are_vertices:
            return self._origin.labels.of(self._on_host())
        return conversion.as_array(self._on_host(), may_be_infinite=algorithm.takes_source)

    def __repr__(self) -> str:
        start = "" if self._source is None else f" from {self.source!r}"
        count = self._origin.labels.ids.count
        held = f"pairs of {count:,} vertices" if self.raw.ndim > 1 else f"{count:,} values"
        return f"<Result of {self.algorithm}{start}: {held}, by {self.config}>"


def result_of(many: ManyResult) -> Result:
    """The result of a search from one source, or from none if that one was skipped."""
    source = next(iter(many._query.sources.tolist()), None)
    found = many if source is None or _is_shaped(many) else many._spread()
    return Result(many._origin, source, many.rounds, found)


def _is_shaped(many: ManyResult) -> bool:
    query = many._query
    return bool(query.is_local or query.predecessors or query.top or query.targets is not None)
