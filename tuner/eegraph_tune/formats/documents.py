"""Collects the graph of a file that lists nodes, and edges with attributes, as GraphML does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables import collecting, names
from eegraph_tune.formats.tables.table import SURVEYED, Columns, Table, Take
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.labels import Labels, numbered

MAX_ATTRIBUTES = 1000


class EdgeSet:
    """Edges between places in a list of nodes, as a table of `source`, `target` and attributes."""

    def __init__(self) -> None:
        self.places: dict[str, int] = defaultdict(count().__next__)
        """Each node's place, by its name. Looking up a new name adds it."""
        self._ends, self._directed = list[int](), bytearray()
        self._columns: dict[str, list[str]] = defaultdict(list)

    def add_node(self, name: str | None) -> int:
        if not name:
            raise BadLine("a node has no id")
        return self.places[name]

    def known_ends(self, source: str, target: str) -> tuple[int, int]:
        """The places of an edge's ends, in a format that lists its nodes first."""
        if source in (places := self.places) and target in places:
            return places[source], places[target]
        end, name = ("target", target) if source in places else ("source", source)
        raise BadLine(f"an edge's {end}, {shown(name)}, is not among the nodes")

    def add(self, tail: int, head: int, directed: bool, attributes: Mapping[str, Any]) -> None:
        done = len(self._directed)
        for name, value in attributes.items():
            if len(column := self._columns[name]) < done:
                if len(self._columns) > MAX_ATTRIBUTES or len(column) >= SURVEYED:
                    continue  # after a gap, only the first values tell anything
                column += [""] * min(SURVEYED, done - len(column))
            column.append(value[:100] if type(value) is str else text_of(value))
        self._ends += tail, head
        self._directed.append(bool(directed))

    def build(
        self, source: Source, options: ReadOptions, nodes: Sequence[Any] | int | None = None
    ) -> Read:
        """`nodes` are their ids if those are not their names, or their count if they are 1 to n."""
        nodes = names.as_ids(list(self.places)) if nodes is None else nodes
        if len(self._columns) > MAX_ATTRIBUTES:
            raise source.error(f"its edges have more than {MAX_ATTRIBUTES:,} attributes")
        source.expect_vertices(nodes if isinstance(nodes, int) else len(nodes))
        if isinstance(nodes, int):
            labels, numbers = Labels(VertexIds(nodes, 1)), np.arange(nodes)
        else:
            labels, numbers = numbered(nodes)
        ends = numbers[np.array(self._ends, np.int64)].reshape(-1, 2).T
        two_way = ~np.array(self._directed, bool)
        directed = not two_way.all() and options.directed is not False
        back = np.flatnonzero(two_way & (ends[0] != ends[1])) if directed else np.empty(0, int)
        ends, edges = np.hstack([ends, ends[::-1, back]]), np.append(np.arange(len(two_way)), back)
        if len(back):
            source.notes.append("it has arcs and undirected edges; each edge was read as two arcs")
        columns = [
            np.array(c + [""] * (len(two_way) - len(c)), object) for c in self._columns.values()
        ]

        def error(cause: str, row: int) -> Any:
            tail, head = (shown(str(labels.label(vertex))) for vertex in ends[:, row])
            return source.error(f"in the edge from {tail} to {head}, {cause}")

        def scan(chosen: Columns, take: Take) -> None:
            if {chosen.source, chosen.target} != {0, 1}:
                advice = "--columns source,target or source,target,NAME"
                raise source.error(f"only the weight is chosen among the attributes; pass {advice}")
            weights = [] if chosen.weight is None else [columns[chosen.weight - 2][edges]]
            take([ends[chosen.source], ends[chosen.target], *weights], error)

        rows = [["", "", *cells] for cells in zip(*(c[:SURVEYED] for c in columns), strict=True)]
        titles, numeric = ["source", "target", *self._columns], [True] * (2 + len(columns))
        table = Table(source, titles, rows or [["", ""]], scan, numeric=numeric, ends=(0, 1))
        read = collecting.collect(table, replace(options, directed=directed))
        return read.graph(directed, (labels, [np.asarray] * 2))


def text_of(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def ids_of(source: Source, labels: Sequence[str], numbers: Any) -> Any:
    """The nodes' labels, unless some are empty or repeated, or else the file's own `numbers`."""
    if all(labels) and len(set(labels)) == len(labels):
        return names.as_ids(labels)
    if any(labels):
        source.notes.append("some labels are missing or repeated, so the file's numbers are ids")
    return numbers
