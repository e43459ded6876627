"""Gephi's GEXF: the vertices, edges and weights of a static graph."""

import re
from dataclasses import dataclass, field

import numpy as np

from eegraph_tune.formats import documents, losses, xml_files
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields, writing
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.rows import weight_array
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class _Document:
    places: dict[str, int] = field(default_factory=dict)
    ends: list[int] = field(default_factory=list)
    weights: list[int | float] = field(default_factory=list)
    weighted: bool = False
    default_kind: str = "undirected"
    kinds: set[bool] = field(default_factory=set)

    def element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "graph":
            self.default_kind = attributes.get("defaultedgetype", self.default_kind)
        elif tag == "node":
            if "id" not in attributes:
                raise BadLine("a node has no id")
            self.places.setdefault(attributes["id"], len(self.places))
        elif tag == "edge":
            for end in ("source", "target"):
                if (name := attributes.get(end, "")) not in self.places:
                    raise BadLine(f"an edge's {end}, {shown(name)}, is not among the nodes")
                self.ends.append(self.places[name])
            self.weights.append(fields.weight(attributes.get("weight", "1")))
            self.weighted |= "weight" in attributes
            self.kinds.add(attributes.get("type", self.default_kind) == "directed")


def _read(source: Source, options: ReadOptions) -> Read:
    document = _Document()
    xml_files.parse(source, document.element)
    kinds = document.kinds or {document.default_kind == "directed"}
    if len(kinds) > 1 and options.directed is None:
        raise source.error("it has directed and undirected edges; pass --directed or --undirected")
    edges = Edges()
    ids = documents.ids_of(list(document.places), edges)
    ends = ids[np.array(document.ends, np.int64)]
    edges.add_vertices(ids)
    edges.add(ends[::2], ends[1::2], weight_array(document.weights) if document.weighted else None)
    return edges.build_listed(source, True in kinds and options.directed is not False)


def _write(graph: Graph, destination: Destination) -> None:
    from xml.sax.saxutils import quoteattr  # it imports urllib, which no other command needs

    labels = [str(label) for label in graph.ids.of(np.arange(graph.vertices)).tolist()]
    if unfit := next(filter(_NOT_IN_XML.search, labels), None):
        raise losses.refusal(destination, f"XML cannot hold the name {shown(unfit)}")
    quoted = np.array([quoteattr(label) for label in labels], object)
    kind = "directed" if graph.directed else "undirected"
    weight = "" if graph.weights is None else ' weight="%r"'
    with destination.open() as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
            f'<graph defaultedgetype="{kind}">\n<nodes>\n'.encode()
        )
        for span in parallel.spans(graph.vertices):
            file.write(writing.lines("<node id=%s label=%s/>\n", [quoted[span]] * 2))
        file.write(b"</nodes>\n<edges>\n")
        done = 0
        for sources, targets, weights in writing.arc_blocks(graph, once=True):
            columns = [
                np.arange(done, done := done + len(sources)),
                quoted[sources],
                quoted[targets],
            ]
            columns += [] if weights is None else [weights]
            file.write(writing.lines(f'<edge id="%d" source=%s target=%s{weight}/>\n', columns))
        file.write(b"</edges>\n</graph>\n</gexf>\n")


def _recognise(source: Source) -> bool:
    return xml_files.root(source) == b"gexf"


FORMAT = Format("gexf", _recognise, _read, _write, (".gexf",))
