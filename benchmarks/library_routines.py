"""Times what people would otherwise call: SciPy, NetworKit on every core, and cuSPARSE.

Each routine is given its own graph structure ready-made, and its answer is compared with ours
where the two define the same thing.
"""

import ctypes
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array, triu

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import pivot_count
from eegraph_tune.algorithms.spmv import vector_of
from eegraph_tune.graph.csr import Graph
from harness import CLOCK, median_seconds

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
    began = CLOCK()
    answer = work()
    first = CLOCK() - began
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
    joined = [(u, v) for u, v in pairs if ours[u, v] < np.iinfo(ours.dtype).max]
    _agree("APSP", all(done.getDistance(u, v) == ours[u, v] for u, v in joined))
    return {"NetworKit APSP": seconds}


def friends(problem: Problem, ours: np.ndarray) -> Times:
    """It only counts the common neighbours. Picking the best would come on top."""
    joined = matrix_of(problem.graph).astype(bool).astype(np.int32)
    seconds, common = _timed(lambda: joined @ joined)
    rows = np.flatnonzero(ours[:, 0, 1])[::997]
    _agree("SciPy's square", np.array_equal(common[rows, ours[rows, 0, 0]], ours[rows, 0, 1]))
    return {"SciPy A @ A": seconds}


def bfs(problem: Problem, ours: np.ndarray) -> Times:
    """It gives only the order of its visits."""
    matrix, source = matrix_of(problem.graph), int(ours.argmin())
    seconds, order = _timed(lambda: csgraph.breadth_first_order(matrix, source, True, False))
    _agree("SciPy's BFS", len(order) == (ours <= len(ours)).sum())
    return {"SciPy breadth_first_order": seconds}


def sssp(problem: Problem, ours: np.ndarray) -> Times:
    matrix, source = matrix_of(problem.graph), int(ours.argmin())
    seconds, found = _timed(lambda: csgraph.dijkstra(matrix, indices=source))
    _agree("SciPy's Dijkstra", np.array_equal(found[found < np.inf], ours[found < np.inf]))
    return {"SciPy dijkstra": seconds}


def cc(problem: Problem, ours: np.ndarray) -> Times:
    matrix = matrix_of(problem.graph)
    seconds, (count, _) = _timed(lambda: csgraph.connected_components(matrix, connection="strong"))
    _agree("SciPy's components", count == len(np.unique(ours)))
    return {"SciPy connected_components": seconds}


def pr(problem: Problem, ours: np.ndarray) -> Times:
    """It stops by a rule of its own, here at a change in L1 that about meets our tolerance."""
    from networkit.centrality import Norm, PageRank

    ranks = PageRank(_network(problem.graph, False), 0.85, 1.8e-5)
    ranks.norm = Norm.L1_NORM
    return {"NetworKit PageRank": _timed(ranks.run)[0]}


def triangles(problem: Problem, ours: np.ndarray) -> Times:
    """It gives clustering coefficients, which are the triangles over the pairs of neighbours."""
    from networkit.centrality import LocalClusteringCoefficient

    network, degrees = _network(problem.graph, False), problem.graph.degrees().astype(float)
    seconds, done = _timed(lambda: LocalClusteringCoefficient(network, True).run())
    _agree("Clustering", np.allclose(done.scores() * degrees * (degrees - 1) / 2, ours))
    return {"NetworKit LocalClusteringCoefficient": seconds}


ROUTINES = {
    routine.__name__: routine
    for routine in (bfs, sssp, cc, pr, bc, mis, msf, spmv, apsp, friends, triangles)
}


def bidirectional(graph: Graph, weighted: bool) -> Callable[[int, int], float]:
    """NetworKit's search for one pair's path, which gives its length.

    Each pair gets a new search, since in NetworKit 11.3 one that is given new ends can hang.
    """
    from networkit.distance import BidirectionalBFS, BidirectionalDijkstra

    network, kind = _network(graph, True), BidirectionalDijkstra if weighted else BidirectionalBFS

    def length(source: int, target: int) -> float:
        (search := kind(network, source, target, True)).run()
        search.getPath()
        return search.getDistance()

    return length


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
