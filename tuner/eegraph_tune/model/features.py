"""The regression trees, as plain arrays that need only NumPy, and the columns that they read."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.graph.traits import Traits
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.searches import Search
from eegraph_tune.model.work import KINDS, TERMS, as_read, is_weighted
from eegraph_tune.search.budget import MARGIN
from eegraph_tune.space.config import AXES, NUMBERS, Config

Columns = dict[str, Any]
"""Each is an array, or one number that every configuration has."""

_ROUNDING = 1e-12
"""A threshold may equal a value of the corpus, whose last bits must not decide the branch."""


def _of_query(query: QueryKind, traits: Traits) -> Columns:
    together = query.together
    reach = together.reach.arcs if together and together.reach else traits.edges
    return {
        **{f"is {name}": query.algorithm == name for name in ALGORITHMS},
        **{name: bool(query.parameter(name)) for name in ("summary", "predecessors")},
        "searches": math.log1p(query.searches(traits.vertices)),
        "targets": bool(together and together.targets),
        "reach": math.log((1 + reach) / (1 + traits.edges)),
        "weight bytes": traits.weight_bytes * query.definition.uses_weights,
    }


def _of_graph(query: QueryKind, traits: Traits) -> Columns:
    search, arcs = Search.of(traits), max(1, traits.edges)
    return {
        "vertices": math.log(traits.vertices),
        "arcs": math.log(arcs),
        "mean degree": math.log(arcs / traits.vertices),
        "largest degree": math.log1p(traits.max_degree),
        "largest in-degree": math.log(max(1, traits.max_in_degree) / arcs),
        "directed": traits.directed,
        "degree skew": traits.degree_skew,
        "in-degree skew": traits.in_degree_skew,
        "empty share": traits.empty_share,
        "heavy share": traits.heavy_shares[1],
        "heavier share": traits.heavy_shares[2],
        "warp padding": traits.warp_padding,
        "locality": traits.locality,
        "gaps": traits.mean_log_gap,
        "weight skew": traits.weight_skew * is_weighted(query, traits),
        "levels": math.log(search.levels),
        "arcs a level": math.log1p(search.arcs / search.levels),
        "peak share": search.peak_arcs / max(1, search.arcs),
    }


def codes_for(configs: Collection[Config]) -> dict[str, list[str]]:
    """The axes on which these differ, each with its values in the order that codes them.

    Balances go by how many threads share a vertex, so that one threshold splits them well.
    """
    axes = AXES | {"balance": ("thread", "lanes", "warp", "block", "degree", "split", "edge")}
    used = {axis: {getattr(config, axis) for config in configs} for axis in axes}
    return {
        axis: list(dict.fromkeys([*axes[axis], *AXES[axis]]))
        for axis in axes
        if len(used[axis]) > 1
    }


def plain_columns(
    inputs: ModelInput,
    configs: Sequence[Config],
    codes: Mapping[str, Sequence[str]],
    terms: Sequence[str],
    parts: np.ndarray,
) -> Columns:
    """`parts` are each configuration's seconds for each of `terms`, as the rates give them."""
    query, seconds = inputs.query, parts.sum(axis=1)
    columns = _of_query(query, inputs.traits) | _of_graph(query, as_read(query, inputs.traits))
    for axis, values in codes.items():
        columns[axis] = [values.index(getattr(config, axis)) for config in configs]
    columns |= {key: [getattr(config, key) for config in configs] for key in NUMBERS}
    columns["seconds"] = np.log(seconds)
    of_kind = np.array([[TERMS[term] == kind for kind in KINDS] for term in terms], np.float64)
    shares = parts @ of_kind / seconds[:, None]
    return columns | {f"share of {kind}": shares[:, place] for place, kind in enumerate(KINDS)}


def table(columns: Columns, names: Sequence[str], rows: int) -> np.ndarray:
    found = np.empty((rows, len(names)))
    for place, name in enumerate(names):
        found[:, place] = columns[name]
    return found


def sample_columns(inputs: ModelInput, configs: Sequence[Config], expected: np.ndarray) -> Columns:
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
    return {
        "behind on the sample": behind,
        "surprise on the sample": surprise,
        "extra rounds": np.nan_to_num(rounds - usual),
        "usual rounds": usual,
        "rounds a level": usual - levels,
    }


@dataclass(frozen=True)
class Forest:
    """All the trees' nodes, end to end. A leaf is its own child; other children come later."""

    columns: list[str]
    """The names of a row's entries."""
    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    """For each node, where a row goes if its feature is at most the threshold, and if above."""
    values: np.ndarray

    def predict(self, rows: np.ndarray) -> np.ndarray:
        nodes, numbers = np.tile(self.roots, (len(rows), 1)), np.arange(len(rows))[:, None]
        rows = rows - _ROUNDING
        while True:
            above = rows[numbers, self.features[nodes]] > self.thresholds[nodes]
            following = self.children[nodes, above.astype(np.intp)]
            if not (following > nodes).any():
                return self.values[nodes].sum(axis=1, dtype=np.float64)
            nodes = np.maximum(nodes, following)

    def plus(self, other: "Forest") -> "Forest":
        """The forest that predicts the sum of two with the same columns."""
        shift = len(self.values)
        return Forest(
            self.columns,
            np.concatenate([self.roots, other.roots + shift]),
            np.concatenate([self.features, other.features]),
            np.concatenate([self.thresholds, other.thresholds]),
            np.concatenate([self.children, other.children + shift]),
            np.concatenate([self.values, other.values]),
        )
