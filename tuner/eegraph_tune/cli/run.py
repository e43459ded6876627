"""The `run` command."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from eegraph_tune.algorithms import answers
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.cli.display import note, print_table, tell
from eegraph_tune.cli.graph_input import read_as_tuned
from eegraph_tune.cli.options import vertex_lists
from eegraph_tune.engines.base import DeviceInfo, QueryStats
from eegraph_tune.engines.function import in_files
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels
from eegraph_tune.graph.sources import find_source
from eegraph_tune.running import ends, notes, placement, reading, results, table_files, vectors
from eegraph_tune.running.misfits import enforced
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import Ready, ResidentGraph
from eegraph_tune.running.table import ResultTable
from eegraph_tune.running.vector_files import check_source
from eegraph_tune.support import progress
from eegraph_tune.support.files import check_destination
from eegraph_tune.support.options import Values
from eegraph_tune.support.text import counted, format_bytes, quantity

_CHOSEN = {
    "stored": ["Choice: the winner of an earlier race on this graph and device"],
    "model": ["Choice: predicted by the model"],
}


def run(graph: Path, output: Path, verify: bool, given: Values, **options: Any) -> None:
    choice, functions = (options["profile"], options["config"]), options["candidates"] or ()
    asked = RunOptions.of(options["algorithm"], *choice, options, given, in_files(functions))
    inputs = _checked_inputs(asked, graph, options)
    table_files.check_output(output, options["unreached"])
    if str(output) != "-":
        check_destination(output, inputs)
    loaded, supplied = read_as_tuned(graph, options, asked.profile, given, asked.engine)
    if str(output) != "-":
        check_destination(output, loaded.inputs)
    note(*notes.on_inherited(asked, supplied))
    problem, start = _posed(asked, loaded.graph, options, "source" in given)
    note(*enforced(notes.on_problem(asked, loaded.graph, problem), asked.strict))
    labels, query = Labels(loaded.graph.ids), Query.of(problem) if problem.ends else None
    listing = query and (asked.shapes_answer or _lists_vertices(options))

    def write(table: ResultTable) -> list[str]:
        return table_files.write_table(output, table, options["unreached"], options["exact_ids"])

    if query and query.is_empty:
        rows = results.table_of_many(labels, query, [answers.of_empty(query)])
        no_values = results.table_of(asked.algorithm, labels, np.zeros(0, query.value_type))
        return note(*write(rows if listing else no_values))
    seconds = {"reading": loaded.read_seconds, "building": loaded.build_seconds}
    with placement.turn_on(asked), ResidentGraph(asked, loaded.graph) as resident:
        with progress.step(f"Running {asked.algorithm.title}"):
            ready = resident.ready(problem)
            on_setup = enforced(notes.on_setup(resident, problem, ready.config), asked.strict)
            if asked.tune:
                ready = _tuned(resident, ready, start, str(graph), {**options, **supplied})
            seconds |= {"start-up": ready.startup_seconds, "setup": ready.setup_seconds}
            if query:
                found = _timed(ready, problem, seconds)
                found = placement.verified(problem, ready.config.name, found) if verify else found
                if listing:  # the rows are written as they arrive
                    remarks = write(results.table_of_many(labels, query, found))
                else:
                    (answer,) = found
                    values = answers.spread(query, answer, problem.graph.vertices)
                stats = ready.runner.stats
            else:
                began = perf_counter()
                stats = ready.runner.query(start)
                queried = perf_counter()
                narrow = ready.runner.download_narrow()
                seconds |= {"query": queried - began, "download": perf_counter() - queried}
                values = answers.widened(narrow)
        note(*on_setup)
        _report(ready, resident.engine.info(), stats, seconds)
    if verify and not query:
        placement.verify(problem, ready.config.name, start, values)
    if verify:
        tell("The result is verified.")
    note(*remarks if listing else write(results.table_of(asked.algorithm, labels, values)))


def _tuned(
    resident: ResidentGraph, ready: Ready, start: int | None, name: str, read_by: Values
) -> Ready:
    """Race on the user's own query, say what came of it, and keep that in the store."""
    from eegraph_tune.profiles.importing import keep_learnt
    from eegraph_tune.report import phrases
    from eegraph_tune.tune.learnt import learnt

    race = resident.busiest_race()[0]
    race.settle(start)
    profile = learnt(resident, name, reading.recorded(read_by))
    worth = "; ".join(phrases.worth(profile["recommendations"][0]))
    tell(f"Raced {counted(len(race.tried), 'configuration')} on this query: {worth}")
    note(*profile.notes)
    try:
        keep_learnt(profile)
    except (TuneError, OSError) as error:
        note(f"the winner is not kept for later runs: {error}")
    needs = resident.engine.needs(race.problem, race.leader)
    return replace(ready, config=race.leader, needs=needs, basis="")


def _lists_vertices(options: Values) -> bool:
    return bool(len(options["source"] or ()) > 1 or options["source_file"] or options["targets"])


def _checked_inputs(asked: RunOptions, graph: Path, options: Values) -> list[Path]:
    """The files that the run reads. It refuses vertices that would be ignored, or are missing."""
    words, vector = options["source"], options["vector"]
    asked.check_inputs(bool(words), bool(vector))
    if not asked.algorithm.takes_source and _lists_vertices(options):
        flag = "--targets" if options["targets"] else "list of sources"
        other = "; ppr ranks from each source" * asked.personalises
        raise InputError(f"{asked.algorithm.title} is no search, so it takes no {flag}{other}")
    if not (asked.personalises and (words or vector)):
        asked.check_supplied(source=bool(options["source_file"]))
    tables = [*filter(None, [vector, *asked.by_vertex.values(), *vertex_lists(words, options)])]
    if [str(path) for path in (graph, *tables)].count("-") > 1:
        raise InputError("standard input can hold the graph or one other file, not both")
    for path in tables:
        check_source(path)
    tables = [Path("/dev/stdin") if str(path) == "-" else path for path in tables]
    return [path for path in (graph, options["profile"], *tables) if path]


def _posed(
    asked: RunOptions, graph: Graph, options: Values, source_given: bool
) -> tuple[Problem, int | None]:
    """The problem, and the source if it is a plain search."""
    labels, words, vector = Labels(graph.ids), options["source"], options["vector"]
    if asked.algorithm.takes_source:
        found = _ends(asked, graph, options, source_given)
        if len(found.sources) != 1 or asked.needs_ends or _lists_vertices(options):
            return asked.problem(graph, labels, found), None
        return asked.problem(graph, labels), int(found.sources[0])
    if asked.personalises and (words or vector):
        asked = asked.jumping(vector or {labels.label(find_source(graph, words[0])): 1})
    problem = asked.problem(graph, labels, None, note)
    if asked.algorithm.takes_vector and vector is None:
        note(f"{vectors.ALL_ONES}; --vector FILE gives one")
    elif asked.algorithm.takes_vector:
        problem = replace(problem, vector=vectors.operand(vector, labels, asked.skip_unknown, note))
    return problem, None


def _ends(asked: RunOptions, graph: Graph, options: Values, source_given: bool) -> Ends:
    file, wanted, skip = options["source_file"], options["targets"], asked.skip_unknown
    sources: Any
    if file:
        sources = ends.in_file("source", file, graph, skip, note, needed=False)
    elif words := options["source"]:
        sources = ends.in_words(words, graph, skip, note, needed=False)
    else:
        sources = [notes.default_source(graph, None if source_given else asked.profile, note)]
    return Ends.of(sources, wanted and ends.in_file("target", wanted, graph, skip, note, False))


def _timed(ready: Ready, problem: Problem, seconds: dict[str, float]) -> Iterator[answers.Answer]:
    """The answers to a query of many. `seconds` gains their time, less that spent on using them."""
    phase = f"{counted(len(Query.of(problem).sources), 'source')} with download"
    seconds[phase], began = 0.0, perf_counter()
    for answer in ready.runner.query_many(problem):
        seconds[phase] += perf_counter() - began
        yield answer
        began = perf_counter()


def _report(done: Ready, device: DeviceInfo, stats: QueryStats, seconds: dict[str, float]) -> None:
    host, schedule = format_bytes(done.needs.host_bytes), done.placed.schedule
    memory = f"{host} beside the graph"
    if device.on_gpu and done.config.memory != "cpu":
        held = "on the host" if schedule else "pinned on the host"
        memory = f"{format_bytes(done.needs.device_bytes)} on the device, {host} {held}"
    if stats.link_bytes:
        memory += f"; {format_bytes(stats.link_bytes)} of edges read from the host"
    rounds = f": {counted(stats.rounds, 'round')}" * stats.counted
    tell(f"Ran {done.config.name} on {device.name}{rounds}", *_CHOSEN.get(done.basis, ()))
    times = ", ".join(f"{name} {quantity(time, 's')}" for name, time in seconds.items())
    tell(f"Time: {times}", f"Memory: {memory}")
    if schedule:
        from eegraph_tune.report import schedule_table

        origin = "from the profile" if done.config.schedule else "built during setup"
        # A profile's segments may have been dealt anew by hand, so its expectations are left out.
        division = schedule_table.division(schedule, with_times=not done.config.schedule)
        tell(f"Schedule, {origin}: {division}")
        print_table(schedule_table.table(schedule), sys.stderr)
