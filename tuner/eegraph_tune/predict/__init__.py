"""Predicts the ranking on the full graph from trials on samples."""

from dataclasses import dataclass

from eegraph_tune.search.contest import Outcome


@dataclass(frozen=True)
class Prediction:
    basis: str
    outcome: Outcome


def predict(on_sample: Outcome) -> Prediction:
    """The sample's own ranking. It says nothing of what the full graph will cost."""
    return Prediction("sample", on_sample)
