"""The user's own vertex ids. Vertices are numbered 0..n-1 in the order of these ids."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from eegraph_tune.errors import InputError


@dataclass(frozen=True, eq=False)
class VertexIds:
    """Either the consecutive integers from `first`, or the ascending array `listed`.

    `listed` holds int64, uint64 or NumPy's variable-width strings.
    """

    count: int
    first: int = 0
    listed: np.ndarray | None = None

    @property
    def named(self) -> bool:
        """Whether the ids are text."""
        return self.listed is not None and self.listed.dtype.kind == "T"

    @staticmethod
    def ascending(listed: np.ndarray) -> "VertexIds":
        """These distinct, ascending integers, without the array if they are consecutive."""
        if len(listed) and int(listed[-1]) < 2**63:
            if int(listed[-1]) - int(listed[0]) == len(listed) - 1:
                return VertexIds(len(listed), int(listed[0]))
            listed = listed.astype(np.int64, copy=False)
        return VertexIds(len(listed), listed=listed)

    def counts_from(self, first: int) -> bool:
        """Whether the ids are `first`, `first + 1` and so on."""
        if self.named or not self.count:
            return not self.count
        return (self.label(0), self.label(self.count - 1)) == (first, first + self.count - 1)

    def of(self, vertices: np.ndarray) -> np.ndarray:
        """The ids of these vertex numbers."""
        if self.listed is None:
            return vertices.astype(np.int64) + self.first
        return self.listed[vertices]

    def label(self, vertex: int) -> int | str:
        """One vertex's id as a plain Python value."""
        return self.of(np.array([vertex])).tolist()[0]

    def find(self, label: int | str) -> int | None:
        """The number of the vertex with this id, or None if there is none."""
        if self.named:
            found = np.flatnonzero(self.listed == np.array(str(label), np.dtypes.StringDType()))
            return int(found[0]) if found.size else None
        if (number := _whole(label)) is None:
            return None
        if self.listed is None:
            return number - self.first if 0 <= number - self.first < self.count else None
        if not self.count or not int(self.listed[0]) <= number <= int(self.listed[-1]):
            return None
        place = int(np.searchsorted(self.listed, self.listed.dtype.type(number)))
        return place if int(self.listed[place]) == number else None

    def require(self, label: int | str) -> int:
        """Like `find`, for an id that the user gave."""
        vertex = self.find(label)
        if vertex is None:
            span = f"{self.label(0)!r} to {self.label(self.count - 1)!r}"
            raise InputError(f"the graph has no vertex {label!r}; its ids run from {span}")
        return vertex

    def subset(self, vertices: np.ndarray) -> "VertexIds":
        """The ids of an ascending selection of vertices."""
        return VertexIds(len(vertices), listed=self.of(vertices))


def _whole(label: int | str) -> int | None:
    """The integer that a file may spell `1`, `1.0` or `1e+05`."""
    with suppress(ValueError):
        return int(label)
    with suppress(ArithmeticError):
        exact = Decimal(label)
        if exact.is_finite() and exact.adjusted() < 20 and exact == exact.to_integral_value():
            return int(exact)
    return None


class PackedNames(VertexIds):
    """Names as one run of UTF-8 bytes and the end of each. Only those asked for are decoded."""

    ends: np.ndarray
    text: np.ndarray

    def __init__(self, ends: np.ndarray, text: np.ndarray) -> None:
        vars(self).update(count=len(ends), first=0, ends=ends, text=text)

    @staticmethod
    def of_ids(ids: VertexIds) -> "PackedNames":
        if isinstance(ids, PackedNames):
            return ids
        encoded = [name.encode() for name in ids.of(np.arange(ids.count)).tolist()]
        ends = np.cumsum([len(name) for name in encoded], dtype=np.uint64)
        return PackedNames(ends, np.frombuffer(b"".join(encoded), np.uint8))

    @property
    def named(self) -> bool:
        return True

    @cached_property
    def listed(self) -> np.ndarray:
        return self._decoded(np.arange(self.count))

    def of(self, vertices: np.ndarray) -> np.ndarray:
        return self._decoded(vertices) if len(vertices) < self.count // 4 else self.listed[vertices]

    def _decoded(self, vertices: np.ndarray) -> np.ndarray:
        starts = np.where(vertices > 0, self.ends[vertices.astype(np.int64) - 1], 0)
        spans = zip(starts.tolist(), self.ends[vertices].tolist(), strict=True)
        text = self.text.data
        names = [str(text[start:end], "utf-8", "replace") for start, end in spans]
        return np.array(names, np.dtypes.StringDType())
