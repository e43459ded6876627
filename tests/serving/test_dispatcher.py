"""Timeouts, cancellation, the queue's limit and closing, one by one and all at once."""

import asyncio
import gc
import random
import sys
import threading
import time
import tracemalloc
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import pytest

from eegraph_tune import CutOff, InputError, Overloaded, prepare
from eegraph_tune.serving import dispatcher
from eegraph_tune.serving.lanes import Lane
from emulator.crowded import as_one_card
from serving.callers import (
    NETWORK,
    PATIENCE,
    at_once,
    busy,
    distances,
    queued,
    reached,
    summary,
    until,
)


@pytest.fixture
def graph():
    with prepare(NETWORK, "bfs", backend="cpu", min_batch=2, max_queue=3) as prepared:
        yield prepared


def test_a_lone_caller_runs_on_its_own_thread_whatever_the_wait():
    with prepare(NETWORK, "bfs", backend="cpu", max_wait=3600) as graph:
        assert reached(graph.query(3)) == distances("bfs", 3)
        assert not graph._dispatcher._threads
        assert graph.query(3, timeout=PATIENCE).source == 3


def test_a_queued_request_waits_for_a_full_batch(batch_sizes):
    keywords = {"max_wait": PATIENCE, "batch": 2, "min_batch": 2}
    with prepare(NETWORK, "bfs", backend="cpu", **keywords) as graph, ThreadPoolExecutor() as pool:
        with busy(graph):
            first = pool.submit(graph.query, 3)
            until(lambda: queued(graph))
        time.sleep(0.05)
        assert not first.done()
        assert (graph.query(17).source, first.result().source, batch_sizes) == (17, 3, [2])


def test_a_timeout_or_a_cancellation_harms_no_other(graph, batch_sizes):
    async def ask():
        with busy(graph):
            with pytest.raises(CutOff, match="timeout"):
                graph.query(1, timeout=0.01)
            with pytest.raises(CutOff, match="timeout"):
                await graph.query_many_async([1], timeout=0.01)
            tasks = [asyncio.create_task(graph.query_async(source)) for source in (3, 4, 17)]
            await asyncio.sleep(0)
            tasks.pop(1).cancel()
            await asyncio.sleep(0)
            assert queued(graph) == 2
        return await asyncio.gather(*tasks)

    assert list(map(reached, asyncio.run(ask()))) == [distances("bfs", 3), distances("bfs", 17)]
    assert batch_sizes == [2]


def test_a_timeout_stops_the_query_itself():
    path = [(vertex, vertex + 1) for vertex in range(200_000)]
    with prepare(path, "bfs", backend="cpu", config="sync-td") as graph:
        with pytest.raises(CutOff):
            graph.query(0, timeout=0.05)  # it would take 200,000 passes over the graph
        assert graph.query(200_000, timeout=20).value_of(200_000) == 0


def test_a_full_queue_refuses_at_once(graph):
    futures = at_once(graph, [partial(graph.query, source) for source in range(5)])
    refused = [error for one in futures if (error := one.exception())]
    assert [type(error) for error in refused] == [Overloaded] * 2
    assert "max_queue" in str(refused[0])


def test_closing_refuses_those_who_wait_and_lets_the_running_query_end(graph):
    with ThreadPoolExecutor() as pool, busy(graph):
        waiting = pool.submit(graph.query, 3)
        until(lambda: queued(graph))
        closing = pool.submit(graph.close)
        assert "closed" in str(waiting.exception(PATIENCE))
        assert not closing.done()
    with pytest.raises(InputError, match="closed"):
        asyncio.run(graph.query_async(3))


def test_a_queued_query_on_the_device_runs_on_its_callers_thread(monkeypatch):
    def one(*arguments, real=Lane.one):
        threads.append(threading.get_ident())
        return real(*arguments)

    threads = []
    as_one_card(monkeypatch)
    monkeypatch.setattr(Lane, "one", one)
    with prepare(NETWORK, "bfs") as graph:
        (asked,) = at_once(
            graph, [lambda: graph.query(3, on_device=True) and threading.get_ident()]
        )
    assert threads == [asked.result()]


def test_each_lane_multiplies_by_its_callers_own_vector():
    with prepare([(0, 1), (1, 0)], "spmv", backend="cpu", lanes=2) as graph:

        def multiply(factor):
            return graph.query(vector=[factor] * 2 if factor % 3 else None).value_of(0)

        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(multiply, range(60))) == [n if n % 3 else 1 for n in range(60)]


def test_a_graph_that_is_dropped_after_serving_is_freed(monkeypatch):
    monkeypatch.setattr(dispatcher, "_IDLE_SECONDS", 0.01)
    device, graph = as_one_card(monkeypatch), prepare(NETWORK, "bfs", lanes=2)
    graph.query(3, timeout=PATIENCE)
    served, graph = weakref.ref(graph._dispatcher), None
    until(lambda: gc.collect() is None or served() is None)
    assert device.free_bytes() == device.memory


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"lanes": 0}, "lanes is out of range"),
        ({"share": 1.5}, "share is out of range"),
        ({"max_wait": float("nan")}, "max_wait is out of range"),
        ({"batch": "8"}, "batch must be an integer"),
        ({"tune": True, "lanes": 2}, "takes no lanes"),
    ],
)
def test_a_bad_policy_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        prepare(NETWORK, "bfs", backend="cpu", **keywords)


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "1s"])
def test_a_bad_timeout_is_refused(graph, timeout):
    with pytest.raises(InputError, match="timeout must be"):
        graph.query(3, timeout=timeout)


class Crowd:
    """Threads and tasks that ask at random, and check every answer."""

    def __init__(self, graph):
        self.graph, self.outcomes = graph, Counter()

    def draw(self, rng):
        source = rng.choice([*range(82), 999])
        return source, rng.random() < 0.5, rng.choice([None, None, None, 1e-5, 0.002])

    def judge(self, source, is_summary, outcome):
        if isinstance(outcome, InputError):
            assert ("not a vertex" if source == 999 else "closed") in str(outcome)
        elif not isinstance(outcome, CutOff | Overloaded | asyncio.CancelledError):
            found = outcome.to_arrow().to_pylist()[0] if is_summary else reached(outcome)
            assert found == (summary if is_summary else distances)("sssp", source)
        self.outcomes["closed" if "closed" in str(outcome) else type(outcome).__name__] += 1

    def thread(self, seed, requests):
        rng = random.Random(seed)
        for source, is_summary, timeout in (self.draw(rng) for _ in range(requests)):
            try:
                if is_summary:
                    outcome = self.graph.query_many([source], summary=True, timeout=timeout)
                else:
                    outcome = self.graph.query(source, timeout=timeout)
            except (InputError, CutOff, Overloaded) as error:
                outcome = error
            self.judge(source, is_summary, outcome)

    async def tasks(self, seed, requests):
        rng, graph = random.Random(seed), self.graph
        drawn = [self.draw(rng) for _ in range(requests)]
        tasks = [
            asyncio.create_task(
                graph.query_many_async([source], summary=True, timeout=timeout)
                if is_summary
                else graph.query_async(source, timeout=timeout)
            )
            for source, is_summary, timeout in drawn
        ]
        for task in tasks[::-7]:
            task.cancel()
            await asyncio.sleep(rng.random() / 1000)
        for (source, is_summary, _), outcome in zip(
            drawn, await asyncio.gather(*tasks, return_exceptions=True), strict=True
        ):
            self.judge(source, is_summary, outcome)

    def rush(self, pool, seed, requests):
        futures = [pool.submit(self.thread, seed + n, requests) for n in range(6)]
        return [*futures, *(pool.submit(asyncio.run, self.tasks(seed + n, 24)) for n in (6, 7))]


def test_stress(backend, batch_sizes):
    """Every answer is right or a clear error, nothing hangs, and memory stays flat."""
    graph = prepare(NETWORK, "sssp", backend=backend, lanes=2, batch=8, min_batch=2, max_queue=30)
    crowd, held, interval = Crowd(graph), [], sys.getswitchinterval()
    account = graph._resident.options.engine.account
    for source in range(82):
        distances("sssp", source)
    graph.query(3), graph.query_many([3], summary=True)
    for kind, lane in product(graph._requests._kinds.values(), graph._dispatcher.lanes):
        kind.set_up([lane])
        kind.alone([3], lane, PATIENCE)
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(8) as pool:
            for turn in range(5):
                for future in crowd.rush(pool, 10 * turn, 8):
                    future.result(PATIENCE)
                until(lambda: len(graph._dispatcher._free) == 2)
                gc.collect()
                on_device = account.allocator and account.allocator.held
                held.append((tracemalloc.get_traced_memory()[0], on_device))
                if turn == 1:
                    tracemalloc.start()
            tracemalloc.stop()
            before, futures = crowd.outcomes.total(), crowd.rush(pool, 99, 40)
            until(lambda: crowd.outcomes.total() > before + 10)
            graph.close()
            for future in futures:
                future.result(PATIENCE)
    finally:
        tracemalloc.stop()
        sys.setswitchinterval(interval)
    assert held[-1][0] - held[2][0] < 40_000  # keeping two rushes' requests would take 200 kB
    assert held[-1][1] == held[0][1]
    assert not (account.allocator and account.allocator.held)
    assert max(batch_sizes) > 1
    assert set(crowd.outcomes) >= {"Result", "ManyResult", "CutOff", "CancelledError", "closed"}
    until(lambda: not graph._dispatcher._threads)
