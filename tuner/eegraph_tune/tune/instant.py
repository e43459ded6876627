"""`recommend --instant`: plan the memory and ask the prior. Nothing runs, and nothing is stored."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from time import perf_counter

from eegraph_tune.choose import storage
from eegraph_tune.choose.forecast import Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Prior, Situation
from eegraph_tune.choose.race import Outcome, Rules
from eegraph_tune.engines import planning_engine, space, together
from eegraph_tune.engines.base import Engine
from eegraph_tune.engines.planning import Plan, planner_of
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.labels import Labels
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.measure.records import Spent, Trial
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.choice import untuned
from eegraph_tune.tune import notes, service
from eegraph_tune.tune.expected_service import RELEASED_WATTS, Expecter
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.scope import plans_of, problems_of, workload_of
from eegraph_tune.tune.write_up import FinishedRun, unwatched


def recommend(
    graph: Graph, name: str, request: Request, warn: Callable[[str], None] = lambda _: None
) -> Profile:
    began, request = perf_counter(), request.on(Labels(graph.ids))
    if not (request.sources or request.source_file or request.together):
        # To seed sources takes searches of its own, and this is where `run` starts.
        request = replace(request, sources=(str(graph.ids.label(graph.max_degree_vertex)),))
    remarks, options = list[str](), request.engine
    workload = workload_of(graph, request, remarks.append)
    with ThreadPoolExecutor(2) as meanwhile, planning_engine(options, request.card) as engine:
        examined = meanwhile.submit(examine, graph, workload.sources, quickly=True)
        identity = meanwhile.submit(fingerprint, graph)
        problems = problems_of(graph, request, workload, remarks.append)
        remarks += notes.on_problems(graph, problems, request)
        prior, unusable = storage.find(options.backend)
        plans = plans_of(problems, request, engine.info(), planner_of(engine), remarks.append)
        for text in remarks:
            warn(text)
        traits = examined.result()
        goals = ((plan, workload.goal_of(plan.problem, request)) for plan in plans)
        findings = [_predict(engine, plan, traits, prior, request, goal) for plan, goal in goals]
        remarks += [*map(str, unusable), *notes.on_instant(request, findings)]
        tuned = graph, name, identity.result(), request, workload, problems
        spent = Spent(perf_counter() - began, None)
        findings = [replace(one, spent=spent.share(len(findings))) for one in findings]
        profile = unwatched(FinishedRun(*tuned, findings, spent, remarks, traits=traits), engine)
    released = RELEASED_WATTS if options.on_gpu else None
    return service.with_releases(profile, findings, request.demand, released)


def _predict(
    engine: Engine, plan: Plan, traits: Traits, prior: Prior | None, request: Request, goal: Goal
) -> Findings:
    problem, device, name = plan.problem, engine.info(), plan.problem.algorithm.name
    shares = {config: plan.needs[config].resident_share for config in plan.candidates}
    placement = partial(engine.placement, problem)
    situation = Situation.of(problem, traits, shares, placement, device.name)
    settled = problem.ends and together.is_settled(problem, device.on_gpu)
    if settled or not (prior and prior.covers(situation)):
        rules = Rules(goal.for_time())
        outcome = Outcome.of([Trial(plan.candidates[0], "ok")], rules)
        return Findings(name, plan.needs, rules, "default", outcome)
    baseline = space.baseline(device.backend, problem)
    rules = Rules(goal, references=(baseline,) if baseline and baseline in shares else ())
    made = Forecaster(prior, situation).forecast(rules, with_energy=True)
    queries = request.goal_for(name).queries
    expecter, winner = Expecter(engine, prior, traits, problem), made.outcome.ranking.winner
    demand = request.demand
    return Findings(
        *(name, plan.needs, rules, "model", made.outcome, made),
        untuned=untuned(plan, device, queries, traits).config,
        queries=queries,
        saving=expecter.saving(winner, queries),
        service=expecter.service(winner, demand, goal.objective, request.seed) if demand else None,
    )
