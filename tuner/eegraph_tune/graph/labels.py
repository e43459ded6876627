"""Goes between the caller's own vertex ids and vertex numbers."""

import numbers
import reprlib
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.ids import VertexIds


class Labels:
    """Integers or names, which the graph itself holds."""

    def __init__(self, ids: VertexIds) -> None:
        self.ids = ids
        self._first = ids.first
        self._consecutive = ids.count if ids.listed is None else 0
        self._names: Any = ids.listed if ids.named else None

    @cached_property
    def array(self) -> np.ndarray:
        """Every id, by vertex number. Read-only, since all results share it."""
        array = self._all()
        array.flags.writeable = False
        return array

    def _all(self) -> np.ndarray:
        ids = self.ids
        return ids.first + np.arange(ids.count) if ids.listed is None else ids.listed.view()

    def of(self, vertices: np.ndarray) -> np.ndarray:
        """The ids of these vertex numbers."""
        if self._consecutive:
            return np.add(vertices, self._first, dtype=np.int64)
        if self.array.dtype.kind not in "iu":
            return self.array.take(vertices)
        found = np.empty(len(vertices), self.array.dtype)
        spans = parallel.spans(len(vertices), parallel.BLOCK // 2)
        parallel.each(lambda span: self.array.take(vertices[span], 0, found[span], "clip"), spans)
        return found

    def label(self, vertex: int) -> Any:
        return self.ids.label(vertex)

    def vertex(self, label: object) -> int:
        """The number of the vertex with this id. Every query pays for it, so it scans nothing."""
        if type(label) is int and 0 <= label - self._first < self._consecutive:
            return label - self._first
        vertex = self.find(label)
        if vertex is None:
            first, last = (reprlib.repr(self.label(end)) for end in (0, self.ids.count - 1))
            raise InputError(
                f"{reprlib.repr(label)} is not a vertex of the graph, "
                f"whose ids run from {first} to {last}"
            )
        return vertex

    def consecutive(self, labels: np.ndarray) -> np.ndarray | None:
        """The numbers of these integer ids, if the graph's are consecutive and include them all."""
        low, high = int(labels.min()) - self._first, int(labels.max()) - self._first
        return (
            labels.astype(np.int64) - self._first if 0 <= low <= high < self._consecutive else None
        )

    def find(self, label: Any) -> int | None:
        if (names := self._names) is not None:
            if not isinstance(label, str):
                return None
            place = bisect_left(names, label)
            return place if place < len(names) and names[place] == label else None
        whole = isinstance(label, float | np.floating) and label.is_integer()
        return self.ids.find(int(label)) if whole or _is_integer(label) else None


class ObjectLabels(Labels):
    """Any hashable objects. The graph knows them by their places, from 0."""

    def __init__(self, objects: Sequence[Hashable]) -> None:
        super().__init__(VertexIds(len(objects)))
        self._objects, self._consecutive = objects, 0
        self._places = {label: place for place, label in enumerate(objects)}

    def _all(self) -> np.ndarray:
        return np.fromiter(self._objects, object, len(self._objects))

    def label(self, vertex: int) -> Any:
        return self._objects[vertex]

    def find(self, label: Any) -> int | None:
        try:
            return self._places.get(label)
        except TypeError:  # not hashable
            return None


def numbered(distinct: Sequence[Any]) -> tuple[Labels, np.ndarray]:
    """Labels for these ids, and the vertex number of each.

    Integers and names go in ascending order, so the graph is the same as one from a file.
    """
    kinds = set(map(type, distinct))
    if all(kind is int or issubclass(kind, np.integer) for kind in kinds):
        low, high = int(min(distinct)), int(max(distinct))
        if low >= -(2**63) and high < (2**63 if low < 0 else 2**64):
            values = np.array(list(map(int, distinct)), np.int64 if high < 2**63 else np.uint64)
            order = values.argsort()
            return Labels(VertexIds.ascending(values[order])), order.argsort()
    elif kinds <= {str, np.str_} and _is_plain_text("".join(distinct)):
        order = np.array(sorted(range(len(distinct)), key=distinct.__getitem__))
        names = np.array(distinct, np.dtypes.StringDType())[order]
        return Labels(VertexIds(len(names), listed=names)), order.argsort()
    return ObjectLabels(distinct), np.arange(len(distinct))


def _is_integer(label: object) -> bool:
    return isinstance(label, int | numbers.Integral) and not isinstance(label, bool)


def _is_plain_text(text: str) -> bool:
    """NumPy's strings cannot hold a lone surrogate, and its comparisons stop at a null."""
    try:
        return b"\0" not in text.encode()
    except UnicodeError:
        return False
