"""Gephi's GEXF: the vertices, edges and weights of a static graph."""

import re
from dataclasses import replace

import numpy as np

from eegraph_tune.formats import documents, xml_files
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables.names import as_ids
from eegraph_tune.formats.text import writing
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAMES, _MULTIGRAPH = "ids are names", "every parallel edge counts"
"""Keywords for what GEXF itself cannot say: Gephi calls integer ids strings too."""
_KEYWORDS = re.compile(rb"<creator>eegraph-tune</creator><keywords>([^<]*)")


class _GexfHandler:
    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.edges, self.weighted, self.default_kind = documents.EdgeSet(), False, "undirected"

    def start(self, tag: str, attributes: dict[str, str]) -> None:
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
            tail, head = self.places[attributes["source"]], self.places[attributes["target"]]
            directed = attributes.get("type", self.default_kind).lower() == "directed"
            self.edges.add(tail, head, directed, {"weight": attributes.get("weight", "1")})
            self.weighted |= "weight" in attributes


def _read(source: Source, options: ReadOptions) -> Read:
    keywords = "".join(map(bytes.decode, _KEYWORDS.findall(source.head[:400])))
    source.keeps_repeats |= (keep := _MULTIGRAPH in keywords)
    found = _GexfHandler()
    xml_files.parse(source, found.start)
    nodes = [*found.places] if _NAMES in keywords else as_ids([*found.places])
    read = found.edges.build(source, replace(options, reads_weights=found.weighted), nodes)
    if not read.graph.edges:
        read = replace(read, graph=replace(read.graph, directed=found.default_kind == "directed"))
    return replace(read, history=replace(read.history, duplicates="keep" if keep else None))


def _write(graph: Graph, destination: Destination) -> None:
    from xml.sax.saxutils import quoteattr  # it imports urllib, which no other command needs

    names = [str(label) for label in graph.ids.of(np.arange(graph.vertices)).tolist()]
    if unfit := next(filter(_NOT_IN_XML.search, names), None):
        raise destination.refusal(f"XML cannot hold the name {shown(unfit)}")
    label = writing.labels(list(map(quoteattr, names)))
    keywords = ", ".join([_NAMES] * graph.ids.named + [_MULTIGRAPH] * graph.multigraph)
    weight = "" if graph.weights is None else ' weight="{}"'
    with destination.open() as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
            f"<meta><creator>eegraph-tune</creator><keywords>{keywords}</keywords></meta>\n"
            f'<graph defaultedgetype="{"un" * (not graph.directed)}directed">\n<nodes>\n'.encode()
        )
        for span in parallel.spans(graph.vertices):
            nodes = label(np.arange(span.start, span.stop))
            file.write(writing.lines("<node id={} label={}/>\n", nodes, nodes))
        file.write(b"</nodes>\n<edges>\n")
        done = 0
        for sources, targets, weights in writing.arc_blocks(graph, once=True):
            columns = [np.arange(done, done := done + len(sources)), label(sources), label(targets)]
            columns += [] if weights is None else [weights]
            file.write(
                writing.lines('<edge id="{}" source={} target={}' + weight + "/>\n", *columns)
            )
        file.write(b"</edges>\n</graph>\n</gexf>\n")


def _recognise(source: Source) -> bool:
    return xml_files.root(source) == b"gexf"


FORMAT = Format("gexf", _recognise, _read, _write, (".gexf",))
