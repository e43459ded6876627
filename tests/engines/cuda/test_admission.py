"""Cooperative kernels that run together never need more blocks than the card holds."""

import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest

from eegraph_tune import load, prepare
from eegraph_tune.engines.cuda.admission import Admission, Claim
from eegraph_tune.engines.cuda.device import Grid
from emulator.crowded import as_one_card

NETWORK = nx.gnm_random_graph(100, 300, seed=1)


def ask_at_once(*graphs):
    def ask(turn):
        return graphs[turn % len(graphs)].query(turn).to_dict()

    with ThreadPoolExecutor(8) as pool:
        for source, found in enumerate(pool.map(ask, range(24))):
            hops = nx.single_source_shortest_path_length(NETWORK, source)
            assert {vertex: found[vertex] for vertex in hops} == hops


@pytest.mark.parametrize(("share", "side_by_side"), [(1.0, 1), (0.5, 2)])
def test_lanes_of_several_prepared_graphs_overlap_only_as_far_as_they_fit(
    monkeypatch, share, side_by_side
):
    device, keywords = as_one_card(monkeypatch), {"lanes": 2, "share": share, "batch": 1}
    with (
        load(NETWORK) as graph,
        prepare(graph, "bfs", **keywords) as hops,
        prepare(graph, "sssp", **keywords) as lengths,
    ):
        ask_at_once(hops, lengths)
    assert device.most_blocks == device.hardware.multiprocessors
    assert device.most_kernels == side_by_side


def test_the_emulator_would_show_a_card_that_is_overfull(monkeypatch):
    device = as_one_card(monkeypatch)
    monkeypatch.setattr(Admission, "_has_room", lambda *_: True)
    with prepare(NETWORK, "bfs", lanes=4, share=1, batch=1) as graph:
        ask_at_once(graph)
    assert device.most_blocks > device.hardware.multiprocessors


def test_a_launch_that_fails_gives_its_room_back(monkeypatch):
    device = as_one_card(monkeypatch)
    with prepare(NETWORK, "bfs") as failing, prepare(NETWORK, "bfs") as other:
        with monkeypatch.context() as patch:
            patch.setattr(device, "launch", lambda *_: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                failing.query(0)
        assert other.query(0, timeout=60).value_of(0) == 0


def entering(admission, kernel, blocks):
    claim = Claim(kernel, Grid(blocks, 256, 0, True), resident=4)
    thread = threading.Thread(target=admission.enter, args=[claim], daemon=True)
    thread.start()
    while claim not in admission._claims:
        thread.join(0.001)
    thread.join(0.02)
    return claim, thread


def test_equal_blocks_pack_and_a_small_grid_does_not_pass_a_waiting_one():
    admission = Admission(8)
    halves = [entering(admission, 1, 16) for _ in range(2)]
    for _, thread in halves:
        thread.join(60)
        assert not thread.is_alive()
    admission.leave(halves[0][0])
    # By their shares the two would fit, but the first one's blocks may lie on every multiprocessor.
    (other, waiting), (_, behind) = entering(admission, 2, 4), entering(admission, 1, 1)
    assert waiting.is_alive() and behind.is_alive()
    admission.leave(halves[1][0])
    for thread in (waiting, behind):
        thread.join(60)
        assert not thread.is_alive()
    admission.leave(other)
