"""A sum of regression trees as plain arrays, so that using it needs only NumPy."""

from dataclasses import dataclass

import numpy as np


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
