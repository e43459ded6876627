"""Writes the graphs that a program will read, and names each source as its file does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eegraph_tune import formats
from eegraph_tune.errors import InputError
from eegraph_tune.formats import registry
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import progress

_FIRST_ID = {"matrix-market": 1, "dimacs": 1, "metis": 1, "subway": 0, "emogi": 0, "galois": 0}
"""Of the formats that cannot hold a graph's own ids."""


@dataclass(frozen=True)
class Input:
    path: Path
    """Absolute and named by us, so that it can never be taken for an option."""
    sources: dict[int | None, str]
    """Each source's id in the file."""


def write_input(
    graph: Graph, sources: Sequence[int], format: str, stem: Path, notes: list[str]
) -> Input:
    """Write `stem` with the format's suffix, and note whatever the file cannot hold."""
    chosen = registry.named(format, writing=True)
    first = _FIRST_ID.get(chosen.name)
    labels = [str(graph.ids.label(source)) for source in sources]
    if format in ("el", "wel") and (graph.ids.named or int(graph.ids.label(0)) < 0):
        first = 0
    if first is None and any(label.startswith("-") or "\0" in label for label in labels):
        first = 0
        notes.append("a source's id would not be safe as an argument")
    if first is not None and not graph.ids.counts_from(first):
        graph = replace(graph, ids=VertexIds(graph.vertices, first), path=None)
        labels = [str(first + source) for source in sources]
        notes.append(
            f"the program's files number the vertices from {first}, in the order of their ids, "
            "and {source} follows them"
        )
    dialect = format != chosen.name and f".{format}" in chosen.suffixes
    suffix = f".{format}" if dialect else chosen.suffixes[0]
    path = stem.absolute().with_suffix(suffix)
    try:
        with progress.step(f"Writing {path.name}"):
            losses = formats.save(graph, path, format)
    except InputError as error:
        raise InputError(str(error).replace(str(path), f"the graph as {format}")) from error
    notes += (f"in the program's {path.name}, {loss}" for loss in losses)
    return Input(path, dict(zip(sources, labels, strict=True)))
