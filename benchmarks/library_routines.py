"""Times what people would otherwise call: SciPy, NetworKit on every core, and cuSPARSE.

Each routine is given its own graph structure ready-made, and its answer is compared with ours
where the two define the same thing.
"""

import ctypes
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array, triu

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import pivot_count
from eegraph_tune.algorithms.spmv import vector_of
from eegraph_tune.graph.csr import Graph
from harness import median_seconds

Times = dict[str, float]

_CSR_ALGORITHMS = (2, 3)
_FLOAT64 = 1
_LONG_SECONDS = 0.3


def matrix_of(graph: Graph) -> csr_array:
    rows = graph.targets.astype(np.int32), graph.offsets.astype(np.int32)
    return csr_array((graph.weights.astype(np.float64), *rows), shape=(graph.vertices,) * 2)


@lru_cache(maxsize=2)
def _network(graph: Graph, weighted: bool) -> Any:
    import networkit

    edges = triu(matrix_of(graph)).tocoo()
    ends = edges.row.astype(np.uint64), edges.col.astype(np.uint64)
    network = networkit.Graph(graph.vertices, weighted=weighted)
    network.addEdges((edges.data, ends) if weighted else ends)
    return network


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """A long routine runs once, and a short one is warmed up and repeated."""
    began = time.perf_counter()
    answer = work()
    first = time.perf_counter() - began
    return first if first > _LONG_SECONDS else min(first, median_seconds(work)), answer


def _agree(routine: str, same: bool) -> None:
    if not same:
        raise SystemExit(f"{routine} gave another answer")


def bc(problem: Problem, ours: np.ndarray) -> Times:
    """It draws as many sources, but its own."""
    from networkit.centrality import EstimateBetweenness

    network, count = _network(problem.graph, False), pivot_count(problem)
    seconds, _ = _timed(lambda: EstimateBetweenness(network, count, False, True).run())
    return {"NetworKit EstimateBetweenness": seconds}


def mis(problem: Problem, ours: np.ndarray) -> Times:
    from networkit.independentset import Luby

    network = _network(problem.graph, False)
    seconds, members = _timed(lambda: Luby().run(network))
    chosen = np.array(members, bool)
    covered = matrix_of(problem.graph) @ chosen.astype(float) > 0
    _agree("Luby", bool(np.all(covered != chosen)))
    return {"NetworKit Luby": seconds}


def msf(problem: Problem, ours: np.ndarray) -> Times:
    from networkit.graph import KruskalMSF

    upper, network = triu(matrix_of(problem.graph), format="csr"), _network(problem.graph, True)
    scipy_seconds, forest = _timed(lambda: csgraph.minimum_spanning_tree(upper))
    seconds, kruskal = _timed(lambda: KruskalMSF(network).run())
    _agree("Kruskal", forest.sum() == kruskal.getTotalWeight() == ours[:, 2].sum())
    return {"SciPy minimum_spanning_tree": scipy_seconds, "NetworKit KruskalMSF": seconds}


def spmv(problem: Problem, ours: np.ndarray) -> Times:
    matrix, vector = matrix_of(problem.graph), vector_of(problem)
    seconds, product = _timed(lambda: matrix @ vector)
    _agree("SciPy's product", np.allclose(product, ours, 1e-9, 0))
    return {"SciPy A @ x": seconds}


def apsp(problem: Problem, ours: np.ndarray) -> Times:
    from networkit.distance import APSP

    network = _network(problem.graph, True)
    seconds, done = _timed(lambda: APSP(network).run())
    pairs = np.random.default_rng(0).integers(len(ours), size=(1000, 2)).tolist()
    _agree("APSP", all(done.getDistance(u, v) == ours[u, v] for u, v in pairs))
    return {"NetworKit APSP": seconds}


def friends(problem: Problem, ours: np.ndarray) -> Times:
    """It only counts the common neighbours. Picking the best would come on top."""
    joined = matrix_of(problem.graph).astype(bool).astype(np.int32)
    seconds, common = _timed(lambda: joined @ joined)
    rows = np.flatnonzero(ours[:, 0, 1])[::997]
    _agree("SciPy's square", np.array_equal(common[rows, ours[rows, 0, 0]], ours[rows, 0, 1]))
    return {"SciPy A @ A": seconds}


ROUTINES = {routine.__name__: routine for routine in (bc, mis, msf, spmv, apsp, friends)}


def cusparse_spmv(problem: Problem, ours: np.ndarray) -> float:
    """One float64 product and the wait for it, by the quicker of cuSPARSE's CSR algorithms.

    Descriptors, buffers and preprocessing are made beforehand.
    """
    import cupy
    from cuda.pathfinder import load_nvidia_dynamic_lib
    from cupy_backends.cuda.libs import cusparse
    from cupyx.cusparse import DnVecDescriptor, SpMatDescriptor
    from cupyx.scipy.sparse import csr_matrix

    host = matrix_of(problem.graph)
    matrix = csr_matrix(
        tuple(map(cupy.asarray, (host.data, host.indices, host.indptr))), host.shape
    )
    x, y = cupy.asarray(vector_of(problem)), cupy.zeros(problem.graph.vertices)
    one, zero = np.ones(1), np.zeros(1)
    library = ctypes.CDLL(load_nvidia_dynamic_lib("cusparse").abs_path)
    handle, wait = (
        cupy.cuda.device.get_cusparse_handle(),
        cupy.cuda.get_current_stream().synchronize,
    )

    def seconds_by(algorithm: int) -> float:
        held = SpMatDescriptor.create(matrix), DnVecDescriptor.create(x), DnVecDescriptor.create(y)
        a, into = (held[0].desc, held[1].desc), held[2].desc
        call = handle, 0, one.ctypes.data, *a, zero.ctypes.data, into, _FLOAT64, algorithm
        buffer = cupy.empty(max(1, cusparse.spMV_bufferSize(*call)), np.uint8)
        call += (buffer.data.ptr,)
        if library.cusparseSpMV_preprocess(*map(ctypes.c_void_p, call)):
            raise SystemExit("cuSPARSE could not preprocess the matrix")
        seconds = median_seconds(lambda: (cusparse.spMV(*call), wait()))
        _agree("cuSPARSE", np.allclose(y.get(), ours, 1e-9, 0))
        return seconds

    return min(map(seconds_by, _CSR_ALGORITHMS))
