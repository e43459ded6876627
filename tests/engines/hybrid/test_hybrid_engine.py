"""CPU+GPU schedules give right answers however the segments are dealt, within their memory."""

import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from contract.graphs import (
    MEDIUM,
    SHAPES,
    WEIGHTINGS,
    chain,
    graph_named,
    problem_of,
    skewed,
    sources_of,
)
from contract.oracles import assert_solves
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.hybrid import cpu_side, timing
from eegraph_tune.engines.hybrid.schedule import KERNELS, HybridSchedule
from eegraph_tune.engines.hybrid.segments import InArcs, cut
from eegraph_tune.errors import CutOff, DoesNotFit, InputError, TuneError
from eegraph_tune.support import host
from emulator import EmulatedDevice, emulated_engine
from engines.hybrid.lazy_device import LazyDevice

PR, SSSP = ALGORITHMS["pr"], ALGORITHMS["sssp"]
MIXED = ("thread", None, "warp", "block", None, None, "warp")
DEALS = {"mixed": MIXED, "gpu": KERNELS, "cpu": (None,)}
CUDA = EngineOptions("cuda")
DENSE = skewed(200, 9000, directed=False)

both_algorithms = pytest.mark.parametrize("algorithm", [PR, SSSP], ids=["pr", "sssp"])


def lazy_engine(options):
    return emulated_engine(options, LazyDevice())


OPENERS = [lazy_engine, pytest.param(open_engine, marks=pytest.mark.gpu)]


@pytest.fixture(scope="module", params=OPENERS)
def engine(request):
    with request.param(CUDA) as opened:
        yield opened


def hybrids(problem):
    return space.candidates("cuda", problem, ("hybrid",))


def forced(problem, kernels=MIXED, count=7):
    """Both configurations, with the kernels dealt to the segments in turn. None is the CPU."""
    parts = zip(cut(InArcs.of(problem).offsets, count), cycle(kernels))
    segments = (replace(s, processor="gpu" if k else "cpu", kernel=k) for s, k in parts)
    schedule = HybridSchedule(tuple(segments))
    return [replace(config, schedule=schedule) for config in hybrids(problem)]


def solve(engine, problem, config, repeats=1):
    with engine.place(problem, config) as placed, placed.bind(config) as runner:
        for source in sources_of(problem.graph, problem.algorithm):
            verify = problem.algorithm.verifier(problem, source)
            for _ in range(repeats):
                runner.query(source, 60)
                assert verify(runner.download()) is None, config.name
        return placed.schedule


@both_algorithms
@pytest.mark.parametrize("graph", SHAPES)
def test_mixed_schedules_are_right_on_every_shape(engine, algorithm, graph):
    problem = Problem(graph_named(graph), algorithm, parameters=(("tolerance", 1e-3),))
    for config in forced(problem):
        assert solve(engine, problem, config) == config.schedule


@pytest.mark.parametrize("graph", WEIGHTINGS)
def test_mixed_schedules_are_exact_for_every_type_of_weight(engine, graph):
    problem = Problem(graph_named(graph), SSSP)
    for config in forced(problem):
        solve(engine, problem, config)


@pytest.mark.parametrize("deal", DEALS)
@pytest.mark.parametrize("accuracy", [{"tolerance": 1e-9}, {"iterations": 3}], ids=str)
def test_pagerank_keeps_to_its_tolerance_and_its_iterations(engine, deal, accuracy):
    problem = problem_of(graph_named("disconnected-directed"), PR, **accuracy)
    for config in forced(problem, DEALS[deal]):
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            rounds = runner.query(None).rounds
            assert PR.verifier(problem, None)(runner.download()) is None
        assert rounds == accuracy.get("iterations", rounds)


def test_block_runs_with_no_barrier_between_them_keep_their_sums_apart(engine):
    problem = Problem(DENSE, PR, parameters=(("tolerance", 1e-8),))
    solve(engine, problem, forced(problem, ("block", "thread"), count=100)[0])


@pytest.mark.gpu
@both_algorithms
@pytest.mark.parametrize("graph", [*MEDIUM, "large", "large-in-64-bits"])
def test_races(algorithm, graph):
    if graph in MEDIUM:
        problem = Problem(graph_named(graph), algorithm)
    else:
        large = skewed(200_000, 500_000, directed=False)
        if graph == "large-in-64-bits":  # a torn value would show
            large = replace(large, weights=large.weights.astype(np.int64) * (2**32 + 2**31 + 1))
        problem = problem_of(large, algorithm, tolerance=1e-4 if graph == "large" else 1e-8)
    with open_engine(CUDA) as engine:
        for config in (*forced(problem, count=29), *forced(problem, KERNELS), *hybrids(problem)):
            solve(engine, problem, config, repeats=3)


@both_algorithms
def test_many_threads_share_the_cpus_segments(algorithm, monkeypatch):
    monkeypatch.setattr(host, "cores", lambda: 4)
    monkeypatch.setattr(cpu_side, "GRAIN", 1)
    monkeypatch.setattr(cpu_side, "_CHUNK_ARCS", 3)
    problem = Problem(DENSE, algorithm)
    with emulated_engine(CUDA) as engine:
        solve(engine, problem, forced(problem, (None, None, "thread"))[1])


@both_algorithms
@pytest.mark.parametrize("opener", OPENERS)
def test_a_schedule_is_built_and_run_under_a_cap(opener, algorithm):
    problem = Problem(DENSE, algorithm)
    with opener(CUDA) as roomy:
        cap = roomy.needs(problem, forced(problem, (None,))[0]).device_bytes + 1024
        cap += DENSE.targets.nbytes // 3
    with opener(replace(CUDA, memory_limit=cap)) as engine:
        for config in hybrids(problem):
            needs = engine.needs(problem, config)
            schedule = solve(engine, problem, config)
            assert engine.context.allocator.peak == needs.device_bytes <= cap
            assert schedule.arcs_on("gpu") <= needs.resident_share * DENSE.edges < DENSE.edges / 2
            assert schedule.arcs_on("gpu") + schedule.arcs_on("cpu") == DENSE.edges
            for one in schedule.segments:
                times = [getattr(one, f"{worker}_seconds") for worker in ("cpu", *KERNELS)]
                assert all(0 < seconds < 10 for seconds in times)
                assert one.kernel in (None, KERNELS[np.argmin(times[1:])])
        with pytest.raises(DoesNotFit, match="on the device"):
            engine.place(problem, forced(problem, KERNELS)[0])
        assert engine.context.allocator.held == 0


@both_algorithms
@pytest.mark.parametrize("opener", OPENERS)
def test_of_several_proposals_the_quickest_in_whole_rounds_is_kept(opener, algorithm, monkeypatch):
    whole_round, problem = timing._Timer.whole_round, Problem(DENSE, algorithm)

    def quickest_with_three(timer, segments):
        assert whole_round(timer, segments) > 0
        return abs(3 - sum(one.processor == "gpu" for one in segments))

    def firsts(costs):
        return [np.arange(len(costs.arcs)) < count for count in (1, 3, len(costs.arcs))]

    monkeypatch.setattr(timing._Timer, "whole_round", quickest_with_three)
    monkeypatch.setattr(timing.scheduler, "proposals", firsts)
    with opener(CUDA) as engine:
        for config in hybrids(problem):
            assert len(solve(engine, problem, config).on("gpu")) == 3


def test_a_hub_that_the_device_cannot_hold_goes_to_the_cpu_untimed():
    problem = Problem(graph_named("star-inwards"), SSSP, resident_share=0.5)
    with lazy_engine(CUDA) as engine:
        schedule = solve(engine, problem, hybrids(problem)[0])
    hub = max(schedule.segments, key=lambda segment: segment.arcs)
    assert (hub.processor, hub.warp_seconds) == ("cpu", None)


@both_algorithms
@pytest.mark.parametrize("deal", DEALS)
def test_the_plan_is_what_gets_allocated(algorithm, deal):
    device, problem = EmulatedDevice(), Problem(graph_named("skewed-directed"), algorithm)
    config = forced(problem, DEALS[deal])[0]
    with emulated_engine(CUDA, device) as engine:
        needs = engine.needs(problem, config)
        with engine.place(problem, config) as placed, placed.bind(config):
            assert device.peak == needs.device_bytes
        assert needs.resident_share == config.schedule.arcs_on("gpu") / problem.graph.edges
    assert not device.live


@both_algorithms
def test_a_round_takes_few_launches_and_only_a_mixed_one_exchanges(algorithm):
    device, problem = (
        LazyDevice(),
        Problem(chain(30, descending=True), algorithm, parameters=(("iterations", 20),)),
    )

    def a_round(config):
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            device.started.clear()
            rounds = runner.query(29).rounds
        return device.started["launch"] // rounds, device.started["copy"] // rounds

    with emulated_engine(CUDA, device) as engine:
        counts = {name: list(map(a_round, forced(problem, deal))) for name, deal in DEALS.items()}
    assert counts == {"mixed": [(1, 5), (3, 0)], "gpu": [(1, 0)] * 2, "cpu": [(0, 0)] * 2}


@both_algorithms
@pytest.mark.parametrize("deal", DEALS)
def test_a_cut_off_leaves_the_runner_usable(engine, algorithm, deal):
    problem = Problem(chain(20), algorithm, parameters=(("tolerance", 0.01),))
    for config in forced(problem, DEALS[deal]):
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            with pytest.raises(CutOff, match="deadline"):
                runner.query(0, 0.0)
            counts, kept = runner.trace(0), runner.on_device()
            runner.query(5)
        assert set(counts) == {20}
        assert_solves(
            problem, 0 if algorithm.takes_source else None, np.array(kept.tolist(), kept.dtype)
        )


def test_a_schedule_for_another_graph_is_refused():
    problem = Problem(graph_named("skewed-directed"), SSSP)
    config = forced(problem)[0]
    first, *rest = segments = config.schedule.segments
    faults = {
        "covers": segments[:-1],
        "does not match": (replace(first, arcs=first.arcs - 1), *rest),
        "segment 0": rest,
        "no valid processor": (replace(first, kernel=None), *rest),
    }
    with lazy_engine(CUDA) as engine:
        for words, faulty in faults.items():
            with pytest.raises(InputError, match=words):
                engine.place(problem, replace(config, schedule=HybridSchedule(tuple(faulty))))
        assert engine.context.allocator.held == 0


def test_nothing_runs_on_freed_memory_or_from_a_bad_source():
    problem = Problem(chain(12), SSSP)
    config, other = forced(problem)
    with lazy_engine(CUDA) as engine, ExitStack() as opened:
        placed = opened.enter_context(engine.place(problem, config))
        runner = placed.bind(config)
        with pytest.raises(InputError, match="not a vertex"):
            runner.query(12)
        with pytest.raises(TuneError, match="not placed"):
            placed.bind(other)
        opened.close()
        with pytest.raises(TuneError, match="closed"):
            runner.query(0)


def test_the_engine_does_not_import_it_unasked():
    code = "import sys, eegraph_tune.engines.cuda.opening; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "cuda.engine" in done.stdout
    assert "hybrid.runner" not in done.stdout
