"""The keywords that every entry point takes."""

from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.support.options import DEVICE, READING, Option

_WEIGHT = Option("weight", str, "The attribute that holds a NetworkX graph's weights.")

KEYWORDS = (*READING, _WEIGHT, *DEVICE, *DECLARED.values())
