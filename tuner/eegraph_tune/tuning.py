"""Tunes one algorithm: profile the samples, predict, and race on the full graph if asked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice

from eegraph_tune import space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.corpus.records import origin_of
from eegraph_tune.engines.base import Needs
from eegraph_tune.errors import TuneError
from eegraph_tune.graph import checkgraph
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.bench import Averaged, Bench
from eegraph_tune.measure.lab import Lab
from eegraph_tune.measure.live import Case, LiveBench
from eegraph_tune.planning import Plan
from eegraph_tune.predict import notebook
from eegraph_tune.predict.cases import case_of
from eegraph_tune.predict.evidence import Evidence
from eegraph_tune.predict.forecast import Forecast
from eegraph_tune.predict.model import Model
from eegraph_tune.predict.survey import survey
from eegraph_tune.profiles.findings import Findings
from eegraph_tune.profiles.profile import WindowEntry
from eegraph_tune.request import Request
from eegraph_tune.samples import Samples
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules, hold
from eegraph_tune.search.explore import admitted, discoveries, explore
from eegraph_tune.search.race import judge, race
from eegraph_tune.space.config import Config

_SAMPLE_SHARE = 0.4
"""Of the budget, when a race on the full graph follows."""
_STARTS = 16
"""Favourites from which Optuna sets out."""


@dataclass(frozen=True)
class Stage:
    """The graphs on which one algorithm will run."""

    plan: Plan
    samples: list[Case]
    full: Case | None
    deep: Case
    traits: tuple[Traits, Traits] | None
    """Of the full graph and of the first sample."""

    @property
    def work(self) -> list[tuple[Problem, list[Config]]]:
        """Each problem, with the configurations that may run on it."""
        sampled = [(case.problem, self.plan.predictable) for case in self.samples]
        whole = [(case.problem, self.plan.candidates) for case in (self.full, self.deep) if case]
        return sampled + whole


def stages(
    plans: Sequence[Plan], sources: Sequence[int], samples: Samples, request: Request
) -> list[Stage]:
    deep = {view: checkgraph.like(view) for view in {plan.problem.graph for plan in plans}}
    on_full = request.validates or not samples.drawn
    return [
        Stage(
            plan,
            [Case(replace(plan.problem, graph=part), starts) for part, starts in samples.drawn]
            if plan.predictable
            else [],
            Case(plan.problem, sources, stands_in=False)
            if on_full or not plan.predictable
            else None,
            Case(
                plan.problem.algorithm.rehearsal(plan.problem, deep[plan.problem.graph]),
                [checkgraph.SOURCE],
            ),
            samples.traits,
        )
        for plan in plans
    ]


def tune(lab: Lab, stage: Stage, model: Model | None, request: Request, budget: Budget) -> Findings:
    plan, everyone, backend = stage.plan, request.validate_all, lab.device.backend
    algorithm, candidates, sampled = plan.problem.algorithm, plan.candidates, plan.predictable
    baseline = space.baseline(backend, algorithm)
    protected = (baseline,) if baseline else ()
    outsiders = tuple(c for c in protected if c in plan.on_device and c not in candidates)
    rules = Rules(request.goal, request.seed, protected, outsiders, request.search == "exhaustive")
    wide = {}
    if request.search == "optuna":
        wide = admitted(backend, plan.problem, plan.modes, lab.needs)
    needs = (
        plan.needs | dict(zip(outsiders, lab.needs(plan.problem, outsiders), strict=True)) | wide
    )
    shares = {config: one.resident_share for config, one in needs.items() if not one.shortfall}
    benches = [LiveBench(lab, case, stage.deep, shares) for case in stage.samples]
    full = LiveBench(lab, stage.full, stage.deep, shares) if stage.full else None
    on_sample, on_full = (f"{algorithm.title} on the {what}" for what in ("sample", "full graph"))
    forecast = None

    if full and not benches:  # the graph is its own sample, so one contest settles everything
        rules = replace(rules, thorough=request.validates)
        explore(full, list(wide), sampled[:_STARTS], rules, budget.part(0.7), on_full)
        outcome = hold(full, candidates, rules, budget, on_full)
        favourite, everyone = _winner(outcome, on_full), True
    else:
        bench, allowed = Averaged(benches), budget.part(_SAMPLE_SHARE) if full else budget
        predict = partial(_predict, lab, stage, model, request.sampler, needs, bench, on_sample)
        extra = []
        if wide and not full:
            by_time = replace(rules, goal=rules.goal.for_time())
            starts = islice(
                predict(sampled, by_time, allowed.part(0.3))[0].ranking.configs(), _STARTS
            )
            found = explore(bench, list(wide), starts, rules, allowed.part(0.6), on_sample)
            extra = [trial.config for trial in discoveries(found, candidates)]
        outcome, forecast = predict([*sampled, *extra], rules, allowed)
        favourite = _winner(outcome, on_sample)
        if full:
            outcome = race(full, candidates, outcome, everyone, rules, budget, on_full, list(wide))
            _winner(outcome, on_full)

    if scheduled := [trial.config for trial in outcome.trials if trial.config.schedule]:
        for config, exact in zip(scheduled, lab.needs(plan.problem, scheduled), strict=True):
            needs[config] = replace(exact, shortfall=None)  # its trial says whether it fitted

    return Findings(
        algorithm.name,
        needs,
        rules,
        "measured" if full else "model" if forecast else "sample",
        outcome,
        [bench.trials() for bench in benches],
        forecast,
        judge(favourite, outcome, everyone) if request.validates else None,
        (full or benches[0]).trace(outcome.ranking.winner.config),
        list(_windows(algorithm.name, benches, full)),
    )


def _windows(
    algorithm: str, samples: Sequence[LiveBench], full: LiveBench | None
) -> Iterator[WindowEntry]:
    for bench in (*samples, full):
        on = "full" if bench is full else "sample"
        for config, phase, readings in bench.windows if bench else ():
            yield WindowEntry(algorithm, config.name, on, phase, **asdict(readings))


def _predict(
    lab: Lab,
    stage: Stage,
    model: Model | None,
    sampler: str,
    needs: Mapping[Config, Needs],
    bench: Bench,
    title: str,
    candidates: Sequence[Config],
    rules: Rules,
    budget: Budget,
) -> tuple[Outcome, Forecast | None]:
    """By the model, or by the sample's own ranking if the model knows none of the candidates."""
    problem, configs = stage.plan.problem, [*candidates, *rules.outsiders]
    known = model and any(model.knows(problem.algorithm.name, config) for config in configs)
    if not (model and known and stage.traits):
        return hold(bench, candidates, rules, budget, title), None
    evidence = Evidence(
        algorithm=problem.algorithm.name,
        traits=stage.traits[0],
        needs={config: needs[config] for config in configs},
        placements={config: bench.placement(config) for config in configs},
        device=lab.rig.name,
        kernel_hash=lab.modelled_hash,
        sampler=sampler,
        sample_traits=stage.traits[1],
        tolerance=problem.tolerance,
        iterations=problem.iterations,
    )
    forecast = survey(bench, model, evidence, rules, budget, title)
    return forecast.outcome, forecast


def keep_validated(lab: Lab, graph: Graph, findings: Sequence[Findings], notes: list[str]) -> None:
    """Put what the races measured by for `train`, unless another process disturbed them."""
    rig = lab.rig
    for one in findings:
        evidence = one.forecast and one.forecast.evidence
        if evidence and one.basis == "measured" and evidence.usual_accuracy and not lab.disturbed:
            lesson = case_of(evidence, lab.fingerprint(graph), rig.memory_limit, one.outcome.trials)
            try:
                notebook.keep(origin_of(lab.device, lab.modelled_hash, lab.meter), *lesson)
            except (TuneError, OSError) as error:
                notes.append(f"this run is not kept for `train`: {error}")
                return


def _winner(outcome: Outcome, title: str) -> Config:
    """Raises TuneError, with the commonest reason, if no configuration worked."""
    if outcome.ranking.order:
        return outcome.ranking.winner.config
    reasons = Counter(f"{trial.status}: {trial.reason}" for trial in outcome.trials)
    reason, count = reasons.most_common(1)[0]
    raise TuneError(
        f"no configuration worked for {title}; {count} of {len(outcome.trials)} ended as {reason}"
    )
