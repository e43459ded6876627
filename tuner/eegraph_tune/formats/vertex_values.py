"""Reads a table with a number for each vertex, in text or Parquet, as tables of edges are read."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from eegraph_tune.formats import column_names, columns, parquet
from eegraph_tune.formats.cells import SURVEYED, Cells
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import dialect, fields, headers, table
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.preamble import Row
from eegraph_tune.formats.text.rows import Layout, without_remark

Find = Callable[[str], int | None]
"""From an id as a file spells it to its vertex."""

_Entry = tuple[int, str, int, int | float]
_Cells = Iterator[tuple[int, str, str]]
_ROW = "a row is `vertex,value`"


def rows(source: Source, find: Find, named: bool) -> Iterator[_Entry]:
    """The line or row from 1, the id, the vertex and the value. `named` says that ids are text."""
    decimal: str | None = "."
    if parquet.FORMAT.recognises(source):
        cells = _of_parquet(source)
    elif source.is_text:
        cells, decimal = _of_text(source, find, named)
    else:
        raise source.error("a vector is text or Parquet, in `vertex,value` rows")
    for line, label, text in cells:
        if (vertex := find(label)) is None:
            raise source.error(f"the graph has no vertex {shown(label)}", line)
        try:
            yield line, label, vertex, fields.weight(text, decimal)
        except BadLine as fault:
            raise source.error(str(fault).replace("the weight", "the value", 1), line) from None


def is_comment(text: str, named: bool) -> bool:
    """Among names, `#rust` is an id: a comment has a space after its mark."""
    if not text.startswith(fields.COMMENT_MARKS) or text.startswith(fields.SPREADSHEET_ERRORS):
        return False
    return not named or not text.lstrip("#%/")[:1].strip()


def _of_parquet(source: Source) -> _Cells:
    with parquet.table_in(source) as file:
        from eegraph_tune.formats import arrow

        header, done = file.schema_arrow.names, 0
        for batch in file.iter_batches(arrow.BATCH):
            if not done:
                first = zip(*map(arrow.cells_of, batch.slice(0, SURVEYED).columns), strict=True)
                index = parquet.index_of(file.schema_arrow)
                is_series = len(header) == 2 and index == [1]
                chosen = (1, 0) if is_series else _chosen(source, header, list(first))
            labels, texts = (arrow.cells_of(batch.column(place)) for place in chosen)
            yield from zip(range(done + 1, done + 1 + len(batch)), labels, texts, strict=True)
            done += len(batch)


def _of_text(source: Source, find: Find, named: bool) -> tuple[_Cells, str | None]:
    """The rows, and the decimal mark."""
    lines = [line for line in source.lines[:SURVEYED] if line.strip()]
    mark = dialect.delimiter([t for t in lines if not is_comment(t, named)] or lines, named, True)
    records = _records(source, mark, find, named)
    top = list(islice(records, SURVEYED))
    start = next((at for at, (_, row) in enumerate(top) if not _heads(row, find, named)), len(top))
    body = [row.fields for row in top[start:]]
    if not body:
        return iter(()), None
    header: list[str] = []
    if start and top[start].line < len(source.lines):
        above, below = (source.lines[top[at].line] for at in (start - 1, start))
        header = headers.aligned(above, below, top[start - 1].fields, body, mark)
    width = max(dialect.usual_width(body), 2)
    header = header if len(header) == width else []
    if width > 2 and not header and width - (indent := columns.first_filled(body)) == 2:
        header = [""] * indent + ["vertex", "value"]
    vertex, value = _chosen(source, header, body, top[start - bool(header and start)].line + 1)

    def cells() -> _Cells:
        for line, row in chain(top[start:], records):
            if not max(vertex, value) < len(row) <= width:
                found = f"{len(row)} fields" if len(row) > width else "no value"
                raise source.error(f"{_ROW}, and this has {found}", line + 1)
            if row != header:
                yield line + 1, row[vertex], row[value]

    decimal = dialect.decimal_mark(Cells(body).filled(value), mark)
    return cells(), decimal


def _records(source: Source, mark: str | None, find: Find, named: bool) -> Iterator[Row]:
    """Every row that is neither blank nor a comment. An id keeps the spaces that are its own."""
    following = 0
    for _, text in table.records(source.bytes_at(0, source.size), Layout(delimiter=mark)):
        line, following = following, following + 1 + text.count("\n")
        text = text.strip("\ufeff\x1a")
        try:
            row = fields.split(text, mark)
            if named and row and (own := fields.split(text, mark, padded=True)[0]) != row[0]:
                row[0] = row[0] if find(own) is None else own
        except BadLine as fault:
            raise source.error(str(fault), line + 1) from None
        if row and not (is_comment(text.strip(), named) and find(row[0]) is None):
            yield Row(line, without_remark(row, 2, named, mark) if "#" in text else row)


def _heads(row: list[str], find: Find, named: bool) -> bool:
    """Whether a row above the values is a title or a header."""
    filled = [text for text in row if text]
    if row in (["vertex", "value"], ["", "0"]):  # the second is how pandas heads a series
        return True
    if find(filled[0]) is not None and len(row) < 3:
        return False
    if len(filled) > 2 and not (named or any(map(fields.is_number, filled[:2]))):
        return True
    numbers = filled[:1] if filled[1:] == ["0"] and column_names.is_vertex(filled[0]) else filled
    return not any(map(fields.is_number, numbers))


def _chosen(
    source: Source, header: Sequence[str], body: Sequence[Sequence[str]], line: int | None = None
) -> Sequence[int]:
    """The places of the vertex and the value, if the table settles them."""
    width, keys = max(len(header), dialect.usual_width(body)), list(map(column_names.key, header))
    places = list(range(width))
    if width > 2:
        places = [place for place, name in enumerate(header) if not column_names.is_row_label(name)]
    if len(places) > 2 and "other" not in keys:  # which a result has if its rows are pairs
        cells = Cells(body)
        ids = [place for place in places if column_names.is_vertex(header[place])]
        numeric = [place for place in places if place not in ids[:1] and cells.is_numeric(place)]
        values = [place for place in numeric if keys[place] == "value"] or numeric
        places = [ids[0], *values] if ids and not {*ids[1:]} & {*numeric} else places
    if width < 2 and line:
        return 0, 1
    if len(places) != 2:
        known = f"the columns {columns.listed(header)}" if header else f"{width} fields"
        raise source.error(f"{_ROW}, and this has {known}; keep only those two", line)
    if header and (keys[places[0]] == "value" or keys[places[1]] == "vertex"):
        return places[::-1]
    return places
