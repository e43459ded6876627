"""Finds the vertices that a user lists as sources or targets: in a file, in words or in Python."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels
from eegraph_tune.graph.sources import find_source
from eegraph_tune.support.foreign import fetched
from eegraph_tune.support.options import Values, as_path, several
from eegraph_tune.support.text import counted

Note = Callable[[str], None]


def in_file(
    what: str, path: Path, graph: Graph, skip_unknown: bool, note: Note, needed: bool = True
) -> np.ndarray:
    """The vertices that a file lists. Finding none is an error if some are `needed`."""
    from eegraph_tune.running.vector_files import read_vertex_list

    vertices, skipped = read_vertex_list(path, graph, skip_unknown=skip_unknown, note=note)
    return _counted(what, vertices, skipped, note, needed)


def in_words(
    words: Iterable[str], graph: Graph, skip_unknown: bool, note: Note, needed: bool = True
) -> np.ndarray:
    """The vertices of a repeated `--source`."""
    words = list(words)
    known = [word for word in words if not skip_unknown or graph.ids.find(word) is not None]
    vertices = np.array([find_source(graph, word) for word in known], np.int64)
    return _counted("source", vertices, len(words) - len(known), note, needed)


def in_python(
    what: str,
    given: Any,
    graph: Graph,
    labels: Labels,
    skip_unknown: bool,
    note: Note,
    needed: bool = True,
) -> np.ndarray:
    """`given` holds ids, or is the path object of a file of them."""
    if isinstance(given, os.PathLike):
        return in_file(what, as_path(f"{what}s", given), graph, skip_unknown, note, needed)
    given = fetched(given)
    plain = isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind in "iu"
    if plain and len(given) and (vertices := labels.consecutive(given)) is not None:
        return vertices
    ids = given.tolist() if plain else several(f"{what}s", given)
    found: list[int] = []
    try:
        found.extend(map(labels.vertex, ids))
    except InputError as error:
        if not skip_unknown:
            remedy = "skip_unknown=True passes over it"
            raise InputError(f"{what}s[{len(found)}]: {error}; {remedy}") from None
        found = [vertex for vertex in map(labels.find, ids) if vertex is not None]
    return _counted(what, np.array(found, np.int64), len(ids) - len(found), note, needed)


def chooser(options: Values) -> str | None:
    """What picks a tuning run's sources, as a profile records it. None is a pick from a list."""
    if options.get("source_file") or options.get("together"):
        return None
    if options.get("sources"):
        return "user"
    return "degree" if options.get("instant") or options.get("card") else "seed"


def _counted(what: str, vertices: np.ndarray, skipped: int, note: Note, needed: bool) -> np.ndarray:
    if needed and not len(vertices):
        raise InputError(
            f"no {what} is a vertex of the graph" if skipped else f"no {what} is given"
        )
    if skipped:
        note(f"skipped {counted(skipped, what)} that the graph does not have")
    return vertices
