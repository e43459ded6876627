"""Turns the caller's vector into a float64 for each vertex, sharing no memory with it."""

import math
import numbers
import reprlib
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from eegraph_tune.api import tables
from eegraph_tune.errors import InputError
from eegraph_tune.graph.labels import Labels
from eegraph_tune.run.vectors import on_unlisted


def entries(vector: Any, labels: Labels) -> tuple[np.ndarray, list[str]]:
    """The entries, and notes on them. A pandas series is a mapping by its index."""
    series = getattr(sys.modules.get("pandas"), "Series", Mapping)
    if isinstance(vector, Mapping | series):
        values, notes = _by_id(vector.items(), labels), on_unlisted(len(vector), labels.ids.count)
    else:
        values, notes = _in_order(tables.on_host(vector), labels.ids.count), []
    if not (finite := np.isfinite(values)).all():
        label = reprlib.repr(labels.label(int(finite.argmin())))
        raise InputError(f"the vector's entry for {label} is not a finite number")
    return values, notes


def _by_id(items: Iterable[tuple[Any, Any]], labels: Labels) -> np.ndarray:
    values, listed = np.zeros(labels.ids.count), bytearray(labels.ids.count)
    for label, value in items:
        vertex = labels.vertex(label)
        if listed[vertex]:
            raise InputError(f"the vector has two entries for {reprlib.repr(label)}")
        values[vertex], listed[vertex] = _real(value), True
    return values


def _in_order(vector: Any, count: int) -> np.ndarray:
    try:
        given = np.asarray(vector)
    except ValueError:
        raise InputError("vector must be a flat array of numbers") from None
    if not given.ndim:
        raise InputError(f"vector must be an array or a mapping, not {type(vector).__name__}")
    if given.shape != (count,):
        raise InputError(
            f"vector must have one entry for each of the {count:,} vertices, "
            f"and its shape is {given.shape}"
        )
    if given.dtype == object:
        return np.array([_real(value) for value in given])
    if given.dtype.kind not in "biuf":
        raise InputError(f"vector must hold real numbers, not {given.dtype}")
    return given.astype(np.float64)


def _real(value: object) -> float:
    """NaN for whatever float64 cannot hold."""
    try:
        return float(value) if isinstance(value, numbers.Real | np.bool_) else math.nan
    except OverflowError:
        return math.nan
