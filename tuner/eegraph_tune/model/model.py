"""The trained model: plain numbers, and the sums that turn its input into seconds and watts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eegraph_tune.algorithms.parameters import value_of
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import PhaseName
from eegraph_tune.model import features, work
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.features import Forest
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.records import Origin
from eegraph_tune.model.searches import Search
from eegraph_tune.space.config import Config

BLIND = "none"
"""The name of the trees that correct a query without a sample."""
POWER = "power"

_LEAST_TIMED_SHARE = 0.8


@dataclass(frozen=True)
class Calibration:
    """How another device compares with the corpus's, as factors."""

    device: str
    kernel_hash: str
    cases: int
    factors: dict[str, float]
    """For `setup`, `query` and `download` seconds, and for `watts` if it was metered."""


@dataclass(frozen=True)
class Model:
    origin: Origin
    terms: list[str]
    codes: dict[str, list[str]]
    """For each axis that the trees read, the values that 0, 1, 2... stand for."""
    rates: dict[str, dict[Config, list[float]]]
    """By subject and configuration, the seconds for a unit of each of `terms`."""
    step_weights: dict[str, float]
    setup_rates: dict[str, dict[str, float]]
    """By `setup_name`."""
    download_rates: dict[str, float]
    ranges: dict[str, list[float]]
    """The least and the most of each of `extents` in the corpus."""
    forests: dict[str, Forest] = field(default_factory=dict)
    """Corrections to the logarithm of a query's time, by sampler, and the `POWER` trees."""
    watts: dict[str, float] = field(default_factory=dict)
    """Of `download`, and of setup in each memory mode. Empty if nothing was metered."""
    spreads: dict[str, float] = field(default_factory=dict)
    """The logarithm of the factor within which 90% of held-out predictions fell."""
    calibration: Calibration | None = None
    """From the user's validated runs."""
    cards: list[Calibration] = field(default_factory=list)
    """From the shipped recordings of other cards."""

    def calibration_for(self, device: str) -> Calibration | None:
        """The user's own comes first."""
        known = (one for one in (self.calibration, *self.cards) if one and one.device == device)
        return next(known, None)

    def knows(self, query: QueryKind, config: Config) -> bool:
        has_setup = setup_name(query, config) in self.setup_rates
        return has_setup and config in self.rates.get(query.subject, ())

    def steps(self, traits: Traits) -> float:
        """Of plain power iteration, at the default tolerance."""
        return math.exp(work.weighted_sum(work.step_clues(traits), self.step_weights))

    def parts(self, query: QueryKind, traits: Traits, configs: Sequence[Config]) -> np.ndarray:
        """Each configuration's seconds for each term, before the trees correct them."""
        rates = np.array([self.rates[query.subject][config] for config in configs])
        amounts = work.query_amounts(query, traits, self.steps(traits), configs)
        amounts = dict.fromkeys(work.TERMS, 0.0) | amounts
        return rates * features.table(amounts, self.terms, len(configs))

    def columns(
        self, inputs: ModelInput, configs: Sequence[Config], sampled: bool
    ) -> features.Columns:
        parts = self.parts(inputs.query, inputs.traits, configs)
        columns = features.plain_columns(inputs, configs, self.codes, self.terms, parts)
        if not sampled:
            return columns
        expected = self.parts(inputs.query, inputs.sample_traits, configs).sum(axis=1)
        return columns | features.sample_columns(inputs, configs, expected)

    def _by_trees(self, name: str, inputs: ModelInput, configs: Sequence[Config]) -> np.ndarray:
        trees, columns = (
            self.forests[name],
            self.columns(inputs, configs, name not in (BLIND, POWER)),
        )
        return np.exp(trees.predict(features.table(columns, trees.columns, len(configs))))

    def query_seconds(self, inputs: ModelInput, configs: Sequence[Config]) -> np.ndarray:
        seconds = self.parts(inputs.query, inputs.traits, configs).sum(axis=1)
        seconds *= [work.link_factor(config, inputs.needs[config]) for config in configs]
        if work.iterates(inputs.query.definition):
            seconds *= self._accuracy_factor(inputs)
        timed = np.array([inputs.sample_seconds(config) is not None for config in configs])
        skipped = np.array([c in inputs.skipped or not c.predictable for c in configs]) & ~timed
        enough = timed.any() and timed[~skipped].mean() >= _LEAST_TIMED_SHARE
        if not (enough and inputs.sampler in self.forests):
            return seconds * self._by_trees(BLIND, inputs, configs)
        factors = self._by_trees(inputs.sampler, inputs, configs)
        if skipped.any():
            factors[skipped] = self._by_trees(BLIND, inputs, configs)[skipped]
        return seconds * factors

    def _accuracy_factor(self, inputs: ModelInput) -> float:
        """Power iteration gains the same number of digits in every step."""
        if steps := value_of("iterations", inputs.query.parameters):
            return steps / self.steps(inputs.traits)
        asked, usual = (value_of("tolerance", values) for values in (inputs.query.parameters, ()))
        return math.log(asked / 2) / math.log(usual / 2)

    def query_watts(self, inputs: ModelInput, configs: Sequence[Config]) -> np.ndarray:
        return self._by_trees(POWER, inputs, configs)

    def setup_seconds(self, inputs: ModelInput, config: Config) -> float:
        needs = inputs.needs[config]
        amounts = work.setup_amounts(inputs.query, inputs.traits, config, needs)
        return work.weighted_sum(amounts, self.setup_rates[setup_name(inputs.query, config)])

    def download_seconds(self, inputs: ModelInput) -> float:
        amounts = work.download_amounts(inputs.query, inputs.traits)
        return work.weighted_sum(amounts, self.download_rates)


def setup_name(query: QueryKind, config: Config) -> str:
    """The default five are set up alike. Each other subject has rates of its own."""
    return config.memory if query.group == "default" else f"{query.subject} in {config.memory}"


def spread_name(query: QueryKind, phase: PhaseName) -> str:
    if phase == "query":
        return query.subject
    return phase if query.group == "default" else f"{phase} of {query.group}"


def extents(traits: Traits) -> dict[str, float]:
    """The figures by which a graph can be unlike the corpus."""
    return {
        "number of arcs": traits.edges,
        "number of vertices": traits.vertices,
        "mean degree": traits.edges / traits.vertices,
        "largest degree": max(traits.max_degree, traits.max_in_degree),
        "depth": Search.of(traits).levels,
    }
