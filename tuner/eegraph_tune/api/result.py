"""The public `Result`. Making one costs a query next to nothing: all else is done on first use."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, infinity
from eegraph_tune.api.labels import Labels

_EXACT_IN_FLOAT64 = 2**53


@dataclass(frozen=True)
class Origin:
    """What the results of one prepared graph share. It does not keep the graph alive."""

    algorithm: Algorithm
    config: str
    labels: Labels
    notes: tuple[str, ...]


class Result:
    """One value for each vertex, from `run` or `PreparedGraph.query`. It outlives the graph."""

    __slots__ = ("_origin", "_raw", "_rounds", "_source", "_values")

    def __init__(self, origin: Origin, source: int | None, rounds: int, raw: Any) -> None:
        self._origin = origin
        self._source = source
        self._rounds = rounds
        self._raw = raw
        self._values: np.ndarray | None = None

    @property
    def ids(self) -> np.ndarray:
        """Your vertex ids, in the order of `values`. Read-only."""
        return self._origin.labels.array

    @property
    def values(self) -> np.ndarray:
        """Hops, distances, widths or ranks as float64, with real `inf`; for CC, ids.

        If float64 would round an integer, the array holds Python integers and `inf` instead.
        """
        if self._values is None:
            self._values = self._converted()
        return self._values

    @property
    def raw(self) -> Any:
        """The engine's own array: NumPy's, or CuPy's if it was left on the device.

        An integer type's largest value stands for `inf`, and CC's labels are places in `ids`.
        """
        return self._raw

    def value_of(self, vertex: Hashable) -> Any:
        """One vertex's value, as in `to_dict`, without converting the others."""
        value = self._raw[self._origin.labels.vertex(vertex)].item()
        if self._origin.algorithm.values_are_vertices:
            return self._origin.labels.label(value)
        return math.inf if value == infinity(self._raw.dtype).item() else value

    def to_dict(self) -> dict[Any, Any]:
        """The value of each id. Integers are Python's, so exact, and infinity is `math.inf`."""
        whole = self._raw.dtype.kind == "u" and not self._origin.algorithm.values_are_vertices
        values = _with_infinity(self._on_host(), object) if whole else self.values
        return dict(zip(self.ids.tolist(), values.tolist(), strict=True))

    @property
    def algorithm(self) -> str:
        """`bfs`, `cc`, `pr`, `sssp` or `sswp`."""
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

    def _converted(self) -> np.ndarray:
        raw = self._on_host()
        if self._origin.algorithm.values_are_vertices:
            return self.ids.take(raw)
        if raw.dtype.kind == "f":
            return raw.astype(np.float64, copy=False)
        rounded = raw.itemsize > 4 and (raw[raw != infinity(raw.dtype)] > _EXACT_IN_FLOAT64).any()
        return _with_infinity(raw, object if rounded else np.float64)

    def __repr__(self) -> str:
        start = "" if self._source is None else f" from {self.source!r}"
        return f"<Result of {self.algorithm}{start}: {len(self._raw):,} values, by {self.config}>"


def _with_infinity(raw: np.ndarray, dtype: type) -> np.ndarray:
    values: np.ndarray = raw.astype(dtype)
    values[raw == infinity(raw.dtype)] = math.inf
    return values
