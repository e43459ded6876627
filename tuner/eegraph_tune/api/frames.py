"""Makes a graph of a data frame: one from pandas, or any table that gives Arrow's batches."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.api import tables
from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.tables import collecting, header
from eegraph_tune.formats.tables.table import SURVEYED
from eegraph_tune.formats.text.fields import BadLine, weights_of
from eegraph_tune.graph.arcs import Arcs

Wanted = str | Sequence[Any]
"""`--columns` as on the command line, or a list of the frame's own titles."""


def of_pandas(source: Source, options: ReadOptions, frame: Any, wanted: Wanted) -> Read:
    """The columns are chosen as in a file with this header. The index's levels follow them."""
    if not wanted and _is_adjacency(source, frame):
        return _of_adjacency(source, options, frame)
    levels = frame.index.names if frame.index.nlevels > 1 or frame.index.name is not None else []
    series = [frame.iloc[:, place] for place in range(frame.shape[1])]
    series += [frame.index.get_level_values(level).to_series() for level in range(len(levels))]
    titles = [*frame.columns, *levels]
    names = ["" if title is None else str(title) for title in titles]
    columns = list(map(_readable, series))
    table = tables.table_of(source, names, columns, range(frame.shape[1], len(titles)))
    return collecting.read(table, _with_columns(source, options, titles, wanted))


def of_cudf(source: Source, options: ReadOptions, frame: Any, wanted: Wanted) -> Read:
    """Its plain numeric columns stay on the GPU."""
    if frame.shape[0] == frame.shape[1] or any(frame.index.names):
        return of_pandas(source, options, frame.to_pandas(), wanted)
    titles = list(frame.columns)
    columns = [frame.iloc[:, place] for place in range(len(titles))]
    table = tables.table_of(source, list(map(str, titles)), columns)
    return collecting.read(table, _with_columns(source, options, titles, wanted))


def _readable(series: Any) -> Any:
    """A column as Parquet's would be read: durations in seconds, and Arrow's odd types as plain."""
    if series.dtype.kind == "m":
        return series.dt.total_seconds()
    if not re.search("string_view|uuid|decimal", str(series.dtype)):
        return series
    from eegraph_tune.formats.tables import columnar

    column = columnar.plain(series.array.__arrow_array__().combine_chunks())
    return np.ma.array(column.to_pylist(), object, mask=column.is_null().to_pylist())


def of_arrow(source: Source, options: ReadOptions, table: Any, wanted: Wanted) -> Read:
    """The table is read once, a batch at a time."""
    import pyarrow as pa

    from eegraph_tune.formats.tables import columnar

    with columnar.damage_in(source):
        reader = pa.RecordBatchReader.from_stream(table)
        top: list[Any] = []
        while sum(map(len, top)) < SURVEYED and (batch := next(reader, None)) is not None:
            top.append(batch)

        def batches(places: list[int]) -> Iterator[tuple[Source, int, list[Any]]]:
            if not top:  # the ids turned out to need reading as text
                raise source.error("its ids are negative and past 2^63; store them in one type")
            done, waiting = 0, top.copy()
            top.clear()
            for batch in itertools.chain(waiting, reader):
                yield source, done, [batch.column(place) for place in places]
                done += len(batch)

        first = pa.Table.from_batches(top, reader.schema).slice(0, SURVEYED).combine_chunks()
        if not len(first):
            raise source.error("there are no edges")
        options = _with_columns(source, options, reader.schema.names, wanted)
        return collecting.read(columnar.table_of(source, first.to_batches()[0], batches), options)


def _with_columns(
    source: Source, options: ReadOptions, titles: list[Any], wanted: Wanted
) -> ReadOptions:
    if isinstance(wanted, str) or not wanted:
        return replace(options, columns=str(wanted) if wanted else None)
    places = [titles.index(title) for title in wanted if titles.count(title) == 1]
    if len(wanted) not in (2, 3) or len(set(places)) < len(wanted):
        raise source.error(f"columns must name two or three of {titles[:24]}, not {list(wanted)}")
    return replace(options, columns=",".join(str(place + 1) for place in places))


def _is_adjacency(source: Source, frame: Any) -> bool:
    """Whether the rows and columns have the same labels. Those of a new frame prove nothing."""
    size = len(frame)
    if frame.shape != (size, size) or size < 2 or any(d.kind not in "biuf" for d in frame.dtypes):
        return False
    rows, titles = ({str(label) for label in axis} for axis in (frame.index, frame.columns))
    if rows == titles and len(rows) == size and type(frame.columns).__name__ != "RangeIndex":
        return True
    unnamed = list(frame.columns) == list(range(size))
    if (unnamed and size > 3) or (
        not header.pairs([*map(str, frame.columns)])
        and tables.resembles_adjacency(frame.iloc[:SURVEYED, :SURVEYED].to_numpy().tolist())
    ):
        raise source.error(
            "it is square, and may be an adjacency matrix; pass one as "
            "scipy.sparse.csr_array(frame), or if each row is an edge, choose with columns="
        )
    return False


def _of_adjacency(source: Source, options: ReadOptions, frame: Any) -> Read:
    """Zeros and gaps are no edges."""
    places = {str(label): place for place, label in enumerate(frame.index)}
    values = frame.fillna(0).to_numpy()
    rows, across = np.nonzero(values)
    targets = np.array([places[str(title)] for title in frame.columns])[across]
    try:
        weights = None if values.dtype == bool else weights_of(values[rows, across])
    except BadLine as fault:
        raise source.error(str(fault)) from None
    return collecting.of_adjacency(source, options, list(frame.index), Arcs(rows, targets, weights))
