"""The rows that the trees read: one a configuration."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.graph.traits import Traits
from eegraph_tune.model.inputs import ModelInput
from eegraph_tune.model.work import KINDS, TERMS, Search, is_weighted
from eegraph_tune.search.cutoff import MARGIN
from eegraph_tune.space.config import AXES, Config

_NUMBERS = ("split", "width", "local", "sample", "alpha", "momentum", "warm", "threads")
_BALANCES = ("thread", "lanes", "warp", "block", "degree", "split", "edge")
_OF_KIND = np.array([[kind == one for one in KINDS] for kind in TERMS.values()], np.float64)


def graph_row(algorithm: str, traits: Traits) -> list[float]:
    search, arcs = Search.of(traits), max(1, traits.edges)
    return [
        *(algorithm == name for name in CORE),
        math.log(traits.vertices),
        math.log(arcs),
        math.log(arcs / traits.vertices),
        math.log1p(traits.max_degree),
        math.log(max(1, traits.max_in_degree) / arcs),
        traits.directed,
        traits.degree_skew,
        traits.in_degree_skew,
        traits.empty_share,
        *traits.heavy_shares[1:3],
        traits.warp_padding,
        traits.locality,
        traits.mean_log_gap,
        traits.weight_skew * is_weighted(algorithm, traits),
        math.log(search.levels),
        math.log1p(search.arcs / search.levels),
        search.peak_arcs / max(1, search.arcs),
    ]


@cache
def _config_row(config: Config) -> tuple[float, ...]:
    axes = AXES | {"balance": _BALANCES}
    return (
        *(values.index(getattr(config, axis)) for axis, values in axes.items()),
        *(getattr(config, number) for number in _NUMBERS),
    )


def plain_rows(inputs: ModelInput, configs: Sequence[Config], parts: np.ndarray) -> np.ndarray:
    """`parts` are each configuration's seconds by term, as the rates give them."""
    seconds = parts.sum(axis=1)
    return np.column_stack(
        [
            np.tile(graph_row(inputs.algorithm, inputs.traits), (len(configs), 1)),
            [_config_row(config) for config in configs],
            np.log(seconds),
            parts @ _OF_KIND / seconds[:, None],
        ]
    )


def sample_rows(inputs: ModelInput, configs: Sequence[Config], expected: np.ndarray) -> np.ndarray:
    """How the sample's trials differ from their `expected` seconds. The device's speed cancels."""
    timed = np.array([inputs.sample_seconds(config) or np.inf for config in configs])
    modes = np.array([config.memory == "device" for config in configs])
    behind, surprise = np.zeros(len(configs)), np.zeros(len(configs))
    for group in (modes, ~modes):
        if np.isfinite(least := timed[group].min(initial=np.inf)):
            behind[group] = np.log(np.minimum(timed[group] / least, MARGIN))
            leading = np.log(np.minimum(expected[group] / expected[group].min(), MARGIN))
            surprise[group] = behind[group] - leading
    shapes = [trial.shape if (trial := inputs.sample.get(c)) else None for c in configs]
    rounds = np.log([max(1, shape.rounds) if shape else np.nan for shape in shapes])
    close = rounds[np.isfinite(rounds) & (behind < math.log(MARGIN))]
    usual = float(np.median(close)) if len(close) else 0.0
    levels = math.log(Search.of(inputs.sample_traits).levels)
    whole = np.tile([usual, usual - levels], (len(configs), 1))
    return np.column_stack([behind, surprise, np.nan_to_num(rounds - usual), whole])
