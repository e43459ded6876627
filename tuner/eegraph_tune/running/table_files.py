"""Streams a table of results to CSV, TSV or Parquet, as the file's suffix says."""

import re
import sys
from contextlib import ExitStack
from itertools import chain, islice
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
from eegraph_tune.running.table import Cells, ResultTable, check_unreached, is_infinite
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
    suffix, notes, guarded = _suffix(path), [], None
    rows = None if unreached == "skip" else table.rows
    with progress.step("Writing", rows) as advance, ExitStack() as stack:
        if str(path) == "-":
            file: IO[bytes] = sys.stdout.buffer
        else:
            file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
            file = stack.enter_context(compression.compressing(file, path))
        if suffix in _PARQUET:
            _write_parquet(file, table, unreached, advance)
        else:
            delimiter = "\t" if suffix in _TABBED else ","
            guarded = _write_text(file, table, unreached, advance, delimiter, exact_ids)
    if guarded:
        notes.append(
            f"names that a spreadsheet would run as formulas, such as {shown(guarded)}, "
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

    first = next(batches := frames.batches(table, unreached))
    with pq.ParquetWriter(file, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)
            advance(len(batch))


def _write_text(
    file: IO[bytes],
    table: ResultTable,
    unreached: str,
    advance: progress.Advance,
    delimiter: str,
    exact_ids: bool,
) -> str | None:
    """Returns one of the first names that got a `'`, if any did."""
    from eegraph_tune.formats import arrow

    needs_quotes, guarded = re.compile(f'[{delimiter}"\n\r]').search, list[str]()

    def as_text(name: str) -> str:
        """A cell that a spreadsheet shows as text and does not run as a formula."""
        if not exact_ids and name.startswith(FORMULA_STARTS):
            guarded.extend([] if guarded else [name])
            name = "'" + name
        return writing.quoted(name) if needs_quotes(name) else name

    def spelt(cells: Cells) -> Any:
        column, numbers, empty = cells
        values = table.labels.ids.of(numbers) if column.vertices else numbers
        if values.dtype.kind == "T":
            names = values if empty is None else np.where(empty, "", values)
            return arrow.of_texts(list(map(as_text, names.tolist())))
        if values.dtype == object:  # totals past 64 bits
            return arrow.of_texts(list(map(str, values)))
        if empty is None and column.unreached is not None and values.dtype.kind == "u":
            finite = arrow.spelt(np.ma.array(values, mask=is_infinite(values)))
            return finite.fill_null(arrow.of_texts(["inf"])[0])
        return values if empty is None else np.ma.array(values, mask=empty)

    file.write(f"{delimiter.join(column.name for column in table.columns)}\n".encode())
    row, blocks = delimiter.join(["{}"] * len(table.columns)) + "\n", table.blocks(_ROWS, unreached)
    while batch := list(islice(blocks, 2 * host.cores())):
        for lines in parallel.each(lambda block: writing.lines(row, *map(spelt, block)), batch):
            file.write(lines)
        advance(sum(len(block[0].numbers) for block in batch))
    return min(guarded, default=None)
