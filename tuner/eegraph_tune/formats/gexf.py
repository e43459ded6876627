"""Gephi's GEXF: the vertices, edges and weights of a static graph."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from eegraph_tune.formats import documents, xml_files
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import writing
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAMES, _MULTIGRAPH = "ids are names", "every parallel edge counts"
"""Keywords for what GEXF itself cannot say: Gephi calls integer ids strings too."""
_KEYWORDS = re.compile(rb"<creator>eegraph-tune</creator><keywords>([^<]*)")


def _read(source: Source, options: ReadOptions) -> Read:
    keywords = "".join(map(bytes.decode, _KEYWORDS.findall(source.head[:400])))
    source.keeps_repeats |= (keep := _MULTIGRAPH in keywords)
    edges, weighted, default = documents.EdgeSet(), False, "undirected"

    def take(element: Element, graphs: list[Element]) -> None:
        nonlocal weighted, default
        if element.tag == "edge":
            given = element.attrib
            tail, head = edges.known_ends(given.get("source", ""), given.get("target", ""))
            is_arc = given.get("type", default).lower() == "directed"
            edges.add(tail, head, is_arc, {"weight": given.get("weight", "1")})
            weighted |= "weight" in given
        elif element.tag == "node":  # which comes before any edge
            edges.add_node(element.get("id"))
            default = graphs[0].get("defaultedgetype", default) if graphs else default

    xml_files.parse(source, take)
    nodes = list(edges.places) if _NAMES in keywords else None
    read = edges.build(source, replace(options, reads_weights=weighted), nodes)
    if not read.graph.edges:
        read = replace(read, graph=replace(read.graph, directed=default == "directed"))
    return replace(read, history=replace(read.history, duplicates="keep" if keep else None))


def _write(graph: Graph, destination: Destination) -> None:
    from xml.sax.saxutils import quoteattr  # it imports urllib, which no other command needs

    names = [str(label) for label in graph.ids.of(np.arange(graph.vertices)).tolist()]
    if unfit := next(filter(_NOT_IN_XML.search, names), None):
        raise destination.refusal(f"XML cannot hold the name {shown(unfit)}")
    label = writing.labels(list(map(quoteattr, names)))
    keywords = ", ".join([_NAMES] * graph.ids.named + [_MULTIGRAPH] * graph.multigraph)
    weight = "" if graph.weights is None else ' weight="{}"'
    edge = '<edge id="{}" source={} target={}' + weight + "/>\n"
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
            file.write(writing.lines(edge, *columns))
        file.write(b"</edges>\n</graph>\n</gexf>\n")


FORMAT = Format("gexf", lambda source: xml_files.root(source) == b"gexf", _read, _write, (".gexf",))
