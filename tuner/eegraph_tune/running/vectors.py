"""Turns the user's vector, from a file or from memory, into a float64 for each vertex."""

import math
import numbers
import os
import reprlib
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.errors import InputError
from eegraph_tune.graph.labels import Labels
from eegraph_tune.running.ends import Note
from eegraph_tune.running.vector_files import read_vector
from eegraph_tune.support.foreign import fetched
from eegraph_tune.support.options import Values, as_path
from eegraph_tune.support.text import counted

ALL_ONES = "no vector was given, so every entry is 1"


def of_parameters(
    by_vertex: Values, labels: Labels, skip_unknown: bool = False, note: Note = lambda _: None
) -> tuple[Parameters, np.ndarray | None]:
    """The count of each parameter's entries that are not 0, and the entries as shares of 1."""
    counts, shares = [], None
    for name, given in by_vertex.items():
        values, _ = entries(given, labels, skip_unknown, note)
        if values.min() < 0:
            label = reprlib.repr(labels.label(int(values.argmin())))
            raise InputError(
                f"--{name} needs values of 0 or more, and {label} has {values.min():g}"
            )
        if not values.any():
            raise InputError(f"--{name} needs a value above 0, and all of these are 0")
        shares = values / values.max()  # first, so that the sum cannot overflow
        shares /= shares.sum()
        counts.append((name, int(np.count_nonzero(shares))))
    return tuple(counts), shares


def operand(vector: Any, labels: Labels, skip_unknown: bool, note: Note) -> np.ndarray:
    """SpMV's vector, with a note on the vertices that it leaves out."""
    values, listed = entries(vector, labels, skip_unknown, note)
    if listed < len(values):
        note(f"the vector lists {listed:,} of the {len(values):,} vertices, and is 0 at the others")
    return values


def entries(vector: Any, labels: Labels, skip_unknown: bool, note: Note) -> tuple[np.ndarray, int]:
    """The entries, and how many were listed. A pandas series is a mapping by its index."""
    series = getattr(sys.modules.get("pandas"), "Series", Mapping)
    if isinstance(vector, str | os.PathLike):
        return read_vector(as_path("vector", vector), labels.ids, skip_unknown, note)
    if isinstance(vector, Mapping | series):
        values, listed = _by_id(vector.items(), labels, skip_unknown)
        if skipped := len(vector) - listed:
            note(f"skipped {counted(skipped, 'id')} that the graph does not have")
    else:
        values, listed = _in_order(fetched(vector), labels.ids.count), labels.ids.count
    if not (finite := np.isfinite(values)).all():
        label = reprlib.repr(labels.label(int(finite.argmin())))
        raise InputError(f"the vector's entry for {label} is not a finite number")
    return values, listed


def _by_id(
    items: Iterable[tuple[Any, Any]], labels: Labels, skip_unknown: bool
) -> tuple[np.ndarray, int]:
    values, listed = np.zeros(labels.ids.count), bytearray(labels.ids.count)
    for label, value in items:
        if (vertex := labels.find(label) if skip_unknown else labels.vertex(label)) is None:
            continue
        if listed[vertex]:
            raise InputError(f"the vector has two entries for {reprlib.repr(label)}")
        values[vertex], listed[vertex] = _real(value), True
    return values, listed.count(1)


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
