"""The NetworkX backend against NetworkX itself, with conversion and Python results counted.

    python benchmarks/networkx_backend.py calls      # first and later calls with backend="eegraph"
    python benchmarks/networkx_backend.py priority   # no call may lose over 10% plus 10 us
    python benchmarks/networkx_backend.py closeness  # of every vertex, with igraph if it is there
    python benchmarks/networkx_backend.py measures   # betweenness, Katz, triangles and the like
    python benchmarks/networkx_backend.py variants   # weighted BC beside igraph, and triangles

Each graph has weights 1..255 under "length". A first call is on a graph that is not yet converted,
with the kernels loaded; what a process pays once for those is given apart. A later call looks for
edits first, and a trusted one, with the setting `trust_cache`, does not. Where NetworkX would take
minutes, its time is scaled up from a sample of sources and marked with ~.
"""

import argparse
import gc
import math
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import Any

import networkx as nx
import numpy as np

import eegraph_tune
import harness
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space

GRAPHS = {"cit-HepPh": ("cit-HepPh.txt.gz", True), "loc-gowalla": ("loc-gowalla.el.gz", False)}
SAMPLE = 8
DISPATCH_SECONDS = 10e-6
"""What being asked and declining may add to a call of any length."""

H100_MILLISECONDS = {"betweenness, k=30": 55, "Katz": 30, "triangles": 30}
"""The targets for loc-gowalla, once it is converted."""
IGRAPH_SECONDS, IGRAPH_MACHINE = 22.4, "igraph 1.0 on one core of an AMD EPYC"
"""Weighted betweenness from 256 sources of USA-road-NY, for a machine that has no igraph.
NetworKit took 1.6 times as long."""

Call = Callable[..., Any]


def graph_of(name: str, options: argparse.Namespace) -> nx.Graph:
    file, directed = GRAPHS[name]
    read = formats.load(options.shared / "graphs" / file).graph
    ends = np.repeat(np.arange(read.vertices), read.degrees()), read.targets
    lengths = np.random.default_rng(1).integers(1, 256, read.edges).tolist()
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from(nodes := np.arange(read.vertices).astype(object))
    graph.add_weighted_edges_from(
        zip(*(nodes[end] for end in ends), lengths, strict=True), "length"
    )
    return graph


def calls_on(graph: nx.Graph) -> dict[str, Call]:
    """Each passes its keywords on, and takes all of a lazy result."""
    degree = graph.out_degree if graph.is_directed() else graph.degree
    hub, last = max(graph, key=degree), min(graph, key=degree)
    parts = nx.weakly_connected_components if graph.is_directed() else nx.connected_components
    calls: dict[str, Call] = {
        "components": lambda **by: list(parts(graph, **by)),
        "BFS lengths": lambda **by: nx.single_source_shortest_path_length(graph, hub, **by),
        "BFS paths": lambda **by: nx.single_source_shortest_path(graph, hub, **by),
        "BFS, one hop": lambda **by: nx.single_source_shortest_path_length(graph, last, 1, **by),
        "Dijkstra lengths": lambda **by: nx.shortest_path_length(graph, hub, None, "length", **by),
        "descendants": lambda **by: nx.descendants(graph, hub, **by),
        "has_path": lambda **by: nx.has_path(graph, hub, last, **by),
        "pagerank": lambda **by: nx.pagerank(graph, **by),
    }
    if graph.is_directed():
        calls["diameter, refused"] = lambda **by: refusal(nx.diameter, graph, **by)
    else:
        calls["spanning tree"] = lambda **by: nx.minimum_spanning_tree(graph, "length", **by)
    return calls


def refusal(function: Call, graph: nx.Graph, **by: str) -> Any:
    try:
        return function(graph, **by)
    except nx.NetworkXError as error:
        return str(error)


def timed(work: Call, **by: str) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work(**by)
    return time.perf_counter() - began, result


def forget(graph: nx.Graph) -> None:
    graph.__networkx_cache__.clear()


def start() -> None:
    """The imports, the device and one kernel."""
    small = nx.gnm_random_graph(300, 900, seed=1)
    nx.set_edge_attributes(small, 2, "length")
    seconds, _ = timed(calls_on(small)["BFS lengths"], backend="eegraph")
    print(f"The first call of the process, on a small graph: {seconds:.2f} s", flush=True)


def agrees(title: str, ours: Any, theirs: Any) -> bool:
    if title == "pagerank":  # NetworkX stops within this of the true ranks
        return sum(abs(ours[node] - rank) for node, rank in theirs.items()) < 6e-6 * len(ours)
    if title == "BFS paths":
        return all(len(ours[node]) == len(path) for node, path in theirs.items())
    return ours.adj == theirs.adj if isinstance(ours, nx.Graph) else ours == theirs


def compare_calls(name: str, graph: nx.Graph, verdict: harness.Verdict) -> None:
    print(f"\n{name:18}{'NetworkX':>12}{'first':>12}{'later':>12}{'trusted':>12}  (ms)")
    for title, call in calls_on(graph).items():
        theirs, expected = timed(call)
        _, found = timed(call, backend="eegraph")  # compiles or loads the kernel
        later = min(timed(call, backend="eegraph")[0] for _ in range(1 + (theirs < 1)))
        with nx.config.backends.eegraph(trust_cache=True):
            trusted = min(timed(call, backend="eegraph")[0] for _ in range(1 + (theirs < 1)))
        forget(graph)
        times = theirs, timed(call, backend="eegraph")[0], later, trusted
        print(f"{title:18}", *(f"{1e3 * one:11,.2f}" for one in times), flush=True)
        if not agrees(title, found, expected):
            verdict.holds(f"{title} agrees with NetworkX", False)


def compare_priority(name: str, graph: nx.Graph, verdict: harness.Verdict) -> None:
    """By turns, so that a busy machine slows both alike. The quickest of each counts."""
    for title, call in calls_on(graph).items():
        for state in ("unconverted", "resident"):
            if state == "resident":
                call(backend="eegraph")
            best, began = {False: math.inf, True: math.inf}, time.perf_counter()
            for turn in range(200):
                if turn >= 5 and time.perf_counter() - began > 2:
                    break
                for dispatched in best:
                    if state == "unconverted":
                        forget(graph)
                    nx.config.backend_priority.algos = ["eegraph"] * dispatched
                    best[dispatched] = min(best[dispatched], timed(call)[0])
            nx.config.backend_priority.algos = []
            verdict.holds(
                f"{name}, {title}, {state}: {best[True] / best[False]:.2f} of NetworkX's "
                f"{1e3 * best[False]:,.3f} ms",
                best[True] <= 1.1 * best[False] + DISPATCH_SECONDS,
            )


def compare_closeness(name: str, graph: nx.Graph, verdict: harness.Verdict) -> None:
    sample = np.random.default_rng(1).choice(len(graph), 32 * SAMPLE, replace=False).tolist()
    nx.closeness_centrality(nx.gnm_random_graph(2000, 20_000, seed=1), backend="eegraph")
    forget(graph)
    first, ours = timed(nx.closeness_centrality, G=graph, backend="eegraph")
    print(f"\n{name}, closeness of {len(graph):,} vertices: first {first:.2f} s", flush=True)
    if first < 30:
        later, _ = timed(nx.closeness_centrality, G=graph, backend="eegraph")
        print(f"later {later:.3f} s")
    inward = graph.reverse(copy=False) if graph.is_directed() else graph
    seconds, right = 0.0, True
    for node in sample[:SAMPLE]:
        spent, lengths = timed(nx.single_source_shortest_path_length, G=inward, source=node)
        expected = (len(lengths) - 1) ** 2 / (len(graph) - 1) / (sum(lengths.values()) or 1)
        seconds, right = seconds + spent, right and math.isclose(ours[node], expected)
    print(f"NetworkX ~{seconds / SAMPLE * len(graph):,.0f} s, from {SAMPLE} sources")
    verdict.holds("those sources agree with NetworkX", right)
    if find_spec("igraph"):
        import igraph

        peer = igraph.Graph(len(graph), list(graph.edges), directed=graph.is_directed())
        seconds, _ = timed(peer.closeness, vertices=sample, mode="in")
        print(f"igraph ~{seconds / len(sample) * len(graph):,.0f} s, from {len(sample)} sources")
    if name == "loc-gowalla" and nx.config.backends.eegraph.backend == "cuda":
        verdict.at_most("closeness once converted", later if first < 30 else first, 1, "s")


def time_measures(name: str, graph: nx.Graph, verdict: harness.Verdict) -> None:
    """A first call may compile and convert. The later ones include building the Python result."""
    alpha = 0.5 / max(degree for _, degree in graph.degree) ** 0.5
    calls = {
        "betweenness, k=30": partial(nx.betweenness_centrality, k=30),
        "Katz": partial(nx.katz_centrality, alpha=alpha),
        "triangles": nx.triangles,
        "ego_graph": partial(nx.ego_graph, n=len(graph) // 2),
        "eigenvector": nx.eigenvector_centrality,
        "HITS": nx.hits,
    }
    if graph.is_directed():
        del calls["triangles"]
    for title, call in calls.items():
        times = [1e3 * timed(call, G=graph, backend="eegraph")[0] for _ in range(7)]
        later, title_of_row = median(times[2:]), f"{name}, {title}"
        print(f"{title_of_row}: first {times[0]:,.0f} ms, later {later:,.1f} ms", flush=True)
        on_gpu = name == "loc-gowalla" and nx.config.backends.eegraph.backend == "cuda"
        if on_gpu and title in H100_MILLISECONDS:
            verdict.at_most(title_of_row, later, H100_MILLISECONDS[title], "ms")


def time_variants(path: Path, name: str, backend: str, **parameters: Any) -> tuple[float, Any]:
    """Prints each configuration in device memory, and gives the first's seconds and values."""
    problem = Problem(formats.load(path).graph, ALGORITHMS[name], tuple(sorted(parameters.items())))
    found = []
    for config in space.candidates(backend, problem, ("device",)):
        if name == "bc" and backend == "cuda" and not config.batch:  # a source at a time is slow
            continue
        asked = {"config": config.name, "backend": backend} | parameters
        with eegraph_tune.prepare(path, name, **asked) as ready:
            seconds, result = min((timed(ready.query) for _ in range(2)), key=itemgetter(0))
        found.append((seconds, result.values))
        np.testing.assert_allclose(result.values, found[0][1], rtol=1e-9)
        print(f"{path.stem}, {config.name}: {1e3 * seconds:,.2f} ms", flush=True)
    return found[0]


def compare_variants(options: argparse.Namespace, verdict: harness.Verdict) -> None:
    path = harness.graph_file("USA-road-NY", options)
    ours, values = time_variants(path, "bc", options.backend, weighted=True, pivots=256)
    theirs, peer = IGRAPH_SECONDS, f"{IGRAPH_MACHINE}, which is another machine"
    if find_spec("igraph"):
        import igraph

        graph = formats.load(path).graph
        ends = np.repeat(np.arange(graph.vertices), graph.degrees()), graph.targets
        once = ends[0] < ends[1]
        roads = igraph.Graph(graph.vertices, np.column_stack(ends)[once].tolist())
        sources = pivots_of(Problem(graph, ALGORITHMS["bc"], (("pivots", 256),))).tolist()
        weights, began = graph.weights[once].tolist(), time.process_time()
        expected = np.array(roads.betweenness(weights=weights, sources=sources))
        theirs, peer = time.process_time() - began, f"igraph {igraph.__version__} on one core here"
        verdict.holds("igraph agrees", np.allclose(values, expected * graph.vertices / 256))
    print(f"{peer}: {theirs:.1f} s of CPU time")
    if options.backend == "cuda":
        verdict.at_least("weighted BC, untuned, over igraph", theirs / ours, 50, "times")
    time_variants(harness.graph_file("loc-gowalla", options), "triangles", options.backend)


PARTS = {
    "calls": compare_calls,
    "priority": compare_priority,
    "closeness": compare_closeness,
    "measures": time_measures,
}


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("parts", nargs="+", choices=[*PARTS, "variants"])
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--graph", action="append", choices=GRAPHS)
    options, verdict = parser.parse_args(), harness.Verdict()
    nx.config.backends.eegraph.backend = options.backend
    warnings.simplefilter("ignore", eegraph_tune.TuneWarning)
    if parts := [PARTS[part] for part in options.parts if part in PARTS]:
        start()
    for name in options.graph or GRAPHS if parts else ():
        graph = graph_of(name, options)
        gc.freeze()  # or a collection, which takes a second on this graph, falls on some one call
        for part in parts:
            part(name, graph, verdict)
    if "variants" in options.parts:
        compare_variants(options, verdict)
    return verdict.status


if __name__ == "__main__":
    raise SystemExit(main())
