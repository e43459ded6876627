"""A table of results that arrives in pieces, so that it need never be in memory whole."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import infinity
from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.labels import Labels

UNREACHED = ("inf", "empty", "skip")
"""`empty` leaves an infinite cell empty, and `skip` also drops the rows of unreached vertices."""

Piece = Sequence[np.ndarray]
"""Any number of rows, as an array for each column. A column's type is the same in every piece."""


class Column(NamedTuple):
    name: str
    vertices: bool = False
    """It holds vertex numbers, which are shown as the user's ids."""
    optional: bool = False
    """A number that is no vertex's, such as -1 or 2^32 - 1, is an empty cell."""
    unreached: float | None = None
    """In a column of values of paths, that of an unreached vertex: infinity, or 0 for widths.

    Only in such a column does an unsigned type's largest value stand for `inf`.
    """


class Cells(NamedTuple):
    """Some rows of one column. Where `empty` is set, the number means nothing."""

    column: Column
    numbers: np.ndarray
    empty: np.ndarray | None


@dataclass(frozen=True)
class ResultTable:
    columns: Sequence[Column]
    pieces: Iterable[Piece]
    """Read once. Several are held at a time, so their arrays must not be reused."""
    labels: Labels
    rows: int | None = None
    """How many rows the pieces have, if that is known. It only shows progress."""

    def blocks(self, size: int, unreached: str) -> Iterator[list[Cells]]:
        """The rows that `unreached` leaves, about `size` at a time. The only block may be empty."""
        check_unreached(unreached)
        held: list[Piece] = []
        count, last = 0, [np.zeros(0, np.uint32) for _ in self.columns]
        for piece in self.pieces:
            last = [array[:0] for array in piece]
            for span in parallel.spans(len(piece[0]), min(size, parallel.BLOCK)):
                if count + span.stop - span.start > size:
                    yield self._cells(held, unreached)
                    held, count = [], 0
                rows = [array[span] for array in piece]
                held.append(self._reached(rows) if unreached == "skip" else rows)
                count += span.stop - span.start
        yield self._cells(held or [last], unreached)

    def _reached(self, rows: Piece) -> Piece:
        kept = np.ones(len(rows[0]), bool)
        for column, numbers in zip(self.columns, rows, strict=True):
            if column.unreached is not None:
                endless = column.unreached == math.inf
                kept &= ~is_infinite(numbers) if endless else numbers != column.unreached
        return [numbers[kept] for numbers in rows]

    def _cells(self, pieces: list[Piece], unreached: str) -> list[Cells]:
        found = []
        for column, *parts in zip(self.columns, *pieces, strict=True):
            numbers, empty = np.concatenate(parts), None
            if column.optional:
                empty = (numbers < 0) | (numbers >= self.labels.ids.count)
            elif column.unreached is not None and unreached != "inf":
                empty = is_infinite(numbers)
            numbers = numbers if empty is None else np.where(empty, 0, numbers)
            found.append(Cells(column, numbers, empty))
        return found


def check_unreached(choice: str) -> None:
    if choice not in UNREACHED:
        raise InputError(f"unreached is {choice!r}; choose from {', '.join(UNREACHED)}")


def is_infinite(numbers: np.ndarray) -> np.ndarray:
    return numbers == (infinity(numbers.dtype) if numbers.dtype.kind == "u" else math.inf)
