"""What the model is told of a query."""

import numpy as np
from scipy.sparse import csgraph, csr_array

from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.graph import array_search
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.transform import with_random_weights

GRAPH, SOURCE = with_random_weights(generate("urand", 10, 4), 1), 5


def limited(algorithm, **limit):
    ends = Ends.of([SOURCE])
    return QueryKind.of(Problem(GRAPH, ALGORITHMS[algorithm], tuple(limit.items()), ends=ends))


def distances(weights):
    arcs = weights.astype(float), GRAPH.targets.astype(np.int32), GRAPH.offsets.astype(np.int32)
    matrix = csr_array(arcs, (GRAPH.vertices,) * 2)
    matrix.eliminate_zeros()
    return csgraph.dijkstra(matrix, indices=SOURCE)


def test_a_depth_reaches_what_scipy_finds_and_reads_no_row_at_the_limit():
    hops = distances(np.ones(GRAPH.edges))
    expected = 3, (hops <= 2).sum(), GRAPH.degrees()[hops < 2].sum()
    assert limited("bfs", max_depth=2).together.reach == expected


def test_a_cutoff_reaches_what_scipy_finds():
    near = (distances(GRAPH.weights) <= 200).sum()
    assert 10 < near <= limited("sssp", cutoff=200).together.reach.vertices < 1.5 * near
    wide = np.isfinite(distances(GRAPH.weights >= 180)).sum()
    assert 10 < wide == limited("sswp", cutoff=180).together.reach.vertices < GRAPH.vertices


def test_a_limit_that_is_too_far_to_probe_counts_as_none(monkeypatch):
    monkeypatch.setattr(array_search, "_LIMITED_BUDGET", 10_000)
    assert limited("bfs", max_depth=50).together.reach is None


def test_only_parameters_that_no_corpus_varies_are_unmodelled():
    assert QueryKind("pr", (("damping", 0.5), ("tolerance", 1e-4))).unmodelled == ["damping"]
    assert QueryKind("bc", (("pivots", 9),)).unmodelled == []
