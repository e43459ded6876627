"""GraphML, as from OSMnx, NetworkX, igraph, Gephi and yEd. Edges' attributes are its columns.

NetworkX's reader is not used: it expands entities, and drops nested graphs and default values.
"""

from eegraph_tune.formats import xml_files
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.documents import EdgeSet
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables.names import as_ids
from eegraph_tune.formats.text.fields import BadLine

_DIRECTED = {
    "directed": True,
    "undirected": False,
    "true": True,
    "false": False,
    "1": True,
    "0": False,
}
_NOT_READ = {
    "hyperedge": "it has hyperedges, which join any number of nodes",
    "locator": "it refers to a graph in another file, which is never fetched",
}


class _GraphmlHandler:
    def __init__(self, directed: bool | None) -> None:
        self.places: dict[str, int] = {}
        self.undeclared: dict[str, None] = {}
        """Ends that no node has had as its id so far. Edges may come before their nodes."""
        self.edges = EdgeSet()
        self._names: dict[str, str | None] = {}
        """Each key's attribute, or None for a key that holds nothing of an edge's."""
        self._defaults: dict[str, str] = {}
        self._asked, self._has_graph = directed, False
        self._open_graphs: list[bool | None] = []
        self._open_edges: list[tuple[int, int, bool, dict[str, str]]] = []
        self._parents = [""]
        self._key: str | None = None
        self._value: tuple[dict[str, str], str] | None = None
        self._text = ""
        self._depth_in_value = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._depth_in_value:  # such as yEd's drawing
            self._depth_in_value += 1
            return
        parent = self._parents[-1]
        if tag in ("data", "default"):
            self._depth_in_value, self._text = 1, ""
            if parent == "edge":
                key = attributes.get("key", "")
                if name := self._names.get(key, key):
                    self._value = self._open_edges[-1][3], name
            elif parent == "key" and self._key:
                self._value = self._defaults, self._key
            return
        self._parents.append(tag)
        if tag in ("node", "edge") and not self._open_graphs:
            raise BadLine(f"the {tag} lies outside any graph")
        if tag == "edge":
            self._start_edge(attributes)
        elif tag == "node":
            if not (name := attributes.get("id")):
                raise BadLine("a node has no id")
            self.places.setdefault(name, len(self.places))
            self.undeclared.pop(name, None)
        elif tag == "key":
            self._declare(attributes)
        elif tag == "graph":
            if self._has_graph and not self._open_graphs:
                raise BadLine("it holds more than one graph; save each in a file of its own")
            outer = self._open_graphs[-1] if self._open_graphs else self._asked
            self._open_graphs.append(_direction(attributes.get("edgedefault"), outer))
            self._has_graph = True
        elif tag in _NOT_READ:
            raise BadLine(_NOT_READ[tag])

    def text(self, text: str) -> None:
        if self._value and self._depth_in_value == 1:
            self._text += text
            if len(self._text) > xml_files.MAX_TOKEN:
                raise BadLine(f"a value is longer than {xml_files.MAX_TOKEN >> 20} MiB")

    def end(self, _: str) -> None:
        if self._depth_in_value:
            self._depth_in_value -= 1
            if self._value and not self._depth_in_value:
                (row, name), self._value = self._value, None
                row[name] = self._text.strip()
        elif (tag := self._parents.pop()) == "graph":
            self._open_graphs.pop()
        elif tag == "edge":
            tail, head, directed, row = self._open_edges.pop()
            self.edges.add(tail, head, directed, self._defaults | row)

    def _declare(self, attributes: dict[str, str]) -> None:
        key = attributes.get("id", "")
        of_edges = (
            attributes.get("for", "all") in ("edge", "all") and "yfiles.type" not in attributes
        )
        self._key = self._names[key] = attributes.get("attr.name", key) if of_edges else None

    def _start_edge(self, attributes: dict[str, str]) -> None:
        directed = _direction(attributes.get("directed"), self._open_graphs[-1])
        if directed is None:
            raise BadLine("its graph has no edgedefault; pass --directed or --undirected")
        tail, head = attributes.get("source", ""), attributes.get("target", "")
        for name in (tail, head):
            if name not in self.places:
                self.places[name], self.undeclared[name] = len(self.places), None
        self._open_edges.append((self.places[tail], self.places[head], directed, {}))


def _direction(word: str | None, otherwise: bool | None) -> bool | None:
    if word is None:
        return otherwise
    if (directed := _DIRECTED.get(word.strip().lower())) is None:
        raise BadLine(f"{shown(word)} says neither directed nor undirected")
    return directed


def _read(source: Source, options: ReadOptions) -> Read:
    found = _GraphmlHandler(options.directed)
    xml_files.parse(source, found.start, found.end, found.text)
    if found.undeclared:
        name = next(iter(found.undeclared))
        raise source.error(f"an edge's end, {shown(name)}, is not among the nodes")
    return found.edges.build(source, options, as_ids(list(found.places)))


FORMAT = Format(
    "graphml", lambda source: xml_files.root(source) == b"graphml", _read, options=("columns",)
)
