"""The ways in which a run can lie outside what the prior has seen."""

from collections.abc import Iterator
from dataclasses import dataclass

from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.choose.columns import extents
from eegraph_tune.choose.prior import Prior, Situation
from eegraph_tune.support.text import joined

_SLACK = 2.0
"""A graph is unlike the corpus from this multiple of its largest figure, or part of its least."""
_ENOUGH_OWN_CASES = 10


@dataclass(frozen=True)
class Doubt:
    """The widenings are judgements, not measurements: the corpus holds no such run."""

    text: str
    widening: float
    """The factor that it adds to an interval, in quadrature."""
    sample_decides: bool = False
    """The sample then sets the scale, and has most of the say in the ranking."""


def doubts(prior: Prior, situation: Situation, sampled: bool) -> Iterator[Doubt]:
    learnt_on, scale = prior.origin.device, prior.scale_for(situation.device)
    if situation.device != learnt_on and not scale:
        if sampled:
            yield Doubt(f"the model learnt on {learnt_on}, so the sample decides", 1.6, True)
        else:
            yield Doubt(f"the model learnt on {learnt_on}, so its figures are at that scale", 2.5)
    elif scale and scale.cases < _ENOUGH_OWN_CASES:
        yield Doubt(f"the model has only {scale.cases} validated runs from this device", 1.5, True)
    unlike = [
        name
        for name, value in extents(situation.traits).items()
        if not prior.ranges[name][0] / _SLACK <= value <= prior.ranges[name][1] * _SLACK
    ]
    if unlike:
        yield Doubt(f"the graph is unlike any that the model has seen in its {joined(unlike)}", 1.8)
    if not all(walk.complete for walk in situation.traits.walks):
        yield Doubt("the graph is too large to search whole, so its depth is a guess", 1.35)
    if unmodelled := situation.query.unmodelled:
        flags = joined(DECLARED[name].flag for name in unmodelled)
        title = situation.query.definition.title
        yield Doubt(f"the model learnt {title} without {flags}", 1.35, True)
