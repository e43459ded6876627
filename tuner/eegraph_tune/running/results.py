"""One query's result as `vertex,value` or `vertex,other,value` rows."""

import numpy as np

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.graph import parallel
from eegraph_tune.graph.labels import Labels
from eegraph_tune.running.table import Column, ResultTable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet runs a cell that starts with one of these."""


def value_column(algorithm: Algorithm) -> Column:
    return Column("value", algorithm.values_are_vertices, unreached=algorithm.unreached)


def table_of(algorithm: Algorithm, labels: Labels, values: np.ndarray) -> ResultTable:
    vertex, value = Column("vertex", vertices=True), value_column(algorithm)
    if algorithm.pairwise:
        columns = vertex, Column("other", vertices=True), value
        return ResultTable(columns, algorithm.pairs(values), labels)
    pieces = ((np.arange(at.start, at.stop), values[at]) for at in parallel.spans(len(values)))
    return ResultTable((vertex, value), pieces, labels, len(values))
