"""Tunes one algorithm: profile the samples, predict, and race on the full graph if asked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice

from eegraph_tune import space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import oriented
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.engines.planning import Plan
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.graph import checkgraph
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.live import BRIEFLY_ON_SAMPLE, LiveTrialRunner, TrialGraph
from eegraph_tune.measure.trial_runner import Averaged, TrialRunner
from eegraph_tune.model import blind, validated_runs
from eegraph_tune.model.cases import ModelInput, case_of
from eegraph_tune.model.forecast import Forecast
from eegraph_tune.model.model import Model
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.records import origin_of
from eegraph_tune.model.survey import survey
from eegraph_tune.profiles.profile import Json
from eegraph_tune.running.choice import untuned
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules, select_best
from eegraph_tune.search.duel import Standing, standing
from eegraph_tune.search.explore import admitted, discoveries, explore
from eegraph_tune.search.goal import Goal
from eegraph_tune.search.race import judge, race
from eegraph_tune.space.config import Config
from eegraph_tune.tune import together
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples
from eegraph_tune.tune.scope import foreseen, usable
from eegraph_tune.tune.workload import Workload

_SAMPLE_SHARE = 0.4
"""The share of the time budget spent on the sample when validation follows."""
_STARTS = 16
"""Favourites from which Optuna sets out."""


@dataclass(frozen=True)
class Stage:
    """The graphs on which one algorithm will run."""

    plan: Plan
    samples: list[TrialGraph]
    full: TrialGraph | None
    deep: TrialGraph
    traits: tuple[Traits, Traits] | None
    """Of the full graph and of the first sample."""
    goal: Goal

    @property
    def work(self) -> list[tuple[Problem, list[Config]]]:
        """Each problem, with the configurations that may run on it."""
        most = None if self.full else 1  # few will run, and the worker loads each before its trial
        sampled = [(case.problem, self.plan.predictable[:most]) for case in self.samples]
        cases = (case for case in (self.full, self.deep) if case)
        return sampled + [(case.problem, self.plan.candidates[:most]) for case in cases]


def stages(
    plans: Sequence[Plan], workload: Workload, samples: Samples, request: Request
) -> list[Stage]:
    deep = {view: checkgraph.like(view) for view in {plan.problem.graph for plan in plans}}
    on_full = request.validates or not samples.drawn
    return [
        Stage(
            plan,
            [
                TrialGraph(
                    replace(plan.problem, graph=oriented(part, plan.problem.parameters)), starts
                )
                for part, starts in samples.drawn
            ]
            if plan.predictable
            else [],
            TrialGraph(plan.problem, workload.sources, stands_in=False)
            if on_full or not plan.predictable
            else None,
            TrialGraph(
                plan.problem.algorithm.rehearsal(plan.problem, deep[plan.problem.graph]),
                [checkgraph.SOURCE],
            ),
            samples.traits,
            request.goal_for(
                plan.problem.algorithm.name,
                workload.parts_for(plan.problem.parameters) if plan.problem.ends else 1,
            ),
        )
        for plan in plans
    ]


def tune(
    session: DeviceSession, stage: Stage, model: Model | None, request: Request, budget: Budget
) -> Findings:
    plan, everyone, backend = stage.plan, request.validate_all, session.device.backend
    algorithm, sampled = plan.problem.algorithm, plan.predictable
    queries, usual = request.goal_for(algorithm.name).queries, None
    if not request.configs:
        traits = stage.traits[0] if stage.traits else None
        usual = untuned(plan, session.device, queries, traits).config
    plan, in_use, obstacle = _with_config_in_use(session, plan, request)
    candidates = plan.candidates
    compared = candidates if request.configs else [c for c in (in_use, usual) if c]
    baseline = None if plan.problem.ends else space.baseline(backend, algorithm)
    baseline = None if request.configs and baseline not in candidates else baseline
    always_measure = (baseline,) if baseline else ()
    reference_only = tuple(c for c in always_measure if c in plan.on_device and c not in candidates)
    rules = Rules(
        stage.goal, request.seed, always_measure, reference_only, request.search == "exhaustive"
    )
    racing = replace(rules, always_measure=tuple(dict.fromkeys([*compared, *always_measure])))
    wide = {}
    if request.search == "optuna" and not plan.problem.ends:
        wide = admitted(backend, plan.problem, plan.modes, session.needs)
    needs = (
        plan.needs
        | dict(zip(reference_only, session.needs(plan.problem, reference_only), strict=True))
        | wide
    )
    shares = {config: one.resident_share for config, one in needs.items() if not one.shortfall}
    wrong = session.known_wrong(session.job(plan.problem), shares)
    runner_on = partial(LiveTrialRunner, session, deep=stage.deep, shares=shares, known_wrong=wrong)
    thorough = request.validates or request.search != "auto"
    pace = BRIEFLY_ON_SAMPLE if model and model.watts and not thorough else None
    runners = [runner_on(case, pace=pace) for case in stage.samples]
    full = runner_on(stage.full) if stage.full else None
    on_sample, on_full = (f"{algorithm.title} on the {what}" for what in ("sample", "full graph"))
    forecast = None

    if full and not runners:  # the graph is its own sample, so one contest settles everything
        racing = replace(racing, thorough=request.validates)
        explore(full, list(wide), sampled[:_STARTS], racing, budget.part(0.7), on_full)
        outcome = select_best(full, candidates, racing, budget, on_full)
        favourite, everyone = _winner(outcome, on_full), True
    else:
        runner, allowed = (Averaged(runners), budget.part(_SAMPLE_SHARE) if full else budget)
        predict = partial(
            _predict, session, stage, model, request.sampler, thorough, needs, runner, on_sample
        )
        extra = []
        if wide and not full:
            by_time = replace(rules, goal=rules.goal.for_time())
            starts = islice(
                predict(sampled, by_time, allowed.part(0.3))[0].ranking.configs(), _STARTS
            )
            found = explore(runner, list(wide), starts, rules, allowed.part(0.6), on_sample)
            extra = [trial.config for trial in discoveries(found, candidates)]
        outcome, forecast = predict([*sampled, *extra], rules, allowed)
        favourite = _winner(outcome, on_sample)
        if full:
            outcome = race(full, candidates, outcome, everyone, racing, budget, on_full, list(wide))
            _winner(outcome, on_full)

    def anew() -> TrialRunner:
        assert stage.full
        session.forget()
        return runner_on(stage.full)

    checked = None
    if obstacle:
        name, best = dict(request.in_use)[algorithm.name], outcome.ranking.winner.config.name
        checked = Standing(name, False, best, reason=obstacle)
    elif in_use:
        checked = standing(in_use, outcome, request.max_error, anew, rules, f"{on_full}, again")

    if scheduled := [trial.config for trial in outcome.trials if trial.config.schedule]:
        for config, exact in zip(scheduled, session.needs(plan.problem, scheduled), strict=True):
            needs[config] = replace(exact, shortfall=None)  # its trial says whether it fitted

    return Findings(
        algorithm.name,
        needs,
        rules,
        "measured" if full else "model" if forecast else "sample",
        outcome,
        [runner.trials() for runner in runners],
        forecast,
        judge(favourite, outcome, everyone) if request.validates else None,
        (full or runners[0]).trace(outcome.ranking.winner.config),
        list(_windows(algorithm.name, runners, full)),
        None
        if request.configs or request.in_use
        else together.saving(session, plan, outcome, full or runners[0], request.seed),
        checked,
        usual,
        queries,
    )


def _with_config_in_use(
    session: DeviceSession, plan: Plan, request: Request
) -> tuple[Plan, Config | None, str | None]:
    """The plan with the configuration that `check` asks about, or else why that cannot run."""
    if (name := dict(request.in_use).get(plan.problem.algorithm.name)) is None:
        return plan, None, None
    try:
        config = usable(name, plan.problem, session.device, request.memory_modes)
    except InputError as error:
        return plan, None, str(error)
    (needs,) = session.needs(plan.problem, [config])
    if needs.shortfall:
        return plan, None, f"it does not fit: {needs.shortfall}"
    return replace(plan, needs=plan.needs | {config: needs}), config, None


def _windows(
    algorithm: str, samples: Sequence[LiveTrialRunner], full: LiveTrialRunner | None
) -> Iterator[Json]:
    for runner in (*samples, full):
        on = "full" if runner is full else "sample"
        for config, phase, readings in runner.windows if runner else ():
            where = {"algorithm": algorithm, "config": config.name, "on": on, "phase": phase}
            yield where | asdict(readings)


def _predict(
    session: DeviceSession,
    stage: Stage,
    model: Model | None,
    sampler: str,
    thorough: bool,
    needs: Mapping[Config, MemoryPlan],
    runner: TrialRunner,
    title: str,
    candidates: Sequence[Config],
    rules: Rules,
    budget: Budget,
) -> tuple[Outcome, Forecast | None]:
    """By the model, or by the sample's own ranking if the model knows none of the candidates."""
    problem, configs = stage.plan.problem, [*candidates, *rules.reference_only]
    if not (model and blind.covers(model, problem, configs) and stage.traits):
        return select_best(runner, candidates, rules, budget, title), None
    configs += foreseen(model, stage.plan)
    inputs = ModelInput(
        query=QueryKind.of(problem),
        traits=stage.traits[0],
        needs={config: needs[config] for config in configs},
        placements={config: runner.placement(config) for config in configs},
        device=session.key.name,
        kernel_hash=session.modelled_hash,
        sampler=sampler,
        sample_traits=stage.traits[1],
        power_limit_watts=session.key.power_limit_watts,
    )
    forecast = survey(runner, model, inputs, replace(rules, thorough=thorough), budget, title)
    return forecast.outcome, forecast


def keep_validated(session: DeviceSession, graph: Graph, findings: Sequence[Findings]) -> None:
    """Save the full-graph measurements as training data, unless another process disturbed them."""
    for one in () if session.interference() else findings:
        inputs = one.forecast and one.forecast.inputs
        if inputs and one.basis == "measured" and not inputs.query.unmodelled:
            limit, trials = session.key.memory_limit, one.outcome.trials
            origin = origin_of(session.device, session.modelled_hash, session.meter)
            validated_runs.keep(origin, *case_of(inputs, session.fingerprint(graph), limit, trials))


def _winner(outcome: Outcome, title: str) -> Config:
    """Raises TuneError, with the commonest reason, if no configuration worked."""
    if outcome.ranking.order:
        return outcome.ranking.winner.config
    reasons = Counter(f"{trial.status}: {trial.reason}" for trial in outcome.trials)
    reason, count = reasons.most_common(1)[0]
    raise TuneError(
        f"no configuration worked for {title}; {count} of {len(outcome.trials)} ended as {reason}"
    )
