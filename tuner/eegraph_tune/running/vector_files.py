"""Reads files about a graph's vertices: `vertex,value` rows, or a list with an id a line."""

from array import array
from collections.abc import Callable
from pathlib import Path

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import column_names, vertex_values
from eegraph_tune.formats.opening import opened
from eegraph_tune.formats.source import shown
from eegraph_tune.formats.text import dialect, fields, table
from eegraph_tune.formats.text.rows import Layout
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.running.results import FORMULA_STARTS
from eegraph_tune.support import progress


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
        for line, label, vertex, value in vertex_values.rows(source, find, ids.named):
            if lines[vertex]:
                raise source.error(f"vertex {shown(label)} is also on line {lines[vertex]}", line)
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
            elif not row or vertex_values.is_comment(text, graph.ids.named):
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


def _is_title(label: str, ids: VertexIds) -> bool:
    """Among names, only a usual word is a header: any other may be a mistyped id."""
    return column_names.is_vertex(label) or not (ids.named or label[:1] in "+-.0123456789")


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
