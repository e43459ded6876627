"""Makes a table of edges in memory: arrays, lists of rows and the columns of a data frame."""

import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.tables import collecting
from eegraph_tune.formats.tables.table import SURVEYED, Columns, Table, Take
from eegraph_tune.graph import parallel
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import foreign
from eegraph_tune.support.host import on_host

_AS_EDGES = "pass a tuple of its columns, tuple(numpy.transpose(edges))"


def of_arrays(
    source: Source, options: ReadOptions, edges: Any, ids: VertexIds | None = None
) -> Read:
    """The columns are the source, the target and any weight, so a bad weight is an error."""
    columns = _array_columns(source, edges)
    every = replace(options, columns="1,2,3" if columns[2:] else "1,2", needs_weights=True)
    return replace(collecting.read(table_of(source, [], columns), every, ids), columns=())


def of_geometric(source: Source, options: ReadOptions, data: Any) -> Read:
    """PyTorch Geometric's `Data`. Its nodes count from 0, whether they have an edge or not."""
    if data.edge_index is None:
        raise source.error("it has no edge_index")
    count, weights = data.num_nodes, [] if data.edge_weight is None else [data.edge_weight]
    source.expect_vertices(count)
    columns = _array_columns(source, (*data.edge_index, *weights))
    if len(columns[0]) and not all(0 <= end.min() <= end.max() < count for end in columns[:2]):
        raise source.error(f"its edge_index is not within its {count:,} nodes")
    return of_arrays(source, options, tuple(columns), VertexIds(count))


def table_of(
    source: Source, names: list[str], columns: Sequence[Any], index: Sequence[int] = ()
) -> Table:
    """The table of these columns. Only those that are chosen are copied."""
    if len({len(column) for column in columns}) > 1:
        lengths = ", ".join(f"{len(column):,}" for column in columns)
        raise source.error(f"the columns differ in length: {lengths}")
    is_known = not names and all(_whole(column) is not None for column in columns)
    surveyed = 1 if is_known else SURVEYED  # bare columns of numbers leave nothing to guess
    tops = [_array(getattr(column, "iloc", column)[:surveyed]) for column in columns]

    def scan(chosen: Columns, take: Take) -> None:
        """Numbers are taken a block at a time, on every core."""
        plain = [_whole(columns[place]) for place in chosen.places]
        if any(array is None for array in plain):
            return take_rows([columns[place] for place in chosen.places], 0, chosen, take)
        plain, spans = list(map(on_host, plain)), parallel.spans(len(plain[0]))
        parallel.each(lambda s: take_rows([a[s] for a in plain], s.start, chosen, take), spans)

    def take_rows(parts: list[Any], first: int, chosen: Columns, take: Take) -> None:
        weighing = [place == chosen.weight for place in chosen.places]
        cells = list(map(_array, parts, weighing))
        for side, ends in enumerate(cells[:2]):
            if ends.dtype.kind not in "iufOUST":
                raise source.error(f"ids cannot be of type {ends.dtype}")
            if ends.dtype.kind == "f" and chosen.named:
                whole = np.ma.filled(ends % 1 == 0, True).all()
                cells[side] = np.ma.array(ends.filled(0), int, mask=ends.mask) if whole else ends
        take(cells, lambda cause, row: source.error(f"at position {first + row:,}, {cause}"))

    def records(arrays: Iterable[np.ndarray]) -> Iterator[tuple[int, list[str]]]:
        texts = (["" if cell is None else str(cell) for cell in each.tolist()] for each in arrays)
        return enumerate(map(list, zip(*texts, strict=True)))

    return Table(
        source,
        names,
        [row for _, row in records(tops)],
        scan,
        lambda: records(map(_array, columns)),
        numeric=[top.dtype.kind in "iuf" for top in tops],
        index=index,
        whole=lambda place: _whole(columns[place]),
    )


def _whole(column: Any) -> Any:
    if foreign.is_of(column, "pandas", "Series") and isinstance(column.dtype, np.dtype):
        column = column.to_numpy()
    is_array = hasattr(column := foreign.adopted(column), "strides")
    return column if is_array and not np.ma.isMA(column) and column.dtype.kind in "iuf" else None


def _array(column: Any, of_weights: bool = False) -> np.ma.MaskedArray:
    """A private copy, so that what is checked is what is used. Its gaps are masked.

    Among weights None is no gap: it hides the edge.
    """
    column = foreign.fetched(column)
    if hasattr(column, "isna") and column.dtype != object:
        gaps = np.asarray(column.isna())
        present = np.asarray(column[~gaps] if gaps.any() else column)  # with no gap, integers stay
        values = np.zeros(len(gaps), present.dtype)
        values[~gaps] = present
        return np.ma.array(values, mask=gaps)
    values = np.asarray(column).copy()
    gaps = np.asarray(column.isna()) if hasattr(column, "isna") else np.ma.getmaskarray(column)
    if values.dtype == object:
        is_gap = (cell is None or (isinstance(cell, float) and cell != cell) for cell in values)
        gaps = gaps | np.fromiter(is_gap, bool, len(values))
        if of_weights and gaps.any():
            gaps[gaps] = [cell is not None for cell in values[gaps]]
    return np.ma.array(values, mask=gaps)


def _array_columns(source: Source, edges: Any) -> list[Any]:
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
        if len(edges) < 4 and all(isinstance(row, list) for row in edges):
            _question_shape(source, edges, is_array=False)
        return [_column(source, list(column)) for column in zip(*edges, strict=True)]
    is_tensor, edges = foreign.is_of(edges, "torch", "Tensor"), foreign.adopted(edges)
    if is_tensor and edges.ndim == len(edges) == 2 and edges.dtype.kind in "iu":  # an edge_index
        return [edges[0], edges[1]]
    if edges.ndim != 2 or edges.shape[1] not in (2, 3):
        raise source.error(
            f"its shape is {edges.shape}, and edges need two or three columns; pass rows of "
            "sources and targets as a tuple, and an adjacency matrix as a SciPy sparse one"
        )
    if 0 < len(edges) < 4:
        _question_shape(source, edges.tolist(), is_array=True)
    edges = np.asarray(edges) if isinstance(edges, np.matrix) else edges  # its rows stay flat
    return [_column(source, column) for column in edges.T]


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


def _column(source: Source, column: Any) -> Any:
    column = foreign.adopted(column)
    if isinstance(column, list | range):
        column = np.fromiter(column, object, len(column))
    if getattr(column, "ndim", None) != 1:
        raise source.error("a column must be a list, or an array of one dimension")
    return column
