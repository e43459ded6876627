from dataclasses import replace

import numpy as np
import pytest

from eegraph_tune.graph import fingerprint as module
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import host
from graph.examples import graph_of, mapped, untidy_graph

EDGES = [(0, 1, 3), (1, 0, 3), (2, 2, 0.5)]


def with_ids(graph, labels, dtype=np.int64):
    return replace(graph, ids=VertexIds(len(labels), listed=np.array(labels, dtype)))


def test_fingerprints_never_change_between_versions():
    graph = graph_of(EDGES, 3)
    names = with_ids(graph, ["a", "b", "é"], np.dtypes.StringDType())
    assert fingerprint(graph) == "725f963ce72131aef32defd3925b101b"
    assert fingerprint(with_ids(graph, [-5, 0, 2**40])) == "4f3e9e590c4a188ca1d2772704c03592"
    assert fingerprint(names) == "44f2838600ca038987afe0fb0eccec41"
    assert fingerprint(generate("mesh", 18)) == "1fbf70efb0b69235cb2c939e52e50b09"


@pytest.mark.parametrize("block", [16, 1 << 20])
def test_storage_does_not_matter(monkeypatch, tmp_path, block):
    monkeypatch.setattr(module, "_BLOCK", block)
    graph = untidy_graph()
    expected = fingerprint(graph)
    monkeypatch.setattr(host, "cores", lambda: 7)
    same = [
        mapped(graph, tmp_path),
        replace(graph, offsets=graph.offsets.astype(np.uint64)),
        replace(graph, weights=graph.weights.astype(np.float64)),
        with_ids(graph, range(7, 207)),
        with_ids(graph, range(7, 207), np.uint64),
    ]
    assert {fingerprint(other) for other in same} == {expected}


def test_every_difference_matters():
    graph = graph_of(EDGES, 3)
    different = [
        graph,
        graph_of(EDGES, 4),
        graph_of([*EDGES[:2], (2, 1, 0.5)], 3),
        graph_of([*EDGES[:2], (1, 2, 0.5)], 3),
        graph_of([*EDGES[:2], (2, 2, 0.25)], 3),
        replace(graph, weights=graph.weights.view(np.uint32)),
        replace(graph, weights=None),
        replace(graph, directed=False),
        replace(graph, ids=VertexIds(3, first=1)),
        with_ids(graph, [0, 1, 3]),
        with_ids(graph, [0, 2, 3]),
        with_ids(graph, [-4, -2, -1]),
        with_ids(graph, [2**64 - 4, 2**64 - 2, 2**64 - 1], np.uint64),
        with_ids(graph, ["a", "b", "cd"], np.dtypes.StringDType()),
        with_ids(graph, ["a", "bc", "d"], np.dtypes.StringDType()),
    ]
    assert len({fingerprint(other) for other in different}) == len(different)
