import gc
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import numpy as np
import pytest
from filelock import FileLock
from scipy import sparse

from api.answers import MORE, check, hops, product
from eegraph_tune import DoesNotFit, prepare, run
from eegraph_tune.running import choice, live_race
from eegraph_tune.support import host
from emulator import EmulatedDevice, as_cuda_backend


@pytest.fixture
def device(monkeypatch):
    return as_cuda_backend(monkeypatch, EmulatedDevice())


def test_a_resident_graph_leaves_the_turn_to_others(device, network, hub):
    with prepare(network, "bfs") as graph:
        (lock,) = (host.data_folder() / "locks").glob("gpu-*")
        with FileLock(lock, timeout=0):
            assert graph.query(hub).to_dict() == hops(network, hub)
    assert not device.live


def test_a_result_on_the_device_is_not_overwritten(device, network, hub):
    with prepare(network, "bfs") as graph:
        first, second = graph.query(hub, on_device=True), graph.query(2000, on_device=True)
    assert (first.to_dict(), second.to_dict()) == (hops(network, hub), hops(network, 2000))


def test_a_graph_that_is_resident_in_another_order_answers_every_kind_of_query(
    device, network, hub, monkeypatch
):
    def by_degree_if_it_can(plan, *_):
        ordered = [config for config in plan.candidates if config.order == "by-degree"]
        return choice.Choice((ordered or plan.candidates)[0], "model")

    monkeypatch.setattr(choice, "untuned", by_degree_if_it_can)
    monkeypatch.setattr(choice, "SMALL_ARCS", 0)
    expected = hops(network, hub)
    with prepare(network, "bfs") as graph:
        assert "by-degree" in graph.config
        assert graph.query(hub, predecessors=True).to_dict() == expected
        (total,) = graph.query_many([hub], summary=True).to_pandas()["total"]
        assert total == sum(value for value in expected.values() if value < np.inf)
        assert graph.query(hub).to_dict() == expected


def test_a_forgotten_graph_frees_the_device(device, network, hub):
    graph = prepare(network, "bfs")
    result = graph.query(hub)
    assert device.live
    del graph
    gc.collect()
    assert not device.live
    assert result.to_dict() == hops(network, hub)


def test_what_cannot_fit_is_refused_and_holds_nothing(device, network):
    with pytest.raises(DoesNotFit, match="does not fit"):
        prepare(network, "bfs", config="async-dd", device_memory=512)
    assert not device.live


@pytest.mark.gpu
def test_cupy_goes_in_and_comes_out():
    import cupy
    from cupyx.scipy import sparse as cupy_sparse

    matrix = sparse.random(300, 300, 0.01, "csr", random_state=1)
    expected = sparse.csgraph.dijkstra(matrix, unweighted=True)
    on_device = cupy_sparse.csr_matrix(matrix)
    with prepare(on_device, "bfs", backend="cuda") as graph, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda v: graph.query(v, on_device=True), range(300)))
    assert isinstance(results[0].raw, cupy.ndarray)
    assert np.array_equal([result.values for result in results], expected)
    edges = cupy.asarray([[5, 6], [6, 7]])
    result = run(edges, "bfs", source=5, on_device=True, verify=True)
    assert (result.value_of(7), result.to_dict()) == (2, {5: 0, 6: 1, 7: 2})


@pytest.mark.gpu
@pytest.mark.parametrize("algorithm", MORE)
def test_more_algorithms_answer_on_the_host_and_on_the_device(network, algorithm):
    import cupy

    with prepare(network, algorithm, backend="cuda") as graph:
        downloaded, left = graph.query(), graph.query(on_device=True)
    assert isinstance(left.raw, cupy.ndarray)
    check(network, downloaded)
    check(network, left)


@pytest.mark.gpu
def test_a_product_on_the_device_feeds_the_next(network):
    with prepare(network, "spmv", backend="cuda") as graph:
        first = graph.query(on_device=True)
        assert graph.query(vector=first.raw).to_dict() == product(network, first.to_dict())
        check(network, graph.query())


def test_a_race_on_live_queries_answers_rightly_and_frees_every_layout(device, network):
    with prepare(network, "bfs", tune=True) as graph:
        race, sources, afterwards = graph._resident.busiest_race()[0], cycle(network), 0
        while afterwards < 2:
            source, afterwards = next(sources), afterwards + race.settled
            assert graph.query(source, on_device=True).to_dict() == hops(network, source)
    assert len({trial["placement"] for trial in graph.profile()["trials"]}) > 1
    assert not device.live


@pytest.mark.parametrize("backend", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_rivals_that_join_between_queries_multiply_the_users_vector(backend, monkeypatch):
    rng, on_device = np.random.default_rng(0), backend == "cuda"
    half = sparse.random(2000, 2000, 0.01, "csr", random_state=1)
    matrix = half + half.T
    monkeypatch.setattr(live_race, "_EXPLORED_SHARE", 0)
    with prepare(matrix, "spmv", backend=backend, tune=True) as graph:
        for vector in rng.normal(size=(40, 2000)):
            result = graph.query(vector=vector, on_device=on_device)
            assert np.allclose(result.values, matrix @ vector)
            monkeypatch.setattr(live_race, "_EXPLORED_SHARE", 1e6)
    statuses = [trial["status"] for trial in graph.profile()["trials"]]
    assert (len(statuses) > 1, "wrong" in statuses) == (True, False)
