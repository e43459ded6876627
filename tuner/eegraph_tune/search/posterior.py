"""A Gaussian process over a list of configurations. A trial adds one row to a Cholesky factor."""

import math
from collections.abc import Sequence

import numpy as np

from eegraph_tune.search.similarity import ConfigSimilarity
from eegraph_tune.space.config import Config


class Posterior:
    """A score has a variance of 1 at first, and `level` more that is common to all entries."""

    def __init__(self, configs: Sequence[Config], noise: float, level: float = 0.0) -> None:
        self._similarity, self._noise, self._level = ConfigSimilarity(configs), noise, level
        self.taken: list[int] = []
        self._rows = np.empty((0, len(configs)))
        """The inverse Cholesky factor of the taken entries, times their covariance with all."""
        self._pivots: list[float] = []
        self._variance = np.full(len(configs), 1 + level)

    @property
    def deviations(self) -> np.ndarray:
        return np.sqrt(np.maximum(self._variance, 0))

    def take(self, entry: int) -> None:
        """What a trial does to the uncertainty does not depend on its result."""
        count = len(self.taken)
        if count == len(self._rows):
            self._rows = np.concatenate([self._rows, np.empty((count + 16, len(self._variance)))])
        rows, covariance = self._rows[:count], self._similarity.to(entry) + self._level
        # einsum keeps to one thread. Those of BLAS go on spinning while the next trial is timed.
        unexplained = covariance - np.einsum("t,tn->n", rows[:, entry], rows)
        self._pivots.append(math.sqrt(unexplained[entry] + self._noise))
        self._rows[count] = unexplained / self._pivots[-1]
        self._variance -= self._rows[count] ** 2
        self.taken.append(entry)

    def means(self, scores: np.ndarray) -> np.ndarray:
        """Of every entry, given the scores of those taken. It is a forward substitution."""
        rows = self._rows[: len(scores)]
        factor = rows[:, self.taken].T
        weights = np.zeros(len(scores))
        for at, (row, pivot) in enumerate(zip(factor, self._pivots, strict=True)):
            weights[at] = (scores[at] - row[:at] @ weights[:at]) / pivot
        return np.einsum("t,tn->n", weights, rows)
