"""Reads a table with one edge a line, in threads."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from eegraph_tune.errors import InputError
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.text import blocks, fields, marked
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.rows import (
    MAX_LINE,
    RESPELT,
    BadWeight,
    Layout,
    TextRows,
    id_array,
    weight_array,
)
from eegraph_tune.graph import parallel

SCANNER_FROM = 1 << 20
"""Below this many bytes, Python is done before the compiled scanner would have loaded."""

_Scan = Callable[[bytes, TextRows], list[tuple[int, str]] | None]


class WeightError(InputError):
    """The table could be read without its weights."""


def read(source: Source, layout: Layout, first_line: int, first_row: int = 0) -> Edges:
    """The edges from this line on, counting lines from 0. Comments may precede `first_row`."""
    start = source.start_of(first_line)
    quoted = layout.delimiter is not None and b'"' in source.head
    spans = blocks.cut(source, start, MAX_LINE, quoted)
    edges = Edges()
    quick = source.size - start >= SCANNER_FROM and not layout.attributes
    scan = _scanner(edges) if quick else None
    found = parallel.each(lambda s: add(source, layout, s, edges, scan), spans, "Reading")
    source.notes += sorted(set().union(*(notes for notes, _ in found)))
    if doubtful := [item for _, items in found for item in items]:
        _add_marked(source, layout, doubtful, source.start_of(first_row), edges)
    return edges


def add(
    source: Source, layout: Layout, span: slice, edges: Edges, scan: _Scan | None = None
) -> tuple[set[str], list[tuple[int, str]]]:
    """Add the edges in a span of whole lines.

    Returns notes on how they were read, and the lines that may be comments or edges.
    """
    block = blocks.content(source, span)
    rows, doubtful, last_break = TextRows(layout), [], block.rfind(b"\n")
    lines = scan(block, rows) if scan else None
    for at, line in records(block, layout) if lines is None else lines:
        try:
            if _is_remark(line, layout):
                doubtful += [(span.start + at, line)] * marked.is_doubtful(line, layout)
            elif fields.quote_is_open(line, layout.delimiter):
                raise BadLine("a quote is opened and never closed")
            rows.add(line, at <= last_break)
        except BadLine as fault:
            raise _refusal(source, fault, span.start + at) from None
    _collect(rows, edges)
    return rows.notes, doubtful


def _collect(rows: TextRows, edges: Edges) -> None:
    coded = edges.numbered if rows.layout.named else id_array
    if rows.ends:
        ends = coded(rows.ends)
        edges.add(ends[::2], ends[1::2], weight_array(rows.weights) if rows.weights else None)
    for side, ids in enumerate(rows.alone):
        edges.add_vertices(coded(ids), side)


def _add_marked(
    source: Source, layout: Layout, doubtful: list[tuple[int, str]], top: int, edges: Edges
) -> None:
    """Only the whole table's names can tell which of these lines are comments."""
    rows = TextRows(replace(layout, comments=()))
    kept = set(marked.edges_among([(text, at < top) for at, text in doubtful], layout, edges.has))
    taken = [(at, text) for at, text in doubtful if text in kept]
    for at, text in taken:
        try:
            rows.add(text)
        except BadLine as fault:
            raise _refusal(source, fault, at) from None
    _collect(rows, edges)
    passed = [(at, text) for at, text in doubtful if text not in kept and at >= top]
    for lines, verdict in ((taken, "edges"), (passed, "comments")):
        if lines:
            source.notes.append(
                f"lines like {shown(lines[0][1].strip())} may be comments or edges; "
                f"{len(lines):,} of them read as {verdict}"
            )


def _refusal(source: Source, fault: BadLine, byte: int) -> InputError:
    error = source.error(str(fault), source.line_at(byte))
    return WeightError(str(error)) if isinstance(fault, BadWeight) else error


def expect_count(source: Source, found: int, declared: int, what: str, line: int) -> None:
    """Refuse a body that does not have as many edges as line `line` declares."""
    if found != declared:
        verdict = "is cut short" if found < declared else "disagrees with its header"
        raise source.error(
            f"the file {verdict}: this line declares {declared:,} {what}, and {found:,} follow",
            line,
        )


def _scanner(edges: Edges) -> _Scan:
    from eegraph_tune.formats.text import names, scanner

    known = names.NameTable(edges)

    def scan(block: bytes, rows: TextRows) -> list[tuple[int, str]] | None:
        """Add the plain lines and return the others; or None if a record spans several lines."""
        layout = rows.layout
        sources, targets, weights, left, respelt = scanner.scan(block, layout)
        lines = [(at, decode(block[at : _end(block, at)])) for at in left.tolist()]
        if any(fields.quote_is_open(line, layout.delimiter) for _, line in lines):
            return None
        if layout.named:
            sources, targets = known.codes(block, sources), known.codes(block, targets)
        edges.add(sources, targets, weights)
        if respelt and layout.last_id is None:
            rows.notes.add(RESPELT)
        return lines

    return scan


def records(block: bytes, layout: Layout) -> Iterator[tuple[int, str]]:
    """Each line and its first byte. Lines are joined while a quoted field is open."""
    at = 0
    lines = iter(block.split(b"\n"))
    for line in lines:
        text, size = decode(line), len(line) + 1
        if fields.quote_is_open(text, layout.delimiter) and not _is_remark(text, layout):
            parts = [text]
            for more in lines:
                parts.append(decode(more))
                size += len(more) + 1
                if more.count(b'"') % 2:
                    break
            text = "\n".join(parts)
        yield at, text
        at += size


def _is_remark(line: str, layout: Layout) -> bool:
    return line.lstrip().startswith(layout.comments)


def _end(block: bytes, at: int) -> int:
    found = block.find(b"\n", at)
    return len(block) if found < 0 else found
