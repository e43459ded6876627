"""Says why NetworkX itself would be quicker, or None. Each call must pay for itself.

NetworkX's seconds are low estimates and ours high ones, so a doubt goes to NetworkX. Asking must
cost little beside the call, however short that turns out to be. `benchmarks/networkx_backend.py`
checks the outcome.
"""

from itertools import islice
from typing import Any, NamedTuple

import networkx as nx

from eegraph_tune.networkx import warmth
from eegraph_tune.networkx.converted import is_trusted, kept_for
from eegraph_tune.networkx.coverage import Call, Objection


class Rate(NamedTuple):
    """Seconds for each vertex and each arc."""

    vertex: float
    arc: float

    def __call__(self, vertices: float, arcs: float) -> float:
        return self.vertex * vertices + self.arc * arcs


_THEIRS = {
    "bfs": Rate(150e-9, 30e-9),
    "sssp": Rate(600e-9, 150e-9),
    "bc": Rate(800e-9, 150e-9),
    "pr": Rate(500e-9, 500e-9),
    "msf": Rate(1e-6, 1e-6),
    "apsp": Rate(0.5e-9, 0),  # a vertex here is a step of Floyd-Warshall in NumPy
}
_NUMBERING, _READING, _SETUP = Rate(600e-9, 100e-9), Rate(0, 150e-9), Rate(20e-9, 20e-9)
_CHECKING, _REREADING, _WATCHING = Rate(60e-9, 0), Rate(100e-9, 120e-9), Rate(100e-9, 40e-9)
"""Looking for edits: on every call, on every weighted one, and before each item of a lazy one."""
_QUERY, _RESULT = Rate(5e-9, 5e-9), Rate(100e-9, 0)
_SETUP_SECONDS, _QUERY_SECONDS, _ROUND_SECONDS = 0.1, 3e-4, 1e-5
_FEWEST_NODES = 200
_PROBED_SHARE, _MOST_PROBES = 100, 32

_SMALL = "the graph is small"
_UNCONVERTED = "converting the graph would take longer than this one call"
_EARLY = "NetworkX stops early, and may look at very little of the graph"
_SLOWER = "NetworkX is expected to be quicker, given what is still to be converted or loaded"


def never(_: Call) -> str:
    return _EARLY


def one_search(start: str | None, paths: bool = False, backwards: bool = False) -> Objection:
    """`start` is the parameter that has the source or sources. With None it is the first node."""

    def objection(call: Call) -> str | None:
        graph = call["G"]
        if not (kept := kept_for(graph)):
            return _UNCONVERTED
        if call.get("cutoff") is not None or (start != "target" and call.get("target") is not None):
            return _EARLY
        numbering = kept.numbering
        hub, given = numbering.hub, call[start] if start else numbering.edges.nodes[0]
        several = start == "sources" and isinstance(given, list | set | tuple)
        source = next(iter(given), None) if several and given not in graph else given
        if not (hub and source in graph and numbering.hub_is_reached_from(source)):
            return _EARLY
        if backwards and numbering.directed and not hub.connected:
            return _EARLY
        algorithm, count = _search_of(call), numbering.count
        kernel = algorithm, "tree" if paths or (several and len(given) > 1) else "plain"
        ours = _QUERY_SECONDS + _ROUND_SECONDS * hub.depth + _QUERY(count, hub.arcs)
        ours += _RESULT(hub.vertices, 0) * (3 if paths else 1)
        if call["weight"] is None:
            theirs = _THEIRS["bfs"](hub.vertices, _read(count, hub.arcs))
        else:
            theirs = _THEIRS["sssp"](hub.vertices, hub.arcs)
        return _unless_repaid(call, kernel, theirs - ours)

    return objection


def components(call: Call) -> str | None:
    if not (kept := kept_for(call["G"])):
        return _UNCONVERTED
    size = kept.numbering.count, 2 * len(kept.numbering.edges.sources)
    ours = _QUERY_SECONDS + _QUERY(*size) + _RESULT(*size)
    saved = _THEIRS["bfs"](size[0], _read(*size)) - ours
    return _unless_repaid(call, ("cc", "plain"), saved)


def first_component(call: Call) -> str | None:
    """NetworkX searches from the first node alone."""
    kept = kept_for(call["G"])
    if not (kept and (hub := kept.numbering.hub)):
        return _UNCONVERTED
    large = hub.reached_from[kept.numbering.numbers[0]] and 2 * hub.vertices > kept.numbering.count
    return components(call) if large else _EARLY


def whole_graph(algorithm: str) -> Objection:
    """NetworkX reads every edge once or more."""

    def objection(call: Call) -> str | None:
        graph = call["G"]
        if (count := len(graph)) < _FEWEST_NODES:
            return _SMALL
        arcs = _arcs_of(graph)
        if algorithm == "apsp":
            saved = _THEIRS[algorithm](count**3, 0) - _QUERY(count**2, count * arcs)
        else:
            edges = arcs / 2 if algorithm == "msf" else arcs
            saved = _THEIRS[algorithm](count, edges) - _RESULT(count, 0)
            saved -= _QUERY_SECONDS + 20 * _QUERY(count, arcs)
        return _unless_repaid(call, (algorithm, "plain"), saved)

    return objection


def all_searches(kind: str, *subsets: str, algorithm: str | None = None) -> Objection:
    """A search from every node, unless one of the parameters in `subsets` names some."""

    def objection(call: Call) -> str | None:
        graph = call["G"]
        if (count := len(graph)) < _FEWEST_NODES:
            return _SMALL
        if any(call.get(name) is not None for name in ("cutoff", *subsets)):
            return _EARLY
        name = algorithm or _search_of(call)
        if name == "bc":  # NetworkX makes three dictionaries of all the nodes for each source
            return _unless_repaid(call, (name, kind), 50e-9 * count**2 + _saved(call, name, 0))
        result = 0 if kind == "totals" else 3 if kind == "tree" else 1
        kernel = name, "many" if kind == "totals" else kind
        return _unless_repaid(call, kernel, _saved(call, name, result))

    return objection


def connected_searches(*subsets: str) -> Objection:
    """For a function that fails at once unless each node reaches every other."""

    def objection(call: Call) -> str | None:
        graph = call["G"]
        if (count := len(graph)) < _FEWEST_NODES:
            return _SMALL
        if any(call[name] is not None for name in subsets):
            return _EARLY
        algorithm = _search_of(call)
        saved = count * (_THEIRS[algorithm](count, count) - _QUERY(count, count))
        return _unless_repaid(call, (algorithm, "many"), saved)

    return objection


def _saved(call: Call, algorithm: str, result: float) -> float:
    """By searching from a few nodes, for a hundredth of NetworkX's work at most."""
    graph, count, saved = call["G"], len(call["G"]), 0.0
    probes = min(count // _PROBED_SHARE, _MOST_PROBES)
    enough = 2 * (warmth.first_call_seconds((algorithm, "many")) + _NUMBERING(count, 50 * count))
    watched = result and call["weight"] is not None and not is_trusted()
    for source in islice(graph, count // probes // 2, None, count // probes):
        for layer in nx.bfs_layers(graph, [source], backend="networkx"):
            size = len(layer), _read(count, sum(map(len, map(graph._adj.__getitem__, layer))))
            gain = _THEIRS[algorithm](*size) - _QUERY(*size) - result * _RESULT(*size)
            gain -= _WATCHING(*size) if watched else 0
            saved += gain * count / probes
            if saved > enough + count * _QUERY(count, 0) + 1:
                return saved - count * _QUERY(count, 0)
    return saved - count * (_ROUND_SECONDS + _QUERY(count, 0))


def _read(vertices: float, arcs: float) -> float:
    """NetworkX stops once it has seen every node, which on a dense graph is soon."""
    return min(arcs, 20 * vertices)


def _search_of(call: Call) -> str:
    weight, kept = call["weight"], kept_for(call["G"])
    if kept and (reading := kept.readings.get(weight)):
        return "bfs" if reading.weights is None else "sssp"
    return "bfs" if weight is None else "sssp"


def _arcs_of(graph: Any) -> int:
    if kept := kept_for(graph):
        return len(kept.numbering.edges.sources) * (1 if kept.numbering.directed else 2)
    return sum(map(len, graph._adj.values()))


def _unless_repaid(call: Call, kernel: warmth.Kernel, saved: float) -> str | None:
    """`saved` is what a call gains once all is converted, loaded and set up."""
    if saved <= 0 or not (warmth.has_started() or saved > warmth.IMPORT_SECONDS):
        return _SLOWER
    spent = warmth.first_call_seconds(kernel) + _preparing_seconds(call, kernel)
    return None if saved > spent else _SLOWER


def _preparing_seconds(call: Call, kernel: warmth.Kernel) -> float:
    """The time to look for edits, and to convert, read and set up whatever is not kept."""
    graph, weight, kept = call["G"], call["weight"], kept_for(call["G"])
    size = len(graph), _arcs_of(graph)
    setup = _SETUP_SECONDS + _SETUP(*size)
    if not kept:
        return _NUMBERING(*size) + _READING(*size) + setup
    looking = 0 if is_trusted() else _CHECKING(*size) + (weight is not None) * _REREADING(*size)
    reading = kept.readings.get(weight)
    if not reading or weight in kept.edited:  # what was edited before the last call may be again
        return looking + _READING(*size) + setup
    if reading.weights is None:
        reading = kept.readings.get(None, reading)
    if kernel[0] == "msf":
        return looking + setup * (not reading.forests)
    return looking + setup * (not reading.converted or kernel not in reading.converted.used)
