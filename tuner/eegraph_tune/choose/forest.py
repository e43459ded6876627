"""Regression trees that scikit-learn fits, kept as one plain array that NumPy can evaluate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from eegraph_tune.choose.columns import Columns

NODE = np.dtype([("column", "u2"), ("value", "f4"), ("above", "i4")])
"""The trees' nodes lie end to end, each tree in preorder. A row whose column exceeds the node's
value skips `above` nodes ahead; any other goes to the next. A leaf's `above` is 0, and its value is
the tree's prediction."""

SETTINGS = {
    "n_estimators": 48,
    "max_features": 0.5,
    "min_samples_leaf": 2,
    "min_impurity_decrease": 2e-6,  # it keeps the trees small
    "random_state": 0,
}


@dataclass(frozen=True)
class Forest:
    columns: list[str]
    roots: list[int]
    nodes: np.ndarray

    @staticmethod
    def fit(
        rows: Sequence[Columns], targets: Sequence[float], weights: Sequence[float]
    ) -> "Forest":
        from sklearn.ensemble import ExtraTreesRegressor

        columns = sorted({name for row in rows for name in row})
        learner = ExtraTreesRegressor(**SETTINGS).fit(_table(rows, columns), targets, weights)
        trees = [_packed(estimator.tree_) for estimator in learner.estimators_]
        roots = np.cumsum([0, *map(len, trees[:-1])]).tolist()
        return Forest(columns, roots, np.concatenate(trees))

    @cached_property
    def _fields(self) -> tuple[np.ndarray, ...]:
        """Apart, since NumPy picks from packed records several times as slowly."""
        return tuple(np.ascontiguousarray(self.nodes[name]) for name in NODE.names or ())

    def predict(self, rows: Sequence[Columns]) -> np.ndarray:
        (column, value, above), cells = self._fields, _table(rows, self.columns).ravel()
        places = np.tile(self.roots, len(rows))
        starts = np.arange(len(rows)).repeat(len(self.roots)) * len(self.columns)
        while (skips := above.take(places)).any():
            exceeds = cells.take(starts + column.take(places)) > value.take(places)
            places += np.where(exceeds, skips, skips > 0)
        return value.take(places).reshape(len(rows), -1).mean(axis=1, dtype=np.float64)


def _table(rows: Sequence[Columns], columns: Sequence[str]) -> np.ndarray:
    zeros = [0] * len(columns)
    cells = chain.from_iterable(map(row.get, columns, zeros) for row in rows)
    return np.fromiter(cells, np.float32).reshape(len(rows), len(columns))


def _packed(tree: Any) -> np.ndarray:
    nodes, is_leaf = np.zeros(tree.node_count, NODE), tree.children_left < 0
    nodes["column"] = tree.feature.clip(0)
    nodes["value"] = np.where(is_leaf, tree.value.ravel(), tree.threshold)
    nodes["above"] = np.where(is_leaf, 0, tree.children_right - np.arange(tree.node_count))
    return nodes
