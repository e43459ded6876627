"""The rows and columns of each kind of result."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer, rows_of, totals_of
from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.graph import parallel
from eegraph_tune.graph.labels import Labels
from eegraph_tune.running.table import Column, Piece, ResultTable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet runs a cell that starts with one of these."""


def table_of(algorithm: Algorithm, labels: Labels, values: np.ndarray) -> ResultTable:
    vertex = Column("vertex", vertices=True)
    value = Column("value", algorithm.values_are_vertices, unreached=algorithm.unreached)
    if values.ndim > 1:
        columns = vertex, Column("other", vertices=True), value
        return ResultTable(columns, algorithm.pairs(values), labels)
    pieces = ((np.arange(at.start, at.stop), values[at]) for at in parallel.spans(len(values)))
    return ResultTable((vertex, value), pieces, labels, len(values))


def table_of_many(labels: Labels, query: Query, answers: Iterable[Answer]) -> ResultTable:
    """A row for each source and vertex that it reaches, or in a summary for each source."""
    source = Column("source", vertices=True)
    if query.summary:
        columns = [source, *map(Column, ("reached", "total", "largest"))]
        return ResultTable(columns, _summary(query, answers), labels, len(query.sources))
    value = Column("value", unreached=0 if query.widest else None)  # only a width can be endless
    columns = [source, Column("vertex", vertices=True), value]
    columns += [Column("predecessor", vertices=True, optional=True)] * query.predecessors
    pieces: Iterable[Any] = (
        (query.sources[rows.places], *rows[1 : len(columns)])
        for answer in answers
        for rows in rows_of(query, answer)
    )
    return ResultTable(columns, pieces, labels)


def _summary(query: Query, answers: Iterable[Answer]) -> Iterator[Piece]:
    """In one piece, since the largest total decides the type of them all."""
    columns = zip(*(totals_of(query, answer)[1:] for answer in answers), strict=True)
    reached, total, largest = map(np.concatenate, columns)
    total = total.astype(np.int64) if total.dtype.kind == "u" else total
    yield query.sources, reached.astype(np.int64), total, largest
