"""Tables with typed columns, through PyArrow: Parquet, Arrow's files, and frames.

Importing this imports PyArrow.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eegraph_tune.errors import InputError
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables.table import SURVEYED, Columns, Table, Take
from eegraph_tune.graph import parallel, scratch
from eegraph_tune.support import progress

BATCH = 1 << 18

Batches = Callable[[list[int]], Iterable[tuple[Source, int, Sequence[Any]]]]
"""The columns at these places, in pieces. Each has its file, and how many rows precede it there."""


def table_of(source: Source, first: Any, batches: Batches) -> Table:
    """`first` is a batch of the first rows."""
    names, top = first.schema.names, list(map(plain, first.slice(0, SURVEYED).columns))

    def error(part: Source, above: int, cause: str, row: int) -> InputError:
        return part.error(f"in row {above + row + 1:,}, {cause}")

    def scan(columns: Columns, take: Take) -> None:
        kinds = [columns.named] * 2 + [None] * 2

        def taken(task: tuple[Source, int, Sequence[Any]]) -> None:
            part, done, arrays = task
            titles = map(table.title, columns.places)
            cells = map(partial(_taken, part), titles, map(plain, arrays), kinds)
            take(list(cells), partial(error, part, done))

        parallel.each_as_made(
            taken,
            (
                (part, done + start, [array.slice(start, BATCH) for array in arrays])
                for part, done, arrays in batches(columns.places)
                for start in range(0, len(arrays[0]), BATCH)
            ),
        )

    def records() -> Iterator[tuple[int, list[str]]]:
        for _, done, arrays in batches(list(range(len(names)))):
            yield from enumerate(_as_rows(map(plain, arrays)), done + 1)

    table = Table(source, names, _as_rows(top), scan, records, list(map(_is_number, top)))
    with suppress(TypeError, KeyError, ValueError):
        levels = list(first.schema.pandas_metadata["index_columns"])
        table.index = [place for place, name in enumerate(names) if name in levels]
    return table


def plain(column: Any) -> Any:
    """The column in a type that PyArrow computes with: UUIDs as text, and durations as seconds."""
    if hasattr(column, "dictionary"):
        return plain(column.dictionary).take(column.indices)
    column = getattr(column, "storage", column)
    if column.type == pa.binary(16):
        coded = column.dictionary_encode()
        texts = [str(uuid.UUID(bytes=each)) for each in coded.dictionary.to_pylist()]
        return pa.array(texts, pa.large_string()).take(coded.indices)
    if pa.types.is_duration(column.type):
        ticks = np.timedelta64(1, "s") / np.timedelta64(1, column.type.unit)
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), ticks)
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.decimal256(76, column.type.scale))
        for kind in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return column.cast(kind)
        return column.cast(pa.string()).cast(pa.float64())  # which rounds correctly
    with suppress(pa.ArrowException):
        return column if _is_number(column) else column.cast(pa.large_string())
    return column


def _is_number(column: Any) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def _as_rows(columns: Iterable[Any]) -> list[list[str]]:
    """Plain columns as the rows that a text file would hold."""
    readable = (
        c if _is_number(c) or c.type == pa.large_string() else c.is_valid() for c in columns
    )
    texts = (["" if cell is None else str(cell) for cell in each.to_pylist()] for each in readable)
    return list(map(list, zip(*texts, strict=True)))


def _taken(source: Source, title: str, column: Any, as_names: bool | None) -> Any:
    """A plain column as `Take` wants it. `as_names` is None unless it holds ends."""
    if _is_number(column):
        gaps = column.is_null(nan_is_null=as_names is not None)
        if not as_names and gaps.true_count:
            return np.ma.array(column.fill_null(0).to_numpy(), mask=np.array(gaps))
        if not as_names:
            return np.from_dlpack(column)
        column = pc.if_else(gaps, None, column) if gaps.true_count else column
        with suppress(pa.ArrowInvalid):  # 7.0 is the name 7
            column = column.cast(pa.int64())
        column = column.cast(pa.large_string())
    if column.type != pa.large_string() or as_names is False:
        raise source.error(f"{title} holds {column.type}, which cannot be read with the rest")
    if as_names and not column.null_count and pc.min(pc.binary_length(column)).as_py():
        return column
    coded = column.fill_null("").dictionary_encode()
    cells = np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]
    return np.ma.array(cells, mask=cells == "") if as_names else cells


@contextmanager
def damage_in(source: Source) -> Iterator[None]:
    """What PyArrow finds wrong becomes a refusal."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise source.error(f"the table is damaged or cut short: {cause}") from None


def _file_batches(source: Source, size: int, names: list[str] | None = None) -> Iterator[Any]:
    """An empty batch, and then the file's. Only Parquet heeds their size and the names wanted."""
    with damage_in(source):
        if source.head.startswith(b"PAR1"):
            from pyarrow.parquet import ParquetFile

            file = ParquetFile(source.file)
            if 8 * file.metadata.num_rows > max(scratch.PRIVATE_BYTES, scratch.free_space()):
                raise source.error(f"its {file.metadata.num_rows:,} rows need more free disk")
            schema, batches = file.schema_arrow, file.iter_batches(size, columns=names)
        else:
            start = 8 * source.head.startswith(b"ARROW1")  # a file holds a stream
            stream = pa.py_buffer(source.array("u1", source.size)[start:])
            schema = (batches := pa.ipc.open_stream(stream)).schema
        yield pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)
        for batch in batches:
            batch.validate(full=True)
            yield batch


def of_files(
    source: Source, parts: Sequence[Callable[[], AbstractContextManager[Source]]]
) -> Table:
    """The rows of files with the same columns, in any order. Each is opened when it is needed."""
    first = None
    for part in parts:
        with part() as each, damage_in(each):
            empty = next(batches := _file_batches(each, SURVEYED))
            names = empty.schema.names
            if sorted({*(empty if first is None else first).schema.names}) != sorted(names):
                listed = ", ".join(map(shown, names[:24]))
                raise each.error(f"its columns, {listed}, repeat or differ from the other parts'")
            first = first or next(filter(len, batches), empty)

    def batches_of(places: list[int]) -> Iterator[tuple[Source, int, list[Any]]]:
        wanted = [table.names[place] for place in places]
        with progress.step("Reading") as advance:
            for part in parts:
                with part() as each:
                    done = 0
                    for batch in _file_batches(each, BATCH, wanted):
                        yield each, done, [batch[name] for name in wanted]
                        done += len(batch)
                        advance(len(batch))

    with damage_in(source):
        table = table_of(source, first, batches_of)
    return table
