"""Chooses which configuration to time next, from a prediction and its errors so far.

Configurations that are alike are mispredicted alike. So one that does well draws its kin in, and
one that does badly leaves its turn to another idea.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from eegraph_tune.search.budget import MARGIN
from eegraph_tune.search.posterior import Posterior
from eegraph_tune.space.config import Config

_ERROR = 0.3
"""The standard deviation of a logarithm of time around its prediction."""
_NOISE, _LEVEL = 0.1, 10.0
_CURIOSITY = 2.0
"""Standard deviations by which a configuration is taken to be better than expected."""
_SETUP_HANDICAP = 0.08


class Scout:
    """`predicted` are times in any unit. Those measured are relative to that of `first`."""

    def __init__(self, first: Config, predicted: Mapping[Config, float]) -> None:
        times = {first: min(predicted.values(), default=1.0), **predicted}
        self._configs, self._predicted = list(times), np.log([*times.values()])
        self._predicted -= self._predicted[0]
        self._posterior = Posterior(self._configs, _NOISE, _LEVEL)
        self._untried, self._measured = list(range(1, len(times))), list[float]()
        self.tell(first, 1.0)

    def best(self, is_placed: Callable[[Config], bool]) -> Config | None:
        """The most promising one that is left. If it needs a setup, it must promise more."""
        if not self._untried:
            return None
        measured = np.minimum(self._measured, min(self._measured) + math.log(MARGIN))
        errors = (measured - self._predicted[self._posterior.taken]) / _ERROR
        shifts = self._posterior.means(errors) - _CURIOSITY * self._posterior.deviations
        hopes = self._predicted + _ERROR * shifts
        reach = hopes[self._untried].min() + _SETUP_HANDICAP
        close = [entry for entry in self._untried if hopes[entry] <= reach]
        hopes[close] += [0 if is_placed(self._configs[at]) else _SETUP_HANDICAP for at in close]
        return self._configs[min(close, key=hopes.__getitem__)]

    def strike(self, config: Config) -> None:
        """It has had its turn, whether or not that gives a time."""
        self._untried.remove(self._configs.index(config))

    def tell(self, config: Config, relative: float) -> None:
        self._posterior.take(self._configs.index(config))
        self._measured.append(math.log(relative))
