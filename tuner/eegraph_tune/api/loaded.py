"""The public `LoadedGraph`: a converted graph, which stays on the GPU once it has been there."""

import os
import weakref
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from eegraph_tune import formats
from eegraph_tune.api.keywords import in_keywords
from eegraph_tune.engines.shelf import Shelf
from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.formats.text.fields import BadLine, weights_of
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels, ObjectLabels
from eegraph_tune.graph.reweighing import EdgeOrder
from eegraph_tune.support import foreign
from eegraph_tune.support.options import Values, as_path


@dataclass(frozen=True)
class InputGraph:
    """The caller's graph. `name` is what a profile calls it."""

    loaded: formats.Loaded
    labels: Labels
    name: str
    read_by: Values = field(default_factory=dict)
    """The options for reading that made it, as a profile records them."""
    unweighted: "InputGraph | None" = None
    """What an algorithm that reads no weights sees, if weights of None hide edges from others."""
    shelf: Shelf | None = None
    """Where its arrays stay on a device, if the caller keeps the graph."""

    @property
    def graph(self) -> Graph:
        return self.loaded.graph

    @property
    def notes(self) -> tuple[str, ...]:
        return self.loaded.notes


class LoadedGraph:
    """A graph that `load` has converted. Pass it wherever a graph is taken, as often as needed.

    It is uploaded to a GPU once, and every algorithm shares it there until it is closed or dropped.
    """

    def __init__(self, given: InputGraph) -> None:
        self._shelf = Shelf()
        self._open: InputGraph | None = replace(given, shelf=self._shelf)
        self._order = EdgeOrder(given.graph)
        self._weights: np.ndarray | None = None
        self._release = weakref.finalize(self, self._shelf.close)
        self._release.atexit = False

    @property
    def _given(self) -> InputGraph:
        if self._open is None:
            raise InputError("this loaded graph is closed")
        return self._open

    def __repr__(self) -> str:
        return f"<LoadedGraph {f'from {self._open.loaded.summary}' if self._open else 'closed'}>"

    def __contains__(self, vertex: object) -> bool:
        """Whether a vertex has this id."""
        return self._given.labels.find(vertex) is not None

    @property
    def vertices(self) -> int:
        """The number of vertices."""
        return self._given.graph.vertices

    @property
    def edges(self) -> int:
        """The number of arcs: an undirected edge is two."""
        return self._given.graph.edges

    @property
    def ids(self) -> np.ndarray:
        """Every vertex's id, in the order of a result's values."""
        return self._given.labels.array

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or left out in reading."""
        return tuple(map(in_keywords, self._given.notes))

    def edge_list(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The sources, targets and weights of the edges, each once. Their order never changes."""
        ids, (sources, targets, weights) = self.ids, self._order.edges
        weights = weights if self._weights is None else self._weights
        if weights is not None:  # in a narrow type, arithmetic on them would wrap
            weights = weights.astype(np.float64 if weights.dtype.kind == "f" else np.int64)
        return ids[sources], ids[targets], weights

    def set_weights(self, weights: Any) -> None:
        """Give each edge of `edge_list` a new weight. What was prepared before keeps the old."""
        given = self._given
        try:
            column = weights_of(np.array(foreign.fetched(weights), ndmin=1))
        except BadLine as fault:
            raise InputError(str(fault)) from None
        old, graph = given.graph.arrays.weights, self._order.weighed(column)
        loaded = replace(given.loaded, graph=graph, weight_seed=None)
        read_by = {key: value for key, value in given.read_by.items() if key != "random_weights"}
        self._open, self._weights = replace(given, loaded=loaded, read_by=read_by), column
        self._shelf.drop(lambda view: any(source is old for source in view.sources))

    def save(self, path: str | os.PathLike[str]) -> tuple[str, ...]:
        """Write it as graph.bin, or as the suffix says. Returns notes on what the file lacks."""
        loaded = self._given.loaded
        if isinstance(self._given.labels, ObjectLabels):
            raise InputError("a file holds ids that are all integers or all text; these are not")
        with own_errors():
            target = as_path("path", path)
            notes = formats.save(loaded.graph, target, None, loaded.inputs, loaded.history)
        return tuple(map(in_keywords, notes))

    def close(self) -> None:
        """Free its memory. A graph that was prepared from it keeps what it needs."""
        self._open = self._weights = None
        vars(self).pop("_order", None)
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
