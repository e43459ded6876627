"""Streams a table of results to CSV, TSV or Parquet, as the file's suffix says."""

import re
import sys
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import compression
from eegraph_tune.formats.source import shown
from eegraph_tune.formats.text import writing
from eegraph_tune.graph import parallel
from eegraph_tune.running import frames
from eegraph_tune.running.results import FORMULA_STARTS
from eegraph_tune.running.table import (
    Cells,
    Column,
    Piece,
    ResultTable,
    check_unreached,
    is_infinite,
)
from eegraph_tune.support import host, progress
from eegraph_tune.support.files import replacing

_PARQUET = (".parquet", ".parq", ".pq")
_TABBED = (".tsv", ".tab")
_NOT_WRITTEN = (".arrow", ".feather", ".json", ".jsonl", ".npy", ".npz", ".xls", ".xlsx", ".zip")
_ROWS = 1 << 17


def check_output(path: Path, unreached: str = "inf") -> None:
    """Refuse a kind of file that cannot be written. Call it before long work."""
    check_unreached(unreached)
    if _suffix(path) in _PARQUET and path.suffix.lower() not in _PARQUET:
        raise InputError(f"Parquet compresses its own columns; name the file {path.stem}")
    compression.check_available(path)


def write_table(
    path: Path, table: ResultTable, unreached: str = "inf", exact_ids: bool = False
) -> list[str]:
    """Write the file whole or not at all, or CSV to standard output for `-`. Returns notes."""
    check_output(path, unreached)
    suffix = _suffix(path)
    text = _DelimitedText(table, "\t" if suffix in _TABBED else ",", unreached, exact_ids)
    with progress.step("Writing", table.rows) as advance:
        if str(path) == "-":
            text.write(sys.stdout.buffer, advance)
        else:
            with (
                replacing(path) as partial,
                partial.open("wb") as file,
                compression.compressing(file, path) as stream,
            ):
                if suffix in _PARQUET:
                    _write_parquet(stream, table, unreached, advance)
                else:
                    text.write(stream, advance)
    notes = []
    if text.guarded:
        notes.append(
            f"names that a spreadsheet would run as formulas, such as {shown(min(text.guarded))}, "
            "are written with a ' in front; --exact-ids or a .parquet file keeps them as they are"
        )
    if suffix in _NOT_WRITTEN:
        notes.append(f"{path} holds CSV despite its name; the other formats are .tsv and .parquet")
    if unreached != "inf" and all(column.unreached is None for column in table.columns):
        notes.append("this result has no unreached vertices, so --unreached changes nothing")
    return notes


def _suffix(path: Path) -> str:
    return PurePath(compression.plain_name(path)).suffix


def _write_parquet(
    file: IO[bytes], table: ResultTable, unreached: str, advance: progress.Advance
) -> None:
    import pyarrow.parquet as pq

    batches = frames.batches(table, unreached, advance)
    first = next(batches)
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_batch(first)
        for batch in batches:
            writer.write_batch(batch)


class _DelimitedText:
    def __init__(self, table: ResultTable, delimiter: str, unreached: str, exact_ids: bool) -> None:
        self._table, self._delimiter, self._unreached = table, delimiter, unreached
        self._formula_starts = () if exact_ids else FORMULA_STARTS
        self._needs_quotes = re.compile(f'[{delimiter}"\n\r]').search
        self.guarded: list[str] = []
        """The first name that got a `'`, or a few if threads met theirs at once."""

    def write(self, file: IO[bytes], advance: progress.Advance) -> None:
        header = self._delimiter.join(column.name for column in self._table.columns)
        file.write(f"{header}\n".encode())
        blocks = self._table.blocks(_ROWS)
        while batch := list(islice(blocks, 2 * host.cores())):
            for rows in parallel.each(self._rows, batch):
                file.write(rows)
            advance(sum(len(block[0]) for block in batch))

    def _rows(self, block: Piece) -> memoryview:
        table = self._table
        columns = map(self._column, table.columns, table.cells(block, self._unreached))
        return writing.lines(self._delimiter.join(["{}"] * len(block)) + "\n", *columns)

    def _column(self, column: Column, cells: Cells) -> Any:
        from eegraph_tune.formats import arrow

        values = self._table.labels.ids.of(cells.numbers) if column.vertices else cells.numbers
        if values.dtype.kind == "T":
            names = values if cells.empty is None else np.where(cells.empty, "", values)
            return arrow.of_texts(list(map(self._name, names.tolist())))
        if values.dtype == object:  # totals past 64 bits
            return arrow.of_texts(list(map(str, values)))
        if cells.empty is not None:
            return np.ma.array(values, mask=cells.empty)
        if column.unreached is not None and values.dtype.kind == "u":
            return arrow.spelt(np.ma.array(values, mask=is_infinite(values))).fill_null(
                arrow.of_texts(["inf"])[0]
            )
        return values

    def _name(self, name: str) -> str:
        """A cell that a spreadsheet shows as text and does not run as a formula."""
        if name.startswith(self._formula_starts):
            if not self.guarded:
                self.guarded.append(name)
            name = "'" + name
        return writing.quoted(name) if self._needs_quotes(name) else name
