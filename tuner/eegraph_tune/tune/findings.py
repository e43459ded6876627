"""What tuning found out about one algorithm, and how that is written in a profile."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.measure.records import PHASES, Activity, Phase, Trial
from eegraph_tune.model import explain
from eegraph_tune.model.forecast import Forecast
from eegraph_tune.profiles.profile import (
    Cost,
    PhaseEntry,
    PredictionEntry,
    Recommendation,
    Resident,
    Rival,
    ScheduleEntry,
    Tradeoff,
    TrialEntry,
    WindowEntry,
)
from eegraph_tune.search.contest import Outcome, Rules
from eegraph_tune.search.goal import Goal, break_even
from eegraph_tune.search.pareto import front
from eegraph_tune.search.race import Validation
from eegraph_tune.space.config import Config

_RUNNERS_UP = 3


@dataclass(frozen=True)
class Findings:
    algorithm: str
    needs: Mapping[Config, MemoryPlan]
    rules: Rules
    """Its one `always_measure` configuration is the baseline."""
    basis: str
    outcome: Outcome
    """The one that decides: the sample's, the model's or the full graph's, as `basis` says."""
    sample_trials: Sequence[Sequence[Trial]]
    forecast: Forecast | None
    validation: Validation | None
    activity: Activity | None = None
    """Of the choice: on the full graph if `basis` is `measured`, else on the first sample."""
    windows: Sequence[WindowEntry] = ()

    @property
    def full_trials(self) -> list[Trial]:
        """Those that ran on the full graph, and those that were not run since they cannot fit."""
        ran = self.outcome.trials if self.basis == "measured" else ()
        unfit = [(c, needs.shortfall) for c, needs in self.needs.items() if needs.shortfall]
        return [*ran, *(Trial(config, "does-not-fit", reason) for config, reason in unfit)]

    def every_trial(self) -> Iterator[Trial]:
        return chain(*self.sample_trials, self.full_trials)

    def trial_entries(self, goal: Goal) -> Iterator[TrialEntry]:
        for index, trials in enumerate(self.sample_trials):
            yield from (_entry(self.algorithm, trial, index, goal) for trial in trials)
        yield from (_entry(self.algorithm, trial, None, goal) for trial in self.full_trials)

    def schedule_entries(self) -> Iterator[ScheduleEntry]:
        for config in (trial.config for trial in self.full_trials):
            if config.schedule:
                yield ScheduleEntry(self.algorithm, config.name, config.schedule)

    def prediction_entries(self, goal: Goal) -> Iterator[PredictionEntry]:
        made = self.forecast
        for trial in made.outcome.trials if made else ():
            if made and trial.status == "ok" and trial.setup and trial.query and trial.download:
                yield PredictionEntry(
                    self.algorithm,
                    trial.config.name,
                    trial.setup.seconds,
                    trial.query.seconds,
                    trial.download.seconds,
                    goal.seconds(trial),
                    made.seconds_interval(trial, goal),
                    goal.joules(trial) if trial.metered else None,
                    made.joules_interval(trial, goal),
                    self.needs[trial.config].device_bytes,
                    self.needs[trial.config].host_bytes,
                    self.needs[trial.config].resident_share,
                )

    def recommendation(self) -> Recommendation:
        ranking = self.outcome.ranking
        winner, sampled = ranking.winner, self.basis == "sample"
        made = self.forecast if self.basis == "model" else None
        tradeoffs = [] if sampled else front(self._eligible(), ranking.goal)
        cost, needs = _cost(winner, ranking.goal), self.needs[winner.config]
        baseline = next(
            (t for t in self.outcome.trials if t.config in self.rules.always_measure), None
        )
        return Recommendation(
            algorithm=self.algorithm,
            config=winner.config.describe(),
            basis=self.basis,
            ranked_by=ranking.goal.objective,
            cost=Cost() if sampled else cost,
            sample_cost=cost if sampled else None,
            seconds_interval=made.seconds_interval(winner, ranking.goal) if made else None,
            joules_interval=made.joules_interval(winner, ranking.goal) if made else None,
            reason=explain.reason(made) if made else None,
            validation_seconds=explain.validation_seconds(made, self.rules) if made else None,
            device_bytes=needs.device_bytes,
            host_bytes=needs.host_bytes,
            rounds=winner.shape.rounds if winner.shape else None,
            peak_active_share=winner.shape.peak_active_share if winner.shape else None,
            baseline=self._rival(baseline) if baseline and self._comparable(baseline) else None,
            runners_up=[self._rival(trial) for trial in ranking.order[1 : 1 + _RUNNERS_UP]],
            resident=self._resident(),
            pareto=[
                Tradeoff(t.config.name, ranking.goal.seconds(t), ranking.goal.joules(t))
                for t in tradeoffs
            ],
            validation=self.validation,
            activity=self.activity,
        )

    def _eligible(self) -> list[Trial]:
        return [
            trial for trial in self.outcome.trials if trial.config not in self.rules.reference_only
        ]

    def _comparable(self, trial: Trial) -> bool:
        by_time = self.outcome.ranking.goal.objective == "time"
        return trial.status == "ok" and (by_time or trial.metered)

    def _rival(self, trial: Trial) -> Rival:
        ranking = self.outcome.ranking
        relative = ranking.goal.cost(trial) / ranking.goal.cost(ranking.winner)
        return Rival(trial.config.name, relative, trial.config in ranking.ties)

    def _resident(self) -> Resident:
        ranking, resident = self.outcome.ranking, self.outcome.resident
        chosen, other = ranking.winner, resident.winner
        if chosen.config in (other.config, *resident.ties):
            return Resident(chosen.config.name, None)
        queries = break_even(ranking.goal, chosen, other) if self._comparable(other) else None
        return Resident(other.config.name, queries)


def _cost(trial: Trial, goal: Goal) -> Cost:
    if trial.status != "ok":
        return Cost()
    parts = goal.parts(trial)

    def figures(name: str) -> list[float] | None:
        found = [(count, getattr(phase, name)) for count, phase in parts]
        known = [count * value for count, value in found if value is not None]
        return known if len(known) == len(found) else None

    def total(name: str) -> float | None:
        return sum(known) if (known := figures(name)) else None

    def spread(name: str) -> float | None:
        return math.hypot(*known) if (known := figures(name)) else None

    return Cost(
        total("seconds"),
        spread("spread"),
        total("joules"),
        spread("joules_spread"),
        total("host_joules"),
    )


def _entry(algorithm: str, trial: Trial, sample_index: int | None, goal: Goal) -> TrialEntry:
    phases = {name: trial.phase(name) for name in PHASES}
    seconds = {name: phase.seconds if phase else None for name, phase in phases.items()}
    return TrialEntry(
        algorithm=algorithm,
        config=trial.config.name,
        on="full" if sample_index is None else "sample",
        sample_index=sample_index,
        status=trial.status,
        reason=trial.reason,
        setup_seconds=seconds["setup"],
        query_seconds=seconds["query"],
        download_seconds=seconds["download"],
        cost=_cost(trial, goal),
        phases={name: _phase_entry(phase) if phase else None for name, phase in phases.items()},
        placement=trial.placement,
        rounds=trial.shape.rounds if trial.shape else None,
        peak_active_share=trial.shape.peak_active_share if trial.shape else None,
        link_bytes=trial.shape.link_bytes if trial.shape else None,
    )


def _phase_entry(phase: Phase) -> PhaseEntry:
    return PhaseEntry(
        obtained="measured" if phase.repeats else "bound",
        seconds=phase.seconds,
        seconds_spread=phase.spread,
        repeats=phase.repeats,
        joules=phase.joules,
        joules_spread=phase.joules_spread,
        host_joules=phase.host_joules,
        watts=phase.power.watts if phase.power else None,
        window_seconds=phase.power.window_seconds if phase.power else None,
    )
