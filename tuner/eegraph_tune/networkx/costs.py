"""A low estimate of NetworkX's time for a call, so that a long one is taken at its first use."""

import math
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from eegraph_tune.networkx.converted import kept_for

Call = dict[str, Any]
"""A call's arguments by name, with the defaults filled in."""

_VISIT_SECONDS = 50e-9
"""What NetworkX's BFS takes for a vertex or an arc."""
_DIJKSTRA_PASSES, _PROBES, _MOST_PROBED = 3, 8, 2000
_STARTS = ("source", "target", "n", "u", "v", "sources", "nbunch", "nodes")


class Work(NamedTuple):
    """What NetworkX does at least: so many `passes` of its BFS, over the graph or from a start."""

    algorithm: str
    passes: float = 1
    searches: bool = False
    backwards: bool = False

    def kernel(self, call: Call) -> str:
        """A name that is the same for calls which the same compiled code answers."""
        limits = len(_starts(call)) + (call.get("cutoff") is not None) if self.searches else 0
        return f"{self.algorithm}{'-weighted' * (call['weight'] is not None)}-{min(limits, 2)}"

    def seconds(self, call: Call, size: int) -> float:
        """`size` counts the graph's vertices and arcs."""
        graph, starts, count = call["G"], _starts(call), len(call["G"])
        if not self.searches:
            return self.passes * (count**3 if self.algorithm == "apsp" else size) * _VISIT_SECONDS
        searches = 1 if starts else call["k"] if type(call.get("k")) is int else count
        backwards = self.backwards or call.get("target") is not None
        limit = min(searches * size // (100 * _PROBES), _MOST_PROBED)
        probed = starts or islice(graph, 0, None, 1 + count // _PROBES)
        visits = fmean([min(_reach(graph, one, backwards, limit), size) for one in probed] or [0])
        # A BFS stops once it has seen every node, which on a dense graph is soon.
        visits = min(visits, 20 * count) if call["weight"] is None else _DIJKSTRA_PASSES * visits
        return self.passes * searches * visits * _VISIT_SECONDS

    def is_foreseeable(self, call: Call) -> bool:
        """False if NetworkX may stop early, or if one search could never repay a conversion."""
        most_starts = self.searches and kept_for(call["G"]) is not None
        return self.passes > 0 and call.get("cutoff") is None and len(_starts(call)) <= most_starts


LENGTHS, PATHS = Work("lengths", searches=True), Work("paths", searches=True)
LIMITED = Work("limited", passes=0)


def _starts(call: Call) -> list[Any]:
    return [call[name] for name in _STARTS if call.get(name) is not None]


def _reach(graph: Any, start: Any, backwards: bool, limit: int) -> float:
    """The vertices and arcs of a search, or infinity once they pass the limit."""
    starts = islice(start, 1) if isinstance(start, list | set) else [start]
    rows = graph._pred if backwards and graph.is_directed() else graph._adj
    queue = [node for node in starts if node in graph]
    seen, visits = set(queue), 0
    for node in queue:
        if (visits := visits + 1 + len(rows[node])) > limit:
            return math.inf
        fresh = [other for other in rows[node] if other not in seen]
        queue += fresh
        seen.update(fresh)
    return visits
