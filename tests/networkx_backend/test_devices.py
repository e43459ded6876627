"""A busy or full GPU, a fork and a time limit never stop a script that NetworkX would finish."""

import gc
import multiprocessing
import os
import threading

import networkx as nx
import pytest

from eegraph_tune.engines import current_device
from eegraph_tune.engines import options as engine_options
from eegraph_tune.engines.cpu.engine import CpuEngine, _CpuRunner
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.engines.cuda import probe
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.networkx.forks import call_in_progress
from eegraph_tune.running import placement
from emulator import EmulatedDevice, emulated_engine
from networkx_backend.agreement import OURS, assert_agrees

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")

HOPS = {0: 0, 1: 1, 4: 1, 2: 2, 3: 2}


class Card(EmulatedDevice):
    """Its `failing` steps raise as a GPU's do. As with CUDA, only one process may touch it."""

    def __init__(self):
        super().__init__()
        self.failing, self.launches, self.owner, self.used_by_child = set(), 0, os.getpid(), False

    def step(self, name):
        self.used_by_child |= os.getpid() != self.owner
        if name in self.failing:
            raise MemoryError if name == "allocate" else TuneError(f"CUDA failed to {name}")

    def allocate(self, size):
        self.step("allocate")
        return super().allocate(size)

    def release(self, pointer):
        self.step("release")
        super().release(pointer)

    def launch(self, *arguments):
        self.step("launch")
        self.launches += 1
        super().launch(*arguments)


@pytest.fixture
def card(monkeypatch, settings):
    """The only GPU of the machine. Its driver does not start in a forked child."""
    made, settings.backend = Card(), None

    def found():
        if os.getpid() == made.owner:
            return probe.Probe(1, 13, None)
        return probe.Probe(0, 13, "the driver did not start", driver_failed=True)

    def open_engine(options):
        if options.backend == "cpu":
            return CpuEngine(options)
        made.step("open")
        return emulated_engine(options, made)

    monkeypatch.setattr(probe, "probe", found)
    monkeypatch.setattr(placement, "open_engine", open_engine)
    assert engine_options.choose_backend("auto") == "cuda"
    return made


def hops(graph, **by):
    return nx.single_source_shortest_path_length(graph, 0, **by)


def in_child(job):
    """The job's result in a forked process, or the name of its error."""
    context = multiprocessing.get_context("fork")
    reading, writing = context.Pipe(duplex=False)

    def work():
        try:
            writing.send(job())
        except Exception as error:
            writing.send(type(error).__name__)

    child = context.Process(target=work)
    child.start()
    try:
        assert reading.poll(120), "the child hangs"
        return reading.recv()
    finally:
        child.kill()
        child.join()


@pytest.mark.parametrize("step", ["open", "allocate", "launch"])
def test_the_cpu_answers_for_a_gpu_that_fails(step, card, settings):
    card.failing, settings.device_memory = {step}, "1GB"
    graph = nx.cycle_graph(5)
    assert hops(graph, **OURS) == HOPS
    assert not card.live
    card.failing = set()
    assert hops(graph, **OURS) == HOPS
    assert not card.launches  # the graph stays where it was placed
    assert hops(graph.copy(), **OURS) == HOPS
    assert card.launches


def test_a_gpu_may_fail_after_it_has_answered(card):
    graph = nx.cycle_graph(5)
    assert hops(graph, **OURS) == HOPS
    card.failing = {"launch", "release"}
    assert hops(graph, **OURS) == HOPS


@pytest.mark.parametrize("step", ["open", "allocate", "launch"])
def test_networkx_answers_if_the_settings_allow_only_the_gpu(
    step, card, settings, always_preferred
):
    card.failing, settings.backend = {step}, "cuda"
    graph = nx.cycle_graph(5)
    with pytest.raises(NotImplementedError):
        hops(graph, **OURS)
    assert hops(graph) == HOPS
    assert list(map(set, nx.bfs_layers(graph, 0))) == [{0}, {1, 4}, {2, 3}]


def test_a_call_leaves_the_callers_gpu_current(card, monkeypatch):
    current = ["the caller's"]

    def activate():
        current_device.on_return(lambda before=current[-1]: current.append(before))
        current.append("ours")

    monkeypatch.setattr(card, "activate", activate)
    assert hops(graph := nx.cycle_graph(5), **OURS) == HOPS
    assert "ours" in current and current[-1] == "the caller's" and graph


@pytest.mark.parametrize("device", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_centralities_and_triangles_on_a_gpu(device, request, settings):
    if device == "emulated":
        request.getfixturevalue("card")
    graph, settings.backend = nx.gnm_random_graph(20, 120, seed=1, directed=True), "cuda"
    nx.set_edge_attributes(graph, {arc: 0.1 + sum(arc) % 3 / 10 for arc in graph.edges}, "weight")
    for seed, weight in enumerate((None, None, "weight")):
        sample = {"k": 3, "seed": seed, "weight": weight}
        assert_agrees("betweenness_centrality", graph, sample)
    assert_agrees("edge_betweenness_centrality", graph, sample)
    assert_agrees("katz_centrality", graph, {"weight": "weight", "beta": dict(graph.degree)})
    assert_agrees("eigenvector_centrality", graph, {"weight": "weight"})
    assert_agrees("hits", graph, {})
    assert_agrees("clustering", graph.to_undirected(), {})


def test_a_failure_in_the_middle_of_a_lazy_result_loses_nothing(monkeypatch):
    def fail(*_):
        raise MemoryError

    graph = nx.path_graph(1100)
    rows = nx.all_pairs_shortest_path_length(graph, 1, **OURS)
    first = next(rows)
    monkeypatch.setattr(placement.ResidentGraph, "ready", fail)
    assert [first, *rows] == list(nx.all_pairs_shortest_path_length(graph, 1))


def test_a_mistake_in_the_settings_is_not_hidden(settings, always_preferred):
    settings.backend = "tpu"
    with pytest.raises(InputError, match="tpu"):
        hops(nx.cycle_graph(5))


def test_a_long_call_is_not_stopped_after_an_hour(monkeypatch):
    monkeypatch.setattr(_CpuRunner.query, "__defaults__", (0.0,))
    assert nx.betweenness_centrality(nx.path_graph(3), **OURS) == {0: 0, 1: 1, 2: 0}


def test_the_device_is_freed_with_the_graph_and_at_an_edit(card):
    gc.disable()
    try:
        graph = nx.Graph()
        for ending in ("edit", "deletion"):
            nx.add_cycle(graph, range(5))
            assert hops(graph, **OURS) == HOPS
            assert card.live
            graph = graph.clear() or graph if ending == "edit" else None
            assert not card.live
    finally:
        gc.enable()


def test_a_forked_worker_answers_on_the_cpu_and_leaves_the_gpu_alone(card, settings):
    graph = nx.cycle_graph(5)
    with settings(backend="cpu"):
        hops(graph, **OURS)  # so that no child compiles
    settings.device_memory = "1GB"
    assert hops(graph, **OURS) == HOPS

    def work():
        found = hops(graph, **OURS)
        graph.clear()
        return found, card.used_by_child

    assert in_child(work) == (HOPS, False)
    with settings(backend="cuda"):
        assert in_child(work) == "NotImplementedError"
    assert hops(graph, **OURS) == HOPS


def test_a_forked_worker_answers_after_its_parent_used_threads():
    graph = nx.gnm_random_graph(300, 3000, seed=1)
    expected = nx.closeness_centrality(graph, **OURS)
    assert in_child(lambda: nx.closeness_centrality(graph, **OURS)) == expected


def test_the_thread_pool_survives_a_fork():
    pool, meeting = ThreadPool(2), threading.Barrier(2, timeout=60)
    assert sorted(pool.each([meeting.wait] * 2)) == [0, 1]
    assert in_child(lambda: sorted(pool.each([meeting.wait] * 2))) == [0, 1]
    pool.close()


def test_a_child_that_was_forked_during_a_call_declines(always_preferred):
    graph = nx.cycle_graph(5)
    with call_in_progress():  # as another thread would be
        assert in_child(lambda: hops(graph, **OURS)) == "NotImplementedError"
        assert in_child(lambda: hops(graph)) == HOPS


@pytest.mark.gpu
def test_a_forked_worker_answers_beside_a_real_gpu(settings):
    graph, settings.backend = nx.cycle_graph(5), None
    assert hops(graph, **OURS) == HOPS
    assert in_child(lambda: hops(graph, **OURS)) == HOPS
    assert hops(graph, **OURS) == HOPS
