import numpy as np
import pytest

from eegraph_tune.errors import InputError
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.sampling import SAMPLERS, sample
from eegraph_tune.graph.traversal import traverse
from graph.examples import arcs_of, graph_of, mapped, untidy_graph

every_sampler = pytest.mark.parametrize("sampler", SAMPLERS)


@every_sampler
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("fraction", [1e-9, 0.05, 0.5, 0.99, 1])
def test_a_sample_is_the_induced_subgraph(either_size, tmp_path, sampler, directed, fraction):
    graph = mapped(untidy_graph(directed), tmp_path)
    drawn = sample(graph, fraction, 1, sampler, sources=[150, 2, 150])
    number = {vertex: place for place, vertex in enumerate(drawn.vertices.tolist())}
    assert list(number) == sorted(number) and {2, 150} <= set(number)
    assert len(number) == drawn.graph.vertices == max(2, round(fraction * 200))
    assert arcs_of(drawn.graph) == [
        (number[u], number[v], w) for u, v, w in arcs_of(graph) if u in number and v in number
    ]
    assert [drawn.graph.ids.label(place) for place in number.values()] == [v + 7 for v in number]
    assert drawn.graph.directed == directed
    assert drawn.graph.weights.dtype == graph.weights.dtype


@every_sampler
def test_every_size_of_a_tiny_graph_can_be_drawn(sampler):
    for vertices in range(1, 13):
        graph = graph_of([], vertices)
        for count in range(1, vertices + 1):
            for sources in ([], range(count), range(vertices - count, vertices)):
                chosen = set(sample(graph, count / vertices, 0, sampler, sources).vertices)
                assert len(chosen) == count and set(sources) <= chosen <= set(range(vertices))


@every_sampler
def test_the_seed_decides(sampler):
    graph = untidy_graph()
    one, again, other = (sample(graph, 0.2, s, sampler).vertices.tolist() for s in (1, 1, -2))
    assert one == again != other


def test_the_thesis_takes_half_from_the_lowest_fifth_and_each_part_evenly():
    graph = graph_of([], 100)
    draws = np.array([sample(graph, 0.2, seed, sources=[5]).vertices for seed in range(600)])
    assert ((draws < 20).sum(axis=1) == 10).all()
    shares = np.bincount(draws.ravel()) / len(draws)
    assert np.delete(shares[:20], 5) == pytest.approx(9 / 19, abs=0.08)
    assert shares[20:] == pytest.approx(10 / 80, abs=0.06)


@pytest.mark.parametrize("sampler", ["degree", "fire"])
def test_a_skewed_graph_keeps_its_hubs_and_about_its_mean_degree(sampler):
    graph = generate("kron", 14)
    part = sample(graph, 0.05, 0, sampler, [graph.max_degree_vertex]).graph
    assert 0.03 < part.edges / graph.edges < 0.08
    assert part.max_degree > 5 * part.edges / part.vertices


def test_a_fire_keeps_a_road_like_graph_connected_and_as_deep():
    graph, sources = generate("grid", 16), [300, 32896, 60000]
    drawn = sample(graph, 0.05, 0, "fire", sources)
    for source, own in zip(sources, drawn.vertices.searchsorted(sources).tolist(), strict=True):
        search = traverse(drawn.graph, own)
        assert search.reached == drawn.graph.vertices
        assert 1 <= search.depth / traverse(graph, source).depth < 1.5


@pytest.mark.parametrize(("fraction", "depth"), [(0.002, 1), (0.1, 99), (0.5, 300)])
def test_a_fire_follows_a_directed_tail_as_far_as_it_has_room(fraction, depth):
    star, tail = [(0, v) for v in range(1, 700)], [(v, v + 1) for v in range(699, 998)]
    drawn = sample(graph_of([*star, *tail], 1000, True), fraction, 0, "fire", [0])
    assert drawn.graph.vertices == fraction * 1000
    assert depth / 2 - 2 <= traverse(drawn.graph, 0).depth <= depth


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"fraction": fraction}, "fraction") for fraction in (0, -1, 1.5, float("nan"))]
    + [({"sampler": "snow"}, "thesis"), ({"sources": [200]}, "source 200")],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        sample(untidy_graph(), **{"fraction": 0.5, "seed": 0, **options})
