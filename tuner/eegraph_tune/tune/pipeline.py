"""The pipeline: plan the memory, sample, profile, predict, validate, and hand over a profile."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from eegraph_tune.choose import storage
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.prior import Prior
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.combined import Combined, Guest
from eegraph_tune.engines.function import FunctionEngine, sendable
from eegraph_tune.engines.program.engine import ProgramEngine, write_input
from eegraph_tune.engines.program.launcher import scratch_folder
from eegraph_tune.errors import TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels
from eegraph_tune.measure.bench import Opener
from eegraph_tune.measure.device_session import DeviceSession, session_of
from eegraph_tune.measure.worker import Worker
from eegraph_tune.profiles.importing import keep_for_training
from eegraph_tune.profiles.profile import Profile, with_notes
from eegraph_tune.profiles.store import open_store
from eegraph_tune.tune import notes, samples, service
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.scope import plans_of, problems_of, workload_of
from eegraph_tune.tune.stages import Stage, Tuning
from eegraph_tune.tune.write_up import FinishedRun, measured


def recommend(
    graph: Graph,
    name: str,
    request: Request,
    opener: Opener = open_engine,
    warn: Callable[[str], None] = lambda _: None,
    launched: Worker | None = None,
) -> Profile:
    """Find the best configuration of each algorithm, and log the run under the graph's `name`.

    `warn` hears those of the profile's notes that are known before the long work starts. A
    worker that is `launched` already is taken over.
    """
    with ExitStack() as held:
        worker = held.enter_context(launched or Worker(opener, request.engine).launch())
        request, remarks = request.on(Labels(graph.ids)), list[str]()
        workload = workload_of(graph, request, remarks.append)
        problems = problems_of(graph, request, workload, remarks.append)
        remarks += notes.on_problems(graph, problems, request)
        prior, unusable = storage.find(request.engine.backend)
        store = held.enter_context(open_store(needed=False))
        session = held.enter_context(session_of(worker, request.engine, store, request.fresh))
        plans = plans_of(problems, request, session.device, session.needs, remarks.append)
        remarks += [f"this run is not kept, since {store.obstacle}"] * bool(store.obstacle)
        for text in remarks:
            warn(text)

        session.precompile([plan.problem for plan in plans if plan.candidates])
        drawn = samples.draw(graph, plans, workload.sources, request, session.device)
        stages = [Stage.of(plan, workload, drawn, request) for plan in plans]
        session.start([work for stage in stages if stage.plan.candidates for work in stage.work])
        own = _admit_guests(session, stages[0], request, held, remarks)
        findings = _tune_each(session, stages, prior, request, own)

        remarks += notes.on_samples(graph, plans, drawn, request)
        remarks += notes.on_models(prior, unusable if drawn.drawn else [])
        remarks += notes.on_findings(session, request, findings)
        tuned = graph, name, session.fingerprint(graph), request, workload, problems, findings
        profile = measured(FinishedRun(*tuned, session.spent(), remarks, drawn), session)
        if request.demand:
            served = [(plan.problem, one) for plan, one in zip(plans, findings, strict=True)]
            named = workload.sources if request.sources else ()
            profile = service.measured(profile, session, request, served, named)
        try:
            keep_for_training(profile)
        except (TuneError, OSError) as error:
            profile = with_notes(profile, [f"this run is not kept for `train`: {error}"])
        store.log(profile)
    return profile


def _tune_each(
    session: DeviceSession,
    stages: Sequence[Stage],
    prior: Prior | None,
    request: Request,
    own: Sequence[Candidate],
) -> list[Findings]:
    """Each algorithm is charged its own trials, and an equal part of all that came before."""
    budget, before, findings = Budget(request.budget_seconds), session.spent(), []
    shared = before.share(len(stages))
    for done, stage in enumerate(stages):
        tuning = Tuning(session, stage, prior, request, own)
        found = tuning.findings(budget.part(1 / (len(stages) - done)))
        now = session.spent()
        findings.append(replace(found, spent=now.plus(before, -1).plus(shared)))
        before = now
    return findings


def _admit_guests(
    session: DeviceSession, stage: Stage, request: Request, held: ExitStack, remarks: list[str]
) -> list[Candidate]:
    """Give the worker an engine for each kind of the user's code, and return their candidates."""
    guests: list[Guest] = [FunctionEngine(sendable(request.functions))] if request.functions else []
    if program := request.program:
        folder, inputs = held.enter_context(scratch_folder()), {}
        for place, one in enumerate(stage.graphs[0 if request.is_program_alone else -1 :]):
            stem = folder / (f"sample{place or ''}" if one.stands_in else "graph")
            graph, sources = one.problem.graph, one.sources if program.takes_source else ()
            written = write_input(graph, sources, program.format, stem, remarks)
            inputs[session.fingerprint(graph)] = written
        guests.append(ProgramEngine(program, request.engine, inputs))
    if guests:  # beside a program alone, our context would only take memory and draw power
        session.worker.admit(guests, _no_engine if request.is_program_alone else None)
    return [candidate for guest in guests for candidate in guest.candidates]


def _no_engine(options: EngineOptions) -> Combined:
    return Combined([])
