"""Brings the user's own functions and program into a tuning run."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.combined import Combined, Guest
from eegraph_tune.engines.function import FunctionEngine, sendable
from eegraph_tune.engines.program.engine import ProgramEngine
from eegraph_tune.engines.program.inputs import Input, write_input
from eegraph_tune.engines.program.launcher import scratch_folder
from eegraph_tune.engines.program.program import Program
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.measured_trials import TrialGraph
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.stages import Stage


@contextmanager
def admitted(
    session: DeviceSession, stage: Stage, request: Request, notes: list[str]
) -> Iterator[list[Candidate]]:
    """Give the worker an engine for each kind of the user's code, and yield their candidates."""
    guests: list[Guest] = [FunctionEngine(sendable(request.functions))] if request.functions else []
    with ExitStack() as held:
        if program := request.program:
            graphs = stage.graphs if request.is_program_alone else stage.graphs[-1:]
            inputs = _inputs(session, program, graphs, held.enter_context(scratch_folder()), notes)
            guests.append(ProgramEngine(program, request.engine, inputs))
        if guests:  # beside a program alone, our context would only take memory and draw power
            session.worker.admit(guests, _no_engine if request.is_program_alone else None)
        yield [candidate for guest in guests for candidate in guest.candidates]


def _inputs(
    session: DeviceSession,
    program: Program,
    graphs: Sequence[TrialGraph],
    folder: Path,
    notes: list[str],
) -> dict[str, Input]:
    inputs = {}
    for place, one in enumerate(graphs):
        stem = folder / (f"sample{place or ''}" if one.stands_in else "graph")
        graph, sources = one.problem.graph, one.sources if program.takes_source else ()
        inputs[session.fingerprint(graph)] = write_input(
            graph, sources, program.format, stem, notes
        )
    return inputs


def _no_engine(options: EngineOptions) -> Combined:
    return Combined([])
