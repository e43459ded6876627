"""Reads a table with one edge a line, in threads."""

from collections.abc import Callable, Iterator

from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, decode
from eegraph_tune.formats.text import blocks, fields
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.rows import (
    MAX_LINE,
    RESPELT,
    Layout,
    TextRows,
    id_array,
    weight_array,
)
from eegraph_tune.graph import parallel

SCANNER_FROM = 1 << 20
"""Below this many bytes, Python is done before the compiled scanner would have loaded."""

_Scan = Callable[[bytes, TextRows], list[tuple[int, str]] | None]


def read(source: Source, layout: Layout, first_line: int) -> Edges:
    """The edges from this line on, counting lines from 0."""
    start = source.start_of(first_line)
    quoted = layout.delimiter is not None and b'"' in source.head
    spans = blocks.cut(source, start, MAX_LINE, quoted)
    edges = Edges()
    quick = source.size - start >= SCANNER_FROM and not layout.attributes
    scan = _scanner(edges) if quick else None
    notes = parallel.each(lambda s: add(source, layout, s, edges, scan), spans, "Reading")
    source.notes += sorted(set().union(*notes))
    return edges


def add(
    source: Source, layout: Layout, span: slice, edges: Edges, scan: _Scan | None = None
) -> set[str]:
    """Add the edges in a span of whole lines. Returns notes on how they were read."""
    block = blocks.content(source, span)
    rows = TextRows(layout)
    lines = scan(block, rows) if scan else None
    for at, line in records(block, layout) if lines is None else lines:
        try:
            if fields.quote_is_open(line, layout.delimiter) and not _is_remark(line, layout):
                raise BadLine("a quote is opened and never closed")
            rows.add(line)
        except BadLine as fault:
            raise source.error(str(fault), source.line_at(span.start + at)) from None
    if rows.ends:
        ends = edges.numbered(rows.ends) if layout.named else id_array(rows.ends)
        edges.add(ends[::2], ends[1::2], weight_array(rows.weights) if rows.weights else None)
    return rows.notes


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
