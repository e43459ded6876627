"""Gephi's GEXF: the vertices, edges and weights of a static graph."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

import numpy as np

from eegraph_tune.formats import losses
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields, writing
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.formats.text.rows import NeedsNames, id_array, weight_array
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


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
    document = _parse(source)
    kinds = document.kinds or {document.default_kind == "directed"}
    if len(kinds) > 1 and options.directed is None:
        raise source.error("it has directed and undirected edges; pass --directed or --undirected")
    edges, names = Edges(), list(document.places)
    try:
        if not all(map(_PLAIN_INTEGER.fullmatch, names)):
            raise NeedsNames
        ids = id_array([int(name) for name in names])
    except NeedsNames:
        ids = edges.numbered(names)
    ends = ids[np.array(document.ends, np.int64)]
    edges.add_vertices(ids)
    edges.add(ends[::2], ends[1::2], weight_array(document.weights) if document.weighted else None)
    return edges.build_listed(source, True in kinds and options.directed is not False)


def _parse(source: Source) -> _Document:
    def refuse_entities(*_: object) -> None:
        raise BadLine("it declares XML entities, which GEXF does not use")

    document, parser = _Document(), expat.ParserCreate("utf-8" if source.path is None else None)
    parser.StartElementHandler, parser.EntityDeclHandler = document.element, refuse_entities
    source.file.seek(0)
    try:
        parser.ParseFile(source.file)
    except BadLine as fault:
        raise source.error(str(fault), parser.CurrentLineNumber) from None
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = f"the XML is damaged or cut short ({str(error).partition(': line')[0]})"
        raise source.error(cause, parser.CurrentLineNumber) from None
    return document


def _write(graph: Graph, destination: Destination) -> None:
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
    return source.head.lstrip().startswith(b"<") and b"<gexf" in source.head[:4096]


FORMAT = Format("gexf", _recognise, _read, _write, (".gexf",))
