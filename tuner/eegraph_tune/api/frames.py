"""Makes a graph of a data frame: one from pandas, or any table that gives Arrow's batches."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.api import tables
from eegraph_tune.formats import column_names, columns, compressed_rows, parquet
from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.cells import SURVEYED
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import doubts
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.graph.labels import Labels
from eegraph_tune.support.extras import require

Wanted = str | Sequence[Any]
"""`--columns` as on the command line, or a list of the frame's own titles."""


def of_pandas(source: Source, options: ReadOptions, frame: Any, wanted: Wanted) -> tables.Made:
    """The columns are chosen as in a file with this header. The index's levels follow them."""
    if not wanted and _is_adjacency(source, frame):
        return _of_adjacency(source, options, frame)
    levels = frame.index.names if frame.index.nlevels > 1 or frame.index.name is not None else []
    series = [frame.iloc[:, place] for place in range(frame.shape[1])]
    series += [frame.index.get_level_values(level).to_series() for level in range(len(levels))]
    titles = [*frame.columns, *levels]
    if len(titles) < 2:
        raise source.error("edges need two or more columns")
    if not len(frame):
        raise source.error("there are no edges")
    header = ["" if title is None else str(title) for title in titles]
    rows = list(zip(*(_cells(each.iloc[:SURVEYED]) for each in series), strict=True))
    numeric = [_is_numeric(each) for each in series]
    options = _with_columns(source, options, titles, wanted)
    index = range(frame.shape[1], len(titles))
    doubts.about_typed_table(source, options, header, rows, index)
    chosen = columns.choose(source, options, header, rows, numeric, index=index)
    if options.directed is None and (place := columns.direction_in(header, rows[0])) is not None:
        options = replace(
            options, directed=columns.direction_of(source, _cells(series[place].drop_duplicates()))
        )
    table = [tables.column_of(source, series[place]) for place in chosen if place is not None]
    ends = [header[place] for place in chosen[:2]] if titles != list(range(len(titles))) else []
    return tables.of_columns(source, options, table, ends, columns.about_weight(header, chosen))


def of_arrow(source: Source, options: ReadOptions, table: Any, wanted: Wanted) -> tables.Made:
    """The table is read once, a batch at a time."""
    pa = require("pyarrow", f"reading a {type(table).__name__}")
    from eegraph_tune.formats import arrow

    try:
        reader = pa.RecordBatchReader.from_stream(table)
        options = _with_columns(source, options, reader.schema.names, wanted)
        top: list[Any] = []
        while sum(map(len, top)) < SURVEYED and (batch := next(reader, None)) is not None:
            top.append(batch)
        if not sum(map(len, top)):
            raise source.error("there are no edges")

        def batches(places: list[int]) -> Iterator[tuple[Source, int, list[Any]]]:
            done = 0
            for batch in itertools.chain(top, reader):
                yield source, done, [batch.column(place) for place in places]
                done += len(batch)

        first = pa.Table.from_batches(top).slice(0, SURVEYED).combine_chunks().to_batches()[0]
        read = arrow.read(source, options, first, batches, parquet.index_of(reader.schema))
    except pa.ArrowException as error:
        raise source.error(f"it cannot be read: {' '.join(str(error).split())}") from None
    return read, Labels(read.graph.ids)


def _with_columns(
    source: Source, options: ReadOptions, titles: list[Any], wanted: Wanted
) -> ReadOptions:
    if isinstance(wanted, str) or not wanted:
        return replace(options, columns=str(wanted) if wanted else None)
    places = [titles.index(title) for title in wanted if titles.count(title) == 1]
    if len(wanted) not in (2, 3) or len(set(places)) < len(wanted):
        known = columns.listed([str(title) for title in titles])
        raise source.error(f"columns must name two or three of {known}, not {list(wanted)}")
    return replace(options, columns=",".join(str(place + 1) for place in places))


def _cells(series: Any) -> list[str]:
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return ["" if gap else str(value) for value, gap in pairs]


def _is_numeric(series: Any) -> bool:
    """DuckDB's decimals, for one, come as objects."""
    if series.dtype == object:
        with suppress(BadLine):
            return bool(len(tables.weights_of(np.asarray(series.iloc[:SURVEYED].dropna()))))
    return series.dtype.kind in "iuf"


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
        not column_names.ends_in([*map(str, frame.columns)])
        and tables.resembles_adjacency(frame.iloc[:SURVEYED, :SURVEYED].to_numpy().tolist())
    ):
        raise source.error(
            "it is square, and may be an adjacency matrix; pass one as "
            "scipy.sparse.csr_array(frame), or if each row is an edge, choose with columns="
        )
    return False


def _of_adjacency(source: Source, options: ReadOptions, frame: Any) -> tables.Made:
    """Zeros and gaps are no edges."""
    places = {str(label): place for place, label in enumerate(frame.index)}
    values = frame.fillna(0).to_numpy()
    rows, across = np.nonzero(values)
    targets = np.array([places[str(title)] for title in frame.columns])[across]
    try:
        weights = None if values.dtype == bool else tables.weights_of(values[rows, across])
    except BadLine as fault:
        raise source.error(str(fault)) from None
    source.notes.append("its rows and columns have the same labels: it is an adjacency matrix")
    read, labels = tables.of_codes(source, list(frame.index), rows, targets, weights, True)
    return compressed_rows.paired(read, options), labels
