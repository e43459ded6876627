"""Tells a text table's titles and header from its rows. Where a line may be either, it asks."""

import re
from typing import NamedTuple

from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.tables import header
from eegraph_tune.formats.tables.table import Cells, kind_of, usual_width
from eegraph_tune.formats.text import blocks, fields
from eegraph_tune.formats.text.rows import MAX_LINE, Layout, Row

MOST_TITLES = 30

_WORDS = ("text", "empty")
_SPELT_OUT = re.compile(r"[^\W\d_]{3}.|\w\.id")
_ID = re.compile(r"(?:[_ .][iI][dD]|[a-z]I[dD])$")
_IN_IDS = re.compile(r"[\d@/#]")


class Heading(NamedTuple):
    row: Row | None
    names: list[str]
    start: int
    """How many rows precede the table."""


class Top:
    """The first rows of a file."""

    def __init__(self, source: Source, options: ReadOptions, mark: str, rows: list[Row]) -> None:
        self._source, self._options, self._delimiter, self._rows = source, options, mark, rows
        self._width = usual_width([row.cells for row in rows[:0:-1] or rows])
        lower = Cells([row.cells for row in rows[1:] if len(row.cells) == self._width])
        self._typed = [p for p in range(min(self._width, 50)) if lower.kind(p) not in _WORDS]
        """The columns that hold numbers, dates or truth values."""

    def heading(self, comment: str) -> Heading:
        """The header, which may be in the `comment` just above the rows."""
        top = self._rows[:MOST_TITLES]
        lined_up = {at: names for at, row in enumerate(top) if (names := self._names(row, at + 1))}
        start = next((at for at, row in enumerate(top) if self._has_values(row.cells)), -1)
        if self._typed and start >= 0 and sum(at < start for at in lined_up) < 4:
            at, places = start - (start - 1 in lined_up), [*range(start, -1, -1)]
        else:  # among names, one title may be as wide as the table
            at = next((at for at in range(len(top)) if not self._is_title(at)), 0)
            places = [*range(at, -1, -1), *range(len(top))[at + 1 : at + 2]]
        for place in places:
            if self._is_known(names := lined_up.get(place) or top[place].cells, place + 1):
                return Heading(top[place], names, place + 1)
        if self._options.variant == "header":
            at = min((place for place in lined_up if place >= at), default=at)
            return Heading(top[at], lined_up.get(at) or top[at].cells, at + 1)
        if not at and (names := self._in_comment(comment)):
            return Heading(Row(top[0].line - 1, "", comment.split(self._delimiter)), names, 0)
        if at in lined_up and self._is_header(at, lined_up[at]):
            return Heading(top[at], lined_up[at], at + 1)
        return Heading(None, [], at)

    def _below(self, at: int) -> Cells:
        """The rows from this one on, less any that repeat the one before."""
        before = self._rows[at - 1].cells if at else None
        return Cells([row.cells for row in self._rows[at:] if row.cells != before])

    def _has_values(self, cells: list[str]) -> bool:
        """Whether a row has a number or a date where the table does, and is not plainly prose."""
        typed = any(kind_of(cells[place]) not in _WORDS for place in self._typed if cells[place:])
        fits = abs(len(cells) - self._width) < 2 and sum(map(bool, cells)) > 1
        return fields.is_number(cells[0]) or (typed and fits and not cells[0].endswith((":", "=")))

    def _is_title(self, at: int) -> bool:
        cells = self._rows[at].cells
        prose = len(cells) > self._width or (len(cells) < self._width and " " in "".join(cells))
        return sum(map(bool, cells)) < 2 or (prose and not self._recurs(at))

    def _recurs(self, at: int) -> bool:
        """Whether one of a row's first two cells is among those of a later row."""
        below = self._below(at + 1)
        return not (below.values(0) | below.values(1)).isdisjoint(self._rows[at].cells[:2])

    def _names(self, row: Row, below: int) -> list[str]:
        """A name for each column, if this row lines up with those from `below` on."""
        width, spaced = self._width, self._delimiter == " "
        # Names may hold spaces above numbers that any white space parts, or follow a sign.
        wider = [re.split(gap, row.text.strip()) for gap in (r"\s*\t\s*", r"\s{2,}") if spaced]
        for names in (row.cells, *wider):
            names = names[spaced and len(names) > width and not header.words(names[0]) :]
            if sum(map(bool, names)) > 1 and (len(names) == width or names[width:] == [";"]):
                return names[:width]
        if len(row.cells) == width - 1 > 1 and (rest := self._below(below)).is_key(0):
            quoted = row.text[0] == self._rows[below].text[0] == '"'  # R's row labels have no name
            numbered = rest.counts_rows(0) and (self._delimiter == "\t" or header.pairs(row.cells))
            if quoted or ((numbered or row.text[0].isspace()) and self._delimiter != ","):
                return ["", *row.cells]
        return []

    def _in_comment(self, comment: str) -> list[str]:
        """Names such as SNAP's `# FromNodeId ToNodeId`. A sign alone may head the rows' numbers."""
        bare, own = comment.lstrip("#%/ "), self._delimiter
        for text, mark in ((bare, own), (comment, own), (bare, " ")):
            for row in Layout(mark, comments=()).first_rows(text):
                if self._is_known(names := self._names(row, 0), 0):
                    return names
        return []

    def _is_known(self, names: list[str], below: int) -> bool:
        """Whether these are the names in `--columns`, or a pair of names that are no vertices."""
        asked = {header.key(word) for word in (self._options.columns or "").split(",")}
        wanted = {word for word in asked if word and not fields.is_count(word)}
        if self._delimiter == " " and len(names) > self._width and not header.pairs(names[:2]):
            return False  # the names may be off their columns
        if wanted and wanted <= {*map(header.key, names)}:
            return True
        if any(map(fields.is_number, names)):
            return False
        rest = self._below(below)
        for form, stem, *ends in header.pairs(names)[:1]:
            ids, titles = rest.values(ends[0]) | rest.values(ends[1]), [names[p] for p in ends]
            if {*map(header.key, titles)} == {"source", "target"}:
                return True
            like_ids = stem and any(header.words(one).startswith(stem + " ") for one in ids)
            usual = form == header.PLAIN or (form == header.ROLES and below < 2)
            telling = usual or all(map(_SPELT_OUT.search, titles))
            return telling and not like_ids and ids.isdisjoint(titles)
        return len([*filter(_ID.search, names)]) > 1 and not any(map(_ID.search, rest.filled(0)))

    def _is_header(self, at: int, names: list[str]) -> bool:
        """Whether a row with no telling names is a header. If it may be an edge, that is asked."""
        (line, text, cells), below = self._rows[at], self._below(at + 1)
        if not below.rows or (not names[0] and names[2:] and all(names[1:]) and below.is_key(0)):
            return bool(below.rows)  # above row labels
        if cells == [str(place) for place in range(len(cells))]:  # as pandas names its columns
            if self._options.variant == "plain" or len(self._typed) < len(cells):
                return self._options.variant != "plain"
            is_edge = self._starts_a_list(cells, below)
        elif any(kind_of(cell) not in _WORDS for cell in cells):
            paired = any(pair.form <= header.ROLES for pair in header.pairs(cells[:2]))
            named = paired or cells[2:] == ["0"]  # as pandas names a column of counts
            is_edge = not named or bool(self._options.variant) or self._holds_vertices(cells, below)
        elif words := [p for p in self._typed if cells[p:] and kind_of(cells[p]) == "text"]:
            return len(words) > 1 or not self._recurs(at)
        else:
            is_edge = bool(self._options.variant) or self._holds_vertices(cells, below)
        if is_edge:
            return False
        cause = f"{shown(text.strip())} may be an edge or a header"
        advice = "--format edges:plain for an edge, or --format edges:header for a header"
        raise self._source.error(f"{cause}; pass {advice}", line + 1)

    def _starts_a_list(self, cells: list[str], below: Cells) -> bool:
        """Whether `0,1` or `0,1,2` goes on as a list that truly starts with that edge would."""
        if cells[2:] and (self._delimiter not in " \t" or below.kind(2) == "real"):
            return False
        second = below.rows[0][:2]
        return self._delimiter == " " or "0" in second or "1" in second or second == ["2", "3"]

    def _holds_vertices(self, cells: list[str], below: Cells) -> bool:
        """Whether a row's first two cells are spelt like the ids below, or one occurs again."""
        ends = [(cells[place], below.filled(place)) for place in (0, 1)]
        if any(kind_of(cell) == "empty" for cell, _ in ends):
            return True
        if all(_IN_IDS.search(cell) and any(map(_IN_IDS.search, ids)) for cell, ids in ends):
            return True
        if all({shape(cell)} == {*map(shape, ids)} for cell, ids in ends):
            return True
        return any(occurs(self._source, self._delimiter, cell, tuple(cells)) for cell, _ in ends)


def shape(cell: str) -> str:
    """A cell with `a`, `A` and `9` for its small letters, capitals and digits."""
    return "".join("9" if c.isdigit() else "aA"[c.isupper()] if c.isalpha() else c for c in cell)


def occurs(source: Source, delimiter: str, name: str, unlike: tuple[str, ...] = ()) -> bool:
    """Whether the file has this field, in a row that is no comment and is not `unlike`."""
    literal, gap = re.escape(name), r'[\s",;|:]'
    for span in blocks.cut(source, 0, MAX_LINE):
        text = f"\n{decode(blocks.content(source, span))}\n"
        for found in re.finditer(f"{literal}(?<={gap}{literal})(?={gap})", text):
            line = text[text.rfind("\n", 0, found.start()) + 1 : text.find("\n", found.end())]
            if any(name in row.cells for row in Layout(delimiter, header=unlike).first_rows(line)):
                return True
    return False
