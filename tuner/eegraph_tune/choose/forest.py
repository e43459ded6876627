"""Regression trees that scikit-learn fits, kept as one plain array that NumPy can evaluate."""

from collections.abc import Sequence
from dataclasses import dataclass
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

    def predict(self, rows: Sequence[Columns]) -> np.ndarray:
        table, numbers = _table(rows, self.columns), np.arange(len(rows))[:, None]
        places = np.tile(self.roots, (len(rows), 1))
        while (nodes := self.nodes[places])["above"].any():
            exceeds = table[numbers, nodes["column"]] > nodes["value"]
            places += np.where(exceeds, nodes["above"], nodes["above"] > 0).clip(0)
        return nodes["value"].mean(axis=1, dtype=np.float64)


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
