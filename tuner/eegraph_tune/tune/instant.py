"""`recommend --instant`: plan the memory and ask the model. Nothing runs, and nothing is stored."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from time import perf_counter

from eegraph_tune import space
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import Engine
from eegraph_tune.engines.planning import Plan, planner_of
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.labels import Labels
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.measure.records import Spent, Trial
from eegraph_tune.model import blind, storage
from eegraph_tune.model.forecast import forecast
from eegraph_tune.model.model import Model
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.search.contest import Outcome, Rules
from eegraph_tune.search.goal import Goal, rank
from eegraph_tune.tune import cards, notes
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples
from eegraph_tune.tune.scope import problems_of, scope_of
from eegraph_tune.tune.workload import Workload, workload_of
from eegraph_tune.tune.write_up import Conditions, FinishedRun, profile_of


def recommend(
    graph: Graph, name: str, request: Request, warn: Callable[[str], None] = lambda _: None
) -> Profile:
    began, request = perf_counter(), request.on(Labels(graph.ids))
    if not (request.sources or request.source_file or request.together):
        # To seed sources takes searches of its own, and this is where `run` starts.
        request = replace(request, sources=(str(graph.ids.label(graph.max_degree_vertex)),))
    workload, options = workload_of(graph, request), request.engine
    on_gpu = options.backend == "cuda"
    with (
        ThreadPoolExecutor(2) as meanwhile,
        cards.planning_engine(options, request.card) if on_gpu else open_engine(options) as engine,
    ):
        examined = meanwhile.submit(examine, graph, workload.sources, quickly=True)
        identity = meanwhile.submit(fingerprint, graph)
        problems = problems_of(graph, request, workload)
        model, unusable = storage.find(options.backend)
        scope = scope_of(problems, request, engine.info(), planner_of(engine), model)
        remarks = [*workload.notes, *notes.on_scope(graph, problems, scope, request)]
        for text in remarks:
            warn(text)
        traits = examined.result()
        findings = [
            _predict(engine, plan, traits, model, request, workload) for plan in scope.plans
        ]
        conditions = Conditions.of_engine(engine, options, identity.result())
    remarks += [*map(str, unusable), *notes.on_instant(scope.plans, request, findings)]
    spent = Spent(perf_counter() - began, None)
    run = FinishedRun(graph, name, workload, request, problems, Samples([], 1.0, 0.0), findings)
    return profile_of(replace(conditions, spent=spent), replace(run, traits=traits), remarks)


def _predict(
    engine: Engine,
    plan: Plan,
    traits: Traits,
    model: Model | None,
    request: Request,
    workload: Workload,
) -> Findings:
    problem, device = plan.problem, engine.info()
    name = problem.algorithm.name
    goal = request.goal_for(name, workload.parts_for(problem.parameters) if problem.ends else 1)
    needs = {config: plan.needs[config] for config in plan.candidates}
    if not (model and blind.covers(model, problem, needs)):
        first = Trial(plan.candidates[0], "ok")
        ranking = rank([first], Goal(queries=goal.queries))
        outcome = Outcome((first,), ranking, ranking, complete=True)
        return Findings(name, plan.needs, Rules(goal), "default", outcome, [], None, None)
    baseline = None if problem.ends else space.baseline(device.backend, problem.algorithm)
    rules = Rules(goal, always_measure=(baseline,) if baseline in needs and baseline else ())
    firsts: dict[Hashable, str] = {}
    placements = {c: firsts.setdefault(engine.placement(problem, c), c.name) for c in needs}
    inputs = blind.blind_input(
        problem, traits, needs, device.name, engine.modelled_hash(), placements
    )
    made = forecast(model, inputs, rules, with_energy=bool(model.watts))
    return Findings(name, plan.needs, rules, "model", made.outcome, [], made, None)
