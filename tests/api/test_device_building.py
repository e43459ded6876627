"""Building on a GPU gives the host's graph, and data that is there stays there."""

import os

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from eegraph_tune import InputError, load, prepare, run
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda import building
from eegraph_tune.graph import device_build
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.on_device import DeviceGraph, is_on_device
from eegraph_tune.graph.traits import examine
from eegraph_tune.running import levels, placement
from emulator import EmulatedDevice, as_cuda_backend
from emulator.arrays import OnCard, as_builder

IDS = (
    lambda draws: draws.astype(np.int32),
    lambda draws: (draws * 3 + 5).astype(np.uint32),
    lambda draws: draws + 10**12,
    lambda draws: draws * 0x9E3779B97F4A7C1 - 2**62,
)
WEIGHTS = (
    None,
    lambda draws: draws,
    lambda draws: draws * 10**5,
    lambda draws: draws * 0.25 - 0.5,
    lambda draws: draws * 0.1,
)
RULES = (None, None, "keep", "merge", "sum", "min", "max", "count")


@pytest.fixture(params=["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def to_device(request, monkeypatch):
    if request.param == "emulated":
        as_cuda_backend(monkeypatch, as_builder(monkeypatch, EmulatedDevice()))
        return OnCard
    import cupy

    run([(0, 1)], "cc", backend="cuda")
    monkeypatch.setattr(building.CudaWorkshop, "has_built", True)
    monkeypatch.setattr(device_build, "FEWEST_EDGES", 1)
    return cupy.asarray


def facts(loaded):
    made, graph = loaded._given.loaded, loaded._given.graph
    arrays = [
        None if array is None else (array.dtype, array.tobytes())
        for array in (graph.offsets, graph.targets, graph.weights, loaded.ids)
    ]
    return made.facts(), made.notes, graph.weight_range, graph.has_sinks, arrays, fingerprint(graph)


def drawn(seed):
    random = np.random.default_rng(seed)
    count, weigh = random.choice([4, 9, 200]), WEIGHTS[seed % len(WEIGHTS)]
    ends = IDS[seed % len(IDS)](random.integers(0, random.integers(1, 30), (2, count)))
    columns = (*ends, *([weigh(random.integers(1, 4, count))] if weigh else []))
    options = {"directed": random.choice([None, True, False]), "drop_loops": random.random() < 0.3}
    options |= {"duplicates": random.choice(RULES), "random_weights": 7 if seed % 17 == 0 else None}
    return columns, options


def test_both_builders_give_the_same_graph_under_every_option(to_device):
    stayed = 0
    for seed in range(160):
        columns, options = drawn(seed)
        given = columns if seed % 3 else tuple(map(to_device, columns))
        there = load(given, **options)
        stayed += is_on_device(there._given.graph)
        assert facts(there) == facts(load(columns, **options, backend="cpu")), (seed, options)
    assert stayed > 120


def test_frames_files_and_named_edges_are_built_there_too(to_device, tmp_path):
    frame = pd.DataFrame({"weight": [2.5, 1, 4], "source": [10, 7, 10**15], "target": [7, 3, 3]})
    frame.to_csv(tmp_path / "g.csv", index=False)
    for given in (frame, tmp_path / "g.csv", [("a", "b"), ("c", "a")], nx.path_graph(4)):
        assert is_on_device((there := load(given))._given.graph)
        assert facts(there) == facts(load(given, backend="cpu"))


@pytest.mark.parametrize(
    ("targets", "weights", "message"),
    [
        ([1, 2, 0], [1, np.nan, 2], "at position 1, the weight nan is not a finite number"),
        ([1, 2, 0], [1, 2, np.inf], "at position 2, the weight inf"),
        ([1, 2.5, 0], [1, 2, 3], "at position 1, the id 2.5 is no integer"),
        ([1, 2], [1, 2, 3], "differ in length"),
    ],
)
def test_the_refusals_are_the_hosts(to_device, targets, weights, message):
    with pytest.raises(InputError, match=message):
        load(tuple(to_device(np.array(column)) for column in ([0, 1, 2], targets, weights)))


def test_a_build_that_does_not_fit_falls_back_to_the_host(to_device):
    columns, _ = drawn(1)
    capped = load(tuple(map(to_device, columns)), device_memory=500)
    assert not isinstance(capped._given.graph, DeviceGraph)
    assert facts(capped) == facts(load(columns))


def test_queries_bring_no_array_of_the_graph_to_the_host(to_device):
    reference = nx.gnm_random_graph(60, 200, seed=1)
    sources, targets = np.array(reference.edges).T
    weights = (sources + targets) % 7 + 1
    nx.set_edge_attributes(reference, dict(zip(reference.edges, weights, strict=True)), "weight")
    graph = load(tuple(map(to_device, (sources, targets, weights))), directed=False)
    assert run(graph, "bfs", source=0).to_dict() == nx.shortest_path_length(reference, 0)
    assert run(graph, "sssp", source=0).to_dict() == nx.shortest_path_length(
        reference, 0, weight="weight"
    )
    assert set(run(graph, "cc").values) == {0}
    assert run(graph, "pr").to_dict() == pytest.approx(
        nx.pagerank(reference, weight=None), abs=1e-4
    )
    assert not vars(graph._given.graph).keys() & {"offsets", "targets", "weights"}
    with prepare(graph, "sssp", backend="cpu") as on_cpu:
        assert on_cpu.query(0).to_dict() == run(graph, "sssp", source=0).to_dict()


def test_traits_are_found_without_the_arcs_and_are_the_hosts(to_device):
    columns = tuple(np.random.default_rng(0).integers(1, 300, (3, 900)))
    there, here = (load(columns, backend=backend)._given.graph for backend in ("cuda", "cpu"))
    with placement.open_engine(EngineOptions("cuda")) as engine:
        levels.examine_by(engine, there)
    hub = [here.max_degree_vertex]
    assert examine(there, hub, quickly=True) == examine(here, hub)
    assert not vars(there).keys() & {"targets", "weights"}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_still_read_the_graph(to_device):
    graph = load((to_device(np.array([0, 1])), to_device(np.array([1, 2]))))._given.graph
    if not (child := os.fork()):
        os._exit(len(vars(graph).get("targets", ())))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


@pytest.mark.gpu
def test_other_libraries_arrays_are_read_after_their_streams_have_written_them():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        edge_index = torch.zeros((2, 1000), dtype=torch.int64, device="cuda")
        torch.cuda._sleep(200_000_000)  # a tenth of a second
        edge_index += torch.arange(1000, device="cuda")
        edge_index[1] += 1
        graph = load(edge_index)
    assert is_on_device(graph._given.graph)
    assert run(graph, "bfs", source=0).values.tolist() == list(range(1001))
    data = pytest.importorskip("torch_geometric.data").Data(edge_index=edge_index, num_nodes=1003)
    assert len(set(run(data, "cc").values)) == len(set(run(data.cpu(), "cc").values)) == 3


@pytest.mark.gpu
def test_columns_from_jax(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy")
    graph = load((jnp.array([5, 6, 9]), jnp.array([6, 9, 12])))
    assert is_on_device(graph._given.graph)
    assert run(graph, "bfs", source=5).to_dict() == {5: 0, 6: 1, 9: 2, 12: 3}
