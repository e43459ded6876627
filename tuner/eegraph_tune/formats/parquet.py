"""A table of edges in Parquet, through PyArrow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from eegraph_tune.errors import InputError
from eegraph_tune.formats import columns
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.cells import SURVEYED
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import scratch
from eegraph_tune.support import progress
from eegraph_tune.support.extras import require
from eegraph_tune.support.text import format_bytes

Part = Callable[[], AbstractContextManager[Source]]
"""Opens one file of a table. There may be more than can be open at once."""


def read_parts(source: Source, options: ReadOptions, parts: Sequence[Part]) -> Read:
    """The graph of the rows of all these files, which have the same columns in any order."""
    first, index, total = None, [], 0
    for part in parts:
        with part() as each, table_in(each) as file:
            names, rows = file.schema_arrow.names, file.metadata.num_rows
            if len(set(names)) < max(2, len(names)):
                cause = f"edges need two or more distinct columns, not {columns.listed(names)}"
                raise each.error(cause)
            if first is not None and set(names) != set(first.schema.names):
                others = columns.listed(first.schema.names)
                raise each.error(f"it has the columns {columns.listed(names)}, not {others}")
            if first is None and rows:
                first, index = next(file.iter_batches(SURVEYED), None), index_of(file.schema_arrow)
            total += rows
    if first is None or not len(first):
        raise source.error("the file holds no edges")
    if 8 * total > max(scratch.PRIVATE_BYTES, free := scratch.free_space()):
        cause = f"its {total:,} rows need more than the {format_bytes(free)} of free disk"
        raise source.error(cause)
    from eegraph_tune.formats import arrow

    def batches(places: list[int]) -> Iterator[tuple[Source, int, list[Any]]]:
        wanted = [first.schema.names[place] for place in places]
        with progress.step("Reading", total) as advance:
            for part in parts:
                with part() as each, table_in(each) as file:
                    done = 0
                    for batch in file.iter_batches(arrow.BATCH, columns=wanted):
                        yield each, done, [batch[name] for name in wanted]
                        done += len(batch)
                        advance(len(batch))

    with _damage_in(source):
        return arrow.read(source, options, first, batches, index)


@contextmanager
def table_in(source: Source) -> Iterator[Any]:
    """PyArrow's view of the file. What it finds wrong there becomes a refusal."""
    try:
        require("pyarrow", "reading Parquet")
        parquet = require("pyarrow.parquet", "reading Parquet")
    except InputError as error:
        raise source.error(str(error)) from None
    with _damage_in(source):
        yield parquet.ParquetFile(source.file)


@contextmanager
def _damage_in(source: Source) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise source.error(f"the Parquet file is damaged or cut short: {cause}") from None


def index_of(schema: Any) -> list[int]:
    """The places of the columns that were the index of a pandas frame."""
    try:
        levels = list(schema.pandas_metadata["index_columns"])
    except (TypeError, KeyError, ValueError):
        return []
    return [place for place, name in enumerate(schema.names) if name in levels]


def _read(source: Source, options: ReadOptions) -> Read:
    return read_parts(source, options, [lambda: nullcontext(source)])


def _recognise(source: Source) -> bool:
    return source.head.startswith(b"PAR1") and not source.is_text


FORMAT = Format(
    "parquet", _recognise, _read, has_columns=True, options=("bipartite", "skip_missing")
)
