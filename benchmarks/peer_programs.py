"""Times other people's GPU code: cuSPARSE through CuPy, and programs in a folder.

The folder may hold `tigr-bfs`, `tigr-sssp`, `tigr-sswp` and `ecl-cc`, built from their authors'
sources. Neither system uses managed memory. Each time is the one that the program reports.
"""

import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.graph.csr import Graph
from harness import median_seconds

_TIGR_INFINITY = 2**32 - 2

DAMPING = 0.85


def cusparse_pagerank(problem: Problem) -> tuple[float, int, np.ndarray]:
    """Seconds, steps and ranks of float32 power iteration on an undirected graph.

    The timed loop is handed its number of steps and each step's teleport share, so it pays for
    neither the stopping test nor the sum over sinks.
    """
    import cupy
    from cupyx.scipy.sparse import csr_matrix

    graph, count = problem.graph, problem.graph.vertices
    degrees = cupy.asarray(graph.degrees().astype(np.float32))
    columns = cupy.asarray(graph.targets.view(np.int32))
    parts = (DAMPING / degrees)[columns], columns, cupy.asarray(graph.offsets.view(np.int32))
    matrix = csr_matrix(parts, shape=(count, count))
    matrix.has_canonical_format = True
    rank, shares, error = cupy.full(count, 1 / count, np.float32), [], np.inf
    while error > problem.parameter("tolerance") and len(shares) < 200:
        in_sinks = float(cupy.where(degrees == 0, rank, 0).sum(dtype=np.float64))
        shares.append(np.float32((1 - DAMPING + DAMPING * in_sinks) / count))
        previous, rank = rank, matrix @ rank + shares[-1]
        error = float(abs(rank - previous).sum(dtype=np.float64)) * DAMPING / (1 - DAMPING)

    def iterate() -> None:
        ranks = cupy.full(count, 1 / count, np.float32)
        for share in shares:
            ranks = matrix @ ranks
            ranks += share
        cupy.cuda.get_current_stream().synchronize()

    return median_seconds(iterate), len(shares), rank.get().astype(np.float64)


def tigr(program: Path, graph: Graph, source: int, scratch: Path) -> tuple[float, np.ndarray]:
    """Seconds, and the values with this project's infinity. Tigr omits a tail of lone vertices."""
    edges, answer = scratch / "edges.txt", scratch / "answer.txt"
    if not edges.exists():
        tails = np.repeat(np.arange(graph.vertices, dtype=np.uint32), graph.degrees())
        # Tigr takes ids to start at 1 unless it meets a 0; a loop there changes no answer.
        columns = [np.insert(part, 0, 0) for part in (tails, graph.targets, graph.weights)]
        table = pyarrow.table(columns, names=["u", "v", "w"])
        csv.write_csv(table, edges, csv.WriteOptions(include_header=False, delimiter=" "))
    said = _run(program, "--input", edges, "--source", source, "--output", answer)
    values = np.loadtxt(answer, np.uint32, usecols=1)
    unreached = 0 if program.name.endswith("sswp") else _TIGR_INFINITY
    values = np.pad(values, (0, graph.vertices - len(values)), constant_values=unreached)
    values[values == _TIGR_INFINITY] += 1
    return _number(r"finished in (\S+) \(ms\)", said) / 1e3, values


def ecl_cc(program: Path, graph: Graph, scratch: Path) -> tuple[float, int]:
    """Seconds, and the number of components. The program also checks its own labels."""
    path = scratch / "graph.egr"
    with path.open("wb") as file:
        for array in (np.array([graph.vertices, graph.edges]), graph.offsets, graph.targets):
            array.astype(np.int32).tofile(file)
    most = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (most, most))  # its check recurses
    said = _run(program, path)
    return _number(r"compute time: (\S+) s", said), int(_number(r"components: (\d+)", said))


def _run(*arguments: object) -> str:
    env = os.environ | {"CUDA_MODULE_LOADING": "EAGER"}  # or the clock would include loading
    command = list(map(str, arguments))
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout


def _number(pattern: str, text: str) -> float:
    return float(re.findall(pattern, text)[0])
