"""GraphML, as from OSMnx, NetworkX, igraph, Gephi and yEd. Edges' attributes are its columns.

NetworkX's reader is not used: it expands entities, and drops nested graphs and default values.
"""

from xml.etree.ElementTree import Element

from eegraph_tune.formats import xml_files
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.documents import EdgeSet
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text.fields import BadLine

_NOT_READ = {
    "hyperedge": "it has hyperedges, which join any number of nodes",
    "locator": "it refers to a graph in another file, which is never fetched",
}


def _read(source: Source, options: ReadOptions) -> Read:
    edges, nodes, outermost = EdgeSet(), set(), []
    names: dict[str, str | None] = {}  # each key's attribute, or None if it is not an edge's
    defaults: dict[str, str] = {}

    def take(element: Element, graphs: list[Element]) -> None:
        tag, get = element.tag, element.get
        if tag in ("node", "edge") and not graphs:
            raise BadLine(f"the {tag} lies outside any graph")
        if tag == "edge":
            row = defaults.copy()
            for data in element:
                if name := names.get(key := data.get("key", ""), key):
                    row[name] = (data.text or "").strip()
            tail, head = edges.places[get("source", "")], edges.places[get("target", "")]
            edges.add(tail, head, _is_arc(get("directed"), graphs, options.directed), row)
        elif tag == "node":
            nodes.add(edges.add_node(get("id")))
        elif tag == "key":
            of_edges = get("for", "all") in ("edge", "all") and get("yfiles.type") is None
            name = names[get("id", "")] = get("attr.name", get("id")) if of_edges else None
            if name and (default := element.findtext("default")) is not None:
                defaults[name] = default.strip()
        elif tag == "graph":
            _is_arc(None, [element], otherwise=True)  # a bad word is refused even with no edge
            outermost.extend([element] * (not graphs))
            if outermost[1:]:
                raise BadLine("it holds more than one graph; save each in a file of its own")
        elif tag in _NOT_READ:
            raise BadLine(_NOT_READ[tag])

    xml_files.parse(source, take)
    for name, place in edges.places.items():  # only now, since edges may come before their nodes
        if place not in nodes:
            raise BadLine(f"an edge's end, {shown(name)}, is not among the nodes")
    return edges.build(source, options)


def _is_arc(word: str | None, graphs: list[Element], otherwise: bool | None) -> bool:
    """By an edge's own word, or else by that of the innermost graph that has one."""
    for graph in reversed(graphs):
        word = graph.get("edgedefault") if word is None else word
    if word is None:
        if otherwise is None:
            raise BadLine("its graph has no edgedefault; pass --directed or --undirected")
        return otherwise
    if (said := word.strip().lower()) in ("directed", "true", "1"):
        return True
    if said not in ("undirected", "false", "0"):
        raise BadLine(f"{shown(word)} says neither directed nor undirected")
    return False


FORMAT = Format(
    "graphml", lambda source: xml_files.root(source) == b"graphml", _read, options=("columns",)
)
