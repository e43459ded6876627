"""What an engine promises beside the answer: synchrony, deadlines, statistics and plans."""

import pytest

from contract.graphs import HUB_DEGREE, chain, graph_named, problem_of, quick_problem, sources_of
from contract.oracles import assert_solves
from contract.sweep import PATIENCE_SECONDS, every_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.errors import CutOff, InputError

RELAXING = {name: each for name, each in ALGORITHMS.items() if "relax" in each.methods}
LONG_CHAIN = chain(70, descending=True)
LONG_JOB_ROUNDS = 32
ONE_PHASE = ("spmv", "friends")
BY_FRONTIER = (*CORE, "coloring", "mis", "msf")
"""Their synchronous rounds work on vertices, where others' work on sources, rows or tiles."""


def is_sync(config):
    return config.update == "sync"


@pytest.mark.parametrize("algorithm", RELAXING.values(), ids=RELAXING)
def test_sync_moves_a_value_one_arc_a_round(subject, algorithm):
    """In place, a sweep in id order would carry vertex 0's value down the whole chain at once."""
    graph = graph_named("chain")

    def check(runner, config):
        stats = runner.query(0 if algorithm.takes_source else None, PATIENCE_SECONDS)
        assert graph.edges <= stats.rounds <= graph.edges + 2, f"{stats.rounds} rounds"
        if algorithm.takes_source and config.activation != "topology":
            assert stats.peak_active == 1, f"{stats.peak_active} were active at once"

    subject.sweep(Problem(graph, algorithm), check, only=is_sync)


@every_algorithm
def test_a_wide_round_is_counted(subject, algorithm):
    problem = quick_problem(graph_named("star-undirected"), algorithm)
    hub = sources_of(problem.graph, algorithm)[0]

    def check(runner, config):
        stats = runner.query(hub, PATIENCE_SECONDS)
        assert stats.rounds >= 1, f"{stats}"
        wide = is_sync(config) and algorithm.name in BY_FRONTIER
        assert stats.peak_active >= (HUB_DEGREE if wide else 1), f"{stats}"

    subject.sweep(problem, check)


@every_algorithm
def test_a_passed_deadline_cuts_off_and_leaves_the_runner_usable(subject, algorithm):
    """A job of a few rounds, as union-find always is, may finish before it looks at the clock."""
    problem = quick_problem(LONG_CHAIN, algorithm, tolerance=1e-8)
    source = LONG_CHAIN.vertices - 1 if algorithm.takes_source else None
    cut = []

    def check(runner, config):
        try:
            stats = runner.query(source, seconds=0.0)
        except CutOff:
            cut.append(config)
            runner.query(source, PATIENCE_SECONDS)
        else:
            assert stats.rounds < LONG_JOB_ROUNDS, f"{stats.rounds} rounds past the deadline"
        assert_solves(problem, source, runner.download(), LONG_CHAIN)

    if subject.sweep(problem, check):
        assert cut or algorithm.name in ONE_PHASE


@every_algorithm
def test_plans_are_consistent(subject, algorithm):
    problem = Problem(graph_named("skewed-directed"), algorithm)
    for config in subject.configs(problem):
        needs = subject.engine.needs(problem, config)
        assert min(needs.device_bytes, needs.host_bytes) >= 0, config.name
        assert needs.device_bytes + needs.host_bytes >= problem.graph.vertices, config.name
        assert 0 <= needs.resident_share <= 1, config.name


def test_the_engine_describes_itself(subject):
    info = subject.engine.info()
    assert info.name
    assert "device" in info.memory_modes
    assert ("unified" in info.memory_modes) == (subject.modes == ("unified",))
    assert not set(info.memory_modes) & set(info.missing_modes)
    assert subject.engine.kernel_hash() == subject.engine.kernel_hash() != ""


@every_algorithm
def test_a_trace_has_each_rounds_active_vertices(subject, algorithm):
    graph = chain(12)
    problem = problem_of(graph, algorithm, tolerance=0.01)
    source = 0 if algorithm.takes_source else None

    def check(runner, config):
        counts = runner.trace(source)
        assert_solves(problem, source, runner.download(), graph)
        assert 0 < max(counts, default=0) <= problem.graph.vertices, f"{counts}"
        stats = runner.query(source)
        if config.update == "sync":  # the others need not repeat exactly
            assert (len(counts), max(counts)) == (stats.rounds, stats.peak_active), f"{counts}"
        if config.update == "sync" and config.activation != "topology" and source is not None:
            assert counts[: graph.edges] == [1] * graph.edges, f"{counts}"
        if config.activation == "flags" and config.update == "sync" and algorithm.name == "cc":
            assert min(counts) < counts[0], f"{counts}"

    subject.sweep(problem, check)


def test_a_result_can_stay_on_the_device(subject):
    problem = Problem(chain(12), ALGORITHMS["bfs"])
    config = subject.configs(problem)[0]
    with subject.engine.place(problem, config) as placed, placed.bind(config) as runner:
        runner.query(0)
        if subject.engine.info().backend == "cpu":
            with pytest.raises(InputError, match="only the cuda backend"):
                runner.on_device()
            return
        kept = runner.on_device()
        _, direct = runner.query_on_device(0)
        runner.query(5)
        assert runner.download()[5:].tolist() == list(range(7))
    assert kept.tolist() == direct.tolist() == list(range(12))
