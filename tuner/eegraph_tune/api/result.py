"""The public `Result`. Making one costs a query next to nothing: all else is done on first use."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.api import conversion
from eegraph_tune.api.conversion import Pairwise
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


class Result:
    """Values of vertices or pairs, from `run` or `PreparedGraph.query`. It outlives the graph."""

    __slots__ = ("_origin", "_pairwise", "_raw", "_rounds", "_source", "_values")

    def __init__(self, origin: ResultContext, source: int | None, rounds: int, raw: Any) -> None:
        self._origin = origin
        self._source = source
        self._rounds = rounds
        self._raw = raw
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
        """The rows of MSF, APSP or friends, as arrays of ids, of other ids and of values."""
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
        return self._raw

    def value_of(self, vertex: Hashable) -> Any:
        """One vertex's value, as in `to_dict`, without converting the others."""
        place = self._origin.labels.vertex(vertex)
        if pairwise := self._paired():
            return pairwise.row(place, self.ids)
        value = self._raw[place].item()
        if self._origin.algorithm.values_are_vertices:
            return self._origin.labels.label(value)
        return math.inf if value == conversion.endless(self._raw.dtype) else value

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
        no row. Those two keep integer distances as integers.
        """
        return frames.to_pandas(self._table(), unreached)

    def to_arrow(self, *, unreached: str = "inf") -> Any:
        """The same rows as `to_pandas`, as a PyArrow table."""
        return frames.to_arrow(self._table(), unreached)

    @property
    def algorithm(self) -> str:
        """The algorithm's name, such as `bfs`."""
        return self._origin.algorithm.name

    @property
    def config(self) -> str:
        """The name of the configuration that ran."""
        return self._origin.config

    @property
    def source(self) -> Any:
        """The id that the query started from, or None if the algorithm has no source."""
        return None if self._source is None else self._origin.labels.label(self._source)

    @property
    def rounds(self) -> int:
        """How many rounds the query took."""
        return self._rounds

    @property
    def notes(self) -> tuple[str, ...]:
        """The warnings that the command line would print. Their wording may change."""
        return self._origin.notes

    def _on_host(self) -> np.ndarray:
        return self._raw if isinstance(self._raw, np.ndarray) else self._raw.get()

    def _table(self) -> ResultTable:
        return results.table_of(self._origin.algorithm, self._origin.labels, self._on_host())

    def _paired(self) -> Pairwise | None:
        if self._pairwise is None and self._origin.algorithm.pairwise:
            self._pairwise = Pairwise(self._origin.algorithm, self._on_host())
        return self._pairwise

    def _converted(self) -> np.ndarray:
        algorithm = self._origin.algorithm
        if pairwise := self._paired():
            return pairwise.values()
        if algorithm.values_are_vertices:
            return self.ids.take(self._on_host())
        return conversion.as_array(self._on_host(), may_be_infinite=algorithm.takes_source)

    def __repr__(self) -> str:
        start = "" if self._source is None else f" from {self.source!r}"
        count = len(self._raw)
        held = (
            f"pairs of {count:,} vertices"
            if self._origin.algorithm.pairwise
            else f"{count:,} values"
        )
        return f"<Result of {self.algorithm}{start}: {held}, by {self.config}>"
