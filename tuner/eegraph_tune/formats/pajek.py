"""Pajek's .net: `*Vertices n` with labels, then sections of arcs or edges, numbered from 1.

NetworkX's reader is not used: it misreads lists, and files that have both arcs and edges.
"""

import re
from dataclasses import replace

from eegraph_tune.formats import documents
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import blocks, fields
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.rows import MAX_LINE

_START = re.compile(rb"(?:%.*|\s)*+\*(?:vertices[ \t]+[0-9]|network\b[^*]*\n\s*\*)", re.IGNORECASE)
_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_OF_VERTICES = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
_DRAWING = re.compile(r"[wcpsal]|ap|l[prc]|lphi|la|fos|font|[hak][12]", re.IGNORECASE)
"""The keys that may follow an edge's ends where it has no weight."""


class _PajekNetwork:
    def __init__(self, source: Source) -> None:
        self.count = 0
        self.labels: dict[int, str] = {}
        self.edges = documents.EdgeSet()
        self.weighted = False
        self._source, self._section = source, ""
        self._first_mode = 0
        """How many vertices are of the first kind, in a two-mode network."""
        self._cells = 0

    def take(self, words: list[str]) -> None:
        if words[0].startswith("*"):
            self._open(words[0].lower(), words[1:])
        elif self._section == "*vertices":
            self.labels[self._vertex(words[0])] = words[1] if words[1:] else ""
        elif self._section == "*matrix":
            self._take_cells(words)
        elif self._section in _LINKS:
            self._take_links(words)
        elif self._section not in _OF_VERTICES:
            raise BadLine("expected *Vertices and their number")

    def close_section(self) -> None:
        rows, columns = self._shape
        if self._section == "*matrix" and self._cells != rows * columns:
            raise BadLine(f"the matrix has {self._cells:,} cells, not {rows:,} by {columns:,}")

    @property
    def _shape(self) -> tuple[int, int]:
        return self._first_mode or self.count, self.count - self._first_mode

    def _open(self, section: str, rest: list[str]) -> None:
        self.close_section()
        if section == "*vertices" and self._section in _OF_VERTICES:
            return
        if section in ("*network", "*vertices") and self.count:
            raise BadLine("it holds more than one network; save each in a file of its own")
        if section == "*vertices":
            counts = [*(fields.counts(" ".join(rest).partition("%")[0]) or [0]), 0]
            self.count, self._first_mode = counts[:2]
            self._source.expect_vertices(self.count)
            if self._first_mode >= self.count:
                self._first_mode = 0
        elif section in _OF_VERTICES:
            self._source.notes.append("its partitions and vectors were ignored")
        elif section not in (*_LINKS, "*network"):
            raise BadLine(f"{shown(section)} is not a section that can be read")
        elif rest and rest[0].startswith(":"):
            self._source.notes.append("all its relations were read as one graph")
        self._section, self._cells = section, 0

    def _take_links(self, words: list[str]) -> None:
        if words[0].endswith(":"):  # the number of a relation
            words = words[1:]
        if len(words) < (1 if self._section.endswith("list") else 2):
            raise BadLine("expected the numbers of two vertices")
        tail, directed = self._vertex(words[0]), self._section.startswith("*arcs")
        if self._section.endswith("list"):
            for word in words[1:]:
                self._add(tail, self._vertex(word), directed, None)
            return
        if any(word.startswith("[") for word in words[2:4]):
            self._source.notes.append("the times of its edges were ignored")
        bare = not words[2:] or words[2].startswith("[") or _DRAWING.fullmatch(words[2])
        self._add(tail, self._vertex(words[1]), directed, None if bare else fields.weight(words[2]))

    def _take_cells(self, words: list[str]) -> None:
        rows, columns = self._shape
        if self._cells + len(words) > rows * columns:
            raise BadLine(f"the matrix has more than {rows:,} by {columns:,} cells")
        for cell, word in enumerate(words, self._cells):
            if weight := fields.weight(word):
                row, column = divmod(cell, columns)
                head = self._first_mode + column
                self._add(row, head, not self._first_mode, None if weight == 1 else weight)
        self._cells += len(words)

    def _add(self, tail: int, head: int, directed: bool, weight: int | float | None) -> None:
        self.edges.add(tail, head, directed, {"weight": 1 if weight is None else weight})
        self.weighted |= weight is not None

    def _vertex(self, word: str) -> int:
        if not fields.is_count(word):
            raise BadLine(f"{shown(word)} is not the number of a vertex")
        if not 0 < int(word) <= self.count:
            raise BadLine(f"vertex {word} is out of range: Pajek counts from 1 to {self.count:,}")
        return int(word) - 1


def _read(source: Source, options: ReadOptions) -> Read:
    network, line = _PajekNetwork(source), 0
    try:
        for line, text in blocks.lines(source, 0, MAX_LINE):  # noqa: B007
            if not (text := text.strip()).startswith("%") and (words := fields.split(text)):
                network.take(words)
        network.close_section()
    except BadLine as fault:
        raise source.error(str(fault), line) from None
    labels = [network.labels.get(at, "") for at in range(network.count)] if network.labels else [""]
    nodes = documents.ids_of(source, labels, network.count)
    return network.edges.build(source, replace(options, reads_weights=network.weighted), nodes)


FORMAT = Format("pajek", lambda source: bool(_START.match(source.head)), _read, aliases=("net",))
