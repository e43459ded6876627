"""Reads a table of edges from Arrow's batches, as Parquet, polars and DuckDB give them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eegraph_tune.errors import InputError
from eegraph_tune.formats import columns, sides
from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.cells import SURVEYED
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import doubts, fields
from eegraph_tune.formats.text.rows import SKIPPED, weight_array

BATCH = 1 << 18

COMPILED_FROM = 1 << 16
"""With fewer names at once, Python is done before the compiled table of names would have loaded."""

Batches = Callable[[list[int]], Iterable[tuple[Source, int, Sequence[Any]]]]
"""The columns at these places, in pieces. Each has its file, and how many rows precede it there."""


def read(
    source: Source, options: ReadOptions, first: Any, batches: Batches, index: Sequence[int] = ()
) -> Read:
    """The graph. `first` is a batch of the first rows, and `index` the places of pandas' index."""
    header, types = first.schema.names, first.schema.types
    if len(header) < 2:
        raise source.error(f"edges need two or more columns, not {columns.listed(header)}")
    rows = list(
        zip(*(cells_of(column) for column in first.slice(0, SURVEYED).columns), strict=True)
    )
    numeric = [_is_number(kind) for kind in types]
    doubts.about_typed_table(source, options, header, rows, index)
    chosen = columns.choose(source, options, header, rows, numeric, index=index)
    for place in chosen[:2]:
        if pa.types.is_nested(types[place]):
            raise source.error(f"column {shown(header[place])} holds {types[place]}, not ids")
    named = not (numeric[chosen.source] and numeric[chosen.target])
    collector = _Collector(options, header, chosen, named)
    direction, kinds = columns.direction_in(header, rows[0]), set()
    asks_direction = options.directed is None and direction not in (None, *chosen)
    places = [place for place in (*chosen, *[direction] * asks_direction) if place is not None]
    for part, done, values in batches(places):
        if asks_direction:
            *values, said = values
            kinds |= {*cells_of(said.unique())}
        for start in range(0, len(values[0]), BATCH):
            collector.add(part, done + start, [_plain(v.slice(start, BATCH)) for v in values])
    edges = collector.edges
    if not edges.fits_one_type:
        raise source.error("its ids are both negative and past 2^63; store them in one type")
    source.notes += [SKIPPED] * collector.skipped
    directed = columns.direction_of(source, kinds) if asks_direction else options.directed
    return sides.build(source, options, edges, collector.titles, directed)


class _Collector:
    def __init__(
        self, options: ReadOptions, header: Sequence[str], chosen: Columns, named: bool
    ) -> None:
        self.edges, self.skipped = Edges(), False
        self.titles = [header[place] for place in chosen[:2]]
        self._options, self._named = options, named
        self._if_bad_weight = columns.about_weight(header, chosen)
        self._names: Any = None

    def add(self, source: Source, done: int, values: list[Any]) -> None:
        absent = [_absent(column) for column in values[:2]]
        rows = np.arange(done + 1, done + 1 + len(values[0]))
        if (lacking := absent[0] | absent[1]).any():
            if not self._options.skip_missing:
                at = int(lacking.argmax())
                side = 0 if absent[0][at] else 1
                empty = "an id is empty: " * (values[side][at].as_py() == "")
                raise source.error(
                    f"{empty}row {rows[at]:,} has no value in column {shown(self.titles[side])}; "
                    "--skip-missing makes no edge of such rows"
                )
            for side in (0, 1):
                alone = values[side].filter(lacking & ~absent[side])
                self.edges.add_vertices(self._ids(source, alone), side)
            values, rows = [column.filter(~lacking) for column in values], rows[~lacking]
            self.skipped = True
        weights = None
        if values[2:] and not self.edges.weight_fault:
            try:
                weights = _weights(values[2], rows)
            except fields.BadLine as fault:
                error = source.error(f"{fault}{self._if_bad_weight}")
                if self._options.needs_weights:
                    raise error from None
                self.edges.weight_fault = str(error)
        self.edges.add(self._ids(source, values[0]), self._ids(source, values[1]), weights)

    def _ids(self, source: Source, column: Any) -> np.ndarray:
        if not len(column):
            return np.empty(0, np.int64)
        if not self._named:
            return _integers(source, column)
        if _is_number(column.type):  # 7.0 is the name 7
            with suppress(InputError):
                column = pa.array(_integers(source, column))
        try:
            column = column.cast(pa.large_string())
        except pa.ArrowException:
            raise source.error("an id is neither an integer nor text") from None
        if len(column) < COMPILED_FROM and not self._names:
            return self.edges.numbered(column.to_pylist())
        _, offsets, text = column.buffers()
        bounds = np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1]
        block = text[bounds[0] : bounds[-1]].to_pybytes()
        if b"\n" in block or len(block) >= 2**32:  # which the compiled table cannot hold
            return self.edges.numbered(column.to_pylist())
        from eegraph_tune.formats.text.names import NameTable

        self._names = self._names or NameTable(self.edges)
        return self._names.codes(block, (bounds[:-1] - bounds[0]) << 32 | np.diff(bounds))


def _plain(column: Any) -> Any:
    if hasattr(column, "dictionary"):
        return _plain(column.dictionary).take(column.indices)
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def cells_of(column: Any) -> list[str]:
    """A column as a text file would spell it."""
    with suppress(pa.ArrowException):
        if pa.types.is_floating(column.type):
            return ["" if value is None else str(value) for value in column.to_pylist()]
        return [text or "" for text in _plain(column).cast(pa.large_string()).to_pylist()]
    return ["" if gap else "..." for gap in column.is_null().to_pylist()]


def _is_number(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _absent(column: Any) -> np.ndarray:
    gaps = column.is_null(nan_is_null=True)
    if _is_text(column.type) or pa.types.is_binary(column.type):
        gaps = pc.or_kleene(gaps, pc.equal(pc.binary_length(column), 0))
    return gaps.to_numpy(zero_copy_only=False)


def _integers(source: Source, column: Any) -> np.ndarray:
    if pa.types.is_integer(column.type):
        return column.to_numpy()
    if not _is_number(column.type):
        raise source.error(f"its ids are {column.type}, and those of the first part are numbers")
    if (ids := _whole(column)) is None:
        raise source.error("an id is neither an integer nor text")
    if pa.types.is_floating(column.type):
        exact = 2 << np.finfo(column.to_numpy().dtype).nmant
        if ids.min(initial=0) < -exact or ids.max(initial=0) > exact:
            raise source.error("its ids are stored as reals, and are so large that digits are lost")
    return ids


def _whole(column: Any) -> np.ndarray | None:
    """Reals or decimals as integers, if that keeps them all."""
    for kind in (pa.int64(), pa.uint64()):
        with suppress(pa.ArrowInvalid):
            return column.cast(kind).to_numpy()
    return None


def _weights(column: Any, rows: np.ndarray) -> np.ndarray:
    if column.null_count:
        row = rows[column.is_null().index(True).as_py()]
        raise fields.BadLine(f"row {row:,} has no value for its weight")
    if not _is_number(column.type):
        if _is_text(column.type):
            with suppress(fields.BadLine):
                return weight_array([fields.weight(text, None) for text in column.to_pylist()])
        raise fields.BadLine("the weight is not numeric")
    weights = _whole(column) if pa.types.is_decimal(column.type) else None
    if weights is None:
        weights = column.to_numpy(zero_copy_only=False)
    if weights.dtype.kind not in "iu" or weights.max(initial=0) >= 2**63:
        weights = weights.astype(np.float64)
    if not (finite := np.isfinite(weights)).all():
        at = int(finite.argmin())
        raise fields.BadLine(f"the weight {weights[at]} in row {rows[at]:,} is not finite")
    return weights
