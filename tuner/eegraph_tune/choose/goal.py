"""What a workload costs under a configuration, and the ranking that follows."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure.records import PHASES, Phase, PhaseName, Trial

OBJECTIVES = ("time", "energy", "edp")

DRIFT = 0.02
"""The share by which a figure moves between runs, however steady its repeats were."""

_MOST_QUERIES = 10**12


@dataclass(frozen=True)
class Goal:
    """The cheapest setup + `queries` x (query + download). On a resident graph setup is free."""

    objective: str = "time"
    queries: int = 1
    max_slowdown: float | None = None
    resident: bool = False
    host_watts: float | None = None
    """Where the CPU beside a GPU has a sensor: its power in a phase that has no reading of it."""

    def on_resident(self) -> "Goal":
        return replace(self, queries=1, resident=True)

    def for_time(self) -> "Goal":
        return replace(self, objective="time")

    def count(self, phase: PhaseName) -> int:
        """How often the workload goes through a phase."""
        return int(not self.resident) if phase == "setup" else self.queries

    def parts(self, trial: Trial, names: Sequence[PhaseName] = PHASES) -> list[tuple[int, Phase]]:
        """The measured phases of a trial that count, each with its count."""
        found = ((self.count(name), trial.phase(name)) for name in names)
        return [(count, phase) for count, phase in found if count and phase]

    def seconds(self, trial: Trial, names: Sequence[PhaseName] = PHASES) -> float:
        return sum(count * phase.seconds for count, phase in self.parts(trial, names))

    def joules(self, trial: Trial, names: Sequence[PhaseName] = PHASES) -> float:
        """Of a metered trial."""
        return sum(count * (phase.joules or 0) for count, phase in self.parts(trial, names))

    def energy(self, trial: Trial) -> float:
        """The device's joules, and the host's if it has a sensor."""
        if self.host_watts is None:
            return self.joules(trial)
        return self.joules(trial) + sum(
            count * (phase.host_joules or self.host_watts * phase.seconds)
            for count, phase in self.parts(trial)
        )

    def cost(self, trial: Trial) -> float:
        if self.objective == "time":
            return self.seconds(trial)
        return self.energy(trial) * (self.seconds(trial) if self.objective == "edp" else 1)

    def beats(self, trial: Trial, other: Trial) -> bool:
        """Whether `trial` takes both less time and less energy."""
        if not (trial.metered and other.metered):
            return False
        return self.seconds(trial) < self.seconds(other) and self.energy(trial) < self.energy(other)

    def noise(self, first: Trial, second: Trial) -> float:
        """The difference in cost that chance can explain. A shared measurement adds nothing."""
        names: list[PhaseName] = ["query"]
        if first.placement != second.placement:
            names.append("setup")
        parts = self.parts(first, names) + self.parts(second, names)
        seconds = math.hypot(*(count * (phase.spread or 0) for count, phase in parts))
        seconds = max(seconds, DRIFT * self.seconds(first, names))
        if self.objective == "time":
            return seconds
        joules = math.hypot(*(count * (phase.joules_spread or 0) for count, phase in parts))
        joules = max(joules, DRIFT * self.joules(first, names))
        if self.objective == "energy":
            return joules
        return math.hypot(joules * self.seconds(first), seconds * self.joules(first))

    def ratio_spread(self, trial: Trial, other: Trial) -> float | None:
        """The spread of `trial`'s cost over `other`'s; None if that of a phase is unknown."""
        figures = {"time": ["seconds"], "energy": ["joules"], "edp": ["seconds", "joules"]}
        shares = []
        for figure, name in product(figures[self.objective], PHASES):
            own, others = (self._spread_share(one, name, figure) for one in (trial, other))
            if own is None or others is None:
                return None
            shared = name == "download" or (name == "setup" and trial.placement == other.placement)
            shares += [own - others] if shared else [own, others]
        spread = math.hypot(*shares) * self.cost(trial)
        return max(spread, self.noise(other, trial)) / self.cost(other)

    def _spread_share(self, trial: Trial, name: PhaseName, figure: str) -> float | None:
        """One phase's spread, as a share of the workload's seconds or joules."""
        if (phase := trial.phase(name)) is None:
            return 0.0
        timed = figure == "seconds"
        spread = phase.spread if timed else phase.joules_spread
        total = self.seconds(trial) if timed else self.joules(trial)
        return None if spread is None else self.count(name) * spread / total


@dataclass(frozen=True)
class Ranking:
    goal: Goal
    """What the order is by. Its objective is time where no energy was measured."""
    order: tuple[Trial, ...]
    """The winner, then the other eligible trials from the cheapest up. May be empty."""
    ties: tuple[Candidate, ...]
    """Those that cost the same as the winner, within noise."""

    @property
    def winner(self) -> Trial:
        return self.order[0]

    def configs(self) -> Iterator[Candidate]:
        return (trial.config for trial in self.order)


def contenders(trials: Iterable[Trial], goal: Goal) -> list[Trial]:
    """Those that work and may win.

    Energy is the GPU's, so where it counts, one that moves work to the CPU is only a last resort.
    """
    working = [trial for trial in trials if trial.status == "ok"]
    fair = [trial for trial in working if goal.objective == "time" or not trial.shares_work]
    return fair or working


def rank(trials: Iterable[Trial], goal: Goal) -> Ranking:
    """Rank the trials that work.

    Among ties for the lowest cost the quickest query wins, unless another trial takes both less
    time and less energy.
    """
    eligible = contenders(trials, goal)
    if not eligible:
        return Ranking(goal, (), ())
    if goal.max_slowdown is not None:
        slowest = goal.max_slowdown * min(map(goal.seconds, eligible))
        eligible = [trial for trial in eligible if goal.seconds(trial) <= slowest]
    if goal.objective != "time":
        metered = [trial for trial in eligible if trial.metered and not trial.shares_work]
        eligible, goal = (metered, goal) if metered else (eligible, goal.for_time())
    eligible.sort(key=goal.cost)
    lowest, least = eligible[0], goal.cost(eligible[0])
    tied = [t for t in eligible if goal.cost(t) - least <= goal.noise(lowest, t)]
    unbeaten = [t for t in tied if not any(goal.beats(other, t) for other in eligible)]
    winner = min(unbeaten, key=lambda trial: goal.seconds(trial, ["query"]))
    order = (winner, *(trial for trial in eligible if trial is not winner))
    return Ranking(goal, order, tuple(trial.config for trial in tied if trial is not winner))


def within_noise(ranking: Ranking, times: float) -> list[Trial]:
    """Those behind the winner by at most `times` what chance can explain, in order."""
    goal = ranking.goal
    return [
        trial
        for trial in ranking.order
        if goal.cost(trial) - goal.cost(ranking.winner) <= times * goal.noise(ranking.winner, trial)
    ]


def break_even(goal: Goal, chosen: Trial, other: Trial) -> int | None:
    """The fewest queries, above the goal's, from which `other` is cheaper; None if it never is."""

    def cheaper(queries: int) -> bool:
        longer = replace(goal, queries=queries)
        return longer.cost(other) < longer.cost(chosen)

    counts = range(goal.queries + 1, _MOST_QUERIES)
    place = bisect_left(counts, True, key=cheaper)
    return counts[place] if place < len(counts) else None


def front(trials: Iterable[Trial], goal: Goal) -> list[Trial]:
    """The working, metered trials that no other beats on both the workload's time and its energy.

    The quickest comes first and the thriftiest last. Of two that are equal, the earlier stays.
    One that moves work to the CPU is left out, since its energy is only part of what it takes.
    """
    metered = [t for t in trials if t.status == "ok" and t.metered and not t.shares_work]
    kept, least = [], math.inf
    for trial in sorted(metered, key=lambda trial: (goal.seconds(trial), goal.joules(trial))):
        if goal.joules(trial) < least:
            kept.append(trial)
            least = goal.joules(trial)
    return kept
