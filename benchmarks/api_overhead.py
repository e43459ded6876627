"""Times queries on a resident graph through the Python API, against the profile's own figures.

A query may cost 10% or 50 us more than was profiled: query + download for a result on the host, and
the query alone for one that is left on the device. Converting a result to `values` comes on top.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import eegraph_tune
import harness
from eegraph_tune.formats import native

_SHARE, _SLACK = 0.1, 50e-6


def profiled(profile: eegraph_tune.Profile, algorithm: str) -> tuple[float, float]:
    """The seconds of the choice's query and download on the full graph."""
    wanted = (algorithm, profile.choices[algorithm], "full")
    trials = profile.to_dict()["trials"]
    trial = next(t for t in trials if (t["algorithm"], t["config"], t["on"]) == wanted)
    return trial["query_seconds"], trial["download_seconds"]


def mean_over(sources: list[Any], work: Callable[[Any], object]) -> float:
    """As in a profile: the median, over repeats, of the mean over the sources."""

    def sweep() -> None:
        for source in sources:
            work(source)

    return harness.median_seconds(sweep, 0.2) / len(sources)


def compare(verdict: harness.Verdict, title: str, seconds: float, promised: float) -> None:
    allowed = promised + max(_SHARE * promised, _SLACK)
    verdict.at_most(
        f"{title}, profiled at {promised * 1e6:.1f} us", seconds * 1e6, allowed * 1e6, "us"
    )


def time_queries(
    verdict: harness.Verdict, path: Path, profile: eegraph_tune.Profile, algorithm: str, cupy: bool
) -> None:
    query, download = profiled(profile, algorithm)
    sources = [None] if algorithm in ("cc", "pr") else profile.to_dict()["workload"]["sources"]
    with eegraph_tune.prepare(path, algorithm, profile=profile) as graph:
        print(f"{algorithm} by {graph.config}")
        compare(verdict, "query + download", mean_over(sources, graph.query), query + download)
        converted = mean_over(sources, lambda source: graph.query(source).values)
        print(f"       and converted to values: {converted * 1e6:.1f} us")
        if not cupy:
            return
        seconds = mean_over(sources, lambda source: graph.query(source, on_device=True))
        compare(verdict, "left on the device", seconds, query)
        there, here = graph.query(sources[0], on_device=True), graph.query(sources[0])
        graph.query(sources[-1])
    verdict.holds("that is a device array", hasattr(there.raw, "__cuda_array_interface__"))
    verdict.holds("it equals the host's result", np.array_equal(there.values, here.values))


def check_cupy_matrix(verdict: harness.Verdict, path: Path) -> None:
    import cupy
    from cupyx.scipy import sparse as cupy_sparse

    graph = native.read(path)
    arrays = (
        graph.weights.astype(np.float32),
        graph.targets.astype(np.int32),
        graph.offsets.astype(np.int32),
    )
    shape = (graph.vertices, graph.vertices)
    matrix = cupy_sparse.csr_matrix(tuple(map(cupy.asarray, arrays)), shape=shape)
    hops = eegraph_tune.run(matrix, "bfs", source=0, backend="cuda").values
    expected = sparse.csgraph.dijkstra(sparse.csr_array(arrays, shape), indices=0, unweighted=True)
    verdict.holds("BFS on a CuPy matrix equals SciPy's", np.array_equal(hops, expected))


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--graph", default="loc-gowalla")
    parser.add_argument("--algorithms", nargs="+", default=("bfs", "cc"))
    parser.add_argument("--budget", type=float, default=3, help="seconds of tuning, in all")
    parser.add_argument("--no-cupy", action="store_true", help="leave out what needs CuPy's arrays")
    options, verdict = parser.parse_args(), harness.Verdict()
    path = harness.graph_file(options.graph, options)
    with tempfile.TemporaryDirectory() as home:
        os.environ["EEGRAPH_TUNE_HOME"] = home
        profile = eegraph_tune.recommend(
            path,
            algorithms=options.algorithms,
            queries=1000,
            backend="cuda",
            memory="device",
            validate=True,
            budget=options.budget,
        )
        print(f"{options.graph} on {profile.to_dict()['device']['name']}")
        for algorithm in options.algorithms:
            time_queries(verdict, path, profile, algorithm, not options.no_cupy)
        if not options.no_cupy:
            check_cupy_matrix(verdict, path)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
