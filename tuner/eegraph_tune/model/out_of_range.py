"""The ways in which a run can lie outside what the model has seen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.model import BLIND, Model, extents
from eegraph_tune.support.text import joined

UNKNOWN_WIDENING = math.log(2)
"""For a configuration that the model has no rates for."""

_SLACK = 2.0
"""A graph is unlike the corpus from this multiple of its largest figure, or part of its least."""
_ENOUGH_OWN_CASES = 10


@dataclass(frozen=True)
class OutOfRange:
    """The widenings are judgements, not measurements: the corpus holds no such run."""

    text: str
    widening: float
    """The logarithm of the factor that it adds to an interval, in quadrature."""
    lean: float = 0.0
    """How far the ranking moves from the model's to the sample's."""


def out_of_range(model: Model, inputs: ModelInput) -> Iterator[OutOfRange]:
    origin, own = model.origin, model.calibration_for(inputs.device)
    if inputs.device != origin.device and not own:
        scale = "the sample sets the scale of its figures"
        if inputs.sampler == BLIND:
            scale = "its figures are at the scale of that device"
        text = f"the model learnt on {origin.device}, so {scale}"
        yield OutOfRange(text, math.log(2.5), 0.25)
    elif inputs.device != origin.device and own and own.cases < _ENOUGH_OWN_CASES:
        text = f"the model has only {own.cases} validated runs from this device"
        yield OutOfRange(text, math.log(1.6), 0.15)
    relearnt = own and own.kernel_hash == inputs.kernel_hash and own.cases >= _ENOUGH_OWN_CASES
    if inputs.kernel_hash != origin.kernel_hash and not relearnt:
        yield OutOfRange("the kernels have changed since the model was trained", math.log(1.25))
    unlike = [
        name
        for name, value in extents(inputs.traits).items()
        if not model.ranges[name][0] / _SLACK <= value <= model.ranges[name][1] * _SLACK
    ]
    if unlike:
        text = f"the graph is unlike any that the model has seen in its {', '.join(unlike)}"
        yield OutOfRange(text, math.log(1.8), 0.15)
    if not all(walk.complete for walk in inputs.traits.walks):
        yield OutOfRange(
            "the graph is too large to search whole, so its depth is a guess", math.log(1.35), 0.15
        )
    if unmodelled := inputs.query.unmodelled:
        flags = joined(DECLARED[name].flag for name in unmodelled)
        text = f"the model learnt {inputs.query.definition.title} without {flags}"
        yield OutOfRange(text, math.log(1.35), 0.25)
