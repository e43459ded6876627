"""What the backend keeps of a graph never outlives an edit, nor the graph."""

import copy
import gc
import pickle
import random
import warnings
import weakref
from contextlib import suppress

import networkx as nx
import pytest

from eegraph_tune.networkx import converted, edits
from eegraph_tune.networkx.converted import kept_for
from eegraph_tune.networkx.info import backend_info
from networkx_backend.agreement import OURS, assert_agrees

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
NODES = range(8)


def failing(edit, items):
    """A method that takes many items raises after these, and so does not clear the cache."""

    def interrupted():
        yield from items
        raise InterruptedError

    with suppress(InterruptedError):
        edit(interrupted())


def edits_of(graph, draw):
    """Every way to change a graph, by name. Each draws what it changes."""
    edge = draw.choice(list(graph.edges))
    ends, other, node = edge[:2], draw.choices(NODES, k=2), draw.choice(list(graph))
    weight = draw.choice([draw.randrange(9), draw.randrange(9), draw.random() * 9, 2.0])
    data, new = graph.edges[edge], [(*other, {"weight": weight})]

    def replace_after_failures():
        failing(graph.remove_edges_from, [edge])
        failing(graph.add_edges_from, [(*ends, {"weight": weight})])

    def ask_while_adding():
        for pair in (other, (node, draw.choice(NODES))):
            yield pair
            assert_agrees("descendants", graph, {"source": pair[0]})

    return {
        "item": lambda: data.update(weight=weight),
        "through adj": lambda: [
            one.update(weight=weight)
            for one in (graph[ends[0]][ends[1]].values() if graph.is_multigraph() else [data])
        ],
        "loop": lambda: [one.update(weight=draw.randrange(9)) for *_, one in graph.edges.data()],
        "swap": lambda: data.update(weight=data.get("length", 1), length=data.get("weight", 1)),
        "equal real": lambda: data.update(weight=float(data.get("weight", 1))),
        "pop": lambda: data.pop("weight", None),
        "empty": data.clear,
        "other attribute": lambda: data.update(length=weight),
        "set attributes": lambda: nx.set_edge_attributes(graph, {edge: weight}, "weight"),
        "on a view": lambda: nx.set_edge_attributes(graph.subgraph(ends), weight, "weight"),
        "remove attributes": lambda: nx.remove_edge_attributes(graph, "weight"),
        "shallow copy": lambda: copy.copy(graph).add_edges_from(new),
        "add edge": lambda: graph.add_edge(*other, weight=weight),
        "add edges": lambda: graph.add_weighted_edges_from([(*other, weight)]),
        "add node": lambda: graph.add_node(draw.choice(NODES)),
        "update": lambda: graph.update(new),
        "remove edge": lambda: graph.remove_edge(*edge),
        "remove edges": lambda: graph.remove_edges_from([edge]),
        "remove node": lambda: graph.remove_node(node),
        "relabel": lambda: nx.relabel_nodes(graph, {node: other[0]}, copy=False),
        "contract": lambda: (
            nx.contracted_nodes(graph, *ends, copy=False) if len({*ends}) > 1 else 0
        ),
        "clear edges": graph.clear_edges,
        "clear": graph.clear,
        "failed add edges": lambda: failing(graph.add_edges_from, new),
        "failed add nodes": lambda: failing(graph.add_nodes_from, other),
        "failed remove edges": lambda: failing(graph.remove_edges_from, [edge]),
        "failed remove nodes": lambda: failing(graph.remove_nodes_from, [node]),
        "failed replacement": replace_after_failures,
        "ask while adding": lambda: graph.add_edges_from(ask_while_adding()),
    }


def calls_on(graph, draw):
    source, weight = draw.choice([*graph, 0]), draw.choice(["weight"] * 3 + ["length"])
    parts = "weakly_connected_components" if graph.is_directed() else "connected_components"
    return [
        ("single_source_dijkstra", {"source": source, "weight": weight}),
        ("all_pairs_dijkstra_path_length", {"weight": weight}),
        ("closeness_centrality", {"distance": weight}),
        ("pagerank", {"weight": weight, "tol": 1e-8, "max_iter": 200}),
        ("floyd_warshall_numpy", {"weight": weight}),
        ("minimum_spanning_edges", {"weight": weight}),
        ("eccentricity", {"weight": weight}),
        ("single_source_shortest_path_length", {"source": source}),
        ("ancestors", {"source": source}),
        (parts, {}),
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_every_edit_between_calls_is_seen(kind):
    draw, graph = random.Random(KINDS.index(kind)), kind([(0, 1)])
    view = nx.restricted_view(graph, [7], [])
    ways = list(edits_of(graph, draw))
    for way in draw.sample(ways * 2, 2 * len(ways)):
        while graph.size() < 9:
            graph.add_edge(*draw.choices(NODES, k=2), weight=draw.randrange(9))
        calls = draw.sample(calls_on(graph, draw), 3)
        for edited in (False, False, True)[not edits.CAN_WATCH :]:  # a second call starts watching
            if edited:
                edits_of(graph, draw)[way]()
            for asked, (name, keywords) in zip((graph, graph, view), calls, strict=True):
                try:
                    assert_agrees(name, asked, keywords, same_types=False)
                except AssertionError as error:
                    error.add_note(f"{name} with {keywords}, around the edit {way!r}")
                    raise


def ring(count=6, kind=nx.Graph):
    graph = nx.cycle_graph(count, kind)
    nx.set_edge_attributes(graph, 2, "weight")
    return graph


def farthest(graph):
    return max(nx.single_source_dijkstra_path_length(graph, 0, **OURS).values())


def test_only_what_was_edited_is_built_again():
    graph = ring()
    assert (farthest(graph), nx.diameter(graph, **OURS)) == (6, 3)
    kept = kept_for(graph)
    weighted, unweighted = kept.readings["weight"], kept.readings[None]
    graph[0][1]["colour"] = "red"
    assert farthest(graph) == 6
    assert kept.readings["weight"] is weighted
    graph[0][1]["weight"] = 2.0
    assert repr(farthest(graph)) == "6.0"
    assert kept_for(graph) is kept
    assert kept.readings[None] is unweighted


@pytest.mark.skipif(not edits.CAN_WATCH, reason="dict watchers came with Python 3.12")
@pytest.mark.parametrize("kind", KINDS)
def test_a_watched_graph_is_looked_over_only_after_an_edit(kind, monkeypatch):
    graph, looks, look = ring(2, kind), [], converted._degrees_of
    monkeypatch.setattr(converted, "_degrees_of", lambda graph: looks.append(1) or look(graph))
    gc.collect()  # freeing a watched dictionary counts as an edit
    assert ([farthest(graph) for _ in range(5)], len(looks)) == ([2] * 5, 2)
    for *_, data in graph.edges(data=True):
        data["weight"] = 7
    assert ([farthest(graph) for _ in range(5)], len(looks)) == ([7] * 5, 3)


def test_a_watched_graph_may_be_freed_while_an_exception_is_raised():
    def used():
        graph = ring()
        assert farthest(graph) == farthest(graph)
        return graph

    with pytest.raises(ZeroDivisionError):
        print(used(), 1 / 0)


def test_attributes_that_no_dictionary_holds_are_read_every_time():
    class Tolls(dict):
        toll = 1

        def get(self, name, default=None):
            return Tolls.toll

    graph = nx.cycle_graph(6, type("Tolled", (nx.Graph,), {"edge_attr_dict_factory": Tolls}))
    assert farthest(graph) == farthest(graph) == 3
    Tolls.toll = 2
    assert farthest(graph) == 6


def test_hits_sees_an_edit_of_the_weights_that_it_reads_unasked():
    graph = nx.complete_graph(4)
    for weight in (1, 1, 9):
        graph[0][1]["weight"] = weight
        assert_agrees("hits", graph, {})


def test_failed_edits_before_the_first_weighted_call_do_not_shift_the_weights():
    graph = ring()
    nx.diameter(graph, **OURS)
    failing(graph.remove_edges_from, [(0, 1)])
    failing(graph.add_edges_from, [(0, 1, {"weight": 9})])
    assert_agrees("single_source_dijkstra_path_length", graph, {"source": 0})


def test_a_weight_that_is_mended_in_place_is_taken():
    graph = ring()
    graph[0][1]["weight"] = None
    with pytest.raises(NotImplementedError):
        farthest(graph)
    graph[0][1]["weight"] = 2
    assert farthest(graph) == 6


def test_a_trusted_cache_is_used_until_it_is_cleared(settings):
    graph, settings.trust_cache = ring(), True
    assert farthest(graph) == 6
    graph[0][1]["weight"] = 100
    assert farthest(graph) == 6
    graph.__networkx_cache__.clear()
    assert farthest(graph) == 10


@pytest.mark.parametrize(("text", "trusted"), [("1", True), ("True", True), ("0", False)])
def test_the_environment_can_make_the_promise(text, trusted, monkeypatch):
    monkeypatch.setenv("NETWORKX_EEGRAPH_TRUST_CACHE", text)
    assert backend_info()["default_config"]["trust_cache"] is trusted


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("cutoff", [None, 2])
@pytest.mark.parametrize(
    "edit",
    [
        lambda graph: graph[28][29].update(weight=0),
        lambda graph: graph[30][31].update(weight=1),
        lambda graph: graph.add_edge(30, 5, weight=1),
    ],
)
def test_an_edit_while_a_lazy_result_is_read_counts_from_then_on(kind, cutoff, edit):
    def rows(backend):
        graph = ring(48, kind)
        for source, row in nx.all_pairs_dijkstra_path_length(graph, cutoff, backend=backend):
            if source == 29:
                edit(graph)
            yield source, row

    assert list(rows("eegraph")) == list(rows("networkx"))


@pytest.mark.parametrize("as_view", [False, True])
def test_an_edit_before_a_lazy_result_is_read_counts(as_view):
    graph = ring()
    asked = graph.subgraph(graph) if as_view else graph
    edges = nx.minimum_spanning_edges(asked, **OURS)
    graph[0][1]["weight"] = 9
    assert list(edges) == list(nx.minimum_spanning_edges(asked))
    parts = nx.connected_components(asked, **OURS)
    graph.remove_edges_from([(0, 1), (2, 3)])
    assert list(parts) == [{0, 3, 4, 5}, {1, 2}]


def test_an_unedited_lazy_result_needs_nothing_of_networkx(monkeypatch):
    graph = ring(48)
    expected = dict(nx.all_pairs_dijkstra_path_length(graph, 4))
    monkeypatch.delattr(nx.algorithms.shortest_paths.weighted, "_dijkstra_multisource")
    assert dict(nx.all_pairs_dijkstra_path_length(graph, 4, **OURS)) == expected


def test_networkx_does_not_warn_of_a_stale_cache():
    graph = ring()
    with warnings.catch_warnings(action="error"):
        assert farthest(graph) == farthest(graph) == 6


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_a_resident_graph_can_be_copied(twin):
    graph = ring()
    assert farthest(graph) == farthest(twin(graph)) == 6


def test_nothing_is_kept_where_caching_is_off():
    graph = ring()
    with nx.config(cache_converted_graphs=False):
        assert farthest(graph) == 6
    assert kept_for(graph) is None
    graph.__networkx_cache__ = None
    assert farthest(graph) == 6


class Member:
    def __init__(self, graph):
        self.graph = graph


@pytest.mark.parametrize("node", [Member, lambda graph: (0, Member(graph))])
def test_a_graph_that_its_nodes_and_edges_refer_to_is_freed(node):
    graph = nx.MultiGraph()
    nx.add_path(graph, [node(graph) for _ in range(5)], weight=2, owner=graph)
    assert nx.is_connected(graph, **OURS)
    assert len(nx.pagerank(graph, personalization={next(iter(graph)): 1}, **OURS)) == 5
    assert len(dict(nx.all_pairs_dijkstra_path(graph, **OURS))) == 5
    assert len(list(nx.minimum_spanning_edges(graph, **OURS))) == 4
    remains = weakref.ref(graph)
    del graph
    gc.collect()
    assert remains() is None
