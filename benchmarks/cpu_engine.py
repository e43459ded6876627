"""Times the CPU engine against SciPy, and the compiling of its kernels.

    python benchmarks/cpu_engine.py           both; exits with 1 on a miss or a wrong answer
    python benchmarks/cpu_engine.py --all     also lists every configuration of every algorithm

The graph is Kronecker, undirected, without loops, with weights 1..255; the source is its largest
hub. The engine's time is a query and its download. SciPy is given its best case: a prebuilt float64
matrix, the faster of its calls, for BFS only the order of visits, and for MSF each edge once. Each
time is the best of a few runs, and every answer is checked. APSP and Friends, whose work is far
from linear, run on a smaller graph of the same kind, and BC from a few pivots.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from scipy.sparse import csgraph, csr_array, triu

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import CORE, PLAIN
from eegraph_tune.algorithms.spmv import vector_of
from eegraph_tune.engines import space
from eegraph_tune.engines.base import Engine, EngineOptions, Runner
from eegraph_tune.engines.cpu.engine import CpuEngine
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.support import host

LEAST_SPEEDUP = 2
MOST_COMPILE_SECONDS = 25
MOST_LOAD_SECONDS = 3

WITHOUT_TARGET = ("spmv",)
"""SciPy runs the same loop, so only more cores can gain on it."""
LARGEST_SCALES = {"apsp": 12, "friends": 15}
PARAMETERS = {"bc": (("pivots", 8),)}


@cache
def kronecker(scale: int) -> Graph:
    return with_random_weights(generate("kron", scale), 1)


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


@cache
def scipy_calls(graph: Graph) -> dict[str, list[Callable[[], object]]]:
    """The matrix is symmetric, so `directed=True` is right, and spares SciPy a transpose."""
    assert graph.weights is not None
    parts = graph.weights.astype(np.float64), graph.targets.astype(np.int32)
    matrix = csr_array((*parts, graph.offsets.astype(np.int32)), shape=(graph.vertices,) * 2)
    hub = graph.max_degree_vertex
    return {
        "bfs": [partial(csgraph.breadth_first_order, matrix, hub, return_predecessors=False)],
        "sssp": [partial(csgraph.dijkstra, matrix, indices=hub)],
        "cc": [
            partial(csgraph.connected_components, matrix, connection=connection)
            for connection in ("strong", "weak")
        ],
        "msf": [partial(csgraph.minimum_spanning_tree, triu(matrix, format="csr"))],
        "spmv": [partial(matrix.dot, vector_of(Problem(graph, PLAIN["spmv"])))],
        "apsp": [partial(csgraph.dijkstra, matrix)],
    }


def answer(runner: Runner, source: int) -> np.ndarray:
    runner.query(source)
    return runner.download()


def engine_seconds(engine: Engine, problem: Problem, repeats: int) -> dict[str, float]:
    """Each standard configuration's time, the fastest first."""
    source, seconds = problem.graph.max_degree_vertex, {}
    verify = problem.algorithm.verifier(problem, source)
    configs = space.candidates("cpu", problem, engine.info().memory_modes)
    engine.start(problem, configs)
    for config in configs:
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            seconds[config.name] = best_seconds(partial(answer, runner, source), repeats)
            if fault := verify(runner.download()):
                sys.exit(f"{problem.algorithm.title} by {config.name} is wrong: {fault}")
    return dict(sorted(seconds.items(), key=lambda entry: entry[1]))


def race(scale: int, threads: int, repeats: int, everything: bool) -> bool:
    met, shown = True, None
    with CpuEngine(EngineOptions("cpu"), ThreadPool(threads)) as engine:
        for name in PLAIN if everything else scipy_calls(kronecker(scale)):
            algorithm, size = PLAIN[name], min(scale, LARGEST_SCALES.get(name, scale))
            graph = kronecker(size)
            if graph is not shown:
                print(f"kron{size}: {graph.edges:,} arcs; {engine.info().name}")
                shown = graph
            problem = Problem(graph, algorithm, parameters=PARAMETERS.get(name, ()))
            seconds = engine_seconds(engine, problem, repeats)
            for config in list(seconds)[: None if everything else 1]:
                print(f"{algorithm.title:9}{seconds[config] * 1e3:9.1f} ms  {config}")
            if calls := scipy_calls(graph).get(name):
                theirs = min(best_seconds(call, repeats) for call in calls)
                met &= judged(name, theirs, min(seconds.values()))
    return met


def judged(name: str, theirs: float, ours: float) -> bool:
    """Print SciPy's time, and say whether the target, if there is one, is met."""
    line = f"{'':9}{theirs * 1e3:9.1f} ms  SciPy: {theirs / ours:.1f} times as long"
    if name in WITHOUT_TARGET:
        print(line, flush=True)
        return True
    met = theirs / ours >= LEAST_SPEEDUP
    print(f"{line} (target: {LEAST_SPEEDUP} or more)  {'ok' if met else 'MISSED'}", flush=True)
    return met


def start_up_seconds(folder: str, threads: int) -> float:
    """The time until all of the thesis's five can run, with kernels kept in `folder`."""
    os.environ["EEGRAPH_TUNE_CACHE"] = folder
    graph = kronecker(4)
    problems = [Problem(graph, algorithm) for algorithm in CORE.values()]
    start = time.perf_counter()
    with CpuEngine(EngineOptions("cpu"), ThreadPool(threads)) as engine:
        engine.precompile(problems)
        for problem in problems:
            engine.start(problem, space.candidates("cpu", problem, engine.info().memory_modes))
    return time.perf_counter() - start


def start_up(threads: int) -> bool:
    context, met = multiprocessing.get_context("spawn"), True
    with (
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh,
        tempfile.TemporaryDirectory() as caches,
    ):
        for title, folder, cores, most in (
            ("compiling on 1 core", "alone", 1, MOST_COMPILE_SECONDS),
            (f"compiling on {threads} cores", "together", threads, MOST_COMPILE_SECONDS),
            ("loading from the cache", "together", threads, MOST_LOAD_SECONDS),
        ):
            seconds = fresh.submit(start_up_seconds, f"{caches}/{folder}", cores).result()
            verdict = "ok" if seconds <= most else "MISSED"
            print(f"{title:24}{seconds:5.1f} s  (target: {most} or less)  {verdict}", flush=True)
            met &= seconds <= most
    return met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scale", type=int, default=20)
    parser.add_argument("--threads", type=int, default=min(2, host.cores()))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--all", action="store_true", help="list every configuration")
    options = parser.parse_args()
    fast = race(options.scale, options.threads, options.repeats, options.all)
    return 0 if start_up(options.threads) and fast else 1


if __name__ == "__main__":
    sys.exit(main())
