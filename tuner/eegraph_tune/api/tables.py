"""Makes a graph of edges in memory: arrays, lists of rows and the columns of a data frame."""

import numbers
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from eegraph_tune.formats import sides
from eegraph_tune.formats.base import History, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.rows import SKIPPED
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.labels import Labels, numbered
from eegraph_tune.support.host import on_host

Made = tuple[Read, Labels]

_DIGITS = re.compile(r"(?:0|-?[1-9][0-9]{0,19})(?:\.0)?")
_AS_EDGES = "pass a tuple of its columns, tuple(numpy.transpose(edges))"


def array_columns(source: Source, edges: Any) -> list[np.ma.MaskedArray]:
    """The columns of a tuple of columns, an array of rows, or a list of rows."""
    if isinstance(edges, tuple):
        if len(edges) not in (2, 3) or any(isinstance(column, tuple) for column in edges):
            raise source.error(
                "a tuple holds two or three arrays or lists: sources, targets and weights; "
                "pass rows of edges as a list"
            )
        return [column_of(source, column) for column in edges]
    if isinstance(edges, list):
        if not edges:
            raise source.error("there are no edges")
        widths = {len(row) if isinstance(row, tuple | list) else 0 for row in edges}
        if widths not in ({2}, {3}):
            raise source.error("every row must be (source, target), or every row have a weight too")
        if len(edges) < 4 and all(isinstance(row, list) for row in edges):
            _question_shape(source, edges, is_array=False)
        return [column_of(source, list(column)) for column in zip(*edges, strict=True)]
    if edges.ndim != 2 or edges.shape[1] not in (2, 3):
        raise source.error(
            f"its shape is {edges.shape}, and edges need two or three columns; pass rows of "
            "sources and targets as a tuple, and an adjacency matrix as a SciPy sparse one"
        )
    if 0 < len(edges) < 4:
        _question_shape(source, edges.tolist(), is_array=True)
    return [column_of(source, column) for column in np.asanyarray(edges).view(_base(edges)).T]


def _question_shape(source: Source, rows: list[list[Any]], is_array: bool) -> None:
    """Refuse a few rows that may as well be an adjacency matrix, or PyG's `edge_index`."""
    cells = [cell for row in rows for cell in row]
    if resembles_adjacency(rows):
        raise source.error(
            "it is square, and may be an adjacency matrix; pass one as "
            f"scipy.sparse.csr_array(matrix), or if each row is an edge, {_AS_EDGES}"
        )
    integers = len(rows) == 2 and len(cells) == 6 and all(type(cell) is int for cell in cells)
    if integers and (is_array or set(rows[0]) & set(rows[1]) >= {rows[0][2]} or max(cells) < 4):
        raise source.error(
            "its shape is (2, 3), so its rows may be two edges, or sources and targets; "
            f"for sources and targets pass tuple(edges), and for two edges {_AS_EDGES}"
        )


def resembles_adjacency(rows: list[list[Any]]) -> bool:
    """Whether a few rows of numbers are square and hollow, binary, symmetric or mostly zeros."""
    cells, size = [cell for row in rows for cell in row], len(rows)
    if len(cells) != size * size or not all(isinstance(cell, numbers.Real) for cell in cells):
        return False
    if rows == [[0, 1], [1, 0]]:  # the same arcs either way
        return False
    hollow = not any(row[place] for place, row in enumerate(rows))
    symmetric = size > 2 and rows == [list(column) for column in zip(*rows, strict=True)]
    return hollow or symmetric or set(cells) <= {0, 1} or cells.count(0) > 3


def _base(array: np.ndarray) -> type[np.ndarray]:
    """A mask is kept, and `np.matrix`, whose rows have two dimensions, is not."""
    return type(array) if np.ma.isMaskedArray(array) else np.ndarray


def column_of(source: Source, column: Any) -> np.ma.MaskedArray:
    """A private copy, so that what is checked is what is used. Its gaps are masked."""
    column = on_host(column)
    if isinstance(column, list | range):
        column = np.fromiter(column, object, len(column))
    if getattr(column, "ndim", None) != 1:
        raise source.error("a column must be a list, or an array of one dimension")
    if hasattr(column, "isna"):
        gaps = np.asarray(column.isna())
        if not gaps.any():
            return np.ma.array(np.asarray(column), copy=True)
        present = np.asarray(column[~gaps])  # without gaps, pandas leaves integers exact
        values = np.zeros(len(gaps), present.dtype)
        values[~gaps] = present
        return np.ma.array(values, mask=gaps)
    values, gaps = np.asarray(column).copy(), np.ma.getmaskarray(column)
    if values.dtype.kind == "O":
        is_gap = (cell is None or (isinstance(cell, float) and cell != cell) for cell in values)
        gaps = gaps | np.fromiter(is_gap, bool, len(values))
    return np.ma.array(values, mask=gaps)


def of_columns(
    source: Source,
    options: ReadOptions,
    table: Sequence[np.ma.MaskedArray],
    titles: Sequence[str] = (),
    if_bad_weight: str | None = None,
) -> Made:
    """The graph of the ids that occur. It is directed unless the caller says otherwise.

    With `if_bad_weight`, the weights are a column among others, which not every algorithm needs.
    """
    if len({len(column) for column in table}) > 1:
        lengths = ", ".join(f"{len(column):,}" for column in table)
        raise source.error(f"the columns differ in length: {lengths}")
    if not len(table[0]):
        raise source.error("there are no edges")
    gaps = [np.ma.getmaskarray(column) for column in table[:2]]
    lacking = gaps[0] | gaps[1]
    if lacking.any() and not options.skip_missing:
        raise source.error(
            f"an id is missing at position {lacking.argmax():,}; "
            "skip_missing=True makes no edge of such rows"
        )
    source.notes += [SKIPPED] * bool(lacking.any())
    weights, fault = None, None
    try:
        weights = _filled_weights(table[2], lacking) if table[2:] else None
    except BadLine as bad:
        error = source.error(f"{bad}{if_bad_weight or ''}")
        if if_bad_weight is None:
            raise error from None
        fault = str(error)
    ends = [_integers(source, column.compressed()) for column in table[:2]]
    paired = [~lacking[~side] for side in gaps]
    integers = all(column.dtype.kind in "iu" and len(column) for column in ends)
    if integers and (min(int(c.min()) for c in ends) >= 0 or np.result_type(*ends).kind != "f"):
        edges = Edges()
        edges.add(ends[0][paired[0]], ends[1][paired[1]], weights)
        for side in (0, 1):
            edges.add_vertices(ends[side][~paired[side]], side)
        read = sides.build(source, options, edges, titles, options.directed)
        labels = Labels(read.graph.ids)
    else:
        distinct, codes = _coded(source, options, ends, titles)
        directed = options.directed is not False
        read, labels = of_codes(
            source, distinct, codes[0][paired[0]], codes[1][paired[1]], weights, directed
        )
    return replace(read, graph=replace(read.graph, weight_fault=fault)), labels


def _filled_weights(column: np.ma.MaskedArray, skipped: np.ndarray) -> np.ndarray:
    if (gaps := np.ma.getmaskarray(column) & ~skipped).any():
        raise BadLine(f"a weight is missing at position {gaps.argmax():,}")
    return weights_of(column.data[~skipped])


def _coded(
    source: Source, options: ReadOptions, ends: list[np.ndarray], titles: Sequence[str]
) -> tuple[list[Any], list[np.ndarray]]:
    """The distinct ids of two columns of any objects, and each cell's place among them."""
    found: list[dict[Any, int]] = [{}, {}]
    try:
        codes = [
            np.array([places.setdefault(end, len(places)) for end in column.tolist()], np.int64)
            for places, column in zip(found, ends, strict=True)
        ]
    except TypeError as error:
        raise source.error(f"an id must be hashable: {error}") from None
    ids = _of_one_type(source, [list(places) for places in found])
    if starts := sides.prefixes(source, options, titles, lambda: not {*ids[0]}.isdisjoint(ids[1])):
        ids = [
            [f"{start}{end}" if isinstance(end, str | int) else (start[:-1], end) for end in side]
            for start, side in zip(starts, ids, strict=True)
        ]
    places: dict[Any, int] = {}
    joint = [np.array([places.setdefault(end, len(places)) for end in side], int) for side in ids]
    source.expect_vertices(len(places))
    return list(places), [numbers[side] for numbers, side in zip(joint, codes, strict=True)]


def _of_one_type(source: Source, ids: list[list[Any]]) -> list[list[Any]]:
    """Among integers, `"7"` is 7, as it would be in a file."""
    kinds = {type(end) for side in ids for end in side}
    texts = {kind for kind in kinds if issubclass(kind, str)}
    wholes = {kind for kind in kinds if issubclass(kind, numbers.Integral) and kind is not bool}
    if not (texts and wholes) or texts | wholes != kinds:
        return ids
    spelt = {
        end: int(end.removesuffix(".0"))
        for side in ids
        for end in side
        if isinstance(end, str) and _DIGITS.fullmatch(end)
    }
    if spelt:
        source.notes.append(
            f"ids like {next(iter(spelt))!r} were read as integers, like the others"
        )
    return [[spelt.get(end, end) for end in side] for side in ids]


def of_codes(
    source: Source,
    distinct: Sequence[Any],
    sources: Sequence[int] | np.ndarray,
    targets: Sequence[int] | np.ndarray,
    weights: np.ndarray | None,
    directed: bool,
) -> Made:
    """The graph whose vertices are `distinct`, and whose edges' ends are places in that list."""
    labels, numbers = numbered(distinct)
    first, second = (numbers[np.asarray(codes, np.int64)] for codes in (sources, targets))
    built = from_edges(first, second, weights, labels.ids, directed, source.keeps_repeats)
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


def weights_of(column: np.ndarray) -> np.ndarray:
    """Finite numbers. Integers stay integers. Anything else is a `BadLine`."""
    if column.dtype.kind == "O":
        kinds = set(map(type, column))
        if odd := [kind for kind in kinds if not issubclass(kind, numbers.Real | Decimal)]:
            raise BadLine(f"a weight must be a real number, not {odd[0].__name__}")
        whole = all(issubclass(kind, numbers.Integral) for kind in kinds)
        try:
            column = column.astype(np.int64 if whole else np.float64)
        except (OverflowError, ValueError):
            raise BadLine("a weight does not fit in 64 bits") from None
    if column.dtype.kind not in "biuf":
        raise BadLine(f"a weight must be a real number, not {column.dtype}")
    if not (finite := np.isfinite(column)).all():
        raise BadLine(f"the weight {column[finite.argmin()]} is not a finite number")
    if column.dtype.kind == "b" or column.dtype == np.float16:
        return column.astype(np.float32)
    return column.astype(column.dtype.newbyteorder("="), copy=False)
