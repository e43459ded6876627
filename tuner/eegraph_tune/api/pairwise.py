"""Reads a result that gives values to pairs of vertices."""

from functools import cached_property
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Pairs
from eegraph_tune.api import conversion


class Pairwise:
    def __init__(self, algorithm: Algorithm, raw: np.ndarray) -> None:
        self._algorithm, self._raw = algorithm, raw
        count = len(raw)
        # A short list of pairs can be square by chance, but then it fills no row.
        self._is_matrix = (
            raw.shape == (count, count) and len(next(algorithm.pairs(raw)).values) >= count
        )

    @cached_property
    def rows(self) -> Pairs:
        columns = zip(*self._algorithm.pairs(self._raw), strict=True)
        return Pairs(*map(np.concatenate, columns))

    def values(self) -> np.ndarray:
        """A matrix if every pair has a value, and otherwise a value for each row."""
        values = self._raw if self._is_matrix else self.rows.values
        return conversion.as_array(values, may_be_infinite=self._is_matrix)

    def row(self, vertex: int, ids: np.ndarray) -> dict[Any, Any]:
        """The values of the pairs that start with this vertex, by the id of the other."""
        if self._is_matrix:
            others, values = ids, self._raw[vertex]
        else:
            rows = self.rows
            span = slice(*rows.vertices.searchsorted(np.array([vertex, vertex + 1], np.uint32)))
            others, values = ids.take(rows.others[span]), rows.values[span]
        return dict(zip(others.tolist(), conversion.as_list(values), strict=True))
