"""The trained model: plain numbers, and the sums that turn its input into seconds and watts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eegraph_tune.algorithms.base import DEFAULT_TOLERANCE
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.graph.traits import Traits
from eegraph_tune.model import features, work
from eegraph_tune.model.forest import Forest
from eegraph_tune.model.inputs import ModelInput
from eegraph_tune.model.records import Origin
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

    def rows(self, inputs: ModelInput, configs: Sequence[Config], sampled: bool) -> np.ndarray:
        rows = features.plain_rows(
            inputs, configs, self.parts(inputs.algorithm, inputs.traits, configs)
        )
        if not sampled:
            return rows
        expected = self.parts(inputs.algorithm, inputs.sample_traits, configs).sum(axis=1)
        return np.column_stack([rows, features.sample_rows(inputs, configs, expected)])

    def query_seconds(self, inputs: ModelInput, configs: Sequence[Config]) -> np.ndarray:
        seconds = self.parts(inputs.algorithm, inputs.traits, configs).sum(axis=1)
        if work.iterates(CORE[inputs.algorithm]):
            seconds *= self._accuracy_factor(inputs)
        timed = sum(inputs.sample_seconds(config) is not None for config in configs)
        sampled = inputs.sampler in self.forests and timed >= _LEAST_TIMED_SHARE * len(configs)
        trees = self.forests[inputs.sampler if sampled else BLIND]
        return seconds * np.exp(trees.predict(self.rows(inputs, configs, sampled)))

    def _accuracy_factor(self, inputs: ModelInput) -> float:
        """Power iteration gains the same number of digits in every step."""
        if inputs.iterations is not None:
            return inputs.iterations / self.steps(inputs.traits)
        return math.log(inputs.tolerance / 2) / math.log(DEFAULT_TOLERANCE / 2)

    def query_watts(self, inputs: ModelInput, configs: Sequence[Config]) -> np.ndarray:
        return np.exp(self.forests[POWER].predict(self.rows(inputs, configs, sampled=False)))

    def setup_seconds(self, inputs: ModelInput, config: Config) -> float:
        needs = inputs.needs[config]
        amounts = work.setup_amounts(inputs.algorithm, inputs.traits, config, needs)
        return float(amounts @ self.setup_rates[config.memory])

    def download_seconds(self, inputs: ModelInput) -> float:
        amounts = work.download_amounts(inputs.algorithm, inputs.traits)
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
