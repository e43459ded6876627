"""An engine's numbers as callers expect them: in pairs, with a real `inf`, and none rounded."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Pairs, infinity
from eegraph_tune.running.frames import with_infinity


def endless(value_type: np.dtype) -> int | float:
    """The value that stands for `inf`. A signed integer type has none."""
    return infinity(value_type).item() if value_type.kind == "u" else math.inf


def as_list(raw: np.ndarray) -> list[Any]:
    if raw.dtype.kind != "u":
        return raw.tolist()
    values = raw.astype(object)
    values[raw == infinity(raw.dtype)] = math.inf
    return values.tolist()


def as_array(raw: np.ndarray, may_be_infinite: bool) -> np.ndarray:
    """Integers that may be infinite become reals even if none is, so that callers get one type."""
    if raw.dtype.kind == "f":
        return raw.astype(np.float64, copy=False)
    if not may_be_infinite and raw.max(initial=0) < min(endless(raw.dtype), 2**63):
        return raw.astype(np.int64)
    return with_infinity(raw)


class Pairwise:
    def __init__(self, algorithm: Algorithm, raw: np.ndarray) -> None:
        self._algorithm, self._raw = algorithm, raw
        self._is_matrix = algorithm.unreached is not None  # so every pair has a value

    @cached_property
    def rows(self) -> Pairs:
        columns = zip(*self._algorithm.pairs(self._raw), strict=True)
        return Pairs(*map(np.concatenate, columns))

    def values(self) -> np.ndarray:
        """A matrix if every pair has a value, and otherwise a value for each row."""
        values = self._raw if self._is_matrix else self.rows.values
        return as_array(values, may_be_infinite=self._is_matrix)

    def row(self, vertex: int, ids: np.ndarray) -> dict[Any, Any]:
        """The values of the pairs that start with this vertex, by the id of the other."""
        if self._is_matrix:
            others, values = ids, self._raw[vertex]
        else:
            rows = self.rows
            span = slice(*rows.vertices.searchsorted(np.array([vertex, vertex + 1], np.uint32)))
            others, values = ids.take(rows.others[span]), rows.values[span]
        return dict(zip(others.tolist(), as_list(values), strict=True))
