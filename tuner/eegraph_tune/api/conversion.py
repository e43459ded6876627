"""An engine's numbers as callers expect them: with a real `inf`, and with no integer rounded."""

import math
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import infinity

_EXACT_IN_FLOAT64 = 2**53


def endless(value_type: np.dtype) -> int | float:
    """The value that stands for `inf`. A signed integer type has none."""
    return infinity(value_type).item() if value_type.kind == "u" else math.inf


def as_list(raw: np.ndarray) -> list[Any]:
    return (_with_infinity(raw, object) if raw.dtype.kind == "u" else raw).tolist()


def as_array(raw: np.ndarray, may_be_infinite: bool) -> np.ndarray:
    """Integers that may be infinite become reals even if none is, so that callers get one type."""
    if raw.dtype.kind == "f":
        return raw.astype(np.float64, copy=False)
    if not may_be_infinite and raw.max(initial=0) < min(endless(raw.dtype), 2**63):
        return raw.astype(np.int64)
    rounded = raw.itemsize > 4 and (abs(raw[raw != endless(raw.dtype)]) > _EXACT_IN_FLOAT64).any()
    return _with_infinity(raw, object if rounded else np.float64)


def _with_infinity(raw: np.ndarray, dtype: type) -> np.ndarray:
    values: np.ndarray = raw.astype(dtype)
    if raw.dtype.kind == "u":
        values[raw == infinity(raw.dtype)] = math.inf
    return values
