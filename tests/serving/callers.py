"""A graph with known answers, and ways to make callers queue."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import networkx as nx
import numpy as np

PATIENCE = 120

NETWORK = nx.gnm_random_graph(80, 200, seed=5, directed=True)
NETWORK.add_edge(80, 81)
for _edge, _weight in zip(
    NETWORK.edges, np.random.default_rng(5).integers(1, 50, 201), strict=True
):
    NETWORK.edges[_edge]["weight"] = int(_weight)


@cache
def distances(algorithm, source):
    weight = "weight" if algorithm == "sssp" else None
    return nx.single_source_dijkstra_path_length(NETWORK, source, weight=weight)


def summary(algorithm, source):
    found = distances(algorithm, source).values()
    return {"source": source, "reached": len(found), "total": sum(found), "largest": max(found)}


def reached(result):
    return {vertex: value for vertex, value in result.to_dict().items() if value < np.inf}


def until(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end, "it never came true"
        time.sleep(0.001)


@contextmanager
def busy(graph):
    """Hold the graph's lane with a query whose progress callback does not return."""
    begun, done = threading.Event(), threading.Event()

    def hold(*_):
        begun.set()
        done.wait(PATIENCE)

    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(graph.query_many, [0], progress=hold)
        try:
            assert begun.wait(PATIENCE)
            yield
        finally:
            done.set()
        held.result(PATIENCE)


def queued(graph):
    return len(graph._dispatcher._queue)


def at_once(graph, jobs):
    """The futures of jobs that have all waited in the graph's queue together."""
    with ThreadPoolExecutor(len(jobs)) as pool, busy(graph):
        futures = [pool.submit(job) for job in jobs]
        until(lambda: queued(graph) + sum(one.done() for one in futures) == len(jobs))
    return futures
