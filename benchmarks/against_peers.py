"""Compares what `recommend --queries 1000 --validate` returns with the fastest peer, on a GPU.

Graphs are undirected, without loops, with weights 1..255; the source is the largest hub. Times are
of a query on a resident graph, and every answer is verified. cuSPARSE and `sync-dd` are timed in
the same run, and so are the programs in `--peers` (see peer_programs.py), on the graphs for which
they have a recorded figure. The other peers' times are the recorded ones below, from an H100.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import harness
import peer_programs
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem, Verifier
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.engine import CudaEngine

GRAPHS = ("loc-gowalla", "cnr-2000", "USA-road-FLA", "kron20", "kron22", "urand22")

RECORDED_MILLISECONDS: dict[tuple[str, str], tuple[float, ...]] = {
    ("bfs", "Gunrock"): (0.92, 2.35, 173, 2.15, 6.42, 5.08),
    ("bfs", "Tigr"): (0.40, 0.85, 32.7, 0.94),
    ("bfs", "EEGraph"): (0.47, 1.08, 38.8, 1.25),
    ("sssp", "Gunrock"): (2.42, 12.4, 108, 6.16, 18.3, 32.7),
    ("sssp", "Tigr"): (1.02, 3.00, 41.8),
    ("sswp", "Tigr"): (1.17, 1.32, 79.7),
    ("cc", "ECL-CC"): (0.13, 0.28, 0.15, 0.58, 2.32, 3.83),
}
"""In the order of GRAPHS; a short row was not run on the rest."""

LEAST_RATIO = {"bfs": 4, "cc": 1.5, "pr": 1.5, "sssp": 3, "sswp": 3}


def recorded(algorithm: str, peer: str, graph: str) -> float | None:
    milliseconds = dict(zip(GRAPHS, RECORDED_MILLISECONDS[algorithm, peer], strict=False))
    return milliseconds[graph] / 1e3 if graph in milliseconds else None


def copy_rate(engine: CudaEngine) -> float:
    """Bytes a second, read and written, of a large copy within the device."""
    context, size = engine.context, 2**30
    arena = context.allocator.on_device({"from": size, "into": size})

    def copy() -> None:
        context.device.copy(arena.pointers["into"], arena.pointers["from"], size, context.stream)
        context.wait()

    seconds = harness.median_seconds(copy)
    arena.close()
    return 2 * size / seconds


def timed(engine: CudaEngine, problem: Problem, config: Config) -> tuple[float, int, np.ndarray]:
    """A query's seconds, the arcs that it read, and its result."""
    hub = problem.graph.max_degree_vertex
    engine.start(problem, [config])
    with engine.place(problem, config) as placed, placed.bind(config) as runner:
        seconds = harness.median_seconds(lambda: runner.query(hub))
        return seconds, engine.context.report.arcs, runner.download()


def peer_seconds(
    name: str, problem: Problem, ours: np.ndarray, verify: Verifier, folder: Path | None, work: Path
) -> dict[str, float]:
    """Every peer's time. One whose answer is wrong is reported and left out."""
    graph, algorithm = problem.graph, problem.algorithm.name
    found = {
        f"{peer} (recorded)": seconds
        for key, peer in RECORDED_MILLISECONDS
        if key == algorithm and (seconds := recorded(key, peer, name))
    }
    tigr, ecl = (folder and folder / file for file in (f"tigr-{algorithm}", "ecl-cc"))
    try:
        if algorithm == "pr":
            seconds, steps, ranks = peer_programs.cusparse_pagerank(problem)
            peer, fault = f"cuSPARSE ({steps} steps)", verify(ranks)
        elif "Tigr (recorded)" in found and tigr and tigr.exists():
            seconds, values = peer_programs.tigr(tigr, graph, graph.max_degree_vertex, work)
            peer, fault = "Tigr", verify(values)
        elif "ECL-CC (recorded)" in found and ecl and ecl.exists():
            seconds, parts = peer_programs.ecl_cc(ecl, graph, work)
            right = parts == np.count_nonzero(ours == np.arange(graph.vertices))
            peer, fault = "ECL-CC", None if right else f"it counts {parts} components"
        else:
            return found
    except subprocess.CalledProcessError as error:
        peer, fault = "A peer", f"{error} {error.stderr}"
    if fault:
        print(f"  {peer} is wrong on {name}: {fault}")
    return found if fault else found | {peer: seconds}


def compare(
    engine: CudaEngine, name: str, path: Path, peers: Path | None, rate: float
) -> dict[str, float]:
    """Print one graph's rows, and return each algorithm's ratio to its fastest peer."""
    graph, ratios = formats.load(path).graph, {}
    hub = graph.max_degree_vertex
    rivalled = {key for key, peer in RECORDED_MILLISECONDS if recorded(key, peer, name)} | {"pr"}
    problems = {key: Problem(graph, one) for key, one in CORE.items() if key in rivalled}
    with ThreadPoolExecutor() as pool, tempfile.TemporaryDirectory() as work:
        checks = {key: pool.submit(p.algorithm.verifier, p, hub) for key, p in problems.items()}
        tuning = "--queries", 1000, "--validate", "--source", graph.ids.label(hub)
        chosen_ones = (f"--algorithm={key}" for key in problems)
        wall, profile = harness.recommend(path, "--backend", "cuda", *tuning, *chosen_ones)
        print(f"{name}: {graph.edges:,} arcs, tuned in {wall:.0f} s")
        for chosen in profile["recommendations"]:
            problem, verify = problems[chosen["algorithm"]], checks[chosen["algorithm"]].result()
            algorithm, config = problem.algorithm, Config.parse(chosen["config"]["name"])
            seconds, arcs, values = timed(engine, problem, config)
            thesis, _, theirs = timed(engine, problem, space.resolve("cuda", algorithm, "sync-dd"))
            if fault := verify(values) or verify(theirs):
                sys.exit(f"{algorithm.title} is wrong on {name}: {fault}")
            rivals = peer_seconds(name, problem, values, verify, peers, Path(work))
            ratios[algorithm.name] = min(rivals.values(), default=0) / seconds
            # Each arc read costs its target, its weight and one value at its far end.
            moved = arcs * (8 + algorithm.uses_weights) + graph.offsets.nbytes + values.nbytes
            print(
                f"  {algorithm.title:9}{seconds * 1e3:7.3f} ms {graph.edges / seconds / 1e9:6.1f} "
                f"G arcs/s {moved / seconds / rate:4.0%} of bandwidth  {config.name}\n"
                f"  {'':9}{ratios[algorithm.name]:7.1f} x  sync-dd {thesis * 1e3:.3g}",
                *(f"{peer} {theirs * 1e3:.3g}" for peer, theirs in rivals.items()),
                f"selection error {chosen['validation']['selection_error']}",
                sep="; ",
                flush=True,
            )
    return ratios


def one_bfs(engine: CudaEngine, path: Path, verdict: harness.Verdict) -> None:
    """From a graph in ordinary host memory to hops in ordinary host memory."""
    graph = formats.load(path).graph
    problem, times = Problem(graph, CORE["bfs"]), []
    config = space.candidates("cuda", problem, ("device",))[0]
    allocator, hub = engine.context.allocator, graph.max_degree_vertex
    engine.start(problem, [config])
    allocator.peak = 0
    for _ in range(7):
        began = time.perf_counter()
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            runner.query(hub)
            runner.download()
            times.append(time.perf_counter() - began)
    print(f"One BFS on {path.stem}: the first took {times[0] * 1e3:.1f} ms")
    verdict.at_most("one BFS with setup and download", median(times) * 1e3, 30, "ms")
    state = allocator.peak - graph.offsets.nbytes - graph.targets.nbytes
    verdict.at_most("its device memory beyond CSR", state / graph.vertices, 16, "bytes a vertex")


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--peers", type=Path, help="a folder of peers' programs")
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=GRAPHS)
    options, verdict = parser.parse_args(), harness.Verdict()
    with open_engine(EngineOptions("cuda")) as engine:
        assert isinstance(engine, CudaEngine)
        rate = copy_rate(engine)
        print(f"{engine.info().name}, {engine.info().driver}: copies at {rate / 1e12:.2f} TB/s")
        paths = {name: harness.graph_file(name, options) for name in options.graphs}
        if "kron22" in paths:
            one_bfs(engine, paths["kron22"], verdict)
        rows = [compare(engine, name, path, options.peers, rate) for name, path in paths.items()]
    for key, least in LEAST_RATIO.items():
        if ratios := [row[key] for row in rows if key in row]:
            verdict.at_least(f"{key}, geometric mean", geometric_mean(ratios), least, "x")
            verdict.at_least(f"{key}, worst case", min(ratios), 1, "x")
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
