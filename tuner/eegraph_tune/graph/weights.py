"""Finds the types that hold a set of weights exactly."""

from collections.abc import Sequence

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import WEIGHT_TYPES


def exact_types(weights: np.ndarray, among: Sequence[type] = WEIGHT_TYPES) -> list[type]:
    """Those of `among` that keep every weight exactly. There is at least one, or an error."""
    if weights.dtype.kind == "f" and len(weights) and np.isnan(weights.max().item()):
        raise InputError("a weight is not a number (NaN)")
    return some([dtype for dtype in among if _holds(np.dtype(dtype), weights)])


def some(types: list[type]) -> list[type]:
    """`types`, if there is one left to hold the weights."""
    if not types:
        raise InputError("neither 64-bit integers nor 64-bit reals hold every weight exactly")
    return types


def narrowed(weights: np.ndarray) -> np.ndarray:
    """The weights in the first of `WEIGHT_TYPES` that is exact."""
    return converted(weights, exact_types(weights)[0])


def converted(weights: np.ndarray, dtype: type) -> np.ndarray:
    """A copy in another type, with 0.0 for -0.0 so that equal weights have equal bytes."""
    copy: np.ndarray = weights.astype(dtype)
    if copy.dtype.kind == "f":
        copy += 0
    return copy


def _holds(dtype: np.dtype, weights: np.ndarray) -> bool:
    if not len(weights) or (weights.dtype.itemsize == 1 and np.can_cast(weights.dtype, dtype)):
        return True
    if not _in_range(dtype, weights):
        return False
    with np.errstate(over="ignore"):
        cast = weights.astype(dtype)
    # Compare after a round trip: NumPy would compare an int64 with a float in rounded form.
    return _in_range(weights.dtype, cast) and not (
        (cast.astype(weights.dtype) != weights).view(np.uint8).max()
    )


def _in_range(dtype: np.dtype, values: np.ndarray) -> bool:
    if dtype.kind == "f":
        return True
    limits = np.iinfo(dtype)
    return limits.min <= values.min().item() and values.max().item() <= limits.max
