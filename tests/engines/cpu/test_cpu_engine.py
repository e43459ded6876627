import tracemalloc

import numpy as np
import pytest

from contract.graphs import graph_for, graph_named, graph_of, problem_of, quick_problem
from contract.sweep import every_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu import kernels
from eegraph_tune.engines.cpu.engine import CpuEngine
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.support import host


@pytest.fixture
def engine():
    with CpuEngine(EngineOptions("cpu", memory_limit=1), ThreadPool(1)) as engine:
        yield engine


def job(graph, algorithm, name, **parameters):
    problem = problem_of(graph_named(graph), ALGORITHMS[algorithm], **parameters)
    return problem, space.resolve("cpu", problem.algorithm, name)


def suited(problem):
    configs = space.standard("cpu", problem.algorithm)
    return [config for config in configs if not space.unsuited(problem, config)]


def run(engine, problem, config, source=0):
    with engine.place(problem, config) as placed, placed.bind(config) as runner:
        return runner.query(source), runner.download()


@pytest.mark.parametrize("algorithm", ["bfs", "cc", "sssp", "sswp"])
@pytest.mark.parametrize("name", ["async-td", "async-dd"])
def test_async_reads_the_same_rounds_values(engine, algorithm, name):
    assert run(engine, *job("chain", algorithm, name))[0].rounds == 2


@pytest.mark.parametrize("algorithm", ["bfs", "sssp", "sswp"])
def test_topology_revisits_what_flags_skip(engine, algorithm):
    problem, config = job("chain", algorithm, "sync-td")
    assert run(engine, problem, config)[0].peak_active == problem.graph.vertices


def test_pageranks_variants_take_different_paths(engine):
    problem = Problem(graph_named("skewed-directed"), ALGORITHMS["pr"])
    configs = [c for c in space.standard("cpu", problem.algorithm) if c.direction == "push"]
    configs.append(space.resolve("cpu", problem.algorithm, "power-async-topology-thread-host-pull"))
    results = {run(engine, problem, config)[1].round(12).tobytes() for config in configs}
    assert len(results) == len(configs) == 5


@pytest.mark.parametrize("name", ["sync-td", "power-sync-topology-thread-host-pull"])
def test_no_iterations_leave_the_uniform_vector(engine, name):
    stats, ranks = run(engine, *job("chain", "pr", name, iterations=0))
    assert stats.rounds == 0
    np.testing.assert_allclose(ranks, 1 / len(ranks))


def test_the_error_bound_holds_where_pagerank_mixes_slowly(engine):
    """Rank drains from a large clique through one arc, so each step changes it very little."""
    tails, heads = np.divmod(np.arange(40 * 40), 40)
    graph = graph_of(41, [*tails, 0, 40], [*heads, 40, 40])
    for tolerance in (1e-3, 1e-6, 1e-10):
        problem = problem_of(graph, ALGORITHMS["pr"], tolerance=tolerance)
        verify = problem.algorithm.verifier(problem, None)
        for config in space.standard("cpu", problem.algorithm):
            assert verify(run(engine, problem, config)[1]) is None, config.name


def test_near_far_keeps_far_vertices_waiting(engine):
    plain = run(engine, *job("medium-grid", "sssp", "async-queue-thread-host"))[0]
    bucketed = run(engine, *job("medium-grid", "sssp", "near-far-async-queue-thread-host-width4"))
    assert bucketed[0].peak_active < plain.peak_active / 2


def test_switching_pulls_in_the_wide_rounds(engine):
    """Given in-arcs that are not there, a round that pulls finds nothing."""
    problem, config = job("skewed-directed", "bfs", "sync-queue-thread-host-switch-alpha16-beta32")
    hub = problem.graph.max_degree_vertex
    whole = run(engine, problem, config, hub)[1]
    with pytest.MonkeyPatch.context() as patch:
        edgeless = graph_of(problem.graph.vertices, [], [])
        patch.setattr("eegraph_tune.engines.cpu.layout.transposed", lambda _: edgeless)
        blinded = run(engine, problem, config, hub)[1]
    assert (blinded > whole).any()


@every_algorithm
def test_start_leaves_nothing_to_compile(engine, algorithm):
    for name in ("skewed-directed", "wide-offsets", "read-only"):
        problem = quick_problem(graph_named(name), algorithm)
        configs = suited(problem)
        if name == "skewed-directed":  # the others differ only in what must not specialise a kernel
            engine.start(problem, configs)
        loaded = kernels.load.cache_info().misses
        for config in configs:
            run(engine, problem, config)
        assert kernels.load.cache_info().misses == loaded


@pytest.mark.parametrize("graph", ["medium-skewed-directed", "medium-grid"])
@every_algorithm
def test_needs_is_close_to_what_a_run_takes(engine, algorithm, graph):
    problem = quick_problem(graph_for(algorithm, graph), algorithm)
    configs = suited(problem)
    engine.start(problem, configs)
    for config in configs:
        planned = engine.needs(problem, config).host_bytes
        tracemalloc.start()
        try:
            run(engine, problem, config)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert planned / 3 <= peak <= planned * 1.25, config.name


def test_too_little_host_memory_is_a_shortfall_with_both_figures(engine, monkeypatch):
    problem, config = job("medium-grid", "bfs", "async-dd")
    assert engine.needs(problem, config).shortfall is None  # the GPU's cap is ignored
    monkeypatch.setattr(host, "available_memory", lambda: 1000)
    assert "1 kB is available" in engine.needs(problem, config).shortfall
    with pytest.raises(DoesNotFit, match=r"needs \d+ kB .* 1 kB is available"):
        engine.place(problem, config)
    monkeypatch.setattr(host, "available_memory", lambda: None)
    assert engine.needs(problem, config).shortfall is None


@pytest.mark.parametrize("source", [None, -1, 36])
def test_a_source_outside_the_graph_never_reaches_a_kernel(engine, source):
    with pytest.raises(ValueError, match="needs a vertex as source"):
        run(engine, *job("chain", "bfs", "async-dd"), source)


def test_configurations_that_cannot_run_are_refused(engine):
    problem, config = job("chain", "pr", "async-dd", iterations=3)
    with pytest.raises(InputError, match="only plain synchronous power iteration"):
        engine.place(problem, config)
    with pytest.raises(InputError, match="its balance is thread"):
        engine.place(problem, Config("sync", "topology", "warp", method="power"))


def test_a_vector_of_another_length_is_refused(engine):
    problem, config = job("chain", "spmv", "product-sync-topology-thread-host")
    with (
        engine.place(problem, config) as placed,
        placed.bind(config) as runner,
        pytest.raises(InputError, match="needs 36 entries"),
    ):
        runner.load(np.ones(1))


def test_each_thread_adds_its_own_arrays_to_the_plan(engine):
    problem, config = job("medium-grid", "bc", "brandes-async-queue-thread-host")
    with CpuEngine(EngineOptions("cpu"), ThreadPool(3)) as larger:
        more = larger.needs(problem, config).host_bytes - engine.needs(problem, config).host_bytes
    assert more == 2 * 24 * problem.graph.vertices
