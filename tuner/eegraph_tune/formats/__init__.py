"""Reads and writes graph files.

    loaded = formats.load("roads.mtx.gz", formats.ReadOptions(directed=False))
    formats.save(loaded.graph, "graph.bin", history=loaded.history)

Readers are imported on first use, so that `formats.native` alone stays quick to import.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eegraph_tune.errors import InputError
from eegraph_tune.formats.base import History, Loaded, Read, ReadOptions
from eegraph_tune.graph.csr import Graph

__all__ = ["History", "Loaded", "Read", "ReadOptions", "adjusted", "load", "save"]


def load(path: Path | str, options: ReadOptions = ReadOptions()) -> Loaded:  # noqa: B008
    """Read a graph in any supported format; `-` is standard input. Bad input is an InputError."""
    from eegraph_tune.formats import opening, registry

    _check_seed(options)
    asked = registry.named(options.format) if options.format else None
    with opening.opened(path) as source:
        found = asked or registry.detect(source, tabular=bool(options.columns))
        read = found.load(source, options)
    loaded = adjusted(read, options, found.name, source.notes)
    return replace(loaded, inputs=tuple(source.inputs))


def adjusted(read: Read, options: ReadOptions, format: str, notes: Sequence[str] = ()) -> Loaded:
    """A graph with the direction, loops and weights that the options ask for.

    An option that the graph already meets costs nothing, and leaves `graph.path` set.
    """
    from eegraph_tune.graph import transform

    _check_seed(options)
    graph, repeats, seed = read.graph, read.history.repeats, read.history.weight_seed
    loops = transform.count_loops(graph) if read.history.loops is None else read.history.loops
    notes = list(dict.fromkeys(notes))
    if options.drop_loops and loops:
        graph = transform.without_loops(graph)
    if options.directed is False and graph.directed:
        built = transform.symmetrised(graph)
        graph, repeats = built.graph, repeats + built.repeats
    elif options.directed and not graph.directed:
        graph = replace(graph, directed=True)
        notes.append("the file is undirected, so each edge was read as two arcs")
    if options.weight_seed not in (None, seed):
        if graph.weights is not None:
            notes.append("--random-weights replaced the file's own weights")
        seed, before = options.weight_seed, graph.edges
        graph = transform.with_random_weights(graph, options.weight_seed or 0)
        if graph.edges < before:  # parallel edges now have one weight
            merged_loops = 0 if options.drop_loops else loops - transform.count_loops(graph)
            merged = before - graph.edges
            repeats += merged if graph.directed else (merged + merged_loops) // 2
            loops -= merged_loops
    if graph is not read.graph:
        graph = replace(graph, path=None)
    return Loaded(graph, format, loops, repeats, tuple(notes), options.drop_loops, seed)


def save(
    graph: Graph,
    path: Path | str,
    format: str | None = None,
    inputs: Sequence[Path] = (),
    history: History | None = None,
) -> tuple[str, ...]:
    """Write a graph, whole or not at all, and never over `inputs`.

    The name chooses the format, unless `format` does, and `.gz`, `.bz2` or `.xz` compresses.
    Returns a note, which the caller should show, for everything that the format cannot hold.
    """
    from eegraph_tune.formats import saving

    return saving.save(graph, Path(path), format, inputs, history or History())


def _check_seed(options: ReadOptions) -> None:
    if options.weight_seed is not None and not 0 <= options.weight_seed < 2**64:
        raise InputError("the seed of --random-weights must be from 0 to 2^64 - 1")
