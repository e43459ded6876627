"""An Optuna sampler for a finite list of configurations: a Gaussian process over their ranks.

Optuna's default sampler repeats itself on such a list, proposes combinations that cannot run, and
thinks for longer than a trial takes. This one scores every untried entry. Importing this module
imports Optuna.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState

from eegraph_tune.search.posterior import Posterior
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
        self._posterior = Posterior(configs, _NOISE)
        self._random = np.random.default_rng(seed % 2**64)
        self._costs: dict[int, float] = {}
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
        posterior = self._posterior
        if self._mean is None:
            costs = np.array([self._costs.get(entry, math.inf) for entry in posterior.taken])
            self._mean = posterior.means(_scores(costs))
        hope = self._mean - _CURIOSITY * posterior.deviations
        hope += _JITTER * self._random.standard_normal(len(hope))
        hope[posterior.taken] = math.inf
        entry = int(hope.argmin())
        posterior.take(entry)
        return entry

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        entry = trial.params[PARAMETER]
        if entry not in self._posterior.taken:
            self._posterior.take(entry)
        self._costs[entry] = values[0] if values and state == TrialState.COMPLETE else math.inf
        self._mean = None


def _scores(costs: np.ndarray) -> np.ndarray:
    """Log ranks, standardised: the leaders lie far apart, and losers need no exact cost."""
    if not len(costs):
        return costs
    ranks = np.log(1 + np.searchsorted(np.sort(costs), costs, side="right"))
    return (ranks - ranks.mean()) / (ranks.std() or 1)
