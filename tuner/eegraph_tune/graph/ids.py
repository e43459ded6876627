"""The user's own vertex ids. Vertices are numbered 0..n-1 in the order of these ids."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class VertexIds:
    """Either the consecutive integers from `first`, or the ascending array `listed`.

    `listed` holds int64, uint64 or NumPy's variable-width strings.
    """

    count: int
    first: int = 0
    listed: np.ndarray | None = None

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
        if self.listed is not None and self.listed.dtype.kind == "T":
            found = np.flatnonzero(self.listed == str(label))
            return int(found[0]) if found.size else None
        try:
            number = int(label)
        except ValueError:
            return None
        if self.listed is None:
            return number - self.first if 0 <= number - self.first < self.count else None
        if not self.count or not int(self.listed[0]) <= number <= int(self.listed[-1]):
            return None
        place = int(np.searchsorted(self.listed, self.listed.dtype.type(number)))
        return place if int(self.listed[place]) == number else None

    def subset(self, vertices: np.ndarray) -> "VertexIds":
        """The ids of an ascending selection of vertices."""
        return VertexIds(len(vertices), listed=self.of(vertices))
