"""Reads lines of edges between vertex numbers, as Matrix Market and DIMACS list them."""

from typing import Any

import numpy as np

from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables import cells
from eegraph_tune.formats.tables.table import Columns, RowError
from eegraph_tune.formats.text import fields, rows


def read(source: Source, layout: rows.Layout, first_line: int, last_id: int) -> Edges:
    """The edges from this line on, counting lines from 0. A field after the ends is the weight."""
    first, edges = int(bool(layout.tag)), Edges()
    columns = Columns(first, first + 1, first + 2 if layout.width > first + 2 else None)

    def number(text: str) -> int:
        if (found := fields.whole_number(text)) is None or not 0 < found <= last_id:
            raise fields.BadLine(f"vertex {shown(text)} is outside the header's 1 to {last_id:,}")
        return found

    def take(batch: list[Any], error: RowError) -> None:
        for side, ends in enumerate(batch[:2]):
            if ends.dtype == object or ends.min() < 1 or ends.max() > last_id:
                batch[side] = cells.converted(lambda end: number(str(end)), ends, error)
        weights = cells.weights(batch[2], error, columns) if batch[2:] else None
        edges.add(np.asarray(batch[0]), np.asarray(batch[1]), weights)

    rows.read(source, layout, first_line, columns, take)
    return edges
