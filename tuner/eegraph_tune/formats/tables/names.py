"""Numbers the ids that are names, or in Python any objects."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from eegraph_tune.formats.source import NOT_TEXT, Source
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.labels import Labels, numbered

COMPILED_FROM = 1 << 21
"""With fewer names, Python is done before the compiled table would have loaded."""

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


class Names:
    """Gives each distinct id a code. Threads may use it at once."""

    def __init__(self, source: Source) -> None:
        self._source, self._lock = source, threading.Lock()
        self._codes: dict[Any, int] = {}
        self._table: Any = None
        self._expected = source.size // 16

    def codes(self, ids: Any) -> np.ndarray:
        """The codes of the ids in an array of NumPy's or of Arrow's."""
        in_arrow, codes = not isinstance(ids, np.ndarray), self._codes
        with self._lock:
            self._expected += len(ids)
            if not (self._table or (in_arrow and self._expected >= COMPILED_FROM)):
                try:
                    return np.array([codes.setdefault(one, len(codes)) for one in ids.tolist()])
                except TypeError as fault:
                    raise self._source.error(f"an id must be hashable: {fault}") from None
            from eegraph_tune.formats import arrow
            from eegraph_tune.formats.tables.name_table import NameTable

            if not self._table:
                self._table = NameTable()
                self._table.codes(arrow.of_texts(list(codes)))
        return self._table.codes(ids if in_arrow else arrow.of_texts(ids.tolist()))

    def numbered(self, is_text: bool) -> tuple[Labels, np.ndarray]:
        """The ids, and the vertex of each code."""
        if not self._table:
            ids = list(self._codes)
            if {*map(type, ids)} == {int, str}:  # among integers "7" is 7, as it would be in a file
                ids = [as_ids([one])[0] if isinstance(one, str) else one for one in ids]
            return joined(self._source, _respelt(self._source, ids) if is_text else ids)
        try:
            ids, numbers = self._table.in_order()
        except UnicodeDecodeError:
            raise self._source.error(NOT_TEXT) from None
        if is_text and (respelt := _respelt(self._source, ids)) != ids:
            labels, merged = joined(self._source, respelt)
            return labels, merged[numbers]
        return Labels(VertexIds(len(ids), listed=np.array(ids, "T"))), numbers


def joined(source: Source, ids: list[Any]) -> tuple[Labels, np.ndarray]:
    """The vertices that have these ids, which may repeat, and the vertex of each."""
    places: dict[Any, int] = {}
    codes = [places.setdefault(one, len(places)) for one in ids]
    source.expect_vertices(len(places))
    labels, numbers = numbered(list(places))
    return labels, numbers[codes]


def as_ids(texts: Sequence[str]) -> list[Any]:
    """The integers that all these texts plainly spell, or else the texts."""
    if all(map(_PLAIN_INTEGER.fullmatch, texts)):
        ids = list(map(int, texts))
        low, high = min(ids, default=0), max(ids, default=0)
        if low >= -(2**63) and high < (2**63 if low < 0 else 2**64):
            return ids
    return list(texts)


def _respelt(source: Source, names: list[str]) -> list[str]:
    """The names, with one spelling for an accent that has two. Other lookalikes get a note."""
    text = "\n".join(names)
    if text.isascii() and (text.islower() or text.upper() == text):  # a table of them all is slow
        return names
    folded = unicodedata.normalize("NFKC", text).casefold().split("\n")
    if len(set(folded)) == len(folded):
        return names
    known, first = set(names), {}  # type: ignore[var-annotated]
    names = [c if (c := unicodedata.normalize("NFC", name)) in known else name for name in names]
    for name in names:
        if (
            other := first.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        ) != name:
            pair = f"{other[:60]!a} and {name[:60]!a}"
            source.notes.append(f"the names {pair} look alike, and are separate vertices")
            break
    return names
