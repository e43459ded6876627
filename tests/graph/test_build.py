from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from eegraph_tune.errors import InputError
from eegraph_tune.graph import csr, parallel
from eegraph_tune.graph.arcs import Arcs, assemble
from eegraph_tune.graph.build import Builder, from_edges
from eegraph_tune.graph.ids import VertexIds
from graph.examples import arcs_of, graph_of

VERTEX = st.integers(0, 11)
EDGES = st.lists(st.tuples(VERTEX, VERTEX, st.sampled_from([1, 2, 300, -4, 0.5])), max_size=150)


def build_weights(*chunks):
    builder = Builder(directed=True)
    for source, chunk in enumerate(chunks):
        builder.add(np.full(len(chunk), source), np.arange(len(chunk)), chunk)
    return builder.finish(VertexIds(9)).graph.weights


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(EDGES, st.booleans(), st.booleans(), st.integers(1, 60))
def test_only_weighted_repeats_stay_and_opposite_edges_pair_up(
    either_size, edges, directed, weighted, chunk
):
    builder = Builder(directed, memory=200)
    for start in range(0, len(edges), chunk):
        sources, targets, weights = map(np.array, zip(*edges[start : start + chunk], strict=True))
        builder.add(sources, targets, weights if weighted else None)
    built = builder.finish(VertexIds(14))

    given = Counter(edges if weighted else {(u, v, None) for u, v, _ in edges})
    if not directed:
        given |= Counter({(v, u, w): times for (u, v, w), times in given.items()})
    arcs = list(given.elements())
    assert arcs_of(built.graph) == sorted(arcs)
    assert built.repeats == len(edges) - sum(directed or u <= v for u, v, _ in arcs)
    assert built.graph.vertices == 14


def test_matches_scipy_over_several_runs_of_full_size():
    rng = np.random.default_rng(0)
    sources, targets = (rng.random((2, 3 * parallel.BLOCK)) ** 4 * 50_000).astype(np.uint32)
    graph = from_edges(sources, targets, None, VertexIds(50_000), directed=True).graph
    expected = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(50_000,) * 2)
    assert np.array_equal(graph.offsets, expected.indptr)
    assert np.array_equal(graph.targets, expected.indices)


def test_one_pair_given_over_and_over(as_if_huge):
    graph = graph_of([(1, 2, weight % 7) for weight in range(900)], 4)
    assert arcs_of(graph) == sorted((1, 2, weight % 7) for weight in range(900))
    assert arcs_of(graph_of([(1, 2)] * 900, 4)) == [(1, 2, None)]


def test_chunks_may_come_from_threads_and_be_overwritten(as_if_huge):
    builder = Builder(directed=True, memory=0)

    def add(source):
        targets = np.arange(30, dtype=np.uint32)
        builder.add(np.full(30, source), targets, targets)
        targets[:] = 0

    parallel.each(add, range(30))
    expected = [(u, v, v) for u in range(30) for v in range(30)]
    assert arcs_of(builder.finish(VertexIds(30)).graph) == expected


@pytest.mark.parametrize(("limit", "dtype"), [(3, np.uint32), (2, np.uint64)])
def test_offset_width_follows_the_arcs_left_after_merging(monkeypatch, limit, dtype):
    monkeypatch.setattr(csr, "WIDE_OFFSETS_FROM", limit)
    assert graph_of([(0, 1)] * 5 + [(1, 0)], 2).offsets.dtype == dtype


@pytest.mark.parametrize(
    ("chunks", "dtype"),
    [
        ([[0.0, 255.0]], np.uint8),
        ([[256], [1]], np.uint32),
        ([[2**32]], np.int64),
        ([[1], [-1]], np.int64),
        ([[2**63 - 1]], np.int64),
        ([[2**63]], np.float32),
        ([[0.5, np.inf]], np.float32),
        ([[0.1]], np.float64),
        ([[1e300]], np.float64),
        ([[2**24 + 1], [0.5]], np.float64),
    ],
)
def test_weights_take_the_first_exact_type(chunks, dtype):
    weights = build_weights(*map(np.array, chunks))
    assert weights.dtype == dtype
    assert weights.tolist() == [weight for chunk in chunks for weight in chunk]


def test_negative_zero_is_zero():
    graph = graph_of([(0, 1, -0.0), (0, 1, 0.0), (0, 1, 0.5), (1, 0, -0.0)], 2)
    assert graph.weights.tobytes() == np.array([0, 0, 0.5, 0], np.float32).tobytes()


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [([[np.nan]], "NaN"), ([[2**53 + 1], [0.5]], "exactly"), ([[2**64 - 1]], "exactly")],
)
def test_weights_that_no_type_holds_are_refused(chunks, cause):
    with pytest.raises(InputError, match=cause):
        build_weights(*map(np.array, chunks))


def test_a_failing_block_does_not_leave_later_ones_waiting(as_if_huge):
    def block(row):
        if row == 3:
            raise MemoryError
        return Arcs(np.array([row]), np.array([0]))

    shape = {"most_arcs": 40, "weight_type": None, "ids": VertexIds(40), "directed": True}
    with pytest.raises(MemoryError):
        assemble(block, range(40), description="", **shape)
