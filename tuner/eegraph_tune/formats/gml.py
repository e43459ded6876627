"""GML, through NetworkX. Edges' attributes are its columns."""

import re
from typing import Any

from eegraph_tune.formats import documents
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.documents import text_of
from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.support import extras
from eegraph_tune.support.text import printable

_START = re.compile(
    rb'(?:\s|#.*|(?!graph\b)[A-Za-z]\w*[ \t]+(?:"[^"]*"|[0-9.]+))*+'
    rb"graph\s*\[(?=\s*(?:[A-Za-z#\]]|$))"
)
_MISREAD = re.compile(
    r'(?P<string>"[^"]*")|(?P<comment>#.*)|(?P<graph>\bgraph\s*\[)'
    r"|(?<![\w.])(?:(?P<mantissa>[0-9]+)(?=[eE][+-]?[0-9])|(?P<word>NaN|Inf)\b"
    r'|(?P<key>_\w*|key|directed)(?=\s+[-+.0-9"\[]))'
)
_HIDDEN = "hidden_"
"""Put before the keys that NetworkX would refuse, or act on and then drop."""


def _for_networkx(found: re.Match[str]) -> str:
    """Respell what NetworkX would misread or refuse, and keep the numbers of the lines."""
    match found.lastgroup:
        case "string":
            text = found[0].replace("\r\n", "\n")
            return text.replace("\n", "&#10;") + "\n" * text.count("\n")
        case "graph":  # few writers declare parallel edges, and any edge may be directed
            return found[0] + " multigraph 1 directed 1 "
        case "key":
            return _HIDDEN + found[0]
        case "mantissa":  # it reads 1e-05 as 1, and a key `e`
            return found[0] + ".0"
        case "word":
            return found[0].upper()
    return ""


def _read(source: Source, options: ReadOptions) -> Read:
    network, edges = _parse(source), documents.EdgeSet()
    places = {node: edges.places[str(node)] for node in network}
    if len(edges.places) < len(places):
        raise BadLine("two nodes have the same id, once as a number and once as text")
    directed = network.graph.get(f"{_HIDDEN}directed", 0)
    for tail, head, data in network.edges(data=True):
        if (word := text_of(data.pop(f"{_HIDDEN}directed", directed))) not in ("0", "1"):
            raise BadLine(f"directed must be 0 or 1, and is {shown(word)}")
        data.pop(f"{_HIDDEN}key", None)
        attributes = {name.removeprefix(_HIDDEN): value for name, value in data.items()}
        edges.add(places[tail], places[head], word == "1", attributes)
    labels = [text_of(data.get("label", data.get("name"))) for data in network.nodes.values()]
    return edges.build(source, options, documents.ids_of(source, labels, None))


def _parse(source: Source) -> Any:
    networkx = extras.require("networkx", f"{source.name}: GML")
    text = _MISREAD.sub(_for_networkx, decode(source.bytes_at(0, source.size)))
    try:
        return networkx.parse_gml(text.split("\n"), label=None)
    except RecursionError:
        raise source.error("its lists are nested too deeply") from None
    except (networkx.NetworkXError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = printable(str(error).partition("\n")[0][:200])
        raise source.error(f"the GML is damaged or cut short ({cause})") from None


FORMAT = Format("gml", lambda source: bool(_START.match(source.head)), _read, options=("columns",))
