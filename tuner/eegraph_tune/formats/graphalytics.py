"""LDBC Graphalytics: NAME.v lists the vertices, NAME.e the edges, NAME.properties the direction."""

import re
from dataclasses import replace

import numpy as np

from eegraph_tune.formats import edge_list
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import numbers

_PROPERTY = re.compile(r"\s*graph\.\S+?\.((?:meta\.)?[\w-]+)\s*[=:]\s*(.*?)\s*")


def _properties(source: Source | None) -> dict[str, str]:
    lines = source.lines[:200] if source else []
    matches = (_PROPERTY.fullmatch(line) for line in lines if len(line) < 500)
    return {match[1]: match[2] for match in matches if match}


def _recognise(source: Source) -> bool:
    stem, _, suffix = source.filename.rpartition(".")
    if source.is_text and suffix in ("e", "v"):
        others = (".v", ".properties") if suffix == "e" else (".e",)
        return any(source.companion(stem + other) for other in others)
    return "edge-file" in _properties(source)


def _read(source: Source, options: ReadOptions) -> Read:
    stem, _, suffix = source.filename.rpartition(".")
    properties = _properties(source)
    if "edge-file" in properties:
        edge_file = _beside(source, properties["edge-file"])
        vertex_file = _beside(source, properties.get("vertex-file", stem + ".v"))
    else:
        properties = _properties(source.companion(stem + ".properties"))
        edge_file = _beside(source, stem + ".e") if suffix == "v" else source
        vertex_file = source if suffix == "v" else _beside(source, stem + ".v")
    edge_file.keeps_repeats = source.keeps_repeats
    rows = edge_list.positional(edge_file, replace(options, format="edges:plain"))
    if rows.columns.named:
        raise edge_file.error("Graphalytics ids are integers; --format edges reads names")
    listed = _vertices(vertex_file)
    for file, what, count in (
        (vertex_file, "vertices", len(listed)),
        (edge_file, "edges", rows.count),
    ):
        if (declared := properties.get(f"meta.{what}", str(count))) != str(count):
            raise file.error(f"it has {count:,} {what}, but the properties say {shown(declared)}")
    directed = options.directed
    if directed is None and "directed" not in properties:
        source.notes.append("no .properties file gives the direction; --undirected may apply")
    elif directed is None:
        directed = properties["directed"].lower() != "false"
    rows.edges.add_vertices(listed)
    read = rows.graph(directed is not False)
    if read.graph.vertices > len(listed):
        missing = np.setdiff1d(read.graph.ids.of(np.arange(read.graph.vertices)), listed)
        raise edge_file.error(f"vertex {missing[0]} is not listed in {vertex_file.name}")
    return read


def _beside(source: Source, name: str) -> Source:
    name = name.rpartition("/")[2]
    if found := source.companion(name):
        return found
    raise source.error(f"Graphalytics needs {shown(name)} beside it; --format edges does not")


def _vertices(source: Source) -> np.ndarray:
    parts = []
    for block in numbers.read(source, 0):
        if (wide := block.widths > 1).any():
            raise source.error("expected one id a line", int(block.lines[wide.argmax()]))
        parts.append(block.integers(slice(None), -(2**63), 2**63 - 1, "id"))
    listed = np.unique(np.concatenate(parts))
    source.expect_vertices(len(listed))
    return listed


FORMAT = Format("graphalytics", _recognise, _read, aliases=("ldbc",), options=("columns",))
