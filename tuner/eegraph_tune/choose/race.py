"""The race: time every candidate against the leader, then confirm the best few.

It serves the sample, `--validate`, `check`, Optuna, live queries, programs and the corpus. Its
stages are generators that yield after each measurement, so a caller can pause between two.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.goal import Goal, Ranking, contenders, rank, within_noise
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure.records import PHASES, Trial
from eegraph_tune.measure.trials import Allowance, Trials, until
from eegraph_tune.support import progress

Steps = Iterator[None]

MARGIN = 2.5
"""A query is cut off at this multiple of the time with which it could still win."""
METERED = 6

_ENERGY_MARGIN = 2.0
"""The margin's factor where energy counts: a slower kernel may draw a third of the power."""
_REFERENCE_MARGIN, _NEGLIGIBLE_SECONDS = 10.0, 1.0
"""A reference gets this multiple of the usual deadline, and at least so long."""
_OPENING_SETUPS = 4.0
"""With no rival to go by, this multiple of the setup's time stands for the size of the graph."""
_OPENING_GROWTH = (1, 4, 16, 64, 256, math.inf)
_FINALISTS, _METERED_FINALISTS = 3, 2
_FINAL_REACH = 8
"""The multiple of the noise by which a finalist may trail the leader."""
_MINOR_PHASE = 0.15
"""A setup or download under this share of the workload's time keeps its first measurement."""
_IDLE_DISCOUNT = 0.9
"""A card that has just been working reads high when idle."""


@dataclass(frozen=True)
class Rules:
    goal: Goal
    seed: int = 0
    references: tuple[Candidate, ...] = ()
    """Others are compared with these, so they are metered, and cut off only when far behind."""
    outsiders: tuple[Candidate, ...] = ()
    """The references that cannot win."""
    exhaustive: bool = False
    """Cut nothing off and meter everything."""
    thorough: bool = False
    """Meter everything that the idle power does not rule out."""
    margin: float = MARGIN


@dataclass(frozen=True)
class Outcome:
    trials: tuple[Trial, ...]
    ranking: Ranking
    resident: Ranking
    complete: bool = True
    """False if the budget ended before every candidate had its chance."""

    @staticmethod
    def of(trials: Iterable[Trial], rules: Rules, complete: bool = True) -> "Outcome":
        trials = tuple(trials)
        eligible = [trial for trial in trials if trial.config not in rules.outsiders]
        rankings = rank(eligible, rules.goal), rank(eligible, rules.goal.on_resident())
        return Outcome(trials, *rankings, complete)

    @property
    def winners(self) -> list[Candidate]:
        """The best candidate for the workload, and the best on a resident graph."""
        rankings = (one for one in (self.ranking, self.resident) if one.order)
        return list(dict.fromkeys(ranking.winner.config for ranking in rankings))


class Race:
    """However small the budget, a candidate that works is looked for."""

    def __init__(
        self, trials: Trials, rules: Rules, budget: Budget | None = None, title: str = ""
    ) -> None:
        self.trials, self.rules, self.budget = trials, rules, budget or Budget()
        self._title, self._goal = title, rules.goal
        self._random = random.Random(rules.seed)
        self._field: dict[Candidate, None] = {}
        self._confirmed: set[Candidate] = set()
        self._complete = True

    def run(self, candidates: Sequence[Candidate]) -> Outcome:
        """The whole race, for `candidates`, likeliest first, and any that entered before."""
        self.follow(self.steps(candidates), len(candidates))
        return self.outcome()

    def follow(self, steps: Steps, expected: int | None = None) -> None:
        """Take a stage's steps to their end, and show the progress."""
        with progress.step(self._title, expected) as advance:
            for done, _ in enumerate(steps):
                advance(expected is None or done < expected)

    def outcome(self) -> Outcome:
        return Outcome.of(self.tried(), self.rules, self._complete)

    def tried(self) -> list[Trial]:
        return [trial for candidate in self._field if (trial := self.trials.trial(candidate))]

    def steps(self, candidates: Sequence[Candidate]) -> Steps:
        while True:
            yield from self.first_look([*candidates, *self.rules.outsiders, *self._field])
            working = len(self._working())
            if self.is_metered and working:
                yield from self._meter_leaders()
            yield from self._finals()
            # If a leader has dropped out, those that were cut off against it get another chance.
            if len(self._working()) == working:
                return

    @property
    def is_metered(self) -> bool:
        wanted = self.rules.exhaustive or self._goal.objective != "time"
        return wanted and self.trials.has_sensor

    def first_look(self, candidates: Iterable[Candidate]) -> Steps:
        """Verify and time each, or cut it off. Those that share a placement go together."""
        placements = {one: self.trials.placement(one) for one in candidates}
        order = list(dict.fromkeys(placements.values()))
        entering = sorted(placements, key=lambda one: order.index(placements[one]))
        self._field |= dict.fromkeys(entering)
        budget = self.budget.part(0.5 if self.is_metered else 0.85)
        if not self._working():
            yield from self._open([one for one in entering if one not in self.rules.outsiders])
        for candidate in entering:
            known = self.trials.trial(candidate)
            wanted = known is None or known.status == "cut-off"
            if wanted and (rivals := self._working()) and self._affords(budget):
                self.trials.time(candidate, self._allowance(candidate, rivals, budget))
                self._affords(budget)
                yield

    def meter(self, candidates: Sequence[Candidate], budget: Budget) -> Steps:
        """The first goes first, in case the budget ends. The rest are shuffled, since a card that
        one window has warmed reads higher in the next."""
        for candidate in [*candidates[:1], *self._shuffled(candidates[1:])]:
            if self._affords(budget):
                for phase in PHASES:
                    self.trials.meter(candidate, phase)
                yield

    def _working(self) -> list[Trial]:
        entered = (trial for trial in self.tried() if trial.config not in self.rules.outsiders)
        return contenders(entered, self._goal)

    def _affords(self, budget: Budget) -> bool:
        self._complete &= budget.left > 0
        return budget.left > 0

    def _open(self, candidates: Sequence[Candidate]) -> Steps:
        """Time candidates until one works, whatever the budget, so that there is a rival.

        The deadline grows with each pass: the first may be quadratic where the next is not.
        Those that build a schedule are a last resort, since they may be barred from winning.
        """
        for builds, growth in product((False, True), _OPENING_GROWTH):
            for candidate in (one for one in candidates if one.builds_schedule == builds):
                self.trials.time(candidate, _opening_allowance(growth))
                yield
                if self._working():
                    return

    def _allowance(self, candidate: Candidate, rivals: list[Trial], budget: Budget) -> Allowance:
        """A multiple of the slowest query that wins the workload, or wins on a resident graph."""
        if self.rules.exhaustive:
            return until(budget.deadline(math.inf))
        goal, margin, least = self._goal, self.rules.margin, 0.0
        margin *= _ENERGY_MARGIN if self.is_metered else 1
        if candidate in self.rules.references:
            margin, least = margin * _REFERENCE_MARGIN, _NEGLIGIBLE_SECONDS
        to_beat = min(goal.seconds(trial, ["setup", "query"]) for trial in rivals)
        quickest = min(goal.seconds(trial, ["query"]) for trial in rivals)
        return lambda setup: budget.deadline(
            max(least, max(to_beat - setup, quickest) / goal.queries * margin)
        )

    def _meter_leaders(self) -> Steps:
        """The quickest and the references; then, by time, those that could win on energy."""
        by_time, budget = self._goal.for_time(), self.budget.part(0.7)
        ranked = [*rank(self._working(), by_time).configs()]
        certain = [ranked[0], rank(self._working(), by_time.on_resident()).winner.config]
        certain += [one for one in self.rules.references if one in self._field]
        # The quickest CPU+GPU schedule is metered for show, even where it cannot win.
        certain += islice(rank((t for t in self.tried() if t.shares_work), by_time).configs(), 1)
        yield from self.meter(list(dict.fromkeys(certain)), budget)
        unlimited = self.rules.exhaustive or self.rules.thorough
        hopeful = (one for one in ranked if one not in certain and self._could_win(one))
        for candidate in islice(hopeful, None if unlimited else METERED - 1):
            yield from self.meter([candidate], budget)

    def _could_win(self, candidate: Candidate) -> bool:
        """Whether it would beat the leader if it drew only the idle power."""
        ranking, trial = self.outcome().ranking, self.trials.trial(candidate)
        if self.rules.exhaustive or not (trial and ranking.order and ranking.winner.metered):
            return True
        seconds, idle = self._goal.seconds(trial), self.trials.idle_watts() or 0
        bound = _IDLE_DISCOUNT * idle * seconds ** (2 if self._goal.objective == "edp" else 1)
        return bound < self._goal.cost(ranking.winner)

    def _finals(self) -> Steps:
        """Measuring again takes the luck out of the leaders' figures, so others may then lead."""
        standing = self.outcome()
        most = _METERED_FINALISTS if self.is_metered else _FINALISTS
        close = within_noise(standing.ranking, _FINAL_REACH)[:most]
        for candidate in self._shuffled(trial.config for trial in close):
            yield from self._confirm(candidate, again=True)
        spare = most
        while waiting := [one for one in self.outcome().winners if one not in self._confirmed]:
            spare -= 1
            yield from self._confirm(waiting[0], again=spare >= 0)

    def _confirm(self, candidate: Candidate, again: bool) -> Steps:
        if candidate in self._confirmed:
            return
        self._confirmed.add(candidate)
        self.trials.check(candidate)
        if self.is_metered:
            yield from self.meter([candidate], self.budget)
        trial = self.trials.trial(candidate)
        assert trial
        for phase in PHASES if again else ():
            minor = self._goal.seconds(trial, [phase]) < _MINOR_PHASE * self._goal.seconds(trial)
            if self.budget.left and (phase == "query" or not minor):
                if phase == "query" and self.is_metered:
                    self.trials.meter(candidate, phase, long=True)
                else:
                    self.trials.retime(candidate, phase)
        yield

    def _shuffled(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        listed = list(candidates)
        return self._random.sample(listed, len(listed))


def _opening_allowance(growth: float) -> Allowance:
    return lambda setup: growth * max(_NEGLIGIBLE_SECONDS, _OPENING_SETUPS * setup)
