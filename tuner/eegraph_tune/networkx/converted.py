"""What is kept of a graph between calls, and how each call makes sure that it still holds."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import networkx as nx

from eegraph_tune.networkx import edits
from eegraph_tune.networkx.info import NAME

if TYPE_CHECKING:
    import numpy as np

    from eegraph_tune.networkx.numbering import Numbering
    from eegraph_tune.networkx.readings import Reading
    from eegraph_tune.networkx.resident import Resident
    from eegraph_tune.networkx.searches import Searches

_UNEDITED = f"{NAME}: unedited"


class Cached:
    """Lies in a graph's cache, which NetworkX clears at most edits."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled or deep-copied graph finds None in its cache, and starts afresh."""
        return type(None), ()


class Kept(Cached):
    """A graph's conversion. It does not refer to the graph, so both are freed together."""

    def __init__(self, graph: Any) -> None:
        from eegraph_tune.networkx.numbering import Numbering

        self.numbering = Numbering(graph)
        self.readings: dict[Hashable, Reading] = {}
        """By the attribute that holds the weights. None has no weights."""
        self._degrees = None if _is_view(graph) else _degrees_of(graph)
        self._watched: dict[bool, bool] = {}
        """Whether the dictionaries that a weighted call reads are watched, and those of others."""
        self._checked: dict[Hashable, tuple[int, int]] = {}

    def refresh(self, graph: Any, weight: Hashable) -> bool:
        """Drop the weights if they were edited in place. False if the edges have changed.

        NetworkX does not clear the cache for either: a method that takes many nodes or edges
        leaves it if it fails half-way, or while it is still reading them.
        """
        now, edges = (edits.era(), id(graph._adj)), self.numbering.edges
        if self._checked.get(weight) == now:
            return True
        weighted = weight is not None
        if self._degrees != _degrees_of(graph) or (weighted and not edges.are_those_of(graph)):
            return False
        if weighted and (reading := self.readings.get(weight)) and not reading.is_current():
            self.readings.pop(weight, None)
        if edits.CAN_WATCH and weighted not in self._watched:
            read = [graph._adj, *graph._adj.values(), *(edges.dictionaries() if weighted else ())]
            self._watched[weighted] = edits.watch(read)
        if self._watched.get(weighted):
            self._checked[weight] = now
        return True


class Converted:
    """The graph of one call, converted as far as that call needs."""

    def __init__(self, graph: Any, weight: Hashable) -> None:
        self.graph, self.kept = graph, kept_for(graph)
        if self.kept and not (is_trusted() or self.kept.refresh(graph, weight)):
            self.kept = cache_of(graph)[NAME] = None
        self._weighted: Reading | None = None
        self._cache = cache_of(root_of(graph))
        self._mark = self._cache.setdefault(_UNEDITED, object())

    @property
    def numbering(self) -> "Numbering":
        return self._converted().numbering

    def reading(self, weight: Hashable = None) -> "Reading":
        """Raises NotImplementedError for weights that cannot be used, so that NetworkX runs."""
        from eegraph_tune.networkx.readings import Reading

        readings = self._converted().readings
        reading = readings[weight] = readings.get(weight) or Reading(self.numbering, weight)
        if weight is None:
            return reading
        self._weighted = reading
        return self.reading() if reading.weights is None else reading

    def resident(self, weight: Hashable = None) -> "Resident":
        return self.reading(weight).resident()

    def searches(self, weight: Hashable = None, reverse: bool = False) -> "Searches":
        from eegraph_tune.networkx.searches import Searches

        return Searches(self.resident(weight), reverse and self.graph.is_directed())

    def require_unchanged(self, vertices: "np.ndarray | None" = None) -> None:
        """Raise NotImplementedError if the graph was edited after the call, as a lazy one allows.

        With `vertices`, only the weights of their edges need be as they were.
        """
        weighted = None if is_trusted() else self._weighted
        cleared = self._cache.get(_UNEDITED) is not self._mark
        if cleared or (weighted and not weighted.is_current(vertices)):
            raise NotImplementedError("the graph has been edited")

    def _converted(self) -> Kept:
        if self.kept is None:
            self.kept = Kept(self.graph)
            if may_keep(self.graph):
                cache_of(self.graph)[NAME] = self.kept
        return self.kept


def kept_for(graph: Any) -> Kept | None:
    """What an earlier call left, which may be out of date."""
    return cache_of(graph).get(NAME) if nx.config.cache_converted_graphs else None


def may_keep(graph: Any) -> bool:
    """A view's cache is not cleared when the graph behind it changes, so it keeps nothing."""
    return nx.config.cache_converted_graphs and not _is_view(graph)


def root_of(graph: Any) -> Any:
    """The graph behind a view."""
    return root_of(graph._graph) if _is_view(graph) else graph


def is_trusted() -> bool:
    """Whether the user promises that every edit clears the graph's cache."""
    return nx.config.backends[NAME].trust_cache


def cache_of(graph: Any) -> dict[str, Any]:
    cache = getattr(graph, "__networkx_cache__", None)
    return {} if cache is None else cache


def _is_view(graph: Any) -> bool:
    return hasattr(graph, "_graph")


def _degrees_of(graph: Any) -> list[list[Any]]:
    """The nodes, and the lengths of their rows in each direction."""
    ways = (graph._succ, graph._pred) if graph.is_directed() else (graph._adj,)
    return [list(graph._adj), *(list(map(len, rows.values())) for rows in ways)]
