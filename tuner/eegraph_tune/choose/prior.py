"""The prior: what each configuration is expected to cost, from a graph's traits alone.

A time is learnt in two parts: the *level* of the quickest configuration in a memory mode, and how
far *behind* it each one is. Errors of level, which are large, then never change a mode's ranking.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import DECLARED, value_of
from eegraph_tune.choose import columns
from eegraph_tune.choose.columns import Columns
from eegraph_tune.choose.corpus import Case, Origin, parsed
from eegraph_tune.choose.forest import Forest
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.engines.config import Config
from eegraph_tune.graph import orders
from eegraph_tune.graph.traits import Traits
from eegraph_tune.support.text import joined

SQUEEZE = (0.0, 1.2, 8.0), (0.0, 1.2, 2.0)
"""Logarithms of how far behind, and what the trees learn for them: losers need no precision."""

_CACHE_SAVING = 0.9
_USUAL_STEPS = 20
"""Power iteration's steps in the corpus, at the default tolerance."""
_SLACK = 2.0
"""A graph is unlike the corpus from this multiple of its largest figure, or part of its least."""
_ENOUGH_OWN_CASES = 10


@dataclass(frozen=True)
class Situation:
    """All that the prior is asked about."""

    query: QueryKind
    traits: Traits
    shares: Mapping[Config, float]
    """Every configuration to predict, with the share of the arcs that it keeps on the device."""
    placements: Mapping[Config, str]
    device: str
    stored_order: str | None = None
    power_limit_watts: float | None = None

    @staticmethod
    def of(
        problem: Problem,
        traits: Traits,
        shares: Mapping[Config, float],
        placement: Callable[[Config], Hashable],
        device: str,
        power_limit_watts: float | None = None,
    ) -> "Situation":
        firsts: dict[Hashable, str] = {}
        placements = {c: firsts.setdefault(placement(c), c.name) for c in shares}
        order = stored.name if (stored := orders.stored(problem.graph)) else None
        query = QueryKind.of(problem)
        return Situation(query, traits, shares, placements, device, order, power_limit_watts)

    @staticmethod
    def recorded(case: Case, device: str) -> "Situation":
        shares = {parsed(name): share for name, (_, _, share) in case.needs.items()}
        runs = case.full.by_config
        placements = {c: str(runs[c].placement) if c in runs else c.name for c in shares}
        return Situation(case.query, case.full.traits, shares, placements, device)

    @cached_property
    def columns(self) -> Columns:
        return columns.of_case(self.query, self.traits)

    def group(self, config: Config) -> str:
        """Its memory mode, unless that keeps all the arcs on the device as `device` does."""
        return config.memory if config.arcs_on_host or self.shares[config] < 1 else "device"

    @cached_property
    def _most_resident(self) -> dict[str, float]:
        rising = sorted(self.shares, key=self.shares.__getitem__)
        return {self.group(config): self.shares[config] for config in rising}

    @cached_property
    def _places(self) -> dict[Config, int]:
        """Each one's place in its memory mode, in the order in which its engine proposed them."""
        counts: dict[str, Iterator[int]] = defaultdict(count)
        return {config: next(counts[config.memory]) for config in self.shares}

    def group_columns(self, config: Config) -> Columns:
        group = self.group(config)
        return self.columns | {f"in {group}": 1, "resident share": self._most_resident[group]}

    def own_columns(self, phase: str, config: Config) -> Columns:
        """A stored order is set up as the given one is."""
        is_stored = phase == "setup" and config.order == f"by-{self.stored_order}"
        own = columns.of_config(replace(config, order="given") if is_stored else config)
        own |= {"own share": self.shares[config], "place": math.log1p(self._places[config])}
        return self.group_columns(config) | own

    def work(self, phase: str, config: Config) -> float:
        """Arcs that a cache keeps on the device count for little beside those over the link."""
        if phase != "query":
            size = columns.setup_work if phase == "setup" else columns.download_work
            return size(self.query, self.traits)
        cached = self._most_resident[config.memory] if config.memory == "zero-copy" else 0
        return columns.work(self.query, self.traits) * (1 - _CACHE_SAVING * cached)


@dataclass(frozen=True)
class Scale:
    """How another device compares with the corpus's."""

    device: str
    cases: int
    factors: dict[str, float]
    """For the seconds of `setup`, `query` and `download`, and for `watts`. An absent one is 1."""


@dataclass(frozen=True)
class Prior:
    origin: Origin
    known: dict[str, list[str]]
    """The configurations that it has seen, by subject."""
    ranges: dict[str, list[float]]
    """The least and the most of each of `extents` in the corpus."""
    forests: dict[str, Forest]
    watts: dict[str, float] = field(default_factory=dict)
    """The power of `download`, and of setup in each memory mode. Empty if nothing was metered."""
    watts_slope: float = 0.0
    """A query that takes x times as long as the quickest draws x to this power times as much."""
    spreads: dict[str, float] = field(default_factory=dict)
    """Logarithms of the factors within which 90% of held-out predictions fell."""
    scales: list[Scale] = field(default_factory=list)
    validated_runs: int = 0

    def knows(self, query: QueryKind, config: Config) -> bool:
        return config.name in self.known.get(query.subject, ())

    def covers(self, situation: Situation) -> bool:
        return any(self.knows(situation.query, config) for config in situation.shares)

    def scale_for(self, device: str) -> Scale | None:
        return next((scale for scale in self.scales if scale.device == device), None)

    def factor(self, device: str, name: str) -> float:
        scale = self.scale_for(device)
        return scale.factors.get(name, 1.0) if scale else 1.0

    def level(self, situation: Situation, phase: str) -> np.ndarray:
        """For each configuration, the logarithm of its group's least seconds."""
        sizes = np.array([situation.work(phase, config) for config in situation.shares])
        sizes *= self.factor(situation.device, phase)
        sizes *= _steps_factor(situation.query) if phase == "query" else 1
        return np.log(sizes) + self._by_group(f"{situation.query.pool}: {phase}", situation)

    def _by_group(self, forest: str, situation: Situation) -> np.ndarray:
        """A forest's prediction for each configuration's group."""
        groups = {situation.group(config): config for config in situation.shares}
        rows = [situation.group_columns(config) for config in groups.values()]
        found = dict(zip(groups, self.forests[forest].predict(rows), strict=True))
        return np.array([found[situation.group(config)] for config in situation.shares])

    def behind(self, situation: Situation, phase: str) -> np.ndarray:
        """For each configuration, the logarithm of its seconds over its group's least."""
        rows = [situation.own_columns(phase, config) for config in situation.shares]
        learnt = self.forests[f"{situation.query.pool}: {phase} behind"].predict(rows)
        return np.interp(learnt, *SQUEEZE[::-1])

    def growth(self, situation: Situation, config: Config, sample: Traits, share: float) -> float:
        """The logarithm of a group's least seconds on the full graph over those on the sample."""
        query, traits = situation.query, situation.traits
        row = situation.group_columns(config) | columns.of_sample(traits, sample, share)
        forest = self.forests.get(f"{query.pool}: growth")
        by_work = math.log(columns.work(query, traits) / columns.work(query, sample, share))
        return by_work + (float(forest.predict([row])[0]) if forest else 0.0)

    def quickest_watts(self, situation: Situation) -> np.ndarray:
        """For each configuration, the power of its group's quickest query."""
        return np.exp(self._by_group("watts", situation)) * self.factor(situation.device, "watts")


def _steps_factor(query: QueryKind) -> float:
    """Power iteration gains the same number of digits in every step."""
    if steps := value_of("iterations", query.parameters):
        return steps / _USUAL_STEPS
    asked, usual = (value_of("tolerance", values) for values in (query.parameters, ()))
    return max(1 / _USUAL_STEPS, math.log(asked / 2) / math.log(usual / 2))


@dataclass(frozen=True)
class Doubt:
    """The widenings are judgements, not measurements: the corpus holds no such run."""

    text: str
    widening: float
    """The factor that it adds to an interval, in quadrature."""
    sample_decides: bool = False
    """The sample then sets the scale, and has most of the say in the ranking."""


def doubts(prior: Prior, situation: Situation, sampled: bool) -> Iterator[Doubt]:
    learnt_on, scale = prior.origin.device, prior.scale_for(situation.device)
    if situation.device != learnt_on and not scale:
        if sampled:
            yield Doubt(f"the model learnt on {learnt_on}, so the sample decides", 1.6, True)
        else:
            yield Doubt(f"the model learnt on {learnt_on}, so its figures are at that scale", 2.5)
    elif scale and scale.cases < _ENOUGH_OWN_CASES:
        yield Doubt(f"the model has only {scale.cases} validated runs from this device", 1.5, True)
    unlike = [
        name
        for name, value in columns.extents(situation.traits).items()
        if not prior.ranges[name][0] / _SLACK <= value <= prior.ranges[name][1] * _SLACK
    ]
    if unlike:
        yield Doubt(f"the graph is unlike any that the model has seen in its {joined(unlike)}", 1.8)
    if not all(walk.complete for walk in situation.traits.walks):
        yield Doubt("the graph is too large to search whole, so its depth is a guess", 1.35)
    if unmodelled := situation.query.unmodelled:
        flags = joined(DECLARED[name].flag for name in unmodelled)
        title = situation.query.definition.title
        yield Doubt(f"the model learnt {title} without {flags}", 1.35, True)
