"""Replays a recorded case through the code of `recommend`, and scores each way to choose."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.corpus import BOUND_FACTOR, Case, Run, Timings
from eegraph_tune.choose.forecast import Forecast, Forecaster, spread_name
from eegraph_tune.choose.goal import Goal, rank
from eegraph_tune.choose.prior import Prior, Situation
from eegraph_tune.choose.race import Race, Rules
from eegraph_tune.choose.survey import survey
from eegraph_tune.choose.validation import shortlist
from eegraph_tune.engines import space
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER
from eegraph_tune.measure.records import PHASES, Phase, PhaseName, Power, Trial
from eegraph_tune.measure.trials import Allowance, until

GOALS = tuple(Goal(objective, queries) for objective in ("time", "energy") for queries in (1000, 1))
_SAMPLE_ALONE = {DEFAULT_SAMPLER: "sample", "thesis": "thesis-sample"}


class ReplayedTrials:
    """A configuration that the timings lack is replayed as its slowest, with its slowest setup.

    A window that was not recorded yields nothing.
    """

    def __init__(self, timings: Timings, has_sensor: bool = False) -> None:
        self.has_sensor, self._timings = has_sensor, timings
        self._trials: dict[Candidate, Trial] = {}
        self._absent = Run(
            "cut-off",
            max(range(len(timings.setups)), key=timings.setups.__getitem__),
            max(run.seconds for run in timings.runs.values()),
        )

    def run(self, candidate: Candidate) -> Run:
        return self._timings.runs.get(candidate.name, self._absent)

    def trial(self, candidate: Candidate) -> Trial | None:
        return self._trials.get(candidate)

    def placement(self, candidate: Candidate) -> str:
        return str(self.run(candidate).placement)

    def time(self, candidate: Candidate, allowance: Allowance) -> None:
        if candidate in self._trials and self._trials[candidate].status != "cut-off":
            return
        timings, run = self._timings, self.run(candidate)
        setup, download = timings.setups[run.placement], timings.download or 0.0
        seconds = run.seconds * (BOUND_FACTOR if run.status == "cut-off" else 1)
        late = seconds > (deadline := allowance(setup))
        self._trials[candidate] = Trial(
            *(candidate, "cut-off" if late else "ok", None, str(run.placement)),
            Phase(setup, None, 1),
            Phase(deadline, None, 0) if late else Phase(seconds, None, 1),
            Phase(download, None, 1),
        )

    def retime(self, candidate: Candidate, phase: PhaseName) -> None:
        """A recording has one figure a phase."""

    def meter(self, candidate: Candidate, phase: PhaseName, long: bool = False) -> None:
        others = self._timings.watts
        setup = others.get(candidate.memory) or others.get("device")
        watts = {"setup": setup, "query": self.run(candidate).watts}.get(phase, others.get(phase))
        trial = self._trials.get(candidate)
        if watts and trial and trial.status == "ok" and (known := trial.phase(phase)):
            metered = replace(known, power=Power(watts, None, 0.0))
            self._trials[candidate] = replace(trial, **{phase: metered})  # type: ignore[arg-type]

    def check(self, candidate: Candidate) -> None:
        """The recorder compared the answers."""

    def idle_watts(self) -> float | None:
        return self._timings.watts.get("idle")


@dataclass(frozen=True)
class Score:
    """A choice's cost over the lowest. If `assumed`, the corpus has no figure for that choice."""

    ratio: float
    assumed: bool


@dataclass(frozen=True)
class Marks:
    """One case under one goal."""

    case: Case
    goal: Goal
    candidates: dict[Candidate, Score]
    choices: dict[str, Score]
    forecast: Forecast
    truth: Trial
    """The recorded trial of the forecast's winner."""
    misses: dict[str, float]
    """By `spread_name`, the logarithm of a winner's measured figure over its predicted one."""
    thesis: tuple[float, float] | None
    """The thesis's selection error and difference in speed-up."""

    @property
    def predicted(self) -> Trial:
        return self.forecast.outcome.ranking.winner


def mark(prior: Prior, device: str, case: Case) -> Iterator[Marks]:
    situation = Situation.recorded(case, device)
    if not (case.full.download and prior.covers(situation)):
        return
    truth, forecaster = _recorded(case.full, list(situation.shares)), Forecaster(prior, situation)
    for goal in (goal for goal in GOALS if goal.objective == "time" or case.full.metered):
        yield _marks(forecaster, case, goal, truth)


def _marks(forecaster: Forecaster, case: Case, goal: Goal, truth: dict[Candidate, Trial]) -> Marks:
    rules, for_energy, runs = Rules(goal), goal.objective != "time", case.full.runs
    finished = {one: runs[one.name] for one in truth if one.name in case.full.finished}
    measured = {one for one, run in finished.items() if run.watts or not for_energy}

    def score(chosen: Candidate, among: set[Candidate] = measured) -> Score:
        lowest = min(goal.cost(truth[one]) for one in among)
        return Score(max(1.0, goal.cost(truth[chosen]) / lowest), chosen not in measured)

    blind = forecaster.forecast(rules, with_energy=for_energy)
    by_sampler = {}
    for name, one in case.samples.items():
        replay, share = ReplayedTrials(one, for_energy), one.device_share
        by_sampler[name] = survey(replay, forecaster, one.traits, share, rules, Budget())
    made = by_sampler.get(DEFAULT_SAMPLER, blind)
    winner = made.outcome.ranking.winner.config
    choices = {"no-sample": score(blind.outcome.ranking.winner.config)}
    choices["first"] = score(next(iter(truth)))
    if case.samples or case.together:
        choices["predicted"] = score(winner)
    plain = [config for config in forecaster.situation.shares if not config.rearranges]
    for name, sample in case.samples.items():
        choices[f"{name} model"] = score(by_sampler[name].outcome.ranking.winner.config)
        if (given_order := measured.intersection(plain)) and not for_energy and goal.queries > 1:
            quickest = rank(_recorded(sample, plain).values(), Goal(resident=True)).winner
            way = _SAMPLE_ALONE.get(name, f"{name} winner")
            choices[way] = choices[f"{name} winner"] = score(quickest.config, given_order)
    if case.samples:
        raced = Race(ReplayedTrials(case.full, for_energy), rules).run(shortlist(made.outcome))
        choices["validated"] = score(raced.ranking.winner.config)
    misses = dict(pair for one in (blind, made) for pair in _misses(one, truth, case, goal))
    candidates = {one: score(one) for one in truth}
    thesis = _thesis(forecaster.prior.origin.backend, case, goal, truth, measured)
    return Marks(case, goal, candidates, choices, made, truth[winner], misses, thesis)


def _recorded(timings: Timings, candidates: Iterable[Candidate]) -> dict[Candidate, Trial]:
    """A query with no window of its own counts at the highest power that its case has."""
    replay, trials = ReplayedTrials(timings), {}
    highest = max(run.watts or 0 for run in timings.runs.values())
    for candidate in candidates:
        replay.time(candidate, until(math.inf))
        for phase in PHASES:
            replay.meter(candidate, phase)
        trial = replay.trial(candidate)
        assert trial and trial.query
        if highest and not trial.query.power:
            trial = replace(trial, query=replace(trial.query, power=Power(highest, None, 0.0)))
        trials[candidate] = trial
    return trials


def _misses(
    made: Forecast, truth: dict[Candidate, Trial], case: Case, goal: Goal
) -> Iterator[tuple[str, float]]:
    """Setup is judged where one query makes it count, and the other phases where many do."""
    predicted = made.outcome.ranking.winner
    unit = "seconds" if goal.objective == "time" else "joules"
    for phase in PHASES[1:] if goal.queries > 1 else PHASES[: case.has_warm_setups]:
        own, real = (getattr(t.phase(phase), unit) for t in (predicted, truth[predicted.config]))
        if own and real:
            yield spread_name(case.query, phase, made.sampled, unit), math.log(real / own)


def _thesis(
    backend: str, case: Case, goal: Goal, truth: dict[Candidate, Trial], measured: set[Candidate]
) -> tuple[float, float] | None:
    """The thesis picks the best of its four variants on the sample, by time or by energy."""
    variants = space.thesis_variants(backend, case.query.definition)
    sample = case.samples.get(DEFAULT_SAMPLER)
    if not (sample and variants and measured.issuperset(variants)):
        return None
    for_energy = goal.objective != "time"
    if for_energy and not all(ReplayedTrials(sample).run(one).watts for one in variants):
        return None
    tried, idle = _recorded(sample, variants), sample.watts.get("idle", 0.0) * for_energy

    def on_sample(variant: Candidate) -> float:
        query = tried[variant].query
        assert query
        above_idle = max(0.0, query.power.watts - idle) if query.power and for_energy else 1.0
        return query.seconds * (idle + above_idle / sample.device_share)

    costs = {variant: goal.cost(truth[variant]) for variant in variants}
    chosen, best, baseline = costs[min(variants, key=on_sample)], min(costs.values()), variants[0]
    return chosen / best - 1, costs[baseline] / best - costs[baseline] / chosen
