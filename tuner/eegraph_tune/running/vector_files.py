"""Reads files about a graph's vertices: `vertex,value` rows, or a list with an id a line."""

import csv
import io
import math
import re
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats.opening import opened
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import dialect, fields, table
from eegraph_tune.formats.text.rows import Layout
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.running.results import FORMULA_STARTS
from eegraph_tune.support import progress

_DELIMITERS = ("\t", ";", "|", ",", " ")
_ID_TITLE = re.compile(
    r"(?:source|target|start|seed|src|dst|from|to|vertex|vertice|node|name|label|user)?s?[ _]?"
    r"(?:id|name)?s?|x",
    re.IGNORECASE,
)


def check_source(path: Path) -> None:
    """Refuse what is plainly no file. Call it before long work."""
    if str(path) != "-" and (path.is_dir() or not path.exists()):
        raise InputError(
            f"the vector {path} {'is a folder' if path.is_dir() else 'does not exist'}"
        )


def read_vector(path: Path, ids: VertexIds) -> tuple[np.ndarray, int]:
    """A float64 for each vertex, and how many the file lists."""
    entries, lines = array("d", [0]) * ids.count, array("q", [0]) * ids.count
    with opened(path) as source, progress.step("Reading the vector"):
        find, listed = _finder(ids), 0
        for place, (line, label, text) in enumerate(_rows(source)):
            vertex, value = find(label), _number(text)
            if not place and _is_header(label, text, vertex):
                if label.lower() == "value" or text.lower() == "vertex":
                    raise source.error("the vertex must come before the value", line)
                continue
            if vertex is None:
                raise source.error(f"the graph has no vertex {shown(label)}", line)
            if lines[vertex]:
                raise source.error(f"vertex {shown(label)} is also on line {lines[vertex]}", line)
            if value is None or not math.isfinite(value):
                hint = "; write it with a decimal point and no grouping" if "," in text else ""
                raise source.error(f"the value {shown(text)} is not a finite number{hint}", line)
            entries[vertex], lines[vertex] = value, line
            listed += 1
        if not listed:
            raise source.error("it has no `vertex,value` rows")
    return np.array(entries), listed


def read_vertex_list(
    path: Path, graph: Graph, *, skip_unknown: bool = False
) -> tuple[np.ndarray, int]:
    """The vertex of each line, in order and with repeats, and how many ids were unknown."""
    vertices, skipped, headed = array("q"), 0, False
    with opened(path) as source:
        if not source.is_text:
            raise source.error("a list of vertices is text, with one id a line")
        find, line = _finder(graph.ids), 0
        content = source.bytes_at(0, source.size)
        for _, record in table.records(content, Layout(delimiter=",")):
            first_line, line = line + 1, line + 1 + record.count("\n")
            text = record.strip().strip("\ufeff\x1a")
            row = dialect.row_of(text, ",")
            label = row[0] if len(row) == 1 else text
            spellings = (record.removesuffix("\r"), label) if row else ()
            vertex = next((v for v in map(find, spellings) if v is not None), None)
            if vertex is not None:
                vertices.append(vertex)
            elif not row or _is_comment(text, graph.ids):
                continue
            elif not (vertices or skipped or headed) and _is_title(label, graph.ids):
                headed = True
            elif skip_unknown:
                skipped += 1
            else:
                raise source.error(
                    f"the graph has no vertex {shown(label)}; the file takes one id a line, and "
                    "--skip-unknown passes over those that are no vertex",
                    first_line,
                )
        if not vertices:
            cause = f"none of its {skipped:,} ids is a vertex of the graph"
            raise source.error(cause if skipped else "it lists no vertex")
    return np.array(vertices, np.int64), skipped


def _is_comment(text: str, ids: VertexIds) -> bool:
    """Among names, `#rust` is an id: a comment has a space after its mark."""
    if not text.startswith(fields.COMMENT_MARKS) or text.startswith(fields.SPREADSHEET_ERRORS):
        return False
    return not ids.named or not text.lstrip("#%/")[:1].strip()


def _is_title(label: str, ids: VertexIds) -> bool:
    """Among names, only a usual word is a header: any other may be a mistyped id."""
    return bool(_ID_TITLE.fullmatch(label)) or not (ids.named or label[:1] in "+-.0123456789")


def _rows(source: Source) -> Iterator[tuple[int, str, str]]:
    """The line, the id and the value of each row that is not blank."""
    if not source.is_text:
        raise source.error("a vector is text, in `vertex,value` rows")
    delimiter = _delimiter(next((line for line in source.lines if line.strip(" \t\r,;")), ""))
    source.file.seek(0)
    with io.TextIOWrapper(source.file, "utf-8", "surrogateescape", newline="") as text:
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=delimiter == " ")
        line = 1
        try:
            for row in reader:
                while row and not row[-1].strip():
                    row.pop()
                if len(row) == 2:
                    yield line, row[0], row[1]
                elif row:
                    found = "no value" if len(row) == 1 else f"{len(row)} fields"
                    raise source.error(f"a row is `vertex,value`, and this has {found}", line)
                line = reader.line_num + 1
        except csv.Error as error:
            raise source.error(f"it cannot be read as CSV: {error}", line) from None


def _delimiter(line: str) -> str:
    """The one that splits the first row in two, and for choice leaves a number second."""
    rows = {mark: [cell for cell in line.strip().split(mark) if cell] for mark in _DELIMITERS}
    halving = [mark for mark, row in rows.items() if len(row) == 2]
    numeric = [mark for mark, row in rows.items() if row[1:] and fields.is_number(row[-1].strip())]
    return next(iter(numeric or halving), ",")


def _is_header(label: str, text: str, vertex: int | None) -> bool:
    if vertex is not None:
        return (label, text) == ("vertex", "value")
    unnamed = (label, text) == ("", "0")  # as pandas heads a series
    return unnamed or not any(fields.is_number(cell.strip()) for cell in (label, text))


def _number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def _finder(ids: VertexIds) -> Callable[[str], int | None]:
    """From an id as a file spells it to its vertex."""
    listed = [] if ids.listed is None else ids.listed.tolist()
    places, first, count = (
        {label: place for place, label in enumerate(listed)},
        ids.first,
        ids.count,
    )

    def by_name(label: str) -> int | None:
        if label in places:
            return places[label]
        if label.startswith("'") and label.startswith(FORMULA_STARTS, 1):
            return places.get(label[1:])
        return places.get(label.strip())

    def by_number(label: str) -> int | None:
        number = fields.whole_number(label.strip())
        if places or number is None:
            return places.get(number)
        return number - first if 0 <= number - first < count else None

    return by_name if ids.named else by_number
