"""What NetworkX keeps in a graph's cache: the graph's readings, each made when first needed."""

import threading
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import networkx as nx

from eegraph_tune.networkx.info import NAME

if TYPE_CHECKING:
    from eegraph_tune.networkx.forests import Forest
    from eegraph_tune.networkx.numbering import Numbering
    from eegraph_tune.networkx.resident import Resident
    from eegraph_tune.networkx.searches import Searches


class Converted:
    """NetworkX drops it when the graph changes, which frees the device."""

    __networkx_backend__ = NAME

    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self.numbering: Numbering | None = None
        self.readings: dict[Hashable, Resident] = {}
        """By the attribute that holds the weights. None has no weights."""
        self.faults: dict[Hashable, str] = {}
        """Why no engine can take an attribute's values."""
        self.forests: dict[Hashable, Forest] = {}
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled or deep-copied graph finds None in its cache, and is converted afresh."""
        return type(None), ()

    def reading(self, weight: Hashable = None, signed: bool = False) -> "Resident":
        """Raises NotImplementedError for weights that cannot be used, so that NetworkX runs."""
        from eegraph_tune.networkx.resident import Resident

        with self._lock:
            if weight not in self.readings:
                numbering = self._numbered()
                try:
                    weights = None if weight is None else numbering.weights(weight)
                except NotImplementedError as error:
                    self.faults[weight] = str(error)
                    raise
                shared = weights is None and weight is not None
                self.readings[weight] = self.reading() if shared else Resident(numbering, weights)
        reading = self.readings[weight]
        if reading.graph.weight_range.low < 0 and not signed:
            raise NotImplementedError("a weight is negative")
        return reading

    def searches(self, weight: Hashable = None, reverse: bool = False) -> "Searches":
        from eegraph_tune.networkx.searches import Searches

        return Searches(self.reading(weight), reverse and self.graph.is_directed())

    def forest(self, weight: Hashable, maximum: bool) -> "Forest":
        from eegraph_tune.networkx.forests import Forest

        with self._lock:
            if (weight, maximum) not in self.forests:
                self.forests[weight, maximum] = Forest(self._numbered(), weight, maximum)
            return self.forests[weight, maximum]

    def _numbered(self) -> "Numbering":
        from eegraph_tune.networkx.numbering import Numbering

        self.numbering = self.numbering or Numbering(self.graph)
        return self.numbering


def is_view(graph: Any) -> bool:
    """A view's cache is not cleared when the graph behind it changes, so nothing is kept there."""
    return hasattr(graph, "_graph")


def cached_for(graph: Any) -> Converted | None:
    cache = getattr(graph, "__networkx_cache__", None)
    if cache and "backends" in cache and nx.config.cache_converted_graphs:
        for found in cache["backends"].get(NAME, {}).values():
            if isinstance(found, Converted):
                return found
    return None
