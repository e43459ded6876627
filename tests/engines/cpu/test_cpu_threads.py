"""The atomic paths, which small graphs and small machines would never take by themselves."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contract.graphs import MEDIUM, chain, graph_for, graph_named, graph_of, skewed
from contract.sweep import Subject, every_algorithm
from contract.test_answers import count_past_float64, solve_twice
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cpu import kernels, thread_pool
from eegraph_tune.engines.cpu.atomics import THREADS_FOR_ATOMIC_SUMS
from eegraph_tune.engines.cpu.engine import CpuEngine
from eegraph_tune.errors import CutOff


@pytest.fixture(scope="module")
def crowded():
    """An engine that shares even the thinnest round."""
    with CpuEngine(
        EngineOptions("cpu"), thread_pool.ThreadPool(THREADS_FOR_ATOMIC_SUMS, grain=1)
    ) as engine:
        yield Subject(engine)


@pytest.fixture
def calls(monkeypatch):
    """The thread of each call of a kernel, and whether its round was shared."""
    seen, load = [], kernels.load

    def recording(kernel):
        def call(*arguments):
            seen.append((threading.get_ident(), arguments[-1]))
            load(kernel)(*arguments)

        return call

    monkeypatch.setattr(kernels, "load", recording)
    return seen


def query(graph, algorithm, name, threads):
    problem = Problem(graph, PLAIN[algorithm])
    config = space.resolve("cpu", problem.algorithm, name)
    with (
        CpuEngine(EngineOptions("cpu"), thread_pool.ThreadPool(threads)) as engine,
        engine.place(problem, config) as placed,
        placed.bind(config) as runner,
    ):
        return runner.query(0)


@st.composite
def small_graphs(draw):
    vertices = draw(st.integers(1, 70))
    end = st.integers(0, vertices - 1)
    arcs = draw(st.lists(st.tuples(end, end, st.integers(0, 255)), max_size=150))
    tails, heads, weights = np.array(arcs, np.int64).reshape(-1, 3).T
    return graph_of(vertices, tails, heads, weights.astype(np.uint8), draw(st.booleans()))


@every_algorithm
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(graph=small_graphs())
def test_any_small_graph(crowded, algorithm, graph):
    solve_twice(crowded, graph, algorithm)


@pytest.mark.parametrize("graph", [*MEDIUM, "star-undirected"])
@every_algorithm
def test_shared_rounds(crowded, algorithm, graph):
    solve_twice(crowded, graph_for(algorithm, graph), algorithm)


@pytest.mark.parametrize("graph", ["float64", "int64-past-float64"])
@pytest.mark.parametrize("algorithm", ["sssp", "sswp"])
def test_shared_rounds_on_64_bit_values(crowded, algorithm, graph):
    solve_twice(crowded, graph_named(graph), PLAIN[algorithm])


def test_shared_rounds_on_logarithms(crowded):
    count_past_float64(crowded)


def test_floyd_warshall_across_panels(crowded):
    solve_twice(crowded, skewed(1100, 2500), PLAIN["apsp"])


@pytest.mark.parametrize("name", [name for name in PLAIN if name != "spmv"])
def test_a_query_cut_off_halfway_leaves_nothing_behind(crowded, name, monkeypatch):
    """SpMV is a single round, so it has no halfway."""
    algorithm = PLAIN[name]
    graph = (
        skewed(9000, 200_000)
        if name == "friends"
        else graph_for(algorithm, "medium-skewed-undirected")
    )
    problem = Problem(graph, algorithm, parameters=(("pivots", 100),) if name == "bc" else ())
    source = problem.graph.max_degree_vertex
    verify = algorithm.verifier(problem, source)

    def check(runner, config):
        with monkeypatch.context() as patch, pytest.raises(CutOff, match="deadline after"):
            clock = iter([0.0, np.inf])  # the deadline passes after the first slice
            patch.setattr(thread_pool, "time", SimpleNamespace(perf_counter=clock.__next__))
            runner.query(source)
        runner.query(source)
        assert verify(runner.download()) is None

    crowded.sweep(problem, check)


@pytest.mark.parametrize(
    ("algorithm", "name"),
    [
        ("bfs", "sync-queue-thread-host-switch-alpha16-beta32"),
        ("bfs", "sync-queue-thread-host"),
        ("sssp", "near-far-async-queue-thread-host-width4"),
    ],
)
def test_thin_rounds_stay_in_the_kernel(calls, algorithm, name):
    assert query(chain(20_000), algorithm, name, threads=4).rounds >= 20_000
    assert calls == [(threading.get_ident(), False)]


def test_a_long_run_of_thin_rounds_returns_to_look_at_the_clock(calls):
    rounds = query(chain(3000), "bfs", "sync-td", threads=4).rounds
    assert 1 < len(calls) < rounds / 100


def test_wide_rounds_reach_other_threads(calls):
    query(graph_named("medium-skewed-undirected"), "pr", "power-sync-topology-thread-host-pull", 2)
    assert len({thread for thread, shared in calls if shared}) == 2


@pytest.mark.parametrize(("algorithm", "threads"), [("cc", 1), ("pr", 2)])
def test_a_team_too_small_to_gain_shares_nothing(calls, algorithm, threads):
    query(graph_named("medium-skewed-undirected"), algorithm, "sync-td", threads)
    assert {shared for _, shared in calls} == {False}
