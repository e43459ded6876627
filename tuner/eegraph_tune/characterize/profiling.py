"""Characterises one algorithm on one graph: runs it, replays it, and works out its lanes."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from eegraph_tune import __version__
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import as_stored, merged
from eegraph_tune.characterize import lanes, record, tally, timing
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import plan_program, schedule_of
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.labels import Labels
from eegraph_tune.graph.sources import choose_sources
from eegraph_tune.graph.structure import graph_entry
from eegraph_tune.graph.traits import examine
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.running import notes
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import choose
from eegraph_tune.support import progress


def characterize(
    options: RunOptions, graph: Graph, name: str, label: str | None, note: Callable[[str], None]
) -> record.Character:
    """`name` is the graph's, and `label` the source's."""
    problem = _problem(options, graph, note)
    source = notes.source_of(problem, graph, label, note)
    on_gpu, title = options.engine.on_gpu, options.algorithm.title
    with (
        device_lock(options.engine),
        progress.step(f"Timing {title}"),
        timing.open_timed_engine(options.engine) as (engine, timed_device),
    ):
        config = choose(engine, options, graph, problem)[0].config
        assert isinstance(config, Config)
        for text in notes.on_engine(options, graph, engine, config):
            note(text)
        engine.start(problem, [config])
        time, run = timing.measure(engine, timed_device, problem, config, source)
        trace = []
        if run.stats.rounds <= tally.MOST_ROUNDS:
            with engine.place(problem, config) as placed, placed.bind(config) as runner:
                trace = runner.trace(source)
        device, kernel_hash = engine.info(), engine.kernel_hash()

    warps = lanes.assumed_warps(problem.graph)
    if run.grid:
        warps = run.grid.blocks * run.grid.threads // lanes.WARP
    dealer = lanes.Dealer(problem, config, warps)
    with progress.step(f"Replaying {title}"):
        totals, rounds, shares = tally.tally(problem, source, dealer)
    is_scheduled = not config.builds_schedule if on_gpu else totals.own
    if is_scheduled and on_gpu:  # whether its kernel deals arcs out by one of `kernels/schedules`
        is_scheduled = schedule_of(config) in plan_program(problem, config).kernel.split("_")
    chosen = lanes.schedule_name(config) if is_scheduled else None
    with progress.step("Measuring the graph"):  # as a profile does, whatever the query's source
        entry = graph_entry(graph, name, fingerprint(graph), examine(graph, choose_sources(graph)))
    start = None if source is None else graph.ids.label(source)
    counts = len(trace) or run.stats.rounds, max(trace, default=run.stats.peak_active)
    return record.Character(
        characterization_version=record.VERSION,
        tool_version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        algorithm=options.algorithm.name,
        graph=entry,
        query=record.Query(start, **as_stored(problem.parameters)),
        backend=device.backend,
        device=device.name,
        kernel_hash=kernel_hash,
        config=config.describe(),
        replay=totals,
        measured=record.Measured(*counts),
        lanes=record.Lanes(shares, chosen, dealer.queued, warps, not run.grid),
        time=time,
        rounds=tally.side_by_side(rounds, trace),
    )


def _problem(options: RunOptions, graph: Graph, note: Callable[[str], None]) -> Problem:
    """Like tuning, it assumes parameters where a query would be too long to repeat."""
    algorithm = options.algorithm
    for name, value in algorithm.assumed(graph):
        if name not in dict(options.parameters):
            options = replace(options, parameters=merged(options.parameters, ((name, value),)))
            note(f"exact {algorithm.title} is too long to repeat, so --{name} is {value}")
    problem = options.problem(graph, Labels(graph.ids))
    for text in notes.on_problem(options, graph, problem):
        note(text)
    return problem
