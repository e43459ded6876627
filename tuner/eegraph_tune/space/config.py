"""A configuration: one value on every axis, a few numbers, and a name that spells them out."""

import re
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.errors import InputError
from eegraph_tune.space.schedule import HybridSchedule

_FIRST_METHODS = ("relax", "near-far", "union-find", "power", "residual")
"""Stored models know these by their places."""
_METHODS = (method for algorithm in ALGORITHMS.values() for method in algorithm.methods)

AXES: dict[str, tuple[str, ...]] = {
    "memory": ("device", "zero-copy", "staged", "unified", "hybrid"),
    "method": tuple(dict.fromkeys([*_FIRST_METHODS, *_METHODS])),
    "update": ("sync", "async"),
    "activation": ("topology", "flags", "queue"),
    "balance": ("thread", "lanes", "warp", "block", "split", "edge", "degree"),
    "driver": ("host", "persistent"),
    "direction": ("push", "pull", "switch"),
    "layout": ("csr", "coo", "ell", "hyb"),
}

_ALWAYS_NAMED = ("update", "activation", "balance", "driver")
_SIZED_BALANCES = ("lanes", "split")
_AXIS_OF = {value: axis for axis, values in AXES.items() for value in values}
_WORD = re.compile("|".join(value for value in _AXIS_OF if "-" in value) + "|[^-]+")


@dataclass(frozen=True)
class Config:
    """One way to run an algorithm. A number of 0 means that it does not apply, or its default."""

    update: str
    activation: str
    balance: str
    driver: str = "host"
    method: str = "relax"
    direction: str = "push"
    layout: str = "csr"
    memory: str = "device"
    lanes: int = 0
    """Lanes that share a vertex under `balance="lanes"`."""
    split: int = 0
    """Arcs of a virtual vertex under `balance="split"`."""
    width: int = 0
    """Near-far's first bucket, in quarters of (mean weight / mean degree)."""
    local: int = 0
    """Rounds that a worker may run on its own discoveries before it meets the others."""
    sample: int = 0
    """Neighbours that union-find links before it skips the largest component."""
    alpha: int = 0
    """Pull starts when the frontier holds over 1/alpha of the unexplored arcs."""
    beta: int = 0
    """Pull ends when the frontier shrinks under 1/beta of the vertices."""
    momentum: int = 0
    """1 to speed power iteration up by Chebyshev extrapolation."""
    warm: int = 0
    """1 to start power iteration from ranks that follow the degrees."""
    threads: int = 0
    """Threads in a block."""
    prefetch: int = 0
    """1 to prefetch unified memory to the device during setup."""
    batch: int = 0
    """Sources, or vertices, that are worked on at once, each with arrays of its own."""
    tile: int = 0
    """The side of a square of distances that is worked on at once."""
    pinned: int = 0
    """1 for the CPU and the GPU to exchange values through pinned memory, and not by copies."""
    schedule: HybridSchedule | None = field(default=None, compare=False, repr=False)
    """For a hybrid configuration to follow on one graph. Without it, setup builds one."""

    @cached_property
    def name(self) -> str:
        """Such as `zero-copy-sync-flags-warp-host`. Default values go unsaid."""
        words = []
        for axis, values in AXES.items():
            value = getattr(self, axis)
            if axis in _ALWAYS_NAMED or value != values[0]:
                words.append(f"{value}{getattr(self, value) if value in _SIZED_BALANCES else ''}")
        words += [f"{key}{number}" for key, number in self.numbers.items() if key != self.balance]
        return "-".join(words)

    @property
    def numbers(self) -> dict[str, int]:
        """The numbers that are set."""
        return {key: getattr(self, key) for key in NUMBERS if getattr(self, key)}

    def describe(self) -> dict[str, Any]:
        """The name, every axis and the numbers that are set, as plain data."""
        return {"name": self.name} | {axis: getattr(self, axis) for axis in AXES} | self.numbers

    @staticmethod
    def parse(name: str) -> "Config":
        """The inverse of `name`."""
        values: dict[str, Any] = {}
        for word in _WORD.findall(name):
            stem = word.rstrip("0123456789")
            found: dict[str, Any] = {_AXIS_OF[stem]: stem} if stem in _AXIS_OF else {}
            if stem != word:
                found = found | {stem: int(word[len(stem) :])} if stem in NUMBERS else {}
            if not found or found.keys() & values.keys():
                raise InputError(f"unknown configuration {name!r}: {word!r} has no place in it")
            values |= found
        if missing := [axis for axis in _ALWAYS_NAMED if axis not in values]:
            raise InputError(f"unknown configuration {name!r}: it names no {missing[0]}")
        return Config(**values)


NUMBERS = tuple(one.name for one in fields(Config) if one.compare and one.name not in AXES)
