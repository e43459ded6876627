"""An Optuna sampler for a finite list of configurations: a Gaussian process over their ranks.

Optuna's default sampler repeats itself on such a list, proposes combinations that cannot run, and
thinks for longer than a trial takes. This one scores every untried entry, and a trial adds one row
to a Cholesky factor. Importing this module imports Optuna.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState

from eegraph_tune.search.similarity import ConfigSimilarity
from eegraph_tune.space.config import Config

PARAMETER = "entry"

_NOISE = 0.02
_CURIOSITY = 1.5
"""Standard deviations by which an entry is taken to be better than expected."""
_JITTER = 0.02


class SimilaritySampler(BaseSampler):
    """Suggests `PARAMETER`, an index into `configs`, and never the same one twice.

    Trials that are asked for together lie apart. Tell enqueued ones before asking for others.
    """

    def __init__(self, configs: Sequence[Config], seed: int) -> None:
        self._similarity = ConfigSimilarity(configs)
        self._random = np.random.default_rng(seed % 2**64)
        size = len(configs)
        self._taken: list[int] = []
        self._costs: dict[int, float] = {}
        self._rows = np.empty((0, size))
        """The inverse Cholesky factor of the taken entries, times their covariance with all."""
        self._pivots: list[float] = []
        self._variance = np.ones(size)
        self._mean: np.ndarray | None = None

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, Any]:
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> int:
        if self._mean is None:
            self._mean = self._expected()
        hope = self._mean - _CURIOSITY * np.sqrt(np.maximum(self._variance, 0))
        hope += _JITTER * self._random.standard_normal(len(hope))
        hope[self._taken] = math.inf
        entry = int(hope.argmin())
        self._take(entry)
        return entry

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        entry = trial.params[PARAMETER]
        if entry not in self._taken:
            self._take(entry)
        self._costs[entry] = values[0] if values and state == TrialState.COMPLETE else math.inf
        self._mean = None

    def _take(self, entry: int) -> None:
        """What a trial does to the uncertainty does not depend on its result."""
        count = len(self._taken)
        if count == len(self._rows):
            self._rows = np.concatenate([self._rows, np.empty((count + 16, len(self._variance)))])
        rows = self._rows[:count]
        # einsum keeps to one thread. Those of BLAS go on spinning while the next trial is timed.
        unexplained = self._similarity.to(entry) - np.einsum("t,tn->n", rows[:, entry], rows)
        self._pivots.append(math.sqrt(unexplained[entry] + _NOISE))
        self._rows[count] = unexplained / self._pivots[-1]
        self._variance -= self._rows[count] ** 2
        self._taken.append(entry)

    def _expected(self) -> np.ndarray:
        """The posterior mean of every entry's score, by forward substitution."""
        costs = np.array([self._costs.get(entry, math.inf) for entry in self._taken])
        scores, rows = _scores(costs), self._rows[: len(costs)]
        factor = rows[:, self._taken].T
        weights = np.zeros(len(costs))
        for at, (row, pivot) in enumerate(zip(factor, self._pivots, strict=True)):
            weights[at] = (scores[at] - row[:at] @ weights[:at]) / pivot
        return np.einsum("t,tn->n", weights, rows)


def _scores(costs: np.ndarray) -> np.ndarray:
    """Log ranks, standardised: the leaders lie far apart, and losers need no exact cost."""
    if not len(costs):
        return costs
    ranks = np.log(1 + np.searchsorted(np.sort(costs), costs, side="right"))
    return (ranks - ranks.mean()) / (ranks.std() or 1)
