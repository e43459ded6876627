"""Node-link JSON, as NetworkX and D3 write it. The links' attributes are its columns."""

import json
import re
from typing import Any

from eegraph_tune.formats import documents
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text.fields import BadLine

_START = re.compile(rb'\s*\{\s*"')


def _read(source: Source, options: ReadOptions) -> Read:
    edges = documents.EdgeSet()
    try:
        data = json.loads(source.bytes_at(0, source.size))
        ids = _listed(source, data["nodes"], edges.places)
        for link in data["edges"] if "edges" in data else data["links"]:
            tail, head = edges.known_ends(str(link.pop("source")), str(link.pop("target")))
            edges.add(tail, head, data.get("directed", True), link)
    except json.JSONDecodeError as bad:
        cause = f"the JSON is damaged, cut short or more than one document ({bad.msg})"
        raise source.error(cause, bad.lineno) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        shape = "lists of 'nodes' and of 'edges' or 'links' with a source and a target"
        raise BadLine(f"JSON is read only as {shape}; export its edges as CSV") from None
    return edges.build(source, options, ids)


def _listed(source: Source, nodes: list[Any], places: dict[str, int]) -> list[Any] | None:
    """Enter what links may call each node. In D3 that may be its place; then return the ids."""
    if all("id" in node for node in nodes):
        places.update((str(node["id"]), place) for place, node in enumerate(nodes))
        if len(places) < len(nodes):
            raise BadLine("two nodes have the same id")
        return None
    labels, numbers = [str(node.get("name", "")) for node in nodes], list(range(len(nodes)))
    places.update((str(name), at) for each in (labels, numbers) for at, name in enumerate(each))
    return documents.ids_of(source, labels, numbers)


FORMAT = Format("json", lambda source: bool(_START.match(source.head)), _read, options=("columns",))
