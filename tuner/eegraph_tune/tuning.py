"""Tunes one algorithm: profile the samples, predict, and race on the full graph if asked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from eegraph_tune import space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.errors import TuneError
from eegraph_tune.graph import checkgraph
from eegraph_tune.measure.bench import Averaged
from eegraph_tune.measure.lab import Lab
from eegraph_tune.measure.live import Case, LiveBench
from eegraph_tune.planning import Plan
from eegraph_tune.predict import predict
from eegraph_tune.profiles.findings import Findings
from eegraph_tune.request import Request
from eegraph_tune.samples import Samples
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules, hold
from eegraph_tune.search.race import judge, race
from eegraph_tune.space.config import Config

_SAMPLE_SHARE = 0.4
"""Of the budget, when a race on the full graph follows."""


@dataclass(frozen=True)
class Stage:
    """The graphs on which one algorithm will run."""

    plan: Plan
    samples: list[Case]
    full: Case | None
    deep: Case

    @property
    def problems(self) -> list[Problem]:
        return [case.problem for case in (*self.samples, self.full, self.deep) if case]


def stages(
    plans: Sequence[Plan], sources: Sequence[int], samples: Samples, request: Request
) -> list[Stage]:
    deep = checkgraph.like(plans[0].problem.graph)
    on_full = request.validates or not samples.drawn
    return [
        Stage(
            plan,
            [Case(replace(plan.problem, graph=part), starts) for part, starts in samples.drawn],
            Case(plan.problem, sources, stands_in=False) if on_full else None,
            Case(replace(plan.problem, graph=deep), [checkgraph.SOURCE]),
        )
        for plan in plans
    ]


def tune(lab: Lab, stage: Stage, request: Request, budget: Budget) -> Findings:
    plan, everyone = stage.plan, request.validate_all
    algorithm, candidates = plan.problem.algorithm, plan.candidates
    baseline = space.resolve(lab.device.backend, algorithm, space.BASELINE)
    outsiders = (baseline,) if baseline in plan.on_device and baseline not in candidates else ()
    rules = Rules(
        request.goal, request.seed, (baseline,), outsiders, request.search == "exhaustive"
    )
    shares = {config: plan.needs[config].resident_share for config in candidates}
    shares |= dict.fromkeys(outsiders, 1.0)
    benches = [LiveBench(lab, case, stage.deep, shares) for case in stage.samples]
    full = stage.full and LiveBench(lab, stage.full, stage.deep, shares)
    on_sample, on_full = (f"{algorithm.title} on the {what}" for what in ("sample", "full graph"))

    if full and not benches:  # the graph is its own sample, so one contest settles everything
        rules = replace(rules, thorough=request.validates)
        outcome = hold(full, candidates, rules, budget, on_full)
        basis, favourite, everyone = "measured", _winner(outcome, on_full), True
    else:
        allowed = budget.part(_SAMPLE_SHARE) if full else budget
        prediction = predict(hold(Averaged(benches), candidates, rules, allowed, on_sample))
        basis, outcome = prediction.basis, prediction.outcome
        favourite = _winner(outcome, on_sample)
        if full:
            basis = "measured"
            outcome = race(full, candidates, outcome, everyone, rules, budget, on_full)
            _winner(outcome, on_full)

    validation = judge(favourite, outcome, everyone) if request.validates else None
    sampled = [bench.trials() for bench in benches]
    return Findings(algorithm.name, plan.needs, baseline, basis, outcome, sampled, validation)


def _winner(outcome: Outcome, title: str) -> Config:
    """Raises TuneError, with the commonest reason, if no configuration worked."""
    if outcome.ranking.order:
        return outcome.ranking.winner.config
    reasons = Counter(f"{trial.status}: {trial.reason}" for trial in outcome.trials)
    reason, count = reasons.most_common(1)[0]
    raise TuneError(
        f"no configuration worked for {title}; {count} of {len(outcome.trials)} ended as {reason}"
    )
