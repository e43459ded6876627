"""Plans are exact, caps hold, and nothing leaks. Runs on the emulator, whose books are its own."""

from dataclasses import replace

import numpy as np
import pytest

from contract.graphs import quick_problem, skewed, star
from contract.oracles import assert_solves
from contract.sweep import every_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import transfer
from eegraph_tune.engines.cuda.memory import footprint
from eegraph_tune.errors import DoesNotFit, InputError, TuneError
from emulator import EmulatedDevice, emulated_engine

DENSE = skewed(200, 30_000, directed=False)
BFS = Problem(DENSE, ALGORITHMS["bfs"])
MODES = ("device", "zero-copy", "staged")


def named(problem, name):
    return space.resolve("cuda", problem.algorithm, name)


def solve(engine, problem, config):
    source = problem.graph.max_degree_vertex if problem.algorithm.takes_source else None
    with engine.place(problem, config) as placed, placed.bind(config) as runner:
        stats = runner.query(source)
        assert_solves(problem, source, runner.download())
    return stats


@every_algorithm
def test_the_plan_is_what_gets_allocated(algorithm):
    device, problem = EmulatedDevice(), Problem(skewed(), algorithm)
    with emulated_engine(EngineOptions("cuda"), device) as engine:
        for config in space.candidates("cuda", problem, MODES):
            needs, device.peak = engine.needs(problem, config), 0
            if not (needs.shortfall or config.layout == "packed"):  # its plan is an upper bound
                with engine.place(problem, config) as placed, placed.bind(config):
                    assert device.peak == needs.device_bytes, config.name
    assert not device.live


@pytest.mark.parametrize("algorithm", CORE.values(), ids=CORE)
def test_streaming_modes_are_right_under_a_quarter_of_the_edges(algorithm):
    problem, device = Problem(DENSE, algorithm), EmulatedDevice()
    with emulated_engine(EngineOptions("cuda")) as roomy:
        plain = replace(named(problem, "zc-sync-dd"), balance="warp", split=0)
        needs = roomy.needs(problem, plain)
    cap = needs.device_bytes + needs.host_bytes // 4
    with emulated_engine(EngineOptions("cuda", memory_limit=cap), device) as engine:
        configs = space.candidates("cuda", problem, MODES)
        fitting = [c for c in configs if not engine.needs(problem, c).shortfall]
        assert {config.memory for config in fitting} == {"zero-copy", "staged"}
        for config in fitting:
            link_bytes = solve(engine, problem, config).link_bytes
            assert link_bytes is None if config.cache else link_bytes > 0
    assert 0.95 * cap < device.peak <= cap


@pytest.mark.parametrize("name", ["bc", "coloring", "mis", "msf", "spmv"])
def test_the_others_read_their_arcs_from_the_host_under_a_cap(name):
    problem, device = quick_problem(DENSE, ALGORITHMS[name]), EmulatedDevice()
    (config,) = space.candidates("cuda", problem, ("zero-copy",))
    with emulated_engine(EngineOptions("cuda")) as roomy:
        cap = roomy.needs(problem, config).device_bytes
    assert cap < DENSE.targets.nbytes / 4
    with emulated_engine(EngineOptions("cuda", memory_limit=cap), device) as engine:
        assert solve(engine, problem, config).link_bytes > 0
    assert device.peak == cap


def test_what_cannot_fit_is_refused_with_both_figures():
    device = EmulatedDevice()
    with emulated_engine(EngineOptions("cuda", memory_limit=9000), device) as engine:
        with pytest.raises(DoesNotFit, match=r"needs [\d.]+ kB on the device, and 9 kB is"):
            engine.place(BFS, named(BFS, "async-dd"))
        assert device.peak == 0


def test_the_cap_holds_for_graphs_that_fit_only_one_at_a_time():
    config = named(BFS, "async-dd")
    with emulated_engine(EngineOptions("cuda")) as roomy:
        cap = roomy.needs(BFS, config).device_bytes
    with emulated_engine(EngineOptions("cuda", memory_limit=cap)) as engine:
        with engine.place(BFS, config), pytest.raises(DoesNotFit):
            engine.place(BFS, config)
        solve(engine, BFS, config)


def test_memory_taken_by_someone_else_is_a_refusal():
    device = EmulatedDevice()
    with emulated_engine(EngineOptions("cuda"), device) as engine:
        device.memory = 100
        with pytest.raises(DoesNotFit, match="the driver refused"):
            engine.place(BFS, named(BFS, "async-dd"))


def test_large_allocations_count_as_whole_pages():
    assert footprint({"a": 1000}) == 1024
    assert footprint({"a": 2**20, "b": 1}) == 2**21


def test_ell_on_a_skewed_graph_is_skipped_with_the_reason():
    problem = Problem(star(), ALGORITHMS["bfs"])
    with emulated_engine(EngineOptions("cuda")) as engine:
        needs = engine.needs(problem, named(problem, "async-flags-thread-persistent-ell"))
    assert "ELL would pad 271 rows to 270 arcs" in needs.shortfall


def test_weights_travel_only_when_they_are_used():
    config, widest = Config("async", "flags", "warp"), Problem(DENSE, ALGORITHMS["sswp"])
    with emulated_engine(EngineOptions("cuda")) as engine:
        extra = engine.needs(widest, config).device_bytes - engine.needs(BFS, config).device_bytes
    assert extra == pytest.approx(DENSE.weights.nbytes, abs=256)


def test_a_sample_keeps_the_resident_share_that_it_is_given():
    config = named(BFS, "subway-sync")
    with emulated_engine(EngineOptions("cuda")) as engine:
        assert engine.needs(BFS, config).resident_share == 1
        borrowed = replace(BFS, resident_share=0.3)
        assert engine.needs(borrowed, config).resident_share == pytest.approx(0.3, abs=0.01)
        solve(engine, borrowed, config)


def test_staging_sends_only_the_active_vertices_arcs():
    with emulated_engine(EngineOptions("cuda")) as engine:
        active, every = (solve(engine, BFS, named(BFS, f"subway-sync-{x}")) for x in ("dd", "td"))
    assert DENSE.targets.nbytes <= active.link_bytes < 1.1 * DENSE.targets.nbytes
    assert every.link_bytes >= every.rounds * DENSE.targets.nbytes


@pytest.mark.parametrize("name", ["async-dd", "zc-async-dd", "subway-async"])
def test_transfers_of_many_chunks_arrive_whole(name, monkeypatch):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 200)
    graph = replace(DENSE, weights=DENSE.weights.astype(np.float64))
    problem = Problem(graph, ALGORITHMS["sssp"])
    with emulated_engine(EngineOptions("cuda")) as engine:
        solve(engine, problem, named(problem, name))


def test_a_mode_that_the_platform_lacks_is_reported():
    device = EmulatedDevice()
    device.hardware = replace(device.hardware, maps_host_memory=False, manages_memory=False)
    with emulated_engine(EngineOptions("cuda", managed=True), device) as engine:
        assert engine.info().memory_modes == ("device", "staged", "cpu")
        assert set(engine.info().missing_modes) == {"zero-copy", "unified", "hybrid"}


def test_no_kernel_runs_on_freed_memory_or_from_a_bad_source():
    config = named(BFS, "async-dd")
    with emulated_engine(EngineOptions("cuda")) as engine:
        with engine.place(BFS, config) as placed:
            runner = placed.bind(config)
            with pytest.raises(InputError, match="not a vertex"):
                runner.query(DENSE.vertices)
        with pytest.raises(TuneError, match="closed"):
            runner.query(0)
