"""`query_many`, and a query's limits, targets and paths."""

import math

import networkx as nx
import numpy as np
import pytest

import eegraph_tune
from eegraph_tune import InputError


@pytest.fixture(scope="module")
def made():
    graph = nx.relabel_nodes(nx.gnm_random_graph(40, 90, 3, directed=True), lambda v: (v, "x"))
    for place, edge in enumerate(graph.edges):
        graph.edges[edge]["weight"] = place % 4
    return graph


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def graph(made, request):
    with eegraph_tune.prepare(made, "sssp", backend=request.param) as prepared:
        yield prepared


SOURCES = [(vertex, "x") for vertex in (0, 5, 0, 30)]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("cutoff", [None, 2])
def test_rows(made, graph, reverse, cutoff):
    frame = graph.query_many(SOURCES, cutoff=cutoff, reverse=reverse).to_pandas()
    view = made.reverse() if reverse else made
    found = [nx.single_source_dijkstra_path_length(view, one, cutoff) for one in SOURCES]
    rows = [(s, v, one[v]) for s, one in zip(SOURCES, found, strict=True) for v in made if v in one]
    assert list(frame.columns) == ["source", "vertex", "value"]
    assert list(frame.itertuples(index=False, name=None)) == rows


def test_paths_are_best_ones(made, graph):
    many = graph.query_many(SOURCES, predecessors=True)
    for source in SOURCES:
        one = graph.query(source, predecessors=True)
        lengths = nx.single_source_dijkstra_path_length(made, source)
        assert one.to_dict() == dict.fromkeys(made, math.inf) | lengths
        for vertex in made:
            path = one.path_to(vertex)
            assert path == many.path_to(vertex, source)
            assert (path is None) == (vertex not in lengths)
            if path:
                assert (path[0], path[-1]) == (source, vertex)
                assert nx.path_weight(made, path, "weight") == lengths[vertex]


def test_the_nearest_source_starts_each_path(made, graph):
    result = graph.query_many(SOURCES, nearest=True, predecessors=True)
    lengths = nx.multi_source_dijkstra_path_length(made, set(SOURCES))
    frame = result.to_pandas()
    assert dict(zip(frame.vertex, frame.value, strict=True)) == lengths
    assert [result.path_to(vertex)[0] for vertex in frame.vertex] == list(frame.source)


def test_plain_queries_go_on_between_other_kinds(graph):
    before = graph.query(SOURCES[0])
    for count in (1, 2, 4, 8, 16, 32):
        graph.query_many(SOURCES[:1] * count, summary=True)
    after = graph.query(SOURCES[0])
    assert (after.config, after.raw.dtype) == (before.config, np.uint32)
    assert (after.raw == before.raw).all()


def test_run_takes_sources_and_gives_arrow():
    arcs = [(1, 2), (2, 3), (7, 3)]
    result = eegraph_tune.run(
        arcs, "bfs", sources=np.array([1, 99, 7]), summary=True, skip_unknown=True, verify=True
    )
    assert result.to_arrow().to_pydict() == {
        "source": [1, 7], "reached": [3, 2], "total": [3, 1], "largest": [2, 1]
    }  # fmt: skip
    assert any("skipped 1 source" in note for note in result.notes)
    one = eegraph_tune.run(arcs, "bfs", source=1, targets=[3], predecessors=True, verify=True)
    assert (one.path_to(3), one.value_of(3), len(one.to_pandas())) == ([1, 2, 3], 2, 1)


def test_the_keywords_of_prepare_are_each_querys_defaults():
    with eegraph_tune.prepare([(1, 2), (2, 3)], "bfs", max_depth=1, summary=True) as graph:
        assert graph.query(1).to_dict() == {1: 0, 2: 1, 3: math.inf}
        assert list(graph.query_many([1]).to_pandas().reached) == [2]
        assert list(graph.query_many([1], max_depth=2, summary=False).to_pandas().value) == [
            0,
            1,
            2,
        ]


def test_one_source_of_ppr_ranks_every_vertex(made):
    result = eegraph_tune.run(made, "ppr", source=SOURCES[0], backend="cpu")
    ranks = nx.pagerank(made, personalization={SOURCES[0]: 1}, weight=None, tol=1e-12, max_iter=999)
    assert result.to_dict() == pytest.approx(ranks, abs=1e-4)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda g: g.query_many([SOURCES[0], "nobody"]), r"sources\[1\].*skip_unknown"),
        (lambda g: g.query_many(SOURCES, max_depth=1), "applies to BFS"),
        (lambda g: g.query_many(SOURCES, cutof=1), "did you mean 'cutoff'"),
        (lambda g: g.query(SOURCES[0], summary=True), "query_many"),
        (lambda g: g.query(SOURCES[0], cutoff=1, on_device=True), "plain query"),
        (lambda g: g.query(SOURCES[0]).path_to(SOURCES[1]), "predecessors=True"),
        (lambda g: g.query_many(SOURCES, predecessors=True).path_to(SOURCES[1]), "say which"),
    ],
)
def test_refusals(graph, ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(graph)


def test_a_profile_for_many_sources_is_followed(made):
    options = {"algorithms": "ppr", "sources": SOURCES, "top": 3, "backend": "cpu", "budget": 0.5}
    profile = eegraph_tune.recommend(made, queries={"ppr": 2}, **options)
    with eegraph_tune.prepare(made, "ppr", profile=profile) as graph:
        result = graph.query_many(SOURCES)
    assert result.config == graph.config == profile.choices["ppr"]
    assert result.to_pandas().source.value_counts().max() == 6
