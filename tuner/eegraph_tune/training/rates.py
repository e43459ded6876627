"""Fits the rates at which work is done: the part of the model that extrapolates in size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from eegraph_tune.model.work import Amounts, selected
from eegraph_tune.space.config import AXES, Config

NOISE = 0.3
"""The standard deviation of a logarithm of time around what the rates give."""

_RIDGE = 2.0
_FORGIVEN = 0.5
"""Of the miss that all of a graph's configurations share, which changes no choice."""
_LEADERS_WEIGHT, _LOSERS_WEIGHT = 2.0, 0.1
_ITERATIONS = 5000
"""Enough to converge. A fit that stops short depends on how the machine rounds."""


@dataclass(frozen=True)
class Timings:
    """Queries of some of a list of configurations on one graph."""

    amounts: np.ndarray
    """By configuration, for the whole list, and term."""
    configs: np.ndarray
    """Places in the list."""
    seconds: np.ndarray
    bounds: np.ndarray
    """True where `seconds` is only a lower bound."""
    weight: float


def fit_queries(configs: Sequence[Config], timings: Sequence[Timings]) -> np.ndarray:
    """Seconds a unit, by configuration and term.

    A rate's logarithm is a sum over the configuration's properties, so that similar ones share
    what is known. A bound counts by the chance of exceeding it (Tobin's censored regression).
    """
    amounts = np.stack([one.amounts for one in timings], axis=1)
    met = amounts.any(axis=1)  # the rate of work that no case did stays the first guess
    units = np.exp(np.log(np.maximum(amounts.max(axis=0), 1)).mean(axis=0))
    amounts = amounts / units
    logs, weights = np.zeros((2, len(configs), len(timings)))
    bounds = np.zeros(logs.shape, bool)
    for column, one in enumerate(timings):
        logs[one.configs, column], weights[one.configs, column] = np.log(one.seconds), one.weight
        bounds[one.configs, column] = one.bounds
    weights = np.where(bounds, weights, weights * _importance(configs, logs, weights > 0))
    shares = weights * ~bounds
    shares *= _FORGIVEN / np.maximum(shares.sum(axis=0), 1e-9)
    properties = _properties(configs)
    start = np.average(logs, weights=weights) - np.log(len(units)) - 1

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        rates = np.exp(np.minimum(start + properties @ flat.reshape(-1, len(units)), 50))
        seconds = (amounts @ rates[:, :, None])[:, :, 0] + 1e-12
        misses = (np.log(seconds) - logs) / NOISE
        misses -= (shares * misses).sum(axis=0)
        losses = np.sqrt(1 + misses**2)  # robust against the odd stall
        slopes = misses / losses
        short = np.logaddexp(0, -1.7 * misses[bounds])  # a logistic stands in for the normal
        losses[bounds], slopes[bounds] = short, 1.7 * np.expm1(-short)
        slopes *= weights
        slopes -= shares * slopes.sum(axis=0)
        gradient = ((slopes / (NOISE * seconds))[:, None] @ amounts)[:, 0] * rates
        value = (weights * losses).sum() + _RIDGE * flat @ flat / 2
        return value, (properties.T @ gradient).ravel() + _RIDGE * flat

    first = np.zeros(properties.shape[1] * len(units))
    options = {"maxiter": _ITERATIONS}
    best = optimize.minimize(loss, first, jac=True, method="L-BFGS-B", options=options).x
    return met * np.exp(start + properties @ best.reshape(-1, len(units))) / units


def _importance(configs: Sequence[Config], logs: np.ndarray, timed: np.ndarray) -> np.ndarray:
    """A time counts by how near it is to its graph's least, in device memory or outside it."""
    behind = np.zeros(logs.shape)
    resident = np.array([config.memory == "device" for config in configs])
    for group in (resident, ~resident):
        own = logs[group]
        behind[group] = own - own.min(axis=0, where=timed[group], initial=np.inf)
    return _LOSERS_WEIGHT + _LEADERS_WEIGHT * np.exp(-2 * np.maximum(behind, 0))


def _properties(configs: Sequence[Config]) -> np.ndarray:
    """A column for each property. Those that many share are scaled down, to level the curvature."""
    columns: dict[tuple[object, ...], list[int]] = {}
    for row, c in enumerate(configs):
        held: list[tuple[object, ...]] = [(), (c.name,), ("mapped", c.memory != "device")]
        held += [(axis, getattr(c, axis)) for axis in AXES]
        held += [*c.numbers.items(), *((key,) for key in c.numbers)]
        held += [(c.activation, c.balance), (c.activation, c.update), (c.direction, c.balance)]
        for key in held:
            columns.setdefault(key, []).append(row)
    matrix = np.zeros((len(configs), len(columns)))
    for column, rows in enumerate(columns.values()):
        matrix[rows, column] = 1
    return matrix


def beyond(bounds: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The mean of a logarithm of time that is `expected`, given that it exceeds its bound."""
    gaps = (bounds - expected) / NOISE
    return expected + NOISE * np.sqrt(2 / np.pi) / special.erfcx(np.maximum(gaps, -8) / np.sqrt(2))


def fit_sum(work: Sequence[Amounts], seconds: Sequence[float]) -> Amounts:
    """Rates of 0 or more whose sum of work has the least relative error, outliers aside."""
    relative = np.array([selected(one) for one in work]) / np.array(seconds)[:, None]
    units = np.maximum(np.linalg.norm(relative, axis=0), 1e-30)
    weights = np.ones(len(seconds))
    for _ in range(4):
        rates = optimize.nnls(relative / units * weights[:, None], weights, maxiter=10_000)[0]
        weights = np.maximum(np.abs(relative / units @ rates - 1), 0.1) ** -0.5
    return dict(zip(work[0], (rates / units).tolist(), strict=True))
