"""The formats that hold a table and are not text: Parquet, Arrow's files and spreadsheets."""

import csv
import io
import re
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from eegraph_tune.formats import archives, edge_list
from eegraph_tune.formats.base import TABLE_OPTIONS, Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables import collecting
from eegraph_tune.formats.tables.table import Table
from eegraph_tune.formats.text.survey import survey
from eegraph_tune.support import extras

_OF_EDGES = re.compile(r"edge|link", re.IGNORECASE)


def _typed_table(source: Source, options: ReadOptions) -> Table:
    from eegraph_tune.formats.tables import columnar

    return columnar.of_files(source, [lambda: nullcontext(source)])


def _read_typed(source: Source, options: ReadOptions) -> Read:
    return collecting.read(_typed_table(source, options), options)


def _sheet_as_text(source: Source) -> Source:
    """The sheet of edges, as it would be saved with tabs."""
    calamine = extras.require("python_calamine", f"{source.name}: a spreadsheet")
    source.file.seek(0)
    try:
        book = calamine.load_workbook(source.file)
        names = [name for name in book.sheet_names if _OF_EDGES.search(name)] or book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except calamine.CalamineError as error:
        raise source.error(f"it is no spreadsheet that can be read ({error})") from None
    sheets = {name: sheet for name, sheet in sheets.items() if sheet.width}
    sheets = {name: sheet for name, sheet in sheets.items() if sheet.width > 1} or sheets
    if len(sheets) != 1:
        listed = ", ".join(map(shown, sheets)) or "none"
        raise source.error(
            f"its sheets with tables are {listed}; call only the one to read 'edges'"
        )
    ((name, sheet),) = sheets.items()
    source.notes += [f"read the sheet {shown(name)}"] * bool(book.sheet_names[1:])
    rows = (map(_spelt, row) for row in sheet.to_python(skip_empty_area=False))
    csv.writer(text := io.StringIO(), "excel-tab").writerows(rows)
    return replace(source, file=io.BytesIO(text.getvalue().encode()), path=None)


def _spelt(cell: object) -> object:
    """A sheet holds 15 digits, so a longer id stays a real, and is refused."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell) if abs(cell) < 1e15 else f"{cell:.16E}"
    return cell


def _starts(source: Source, *signatures: bytes) -> bool:
    return source.head.startswith(signatures) and not source.is_text


_typed = partial(Format, read=_read_typed, options=TABLE_OPTIONS[:3], table=_typed_table)
PARQUET = _typed("parquet", lambda source: _starts(source, b"PAR1"))
ARROW = _typed(
    "arrow", lambda source: _starts(source, b"ARROW1", b"\xff" * 4), aliases=("feather",)
)
SPREADSHEET = Format(
    "spreadsheet",
    lambda source: _starts(source, b"\xd0\xcf\x11\xe0") or archives.is_workbook(source),
    lambda source, options: edge_list.read(_sheet_as_text(source), options),
    variants=edge_list.FORMAT.variants,
    options=TABLE_OPTIONS,
    table=lambda source, options: survey(_sheet_as_text(source), options).table,
)
