"""Keeps a table's sources and targets apart, where they are different things with equal ids."""

from collections.abc import Callable, Sequence

import numpy as np

from eegraph_tune.formats import column_names
from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.graph.ids import VertexIds

_TEXT = np.dtypes.StringDType()


def prefixes(
    source: Source, options: ReadOptions, titles: Sequence[str], overlap: Callable[[], bool]
) -> tuple[str, str] | None:
    """What to put before the ids of each side, or None if the two are one set of vertices.

    `titles` name the two columns, if anything does. `overlap` says whether an id is in both.
    """
    first, second = titles or ("", "")
    declared = column_names.id_spaces(first, second)
    if options.bipartite or (options.bipartite is None and declared and overlap()):
        named = first and second and first != second and (first + second).isprintable()
        left, right = declared or ((first, second) if named else ("source", "target"))
        source.notes.append(
            f"the two ends are kept apart, so ids start with {shown(left + ':')} or "
            f"{shown(right + ':')}" + "; --no-bipartite joins them" * (not options.bipartite)
        )
        return f"{left}:", f"{right}:"
    if options.bipartite is None and column_names.suggest_two_kinds(first, second) and overlap():
        source.notes.append(
            f"an id that is in both {shown(first)} and {shown(second)} was read as one vertex; "
            "if they are different things, pass --bipartite"
        )
    return None


def build(
    source: Source, options: ReadOptions, edges: Edges, titles: Sequence[str], directed: bool | None
) -> Read:
    """The graph of a table's edges."""
    ids, renumber = vertices = edges.vertices(source)

    def overlap() -> bool:
        return bool(edges.sides(ids.count, renumber).all(axis=0).any())

    if not (starts := prefixes(source, options, titles, overlap)):
        return edges.build_listed(source, directed, vertices)
    occurs = edges.sides(ids.count, renumber)
    source.expect_vertices(int(occurs.sum()))
    names = np.concatenate(
        [
            np.strings.add(start, ids.of(np.flatnonzero(side)).astype(_TEXT))
            for start, side in zip(starts, occurs, strict=True)
        ]
    )
    order = np.array(sorted(range(len(names)), key=names.tolist().__getitem__))
    numbers = np.zeros(occurs.shape, np.uint32)
    numbers[occurs] = order.argsort()
    return edges.build(
        source,
        VertexIds(len(names), listed=names[order]),
        lambda ends: numbers[0, renumber(ends)],
        directed is not False,
        lambda ends: numbers[1, renumber(ends)],
    )
