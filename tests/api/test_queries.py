import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

from api.answers import distances, hops
from eegraph_tune import InputError, TuneError, prepare, run

INF = math.inf


def on_cpu(graph, algorithm, **options):
    return run(graph, algorithm, **{"backend": "cpu"} | options)


def test_one_prepared_graph_answers_from_every_vertex(network):
    with prepare(network, "bfs", backend="cpu") as graph:
        results = {source: graph.query(source) for source in graph.ids}
    assert list(results) == sorted(network)
    for source, result in results.items():
        expected = hops(network, source)
        assert result.to_dict() == expected
        assert result.values.tolist() == [expected[vertex] for vertex in result.ids]
        assert (result.source, result.config, result.notes) == (source, graph.config, ())


def test_components_are_labelled_by_ids(network):
    result = on_cpu(network, "cc", verify=True)
    parts = nx.weakly_connected_components(network)
    assert result.to_dict() == {vertex: min(part) for part in parts for vertex in part}
    assert (result.value_of(1002), result.source) == (1000, None)
    assert np.array_equal(result.ids[result.raw], result.values)


def test_ranks_meet_the_tolerance(network):
    ranks = on_cpu(network, "pr", tolerance=1e-6).to_dict()
    expected = nx.pagerank(network, weight=None, tol=1e-12, max_iter=1000)
    assert sum(abs(ranks[vertex] - expected[vertex]) for vertex in network) <= 1e-6


def test_widest_paths_are_infinite_at_the_source():
    result = on_cpu([(0, 1, 4), (1, 2, 3), (0, 2, 2), (3, 0, 9)], "sswp", source=0, verify=True)
    assert result.values.tolist() == [INF, 4, 3, 0]


@pytest.mark.parametrize(("weight", "dtype"), [(3, float), (2**40, float), (2**55 + 1, object)])
def test_integers_stay_exact_beside_infinity(weight, dtype):
    result = on_cpu([(0, 1, weight), (1, 2, 2), (3, 0, 1)], "sssp", source=0)
    assert result.values.dtype == dtype
    assert result.values.tolist() == [0, weight, weight + 2, INF]
    assert [type(value) for value in result.to_dict().values()] == [int, int, int, float]
    assert (result.value_of(2), result.value_of(3)) == (weight + 2, INF)
    assert result.raw[3] == np.iinfo(result.raw.dtype).max


def test_a_missing_source_draws_a_note(network, hub):
    result = on_cpu(network, "bfs")
    assert (result.source, result.to_dict()) == (hub, hops(network, hub))
    assert result.notes == (f"starting from {hub}, the vertex of largest degree",)


@pytest.mark.parametrize("edges", [[(1, 2), (2, 3)], [(1, 2), (2, 30)], [("1", "b")], [(1, ())]])
def test_only_an_id_is_a_source(edges):
    with prepare(edges, "bfs", backend="cpu") as graph:
        for source in (0, -1, 4, 2**70, 1.5, math.nan, "2", "c", [1], np.array([1, 2])):
            with pytest.raises(InputError, match="is not a vertex"):
                graph.query(source)
        assert graph.query(edges[0][0]).value_of(edges[0][1]) == 1


def test_threads_take_turns(network):
    sources = sorted(network) * 5
    with prepare(network, "sssp", backend="cpu") as graph, ThreadPoolExecutor(6) as pool:
        results = list(pool.map(graph.query, sources))
    assert [r.to_dict() for r in results] == [distances(network, source) for source in sources]


def test_results_outlive_the_graph_and_cannot_spoil_it(network, hub):
    with prepare(network, "bfs", backend="cpu") as graph:
        first = graph.query(hub)
        first.raw[:] = first.values[:] = 9
        with pytest.raises(ValueError, match="read-only"):
            first.ids[0] = 9
        second = graph.query(hub)
    graph.close()
    with pytest.raises(InputError, match="closed"):
        graph.query(hub)
    assert pickle.loads(pickle.dumps(second)).to_dict() == hops(network, hub)


def test_verify_catches_a_wrong_answer(network, monkeypatch):
    from eegraph_tune.engines.cpu.engine import _CpuRunner

    monkeypatch.setattr(_CpuRunner, "download", lambda _: np.zeros(len(network), np.uint32))
    with pytest.raises(TuneError, match="gave a wrong answer"):
        on_cpu(network, "cc", verify=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "dfs"}, "dfs"),
        ({"algorithm": ["bfs"]}, "algorithm must be a string"),
        ({"config": "fastest"}, "fastest"),
        ({"config": 3}, "config must be a string"),
        ({"profile": {}}, "must be a path"),
        ({"backend": "tpu"}, "unknown backend"),
        ({"device": "0"}, "device must be an integer"),
        ({"device_memory": 2**30}, "applies to a GPU"),
        ({"on_device": True}, "applies to a GPU"),
        ({"memory": 3}, "memory must be a list"),
        ({"directed": "no"}, "True or False"),
        ({"tolerance": "small"}, "must be a number"),
        ({"iterations": 2.5}, "must be an integer"),
        ({"iterations": True}, "must be an integer"),
        ({"tolerence": 0.1}, "did you mean 'tolerance'"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        on_cpu([(0, 1)], **{"algorithm": "bfs"} | options)
