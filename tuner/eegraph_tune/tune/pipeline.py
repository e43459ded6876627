"""The pipeline: plan the memory, sample, profile, predict, validate, and hand over a profile."""

from eegraph_tune.algorithms import parameters
from eegraph_tune.engines import open_engine, planning
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import choose_sources
from eegraph_tune.measure.device_session import open_session
from eegraph_tune.measure.worker_session import Opener
from eegraph_tune.model import storage
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.profiles.store import open_store
from eegraph_tune.search.budget import Budget
from eegraph_tune.tune import samples, stages
from eegraph_tune.tune.request import Request, find_source
from eegraph_tune.tune.write_up import write_up

SOURCES = 3


def recommend(graph: Graph, name: str, request: Request, opener: Opener = open_engine) -> Profile:
    """Find the best configuration of each algorithm, and log the run under the graph's `name`."""
    notes: list[str] = []
    backend = request.engine.backend
    algorithms = planning.applicable(graph, request.algorithms, notes)
    values = parameters.for_tuning(graph, algorithms, request.parameters, notes)
    sources = list(dict.fromkeys(find_source(graph, label) for label in request.sources))
    sources = sources or choose_sources(graph, SOURCES, request.seed)

    with (
        open_store() as store,
        open_session(opener, request.engine, store, request.fresh) as session,
    ):
        modes = planning.memory_modes(session.device, request.memory_modes, notes)
        if not request.algorithms:
            algorithms = planning.in_modes(algorithms, backend, modes, notes)
        problems = [request.accuracy.problem(graph, algorithm, values) for algorithm in algorithms]
        plans = [planning.plan(problem, backend, modes, session.needs) for problem in problems]
        plans = planning.feasible(plans, backend, bool(request.algorithms), notes)

        if request.sample_fraction is None:
            plans = planning.unsampled(plans, notes)
        drawn = samples.draw(graph, plans, sources, request, notes)
        plans = planning.schedules(
            plans, session.needs, request.validates or not drawn.drawn, notes
        )
        staged = stages.stages(plans, sources, drawn, request)
        session.start([work for stage in staged for work in stage.work])

        model = storage.find(backend, notes) if drawn.drawn else None
        budget = Budget(request.budget_seconds)
        findings = [
            stages.tune(session, stage, model, request, budget.part(1 / (len(staged) - done)))
            for done, stage in enumerate(staged)
        ]

        stages.keep_validated(session, graph, findings, notes)
        profile = write_up(session, graph, name, sources, request, drawn, findings, notes, values)
        store.log(profile)
    return profile
