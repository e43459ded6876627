"""What tuning found out about one algorithm, and how that is written in a profile."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.choose import explain
from eegraph_tune.choose.forecast import Forecast
from eegraph_tune.choose.goal import Goal, break_even, contenders, front
from eegraph_tune.choose.race import Outcome, Rules
from eegraph_tune.choose.validation import Standing, Validation
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure.records import PHASES, Activity, Phase, Spent, Trial
from eegraph_tune.profiles.profile import Json, summed
from eegraph_tune.serving.batches import Kind

_FEWEST_QUERIES, _MOST_SOURCES = 64, 256
_RUNNERS_UP = 3
_UNITS = ("seconds", "joules")
_PLANNED = ("device_bytes", "host_bytes", "resident_share")


@dataclass(frozen=True)
class Saving:
    """What asking sources together would gain. Its fields are keys of the profile."""

    config: str | None
    """None if asking together is no quicker."""
    sources: int
    on: str
    speed_up: float
    """The time of the queries and downloads apart, over their time together."""

    @staticmethod
    def sources_for(problem: Problem, queries: int) -> int:
        """How many sources to judge by. 0 unless there are many queries, from one source each."""
        applies = queries >= _FEWEST_QUERIES and Kind.admits(problem)
        return min(queries, _MOST_SOURCES) if applies else 0


@dataclass(frozen=True)
class Findings:
    algorithm: str
    needs: Mapping[Any, MemoryPlan]
    """By candidate."""
    rules: Rules
    """Its one reference is the baseline."""
    basis: str
    outcome: Outcome
    """The one that decides: the sample's, the model's or the full graph's, as `basis` says.
    For `default` it holds only the first candidate, with no figure."""
    forecast: Forecast | None = None
    sample_trials: Sequence[Sequence[Trial]] = ()
    validation: Validation | None = None
    activity: Activity | None = None
    """The choice's rounds: on the full graph if `basis` is `measured`, else on the first sample."""
    windows: Sequence[Json] = ()
    saving: Saving | None = None
    standing: Standing | None = None
    untuned: Candidate | None = None
    """What would have run with no profile."""
    queries: int = 1
    """The user's own count, where the goal's may count parts of a query."""
    spent: Spent | None = None
    service: Json | None = None

    @property
    def full_trials(self) -> list[Trial]:
        """The trials on the full graph, with those that were not run since they cannot fit."""
        ran = self.outcome.trials if self.basis == "measured" else ()
        unfit = [(c, needs.shortfall) for c, needs in self.needs.items() if needs.shortfall]
        return [*ran, *(Trial(config, "does-not-fit", reason) for config, reason in unfit)]

    def every_trial(self) -> Iterator[Trial]:
        return chain(*self.sample_trials, self.full_trials)

    def trial_entries(self) -> Iterator[Json]:
        goal = self.rules.goal
        for index, trials in enumerate(self.sample_trials):
            yield from (_entry(self.algorithm, trial, index, goal) for trial in trials)
        yield from (_entry(self.algorithm, trial, None, goal) for trial in self.full_trials)

    def schedule_entries(self) -> Iterator[Json]:
        for config in (trial.config for trial in self.full_trials):
            if config.schedule:
                yield {"algorithm": self.algorithm, "config": config.name} | asdict(config.schedule)

    def prediction_entries(self) -> Iterator[Json]:
        made, goal = self.forecast, self.rules.goal
        for trial in contenders(made.outcome.trials, goal.for_time()) if made else ():
            yield {
                "algorithm": self.algorithm,
                "config": trial.config.name,
                **_phase_seconds(trial),
                "seconds": goal.seconds(trial),
                "joules": goal.joules(trial) if trial.metered else None,
                **_intervals(made, trial, goal),
                **{key: getattr(self.needs[trial.config], key) for key in _PLANNED},
            }

    def recommendation(self) -> Json:
        """Its figures are for the full graph, so a ranking on the sample has none."""
        ranking = self.outcome.ranking
        goal, winner, sampled = ranking.goal, ranking.winner, self.basis == "sample"
        made = self.forecast if self.basis == "model" else None
        surveyed = made if self.sample_trials else None
        needs, trials = self.needs[winner.config], self.outcome.trials
        eligible = [trial for trial in trials if trial.config not in self.rules.outsiders]
        on_full = self.outcome if self.basis in ("model", "measured") else None
        baseline = next((t for t in trials if t.config in self.rules.references), None)
        return {
            "algorithm": self.algorithm,
            "config": winner.config.describe(),
            "basis": self.basis,
            "ranked_by": goal.objective,
            "queries": goal.queries,
            **_cost(None if sampled else winner, goal),
            **_intervals(made, winner, goal),
            "reason": made and explain.reason(made),
            "validation_seconds": explain.validation_seconds(surveyed) if surveyed else None,
            "device_bytes": None if winner.config.digest else needs.device_bytes,
            "host_bytes": None if winner.config.digest else needs.host_bytes,
            "rounds": winner.shape.rounds if winner.shape else None,
            "peak_active_share": winner.shape.peak_active_share if winner.shape else None,
            "baseline": self._rival(baseline) if baseline and self._comparable(baseline) else None,
            "baseline_time_bound": self._time_bound(baseline) if baseline else None,
            "runners_up": [self._rival(trial) for trial in ranking.order[1 : 1 + _RUNNERS_UP]],
            "resident": self._resident(),
            "pareto": [
                {"config": t.config.name, "seconds": goal.seconds(t), "joules": goal.joules(t)}
                for t in ([] if sampled else front(eligible, goal))
            ],
            "validation": asdict(self.validation) if self.validation else None,
            "asking_together": asdict(self.saving) if self.saving else None,
            "worth": self.spent and worth(self.spent, self.untuned, on_full, self.queries),
            **({"service": self.service} if self.service else {}),
            "check": asdict(self.standing) if self.standing else None,
            "activity": asdict(self.activity) if self.activity else None,
        }

    def _comparable(self, trial: Trial) -> bool:
        by_time = self.outcome.ranking.goal.objective == "time"
        return trial.status == "ok" and (by_time or trial.metered)

    def _time_bound(self, trial: Trial) -> float | None:
        """A multiple of the choice's time that a trial had passed when it was cut off."""
        if trial.status != "cut-off" or trial.query is None:
            return None
        ranking = self.outcome.ranking
        multiple = ranking.goal.seconds(trial) / ranking.goal.seconds(ranking.winner)
        return multiple if multiple > 1 else None

    def _rival(self, trial: Trial) -> Json:
        ranking = self.outcome.ranking
        relative = ranking.goal.cost(trial) / ranking.goal.cost(ranking.winner)
        tie = trial.config in ranking.ties
        return {"config": trial.config.name, "relative_cost": relative, "tie": tie}

    def _resident(self) -> Json:
        ranking, resident = self.outcome.ranking, self.outcome.resident
        chosen, other = ranking.winner, resident.winner
        if chosen.config in (other.config, *resident.ties):
            return {"config": chosen.config.name, "break_even_queries": None}
        queries = break_even(ranking.goal, chosen, other) if self._comparable(other) else None
        return {"config": other.config.name, "break_even_queries": queries}


def _cost(trial: Trial | None, goal: Goal) -> Json:
    """The whole workload's figures. Each is None unless every phase has it."""
    parts = goal.parts(trial) if trial and trial.status == "ok" else []
    return summed([(count, _phase_entry(phase)) for count, phase in parts])


def _intervals(made: Forecast | None, trial: Trial, goal: Goal) -> Json:
    return {f"{unit}_interval": made and made.interval(trial, goal, unit) for unit in _UNITS}


def _phase_seconds(trial: Trial) -> Json:
    return {f"{name}_seconds": (one := trial.phase(name)) and one.seconds for name in PHASES}


def _entry(algorithm: str, trial: Trial, sample_index: int | None, goal: Goal) -> Json:
    phases = {name: trial.phase(name) for name in PHASES}
    return {
        "algorithm": algorithm,
        "config": trial.config.name,
        "own": bool(trial.config.digest),
        "on": "full" if sample_index is None else "sample",
        "sample_index": sample_index,
        "status": trial.status,
        "reason": trial.reason,
        **_phase_seconds(trial),
        **_cost(trial, goal),
        "phases": {name: _phase_entry(phase) if phase else None for name, phase in phases.items()},
        "placement": trial.placement if trial.config.has_setup else None,
        "rounds": trial.shape.rounds if trial.shape else None,
        "peak_active_share": trial.shape.peak_active_share if trial.shape else None,
        "link_bytes": trial.shape.link_bytes if trial.shape else None,
    }


def _phase_entry(phase: Phase) -> Json:
    return {
        "obtained": "measured" if phase.repeats else "bound",
        "seconds": phase.seconds,
        "seconds_spread": phase.spread,
        "repeats": phase.repeats,
        "joules": phase.joules,
        "joules_spread": phase.joules_spread,
        "host_joules": phase.host_joules,
        "watts": phase.power.watts if phase.power else None,
        "window_seconds": phase.power.window_seconds if phase.power else None,
    }


def worth(spent: Spent, untuned: Candidate | None, outcome: Outcome | None, queries: int) -> Json:
    """What tuning gained over running untuned, and how many of the user's `queries` repay it.

    `outcome` is for the full graph. If the untuned query was cut off, the gain is a bound in time.
    """
    known: Json = {"tuning_seconds": spent.seconds, "tuning_joules": spent.joules}
    known |= {"untuned": untuned and untuned.name, "gain": None, "is_bound": False}
    known |= dict.fromkeys(("saved_seconds", "saved_joules", "repays", "repaid_after_queries"))
    trial = next((t for t in outcome.trials if t.config == untuned), None) if outcome else None
    if outcome is None or not (trial and trial.query and trial.status in ("ok", "cut-off")):
        return known
    goal, chosen, bound = outcome.ranking.goal, outcome.ranking.winner, trial.status == "cut-off"
    seconds, joules = (goal.seconds(trial) - goal.seconds(chosen)) / queries, None
    if trial.metered and chosen.metered:
        joules = (goal.joules(trial) - goal.joules(chosen)) / queries
    by_time = goal.objective == "time" or bound
    if (bound and seconds <= 0) or (joules is None and not by_time):
        return known
    judged = goal.for_time() if by_time else goal
    gain = judged.cost(trial) / judged.cost(chosen)
    ahead = judged.cost(trial) - judged.cost(chosen) > judged.noise(chosen, trial)
    cost, saved = spent.seconds, seconds
    if joules is not None and joules > 0 and not by_time and (spent.joules or seconds <= 0):
        cost, saved = spent.joules or math.nan, joules
    repays = ahead and saved > 0
    after = max(1, math.ceil(cost / saved)) if repays and not math.isnan(cost) else None
    known |= {"gain": gain, "is_bound": bound, "saved_seconds": seconds, "saved_joules": joules}
    return known | {"repays": repays, "repaid_after_queries": after}
