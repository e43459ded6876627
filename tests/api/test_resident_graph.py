"""A loaded graph is uploaded once, and every algorithm shares it."""

import gc

import networkx as nx
import numpy as np
import pytest

from eegraph_tune import InputError, load, prepare, run
from eegraph_tune.engines.cuda.context import Card
from eegraph_tune.engines.cuda.placed import CudaPlaced
from emulator import EmulatedDevice, as_cuda_backend

REFERENCE = nx.gnm_random_graph(100, 1500, seed=2, directed=True)
EDGES = np.array([(u, v, (u + v) % 9 + 1) for u, v in REFERENCE.edges])
PULLING = "power-sync-topology-thread-persistent-pull"


@pytest.fixture
def card(monkeypatch):
    """It lists the sizes of its uploads."""
    card = as_cuda_backend(monkeypatch, Card(EmulatedDevice()))
    card.uploads, upload = [], card.transfers.upload

    def listing(uploads):
        card.uploads += [one.size for one in uploads]
        upload(uploads)

    monkeypatch.setattr(card.transfers, "upload", listing)
    return card


def held(card):
    return card.device.memory - card.device.free_bytes()


def test_algorithms_share_one_upload_and_one_transpose_until_it_is_closed(card, monkeypatch):
    passes, build = [], CudaPlaced._build
    monkeypatch.setattr(CudaPlaced, "_build", lambda *a: (passes.append(a[1].name), build(*a)))
    with load(EDGES) as graph:
        for algorithm in ("bfs", "cc", "sssp", "sswp"):
            run(graph, algorithm, verify=True)
        for _ in range(2):
            run(graph, "pr", config=PULLING, verify=True)
        assert sorted(card.uploads) == [4 * 101, 1500, 4 * 1500]
        assert passes.count("transpose") == 1
        prepared = prepare(graph, "bfs")
    assert prepared.query(0).to_dict() == nx.shortest_path_length(REFERENCE, 0)
    prepared.close()
    assert held(card) == 0
    with pytest.raises(InputError, match="loaded graph is closed"):
        run(graph, "cc")


def test_a_graph_that_is_dropped_or_was_never_loaded_leaves_nothing(card):
    run(EDGES, "cc")
    assert held(card) == 0
    run(load(EDGES), "cc")
    gc.collect()
    assert held(card) == 0


def test_views_make_way_when_room_is_short(card):
    first, second = load(EDGES), load(EDGES)
    run(first, "pr", config=PULLING)
    card.device.memory = int(1.1 * card.device.peak)
    for graph in (second, first):
        run(graph, "pr", config=PULLING, verify=True)
    assert card.uploads.count(4 * 1500) == 3


@pytest.mark.parametrize("directed", [True, False])
def test_new_weights_replace_the_old_and_only_they_are_uploaded(card, directed):
    edges = np.concatenate([EDGES, [[3, 3, 1], [0, 5, 4], [0, 5, 6], [0, 5, 4]]])
    graph = load(edges, directed=directed, duplicates="keep")
    sources, targets, old = graph.edge_list()
    with prepare(graph, "sssp") as before:
        distances, card.uploads = before.query(0).to_dict(), []
        new = np.random.default_rng(0).random(len(old)) + 0.1
        graph.set_weights(new)
        assert before.query(0).to_dict() == distances
    reference = (nx.MultiDiGraph if directed else nx.MultiGraph)()
    reference.add_weighted_edges_from(zip(sources, targets, new, strict=True))
    wanted = nx.shortest_path_length(reference, 0, weight="weight")
    assert run(graph, "sssp", source=0).to_dict() == pytest.approx(wanted)
    assert (card.uploads, len(old)) == ([8 * graph.edges], len(edges))
    anew = load((sources, targets, new), directed=directed, duplicates="keep")._given.graph
    assert graph._given.graph.weights.tolist() == anew.weights.tolist()
    assert graph.edge_list()[2].tolist() == new.tolist()


def test_bad_weights_change_nothing():
    graph = load([("a", "b", 2), ("b", "c", 3)])
    for weights, message in (([1], r"shape \(1,\), for 2 edges"), ([1, np.nan], "not a finite")):
        with pytest.raises(InputError, match=message):
            graph.set_weights(weights)
    assert run(graph, "sssp", source="a", backend="cpu").value_of("c") == 5


def test_it_knows_its_ids():
    named, numbered = load([("a", "b")]), load([(10, 30)])
    assert ["a" in named, "c" in named, 0 in named, [] in named] == [True, False, False, False]
    assert [30 in numbered, 20 in numbered, "30" in numbered] == [True, False, False]
