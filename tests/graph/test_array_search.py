import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csgraph, csr_array

from eegraph_tune.graph import array_search, parallel
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.traits import examine


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", ["kron", "urand", "grid"])
def test_the_levels_are_scipys_whether_pushed_or_pulled(kind, directed, monkeypatch):
    monkeypatch.setattr(parallel, "BLOCK", 64)
    monkeypatch.setattr(array_search, "_PULL_SPAN", 300)
    monkeypatch.setattr(array_search, "_PROBES", 2)
    graph = replace(generate(kind, 10), directed=directed)
    source = graph.max_degree_vertex
    arcs = np.ones(graph.edges), graph.targets.astype(np.int32), graph.offsets.astype(np.int32)
    hops = csgraph.dijkstra(csr_array(arcs, (graph.vertices,) * 2), indices=source, unweighted=True)
    order, starts, complete = array_search.by_level(graph, source)
    assert (complete, sorted(order)) == (True, np.flatnonzero(hops < np.inf).tolist())
    assert (hops[order] == starts.searchsorted(np.arange(len(order)), "right") - 1).all()
    assert examine(graph, [source], quickly=True) == examine(graph, [source])


def test_a_search_ends_with_its_budget():
    order, starts, complete = array_search.by_level(generate("grid", 10), 0, 10_000)
    assert (complete, len(starts), len(order) < 1024) == (False, 5, True)


def test_quick_traits_need_no_numba():
    code = """
import sys, numpy as np
from eegraph_tune.graph import csr, ids, traits
pair = csr.Graph(np.uint32([0, 1, 2]), np.uint32([1, 0]), None, False, ids.VertexIds(2))
print(len(traits.examine(pair, [0], quickly=True).walks[0].stretches), "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2 False\n"
