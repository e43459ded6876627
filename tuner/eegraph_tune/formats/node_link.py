"""Node-link JSON, as NetworkX and D3 write it. The links' attributes are its columns."""

import json
import re
from typing import Any

from eegraph_tune.formats import documents
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables.names import as_ids
from eegraph_tune.formats.text.fields import BadLine

_START = re.compile(rb'\s*\{\s*"')
_SHAPE = (
    "JSON is read only as lists of 'nodes' and of 'edges' or 'links' with a source and a target"
)


def _read(source: Source, options: ReadOptions) -> Read:
    try:
        data = json.loads(source.bytes_at(0, source.size))
        links = data["edges"] if "edges" in data else data["links"]
        nodes, places = _nodes(source, data["nodes"])
        edges = documents.EdgeSet()
        for link in links:
            ends = [str(link.pop(end)) for end in ("source", "target")]
            if unknown := [end for end in ends if end not in places]:
                raise BadLine(f"an edge's end, {shown(unknown[0])}, is not among the nodes")
            edges.add(places[ends[0]], places[ends[1]], data.get("directed", True), link)
    except json.JSONDecodeError as error:
        raise source.error(
            f"the JSON is damaged or cut short ({error.msg})", error.lineno
        ) from None
    except BadLine as fault:
        raise source.error(str(fault)) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise source.error(f"{_SHAPE}; export its edges as CSV") from None
    return edges.build(source, options, nodes)


def _nodes(source: Source, nodes: list[Any]) -> tuple[list[Any], dict[str, int]]:
    """Each node's id, and the place of what links call it. In D3 that may be its place."""
    if all("id" in node for node in nodes):
        places = {str(node["id"]): place for place, node in enumerate(nodes)}
        if len(places) < len(nodes):
            raise BadLine("two nodes have the same id")
        return as_ids(list(places)), places
    labels, numbers = [str(node.get("name", "")) for node in nodes], list(range(len(nodes)))
    places = {str(name): place for each in (labels, numbers) for place, name in enumerate(each)}
    return documents.ids_of(source, labels, numbers), places


FORMAT = Format("json", lambda source: bool(_START.match(source.head)), _read, options=("columns",))
