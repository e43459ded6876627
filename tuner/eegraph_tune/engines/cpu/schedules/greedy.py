"""The order in which vertices choose, in colouring and in the independent set."""

import numpy as np

from eegraph_tune.engines.cpu.compiler import compiled
from eegraph_tune.engines.cpu.layout import Rows, degree

_WORD = 2**32 - 1


@compiled
def turn_of(rows: Rows, vertex: int, largest_first: bool) -> int:
    """A number that is smaller for an earlier vertex: its degree, above its scrambled number."""
    word = (vertex ^ vertex >> 16) * 0x85EBCA6B & _WORD
    word = (word ^ word >> 13) * 0xC2B2AE35 & _WORD
    arcs = int(degree(rows, np.uint32(vertex)))
    return (-arcs if largest_first else arcs) << 32 | word ^ word >> 16
