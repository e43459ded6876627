"""Makes a graph of edges in memory: arrays, lists of rows and data frames."""

import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from eegraph_tune.formats import columns
from eegraph_tune.formats.base import History, Read
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.labels import Labels, numbered
from eegraph_tune.support.host import on_host

Made = tuple[Read, Labels]


def frame_columns(source: Source, frame: Any, wanted: str | Sequence[Any]) -> list[np.ndarray]:
    """Source, target and perhaps weight, chosen as in a file with this header."""
    titles = list(frame.columns)
    if len(titles) < 2:
        raise source.error("edges need two or more columns")
    header = [] if titles == list(range(len(titles))) else [str(title) for title in titles]
    places: Sequence[int | None]
    if not wanted:
        numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
        places = columns.with_weight(source, columns.ends_under(source, header), header, numeric)
    elif isinstance(wanted, str):
        places = columns.requested(source, wanted, header, len(titles))
    else:
        places = [titles.index(title) for title in wanted if titles.count(title) == 1]
        if len(wanted) not in (2, 3) or len(set(places)) < len(wanted):
            known = columns.listed([str(title) for title in titles])
            raise source.error(f"columns must name two or three of {known}, not {list(wanted)}")
    return [_column(source, frame.iloc[:, place]) for place in places if place is not None]


def array_columns(source: Source, edges: Any) -> list[np.ndarray]:
    """The columns of a tuple of columns, an array of rows, or a list of rows."""
    if isinstance(edges, tuple):
        if len(edges) not in (2, 3) or any(isinstance(column, tuple) for column in edges):
            raise source.error(
                "a tuple holds two or three arrays or lists: sources, targets and weights; "
                "pass rows of edges as a list"
            )
        return [_column(source, column) for column in edges]
    if isinstance(edges, list):
        if not edges:
            raise source.error("there are no edges")
        widths = {len(row) if isinstance(row, tuple | list) else 0 for row in edges}
        if widths not in ({2}, {3}):
            raise source.error("every row must be (source, target), or every row have a weight too")
        return [_column(source, list(column)) for column in zip(*edges, strict=True)]
    if edges.ndim != 2 or edges.shape[1] not in (2, 3):
        raise source.error(
            f"its shape is {edges.shape}, and edges need two or three columns; pass rows of "
            "sources and targets as a tuple, and an adjacency matrix as a SciPy sparse one"
        )
    return [_column(source, column) for column in np.asanyarray(edges).view(_base(edges)).T]


def _base(array: np.ndarray) -> type[np.ndarray]:
    """A mask is kept, and `np.matrix`, whose rows have two dimensions, is not."""
    return type(array) if np.ma.isMaskedArray(array) else np.ndarray


def _column(source: Source, column: Any) -> np.ndarray:
    """A private copy, so that what is checked is what is used."""
    column = on_host(column)
    if isinstance(column, list | range):
        return np.fromiter(column, object, len(column))
    if getattr(column, "ndim", None) != 1:
        raise source.error("a column must be a list, or an array of one dimension")
    missing = np.asarray(column.isna()) if hasattr(column, "isna") else np.ma.getmask(column)
    if missing.any():
        raise source.error(f"a value is missing at position {missing.argmax():,}")
    return np.asarray(column).copy()


def of_columns(source: Source, table: Sequence[np.ndarray], directed: bool | None) -> Made:
    """The graph of the ids that occur. It is directed unless the caller says otherwise."""
    if len({len(column) for column in table}) > 1:
        lengths = ", ".join(f"{len(column):,}" for column in table)
        raise source.error(f"the columns differ in length: {lengths}")
    if not len(table[0]):
        raise source.error("there are no edges")
    weights = weights_of(source, table[2]) if len(table) > 2 else None
    ends = [_integers(source, column) for column in table[:2]]
    if all(column.dtype.kind in "iu" for column in ends):
        edges = Edges()
        if min(int(column.min()) for column in ends) >= 0 or np.result_type(*ends).kind != "f":
            edges.add(ends[0], ends[1], weights)
            read = edges.build_listed(source, directed)
            return read, Labels(read.graph.ids)
    places: dict[Any, int] = {}
    try:
        codes = [[places.setdefault(end, len(places)) for end in each.tolist()] for each in ends]
    except TypeError as error:
        raise source.error(f"an id must be hashable: {error}") from None
    if any(end is None or (isinstance(end, float) and end != end) for end in places):
        raise source.error("an id is missing: it is None or NaN")
    return of_codes(list(places), codes[0], codes[1], weights, directed is not False)


def of_codes(
    distinct: Sequence[Any],
    sources: Sequence[int],
    targets: Sequence[int],
    weights: np.ndarray | None,
    directed: bool,
) -> Made:
    """The graph whose vertices are `distinct`, and whose edges' ends are places in that list."""
    labels, numbers = numbered(distinct)
    first, second = (numbers[np.array(codes, np.int64)] for codes in (sources, targets))
    built = from_edges(first, second, weights, labels.ids, directed)
    return Read(built.graph, History(repeats=built.repeats)), labels


def _integers(source: Source, ends: np.ndarray) -> np.ndarray:
    """Ids that are reals only because they share an array with weights become integers again."""
    if ends.dtype.kind not in "iufOUST":
        raise source.error(f"ids cannot be of type {ends.dtype}")
    if ends.dtype.kind != "f":
        return ends
    exact = (ends == np.rint(ends)) & (np.abs(ends) < 2 ** min(53, np.finfo(ends.dtype).nmant + 1))
    if not exact.all():
        at = exact.argmin()
        raise source.error(
            f"the id {ends[at]} at position {at:,} is no integer that {ends.dtype} holds exactly"
        )
    return ends.astype(np.int64)


def weights_of(source: Source, column: np.ndarray) -> np.ndarray:
    """Finite numbers. Integers stay integers."""
    if column.dtype.kind == "O":
        kinds = set(map(type, column))
        if odd := [kind for kind in kinds if not issubclass(kind, numbers.Real | Decimal)]:
            raise source.error(f"a weight must be a real number, not {odd[0].__name__}")
        whole = all(issubclass(kind, numbers.Integral) for kind in kinds)
        try:
            column = column.astype(np.int64 if whole else np.float64)
        except (OverflowError, ValueError):
            raise source.error("a weight does not fit in 64 bits") from None
    if column.dtype.kind not in "biuf":
        raise source.error(f"a weight must be a real number, not {column.dtype}")
    if not (finite := np.isfinite(column)).all():
        raise source.error(f"the weight {column[finite.argmin()]} is not a finite number")
    if column.dtype.kind == "b" or column.dtype == np.float16:
        return column.astype(np.float32)
    return column.astype(column.dtype.newbyteorder("="), copy=False)
