"""Callers who wait are answered together, and each gets what it would have got alone."""

import threading
from functools import partial

import networkx as nx
import numpy as np
import pytest

from eegraph_tune import DoesNotFit, InputError, prepare
from eegraph_tune.algorithms.answers import Totals
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.serving import batches
from emulator.crowded import as_one_card
from serving.callers import NETWORK, PATIENCE, at_once, distances, reached, summary, until

SOURCES = [3, 80, 17, 3, 81, 40]


def test_plain_queries_are_answered_together_by_default(backend, batch_sizes):
    with prepare(NETWORK, "bfs", backend=backend) as graph:
        alone = [graph.query(source) for source in SOURCES]
        assert not batch_sizes
        futures = at_once(graph, [partial(graph.query, source) for source in SOURCES])
    assert batch_sizes == [len(SOURCES)]
    for source, own, future in zip(SOURCES, alone, futures, strict=True):
        result = future.result()
        assert (result.source, reached(result)) == (source, distances("bfs", source))
        assert result.raw.dtype == own.raw.dtype
        assert result.to_arrow().equals(own.to_arrow())


@pytest.mark.parametrize(
    "keywords",
    [
        {"summary": True},
        {"cutoff": 60},
        {"targets": [5, 81, 9]},
        {"predecessors": True},
        {"reverse": True},
    ],
    ids=lambda keywords: next(iter(keywords)),
)
def test_requests_of_one_or_several_sources_get_their_own_rows(backend, batch_sizes, keywords):
    requests = [[3], [80, 17], [3], [81, 40, 40]]
    with prepare(NETWORK, "sssp", backend=backend, min_batch=2, batch=8) as graph:
        jobs = [partial(graph.query_many, sources, **keywords) for sources in requests]
        alone, futures = [job() for job in jobs], at_once(graph, jobs)
    assert batch_sizes == [len(requests)]
    for own, future in zip(alone, futures, strict=True):
        assert future.result().to_arrow().equals(own.to_arrow())
    if "summary" in keywords:
        assert futures[1].result().to_arrow().to_pylist() == [summary("sssp", s) for s in (80, 17)]


def test_personalised_ranks_in_a_batch_are_within_the_tolerance(backend, batch_sizes):
    with prepare(NETWORK, "ppr", backend=backend, top=5, batch=4, min_batch=2) as graph:
        futures = at_once(graph, [partial(graph.query, source) for source in SOURCES[:3]])
    assert batch_sizes == [3]
    for source, future in zip(SOURCES, futures, strict=False):
        ranks = nx.pagerank(NETWORK, personalization={source: 1}, weight=None, tol=1e-9)
        best = sorted((rank for rank in ranks.values() if rank > 1e-6), reverse=True)[:5]
        assert future.result().to_pandas()["value"].tolist() == pytest.approx(best, abs=1e-3)


def test_other_kinds_and_bad_sources_stay_out_of_a_batch(batch_sizes):
    with prepare(NETWORK, "bfs", backend="cpu", min_batch=2) as graph:
        jobs = [partial(graph.query, s, max_depth=d) for d in (1, 2) for s in (3, "none", 17)]
        futures = at_once(graph, jobs)
    assert batch_sizes == [2, 2]
    for job, future in zip(jobs, futures, strict=True):
        if job.args == ("none",):
            assert isinstance(future.exception(), InputError)
        else:
            near = distances("bfs", *job.args).items()
            assert reached(future.result()) == {
                vertex: hops for vertex, hops in near if hops <= job.keywords["max_depth"]
            }


def test_keywords_that_only_look_like_checked_ones_are_still_refused():
    with prepare(NETWORK, "bfs", backend="cpu") as graph:
        graph.query_many([3], summary=True)
        with pytest.raises(InputError, match="summary must be"):
            graph.query_many([3], summary=1)
        with pytest.raises(InputError, match=r"sources\[0\]"):
            graph.query_many([999], summary=True)


def test_a_batch_that_does_not_fit_is_answered_in_turn(monkeypatch, batch_sizes):
    def refuse(*_):
        raise DoesNotFit("no room")

    monkeypatch.setattr(ResidentGraph, "beside", refuse)
    with prepare(NETWORK, "bfs", backend="cpu", min_batch=2) as graph:
        futures = at_once(graph, [partial(graph.query, source) for source in SOURCES])
    assert [reached(one.result()) for one in futures] == [distances("bfs", s) for s in SOURCES]


def test_nobody_waits_while_a_batch_is_compiled(monkeypatch, batch_sizes):
    def slowly(kind, resident, choose=batches.Kind.choose):
        compiled.wait(PATIENCE)
        choose(kind, resident)

    compiled = threading.Event()
    monkeypatch.setattr(batches, "_PATIENCE_SECONDS", 0.001)
    monkeypatch.setattr(batches.Kind, "choose", slowly)
    with prepare(NETWORK, "bfs", backend="cpu") as graph:
        jobs = [partial(graph.query, source) for source in SOURCES]
        graph.query(0)
        assert [one.result().source for one in at_once(graph, jobs)] == SOURCES
        assert not batch_sizes
        compiled.set()
        until(lambda: at_once(graph, jobs) and batch_sizes)


def test_a_size_of_batch_that_is_slower_is_left_alone_for_a_while(monkeypatch, batch_sizes):
    def dawdling(*arguments, parts=batches.Kind._parts):
        threading.Event().wait(0.3)
        return parts(*arguments)

    monkeypatch.setattr(batches.Kind, "_parts", dawdling)
    with prepare(NETWORK, "bfs", backend="cpu") as graph:
        graph.query(0)
        for count in (4, 4, 8):
            at_once(graph, [partial(graph.query, source) for source in range(count)])
    assert batch_sizes == [4, 8]


@pytest.mark.parametrize("keywords", [{"config": "sync-dd"}, {"tune": True}, {"batch": 1}])
def test_a_named_configuration_or_a_race_answers_in_turn(batch_sizes, keywords):
    with prepare(NETWORK, "bfs", backend="cpu", **keywords) as graph:
        graph.query(0)
        futures = at_once(graph, [partial(graph.query, source) for source in SOURCES])
    assert [one.result().source for one in futures] == SOURCES
    assert not batch_sizes


def test_a_total_keeps_the_type_that_it_has_alone():
    totals = Totals(0, np.ones(2), np.array([2**70, 7], object), np.ones(2))
    huge, small = (batches._search(totals, row, 0).total for row in (0, 1))
    assert (huge.tolist(), small.tolist(), small.dtype) == ([2**70], [7], np.uint64)


def test_lanes_share_one_upload_and_one_cap(monkeypatch):
    device, network = as_one_card(monkeypatch), nx.gnm_random_graph(300, 9000, seed=1)

    def held(**keywords):
        with prepare(network, "bfs", config="async-dd", **keywords) as graph:
            return device.memory - device.free_bytes(), graph.notes

    (one, _), (two, _) = held(), held(lanes=2)
    assert 0 < two - one < one / 4
    used, notes = held(lanes=4, device_memory=two + (two - one) // 2)
    assert (used, notes) == (two, ("only 2 of 4 lanes fit in device memory",))
    assert device.free_bytes() == device.memory


def test_the_host_sleeps_only_if_it_is_asked_to(monkeypatch):
    device = as_one_card(monkeypatch)
    for sleep in (False, True):
        with prepare(NETWORK, "bfs", sleep=sleep) as graph:
            assert reached(graph.query(3)) == distances("bfs", 3)
        assert bool(device.naps) == sleep
