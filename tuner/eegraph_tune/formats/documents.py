"""Collects the graph of a file that lists nodes, and edges with attributes, as GraphML does."""

import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from eegraph_tune.formats import columns
from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.rows import NeedsNames, id_array, weight_array

MAX_ATTRIBUTES = 1000

_SAMPLE_ROWS = 400
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


class EdgeSet:
    """Edges between places in a list of nodes. Each is directed or not."""

    def __init__(self) -> None:
        self.ends, self.directed = array("q"), bytearray()
        self.weight_fault: str | None = None

    def __len__(self) -> int:
        return len(self.directed)

    def add(self, tail: int, head: int, directed: bool) -> None:
        self.ends.extend((tail, head))
        self.directed.append(directed)

    def build(
        self,
        source: Source,
        options: ReadOptions,
        nodes: Sequence[str] | int,
        weights: list[int | float] | None,
    ) -> Read:
        """`nodes` are their names, or how many there are if they are numbered from 1."""
        source.expect_vertices(nodes if isinstance(nodes, int) else len(nodes))
        edges = Edges()
        edges.weight_fault = self.weight_fault
        ids = np.arange(1, nodes + 1) if isinstance(nodes, int) else ids_of(nodes, edges)
        ends = ids[np.array(self.ends, np.int64)]
        tails, heads = ends[::2], ends[1::2]
        values = None if weights is None else weight_array(weights)
        edges.add_vertices(ids)
        edges.add(tails, heads, values)
        directed = any(self.directed) and options.directed is not False
        if directed and not all(self.directed):
            source.notes.append("it has arcs and undirected edges; each edge was read as two arcs")
            back = ~np.array(self.directed, bool) & (tails != heads)
            edges.add(heads[back], tails[back], None if values is None else values[back])
        return edges.build_listed(source, directed)


@dataclass
class _Attribute:
    values: list[int | float] = field(default_factory=list)
    fault: str | None = None
    """Why the values stop short of the last edge, unless that is a gap."""


class EdgeAttributes:
    """The attributes of each edge in turn, as the columns after `source` and `target`."""

    def __init__(self) -> None:
        self._columns: dict[str, _Attribute] = {}
        self._first_rows: list[Mapping[str, str]] = []
        self._count = 0

    def add(self, row: Mapping[str, str]) -> None:
        if self._count < _SAMPLE_ROWS:
            self._first_rows.append({name: text[:100] for name, text in row.items()})
        for name, text in row.items():
            if (column := self._columns.get(name)) is None:
                if len(self._columns) == MAX_ATTRIBUTES:
                    raise BadLine(f"its edges have more than {MAX_ATTRIBUTES:,} attributes")
                column = self._columns[name] = _Attribute()
            if text and len(column.values) == self._count:
                try:
                    column.values.append(fields.weight(text))
                except BadLine as fault:
                    column.fault = str(fault)
        self._count += 1

    def weights(
        self, source: Source, options: ReadOptions, edges: EdgeSet, nodes: Sequence[str]
    ) -> list[int | float] | None:
        """The column that is the weight, if one is and it has no gap.

        The edges turn round if the options say so, and are told of a gap that may be let pass.
        """
        header = ["source", "target", *self._columns]
        cells = [[row.get(name, "") for row in self._first_rows] for name in self._columns]
        numeric = [
            False,
            False,
            *(any(c) and all(map(fields.is_number, filter(None, c))) for c in cells),
        ]
        if options.columns:
            chosen = columns.requested(source, options.columns, header, len(header))
        else:
            chosen = columns.with_weight(source, columns.Columns(0, 1), header, numeric)
        if {chosen.source, chosen.target} != {0, 1}:
            raise source.error(
                "an edge's ends are the columns source and target, and only its weight is chosen "
                "among the attributes; pass --columns source,target or source,target,NAME"
            )
        if chosen.source:
            edges.ends[::2], edges.ends[1::2] = edges.ends[1::2], edges.ends[::2]
        if chosen.weight is None:
            return None
        name = header[chosen.weight]
        column = self._columns[name]
        if len(column.values) == self._count:
            return column.values
        at, cause = len(column.values), column.fault or "the weight is missing"
        tail, head = (shown(nodes[place]) for place in edges.ends[2 * at : 2 * at + 2])
        error = source.error(
            f"in the attribute {shown(name)} of the edge from {tail} to {head}, {cause}; "
            "--columns source,target leaves the weights out"
        )
        if options.needs_weights:
            raise error
        edges.weight_fault = str(error)
        return None


def ids_of(names: Sequence[str], edges: Edges) -> np.ndarray:
    """What to add to `edges` for each node: integers if all are plainly so, or else codes."""
    try:
        if all(map(_PLAIN_INTEGER.fullmatch, names)):
            return id_array([int(name) for name in names])
    except NeedsNames:
        pass
    return edges.numbered(names)


def are_ids(source: Source, labels: Sequence[str]) -> bool:
    """Whether the nodes' labels, empty where they have none, can stand for the file's numbers."""
    usable = all(labels) and len(set(labels)) == len(labels)
    if not usable and any(labels):
        source.notes.append(
            "some labels are missing or repeated, so the ids are the file's numbers"
        )
    return usable
