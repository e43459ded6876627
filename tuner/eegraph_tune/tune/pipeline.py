"""The pipeline: plan the memory, sample, profile, predict, validate, and hand over a profile."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from eegraph_tune.choose import storage
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.prior import Prior
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels
from eegraph_tune.measure.bench import Opener
from eegraph_tune.measure.device_session import DeviceSession, session_of
from eegraph_tune.measure.worker import Worker
from eegraph_tune.profiles.importing import keep_for_training
from eegraph_tune.profiles.profile import Profile, with_notes
from eegraph_tune.profiles.store import open_store
from eegraph_tune.tune import guests, notes, samples, service
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.scope import problems_of, scope_of
from eegraph_tune.tune.stages import Stage, Tuning
from eegraph_tune.tune.workload import workload_of
from eegraph_tune.tune.write_up import FinishedRun, write_up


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
        request = request.on(Labels(graph.ids))
        workload = workload_of(graph, request)
        problems = problems_of(graph, request, workload)
        prior, unusable = storage.find(request.engine.backend)
        store = held.enter_context(open_store(needed=False))
        session = held.enter_context(session_of(worker, request.engine, store, request.fresh))
        scope = scope_of(problems, request, session.device, session.needs)
        remarks = [*workload.notes, *notes.on_scope(graph, problems, scope, request)]
        remarks += [f"this run is not kept, since {store.obstacle}"] * bool(store.obstacle)
        for text in remarks:
            warn(text)
        session.precompile([plan.problem for plan in scope.plans if plan.candidates])
        drawn = samples.draw(graph, scope.plans, workload.sources, request, session.device)
        stages = [Stage.of(plan, workload, drawn, request) for plan in scope.plans]
        session.start([work for stage in stages if stage.plan.candidates for work in stage.work])
        own = held.enter_context(guests.admitted(session, stages[0], request, remarks))
        findings = _tune_each(session, stages, prior, request, own)
        remarks += [
            *notes.on_samples(graph, scope.plans, drawn, request),
            *notes.on_models(prior, unusable if drawn.drawn else []),
        ]
        run = FinishedRun(graph, name, workload, request, problems, drawn, findings)
        profile = write_up(session, run, remarks)
        if request.demand:
            tuned = [(plan.problem, one) for plan, one in zip(scope.plans, findings, strict=True)]
            named = workload.sources if request.sources else ()
            profile = service.measured(profile, session, request, tuned, named)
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
