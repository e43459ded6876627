"""Every candidate's cost on the full graph, as trials that are ranked like measured ones.

A query's time is a weighted geometric mean of what the prior expects and what the sample shows.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eegraph_tune.choose import columns
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Doubt, Prior, Situation, doubts
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.choose.race import Outcome, Rules
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import PHASES, Phase, PhaseName, Power, Trial

_RANKING_WEIGHT, _LEVEL_WEIGHT, _WATTS_WEIGHT = 0.6, 0.7, 0.25
"""The sample's say in how far behind each query is, in the quickest one's time, and in power."""
_DECIDING_WEIGHT = 0.8
_UNSCALED_WEIGHT = 0.3
"""Its say in the ranking where it cannot be held to its share of the device, as on a CPU."""
_UNSEEN_WIDENING = 2.0
_UNSEEN_HANDICAP = 0.3
"""A configuration that the prior has not seen is taken to be this far behind until it is tried,
or this far ahead if its engine lists it first."""


@dataclass(frozen=True)
class Sample:
    """A sample, on its share of the device, and its trials so far."""

    traits: Traits
    device_share: float
    trials: Mapping[Candidate, Trial]
    idle_watts: float | None = None


@dataclass(frozen=True)
class Forecast:
    outcome: Outcome
    """Its working trials are predicted. The others are the sample's, which barred them."""
    situation: Situation
    prior: Prior
    doubts: tuple[Doubt, ...]
    sampled: bool

    def knows(self, candidate: Candidate) -> bool:
        return candidate.name in self.prior.known[self.situation.query.subject]

    def interval(self, trial: Trial, goal: Goal, unit: str) -> tuple[float, float] | None:
        """Holds the workload's `seconds` or `joules` nine times in ten, if those are predicted.

        The phases err independently, each by its share of the cost.
        """
        if unit == "joules" and not trial.metered:
            return None
        cost = goal.joules if unit == "joules" else goal.seconds
        spreads, total = self.prior.spreads, cost(trial)
        parts = [math.log(doubt.widening) for doubt in self.doubts]
        parts += [] if self.knows(trial.config) else [math.log(_UNSEEN_WIDENING)]
        for phase in PHASES:
            names = (spread_name(self.situation.query, phase, self.sampled, u) for u in (unit, ""))
            spread = next((spreads[n] for n in names if n in spreads), math.log(_UNSEEN_WIDENING))
            parts.append(spread * cost(trial, [phase]) / total)
        factor = math.exp(math.hypot(*parts))
        return total / factor, total * factor


def spread_name(query: QueryKind, phase: PhaseName, sampled: bool, unit: str) -> str:
    """Joules have a spread of their own where enough cases were metered."""
    return f"{query.group} {phase}{' sampled' * sampled}{' joules' * (unit == 'joules')}"


class Forecaster:
    """Asks the prior once, and then weighs in a sample's trials as they come.

    The prior must know one of the situation's configurations at least.
    """

    def __init__(self, prior: Prior, situation: Situation) -> None:
        self.prior, self.situation = prior, situation
        self._configs = list(situation.shares)
        self._known = np.array([prior.knows(situation.query, c) for c in self._configs])
        groups = np.array([situation.group(config) for config in self._configs])
        self._groups = [np.flatnonzero(groups == one) for one in set(groups)]
        self._level = prior.level(situation, "query")
        self._behind = prior.behind(situation, "query")
        self._behind += _UNSEEN_HANDICAP * ~self._known
        newcomers = int(self._known.argmax())  # listed ahead of all that the prior has seen
        self._behind[:newcomers] = _UNSEEN_HANDICAP * np.linspace(-1, 0, newcomers, endpoint=False)
        self._download = math.exp(prior.level(situation, "download")[0])

    @cached_property
    def _setups(self) -> dict[str, float]:
        prior, situation = self.prior, self.situation
        seconds = np.exp(prior.level(situation, "setup") + prior.behind(situation, "setup"))
        by_placement: dict[str, float] = {}
        for config, own in zip(self._configs, seconds.tolist(), strict=True):
            by_placement.setdefault(situation.placements[config], own)
        return by_placement

    def forecast(
        self, rules: Rules, sample: Sample | None = None, with_energy: bool = False
    ) -> Forecast:
        found = tuple(doubts(self.prior, self.situation, sample is not None))
        decides, tried = any(one.sample_decides for one in found), sample.trials if sample else {}
        level, behind = self._level.copy(), self._behind.copy()
        for group in self._groups:
            if sample:
                self._weigh_in(sample, group, level, behind, decides)
            behind[group] -= behind[group].min()
        watts = self._query_watts(sample, behind, decides) if with_energy else np.zeros(len(level))
        trials, queries = [], map(_phase, np.exp(level + behind).tolist(), watts.tolist())
        for config, query in zip(self._configs, queries, strict=True):
            own, placement = tried.get(config), self.situation.placements[config]
            if own and own.status not in ("ok", "cut-off"):
                trials.append(own)
                continue
            others = (config.memory, self._setups[placement]), ("download", self._download)
            setup, download = (
                _phase(seconds, self._watts(name, tried) if query.power else 0.0)
                for name, seconds in others
            )
            shape = own.shape if own else None
            trials.append(Trial(config, "ok", None, placement, setup, query, download, shape))
        outcome = Outcome.of(trials, rules)
        return Forecast(outcome, self.situation, self.prior, found, sample is not None)

    def _weigh_in(
        self,
        sample: Sample,
        group: np.ndarray,
        level: np.ndarray,
        behind: np.ndarray,
        decides: bool,
    ) -> None:
        """Move one group's `level` and `behind` towards the sample's."""
        tried = ((at, sample.trials.get(self._configs[at])) for at in group.tolist())
        timed = {at: (t.query.seconds, t.status == "ok") for at, t in tried if t and t.query}
        least = min((seconds for seconds, finished in timed.values() if finished), default=None)
        if least is None:
            return
        # A sample that has lost most of the graph's arcs a vertex favours other kernels.
        traits = self.situation.traits
        fidelity = min(1.0, columns.density(traits, sample.traits)) ** 0.5
        is_unscaled = sample.device_share == 1 and 2 * sample.traits.edges < traits.edges
        usual = _UNSCALED_WEIGHT if is_unscaled else _RANKING_WEIGHT
        weight = fidelity * (_DECIDING_WEIGHT if decides else usual)
        for at, (seconds, finished) in timed.items():
            surprise = math.log(seconds / least) - behind[at]
            if finished or surprise > 0:  # a bound can only move it back
                behind[at] += surprise * (weight if self._known[at] else 1)
        first = self._configs[group[0]]
        grown = self.prior.growth(self.situation, first, sample.traits, sample.device_share)
        level[group] += (math.log(least) + grown - level[group]) * (1 if decides else _LEVEL_WEIGHT)

    def _query_watts(self, sample: Sample | None, behind: np.ndarray, decides: bool) -> np.ndarray:
        """0 where it is unknown: with no prior for power, only what the sample metered has any."""
        shown = np.array([_scaled_watts(sample, config) for config in self._configs])
        if not self.prior.watts:
            return shown
        watts = self.prior.quickest_watts(self.situation) * np.exp(self.prior.watts_slope * behind)
        if (metered := shown > 0).any():
            surprises = np.log(shown[metered] / watts[metered])
            watts[metered] *= np.exp(_WATTS_WEIGHT * (surprises - surprises.mean()))
            watts *= math.exp(surprises.mean() * (1 if decides else _WATTS_WEIGHT))
        return np.minimum(watts, self.situation.power_limit_watts or np.inf)

    def _watts(self, name: str, tried: Mapping[Candidate, Trial]) -> float:
        """The power of `download`, or of setup in a memory mode. The sample's is preferred."""
        own = [t.download if name == "download" else t.setup for t in tried.values()]
        if metered := [phase.power.watts for phase in own if phase and phase.power]:
            return metered[0]
        usual = self.prior.watts.get(name) or self.prior.watts.get("device", 0.0)
        return usual * self.prior.factor(self.situation.device, "watts")


def _scaled_watts(sample: Sample | None, config: Candidate) -> float:
    """What the whole device would draw above idle, if every part drew as the sample's share did."""
    trial = sample.trials.get(config) if sample else None
    if not (sample and trial and trial.query and trial.query.power):
        return 0.0
    idle = min(sample.idle_watts or 0, trial.query.power.watts)
    return idle + (trial.query.power.watts - idle) / sample.device_share


def _phase(seconds: float, watts: float) -> Phase:
    return Phase(seconds, None, 0, Power(watts, None, 0.0) if watts else None)
