import numpy as np
import pytest

from eegraph_tune.graph import traversal
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.sources import choose_sources, reach
from eegraph_tune.graph.traversal import Traversal, traverse
from graph.examples import graph_of, level_sizes, mapped, untidy_graph


@pytest.mark.parametrize("directed", [True, False])
def test_levels_match_scipy(either_size, tmp_path, directed):
    graph = mapped(untidy_graph(directed, vertices=601), tmp_path)
    for source in range(0, graph.vertices, 15):
        sizes = level_sizes(graph, source)
        assert traverse(graph, source) == Traversal(sizes.sum(), len(sizes) - 1, sizes.max(), True)
        assert reach(graph, source) == sizes.sum()


def test_a_spent_budget_gives_lower_bounds(either_size):
    graph = untidy_graph(directed=False, vertices=601, edges=3000)
    whole = traverse(graph, 300)
    parts = [traverse(graph, 300, 2**power) for power in range(20)]
    assert not parts[0].complete and parts[-1] == whole
    for part in parts:
        assert part == whole or not part.complete
        assert part.reached <= whole.reached and part.depth <= whole.depth
        assert part.widest_level <= whole.widest_level


def test_pulling_finishes_on_a_budget_that_pushing_could_not(monkeypatch):
    graph = generate("kron", 17)
    assert traverse(graph, graph.max_degree_vertex, graph.edges // 4).complete
    monkeypatch.setattr(traversal, "_WIDE_SHARE", 1)
    assert not traverse(graph, graph.max_degree_vertex, graph.edges // 4).complete


def test_a_source_outside_the_graph_is_refused():
    with pytest.raises(IndexError):
        reach(graph_of([], 3), 3)


@pytest.mark.parametrize("seed", range(5))
def test_sources_avoid_a_hub_that_leads_nowhere(either_size, seed):
    ring = [(v, (v + 1) % 700) for v in range(700)]
    star = [(700, v) for v in range(701, 800)]
    sources = choose_sources(graph_of(ring + star, 2000), 3, seed)
    assert len(set(sources)) == 3 and max(sources) < 700


def test_sources_are_seeded_and_well_connected_but_not_just_the_hubs():
    graph = generate("kron", 12)
    assert choose_sources(graph, 3, 1) == choose_sources(graph, 3, 1)
    sources = [source for seed in range(10) for source in choose_sources(graph, 3, seed)]
    assert all(type(source) is int for source in sources)
    assert len(set(sources)) > 15
    assert np.median(graph.degrees()[sources]) > 5 * graph.edges / graph.vertices


@pytest.mark.parametrize(
    ("edges", "vertices", "expected"), [([], 0, []), ([], 2, [0, 1]), ([(4, 1)], 9, [4])]
)
def test_tiny_graphs_give_the_sources_they_have(edges, vertices, expected):
    assert choose_sources(graph_of(edges, vertices)) == expected
