"""A table of edges in Parquet, through PyArrow."""

from contextlib import suppress
from typing import Any

import numpy as np

from eegraph_tune.formats import columns
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.graph import scratch
from eegraph_tune.support import progress
from eegraph_tune.support.text import format_bytes

_BATCH = 1 << 20


def _read(source: Source, options: ReadOptions) -> Read:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        advice = "pip install 'eegraph-tune[parquet]'"
        raise source.error(f"reading Parquet needs PyArrow: {advice}") from None
    try:
        edges = _edges(source, options, pq.ParquetFile(source.file))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise source.error(f"the Parquet file is damaged or cut short: {cause}") from None
    if not edges.fits_one_type:
        raise source.error("its ids are both negative and past 2^63; store them in one type")
    return edges.build_listed(source, options.directed)


def _edges(source: Source, options: ReadOptions, file: Any) -> Edges:
    import pyarrow as pa

    schema, total = file.schema_arrow, file.metadata.num_rows
    if 8 * total > max(scratch.PRIVATE_BYTES, free := scratch.free_space()):
        raise source.error(
            f"its {total:,} rows need more than the {format_bytes(free)} of free disk"
        )
    numeric = [_is_number(kind) for kind in schema.types]
    chosen = _columns(source, options, schema.names, numeric)
    if chosen.weight is not None and not numeric[chosen.weight]:
        raise source.error(
            f"the weight column {shown(schema.names[chosen.weight])} is not numeric; "
            "--columns can leave the weights out"
        )
    names = [schema.names[place] for place in chosen if place is not None]
    for place in chosen[:2]:
        if pa.types.is_nested(kind := schema.types[place]):
            raise source.error(f"column {shown(schema.names[place])} holds {kind}, not ids")
    named = not (numeric[chosen.source] and numeric[chosen.target])
    edges = Edges()
    with progress.step("Reading", total) as advance:
        for batch in file.iter_batches(_BATCH, columns=names):
            values = [_filled(source, batch[name], name, edges.count) for name in names]
            if named:
                ends = [edges.numbered(_names(source, column)) for column in values[:2]]
            else:
                ends = [_integers(source, column) for column in values[:2]]
            edges.add(
                ends[0], ends[1], _weights(source, values[2], edges.count) if values[2:] else None
            )
            advance(len(batch))
    return edges


def _is_number(kind: Any) -> bool:
    from pyarrow import types

    kind = kind.value_type if types.is_dictionary(kind) else kind
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def _columns(
    source: Source, options: ReadOptions, names: list[str], numeric: list[bool]
) -> Columns:
    if len(set(names)) < max(2, len(names)):
        raise source.error(f"edges need two or more distinct columns, not {columns.listed(names)}")
    if options.columns:
        return columns.requested(source, options.columns, names, len(names))
    return columns.with_weight(source, columns.ends_under(source, names), names, numeric)


def _filled(source: Source, column: Any, name: str, done: int) -> Any:
    column = column.dictionary_decode() if hasattr(column, "dictionary") else column
    if column.null_count:
        row = done + column.is_null().index(True).as_py() + 1
        raise source.error(f"row {row:,} has no value in column {shown(name)}")
    return column


def _integers(source: Source, column: Any) -> np.ndarray:
    import pyarrow as pa

    if pa.types.is_integer(column.type):
        return column.to_numpy()
    if (ids := _whole(column)) is None:
        raise source.error("an id is neither an integer nor text")
    if pa.types.is_floating(column.type):
        exact = 2 << np.finfo(column.to_numpy().dtype).nmant
        if ids.min(initial=0) < -exact or ids.max(initial=0) > exact:
            raise source.error("its ids are stored as reals, and are so large that digits are lost")
    return ids


def _whole(column: Any) -> np.ndarray | None:
    """Reals or decimals as integers, if that keeps them all."""
    import pyarrow as pa

    for kind in (pa.int64(), pa.uint64()):
        with suppress(pa.ArrowInvalid):
            return column.cast(kind).to_numpy()
    return None


def _names(source: Source, column: Any) -> list[str]:
    import pyarrow as pa

    try:
        names = column.cast(pa.large_string()).to_pylist()
    except pa.ArrowInvalid:
        raise source.error("an id is neither an integer nor text") from None
    if not all(names):
        raise source.error("an id is empty")
    return names


def _weights(source: Source, column: Any, done: int) -> np.ndarray:
    from pyarrow import types

    weights = _whole(column) if types.is_decimal(column.type) else None
    if weights is None:
        weights = column.to_numpy(zero_copy_only=False)
    if weights.dtype.kind not in "iu" or weights.max(initial=0) >= 2**63:
        weights = weights.astype(np.float64)
    if not (finite := np.isfinite(weights)).all():
        row = int(finite.argmin())
        raise source.error(f"the weight {weights[row]} in row {done + row + 1:,} is not finite")
    return weights


def _recognise(source: Source) -> bool:
    return source.head.startswith(b"PAR1") and not source.is_text


FORMAT = Format("parquet", _recognise, _read, has_columns=True)
