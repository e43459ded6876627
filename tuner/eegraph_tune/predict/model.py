"""The trained model: plain numbers, and the sums that turn evidence into seconds and watts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eegraph_tune.algorithms import CORE
from eegraph_tune.algorithms.base import DEFAULT_TOLERANCE
from eegraph_tune.corpus.records import Origin
from eegraph_tune.graph.traits import Traits
from eegraph_tune.predict import features, work
from eegraph_tune.predict.evidence import Evidence
from eegraph_tune.predict.forest import Forest
from eegraph_tune.space.config import Config

BLIND = "none"
"""The name of the trees that correct a query without a sample."""
POWER = "power"

_LEAST_TIMED_SHARE = 0.8


@dataclass(frozen=True)
class Calibration:
    """How the device of the user's validated runs compares with the corpus's, as factors."""

    device: str
    kernel_hash: str
    cases: int
    factors: dict[str, float]
    """For `setup`, `query` and `download` seconds, and for `watts` if it was metered."""


@dataclass(frozen=True)
class Model:
    origin: Origin
    rates: dict[str, dict[Config, list[float]]]
    """By algorithm and configuration, the seconds for a unit of each of `work.TERMS`."""
    step_weights: list[float]
    setup_rates: dict[str, list[float]]
    """By memory mode."""
    download_rates: list[float]
    ranges: dict[str, list[float]]
    """The least and the most of each of `extents` in the corpus."""
    forests: dict[str, Forest] = field(default_factory=dict)
    """Corrections to the logarithm of a query's time, by sampler, and the `POWER` trees."""
    watts: dict[str, float] = field(default_factory=dict)
    """Of `download`, and of setup in each memory mode. Empty if nothing was metered."""
    spreads: dict[str, float] = field(default_factory=dict)
    """The logarithm of the factor within which 90% of held-out predictions fell."""
    calibration: Calibration | None = None

    def knows(self, algorithm: str, config: Config) -> bool:
        return config in self.rates.get(algorithm, ()) and config.memory in self.setup_rates

    def steps(self, traits: Traits) -> float:
        """Of plain power iteration, at the default tolerance."""
        return math.exp(work.step_clues(traits) @ self.step_weights)

    def parts(self, algorithm: str, traits: Traits, configs: Sequence[Config]) -> np.ndarray:
        """Each configuration's seconds for each term, before the trees correct them."""
        rates = np.array([self.rates[algorithm][config] for config in configs])
        return rates * work.query_amounts(algorithm, traits, self.steps(traits))

    def rows(self, evidence: Evidence, configs: Sequence[Config], sampled: bool) -> np.ndarray:
        rows = features.plain_rows(
            evidence, configs, self.parts(evidence.algorithm, evidence.traits, configs)
        )
        if not sampled:
            return rows
        expected = self.parts(evidence.algorithm, evidence.sample_traits, configs).sum(axis=1)
        return np.column_stack([rows, features.sample_rows(evidence, configs, expected)])

    def query_seconds(self, evidence: Evidence, configs: Sequence[Config]) -> np.ndarray:
        seconds = self.parts(evidence.algorithm, evidence.traits, configs).sum(axis=1)
        if work.iterates(CORE[evidence.algorithm]):
            seconds *= self._accuracy_factor(evidence)
        timed = sum(evidence.sample_seconds(config) is not None for config in configs)
        sampled = evidence.sampler in self.forests and timed >= _LEAST_TIMED_SHARE * len(configs)
        trees = self.forests[evidence.sampler if sampled else BLIND]
        return seconds * np.exp(trees.predict(self.rows(evidence, configs, sampled)))

    def _accuracy_factor(self, evidence: Evidence) -> float:
        """Power iteration gains the same number of digits in every step."""
        if evidence.iterations is not None:
            return evidence.iterations / self.steps(evidence.traits)
        return math.log(evidence.tolerance / 2) / math.log(DEFAULT_TOLERANCE / 2)

    def query_watts(self, evidence: Evidence, configs: Sequence[Config]) -> np.ndarray:
        return np.exp(self.forests[POWER].predict(self.rows(evidence, configs, sampled=False)))

    def setup_seconds(self, evidence: Evidence, config: Config) -> float:
        needs = evidence.needs[config]
        amounts = work.setup_amounts(evidence.algorithm, evidence.traits, config, needs)
        return float(amounts @ self.setup_rates[config.memory])

    def download_seconds(self, evidence: Evidence) -> float:
        amounts = work.download_amounts(evidence.algorithm, evidence.traits)
        return float(amounts @ self.download_rates)


def extents(traits: Traits) -> dict[str, float]:
    """The figures by which a graph can be unlike the corpus."""
    return {
        "number of arcs": traits.edges,
        "number of vertices": traits.vertices,
        "mean degree": traits.edges / traits.vertices,
        "largest degree": max(traits.max_degree, traits.max_in_degree),
        "depth": work.Search.of(traits).levels,
    }
