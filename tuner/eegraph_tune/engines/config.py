"""A configuration: one value on every axis, a few numbers, and a name that spells them out."""

import re
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.hybrid.schedule import HybridSchedule
from eegraph_tune.errors import InputError
from eegraph_tune.support.options import ORDERS

REARRANGED_ARCS = 1 << 20
"""A smaller graph gains nothing from another layout."""

_METHODS = dict.fromkeys(method for one in ALGORITHMS.values() for method in one.methods)
_TOGETHER = ("bitwise", "lanewise", "blockwise", "gridwise", "threadwise", "bidirectional")
"""The methods for queries that are not plain. Each source has a bit, a lane, a block, the grid or
a thread, or one pair is searched from both ends."""


def axis(*values: str, placed: bool = False, always_named: bool = False) -> Any:
    """Declare an axis. Its first value is the default, and goes unsaid unless `always_named`.

    A name spells an axis by its value alone, so no two axes may share one. A `placed` axis changes
    how the graph is laid out; the others act in the kernel.
    """
    facts = {"values": values, "placed": placed, "always_named": always_named}
    return field(default=values[0], metadata=facts)


def number(*grid: int, needed_by: tuple[str, str] | None = None, placed: bool = False) -> Any:
    """Declare a number. The wide space tries the values of `grid`. `needed_by` is an axis and its
    value under which the number must be set, and under which alone it may be."""
    facts = {"grid": grid, "needed_by": needed_by, "placed": placed}
    return field(default=0, metadata=facts)


@dataclass(frozen=True)
class Config(Candidate):
    """The settings of a built-in engine. A number of 0 does not apply, or means its default."""

    update: str = axis("sync", "async", always_named=True)
    activation: str = axis("topology", "flags", "queue", always_named=True)
    balance: str = axis(
        "thread", "lanes", "warp", "block", "split", "edge", "degree", always_named=True
    )
    driver: str = axis("host", "persistent", always_named=True)
    _: KW_ONLY
    memory: str = axis("device", "zero-copy", "staged", "unified", "hybrid", "cpu", placed=True)
    method: str = axis(*_METHODS, *_TOGETHER)
    direction: str = axis("push", "pull", "switch")
    layout: str = axis("csr", "coo", "ell", "hyb", "packed", placed=True)
    order: str = axis("given", *(f"by-{name}" for name in ORDERS), placed=True)
    lanes: int = number(2, 4, 8, 16, needed_by=("balance", "lanes"))
    """Lanes that share a vertex."""
    split: int = number(4, 8, 16, 32, needed_by=("balance", "split"))
    """Arcs of a virtual vertex."""
    width: int = number(1, 4, 16, 64, needed_by=("method", "near-far"))
    """Near-far's first bucket, in quarters of (mean weight / mean degree)."""
    local: int = number(4, 8, 16, 32)
    """Rounds that a worker may run on its own discoveries before it meets the others."""
    sample: int = number(1, 2, 4)
    """Neighbours that union-find links before it skips the largest component."""
    alpha: int = number(2, 4, 16, 64, 256, needed_by=("direction", "switch"))
    """Pull starts when the frontier holds over 1/alpha of the unexplored arcs."""
    beta: int = number(4, 32, 128, 512, needed_by=("direction", "switch"))
    """Pull ends when the frontier shrinks under 1/beta of the vertices."""
    momentum: int = number(1)
    """1 to speed power iteration up by Chebyshev extrapolation."""
    warm: int = number(1)
    """1 to start power iteration from ranks that follow the degrees."""
    threads: int = number(128, 256, 512)
    """Threads in a block."""
    prefetch: int = number(1, placed=True)
    """1 to prefetch unified memory to the device during setup."""
    batch: int = number()
    """Sources, or vertices, that are worked on at once, each with arrays of its own."""
    tile: int = number()
    """The side of a square of distances that is worked on at once."""
    single: int = number()
    """1 to add up in float32, for cards on which float64 is slow. The tolerance is the same."""
    pinned: int = number()
    """1 for the CPU and the GPU to exchange values through pinned memory, and not by copies."""
    lead: int = number(placed=True)
    """1 to keep one neighbour of each vertex in an array of its own, and try it first."""
    hot: int = number()
    """How many times 1,024 of the first vertices have their shares in shared memory."""
    strips: int = number(placed=True)
    """For cache blocking: how many strips of `hot` x 1,024 vertices take turns in shared memory."""
    light: int = number(placed=True)
    """Near-far copies the lightest one arc in this many, and mostly reads no other."""
    cache: int = number(placed=True)
    """1 to fill the spare device memory with a copy of the first zero-copy arcs."""
    schedule: HybridSchedule | None = field(default=None, compare=False, repr=False)
    """For a hybrid configuration to follow on one graph. Without it, setup builds one."""

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def name(self) -> str:
        """Such as `zero-copy-sync-flags-warp-host`. Default values go unsaid."""
        words = []
        for key, values in AXES.items():
            value = getattr(self, key)
            if key in _ALWAYS_NAMED or value != values[0]:
                words.append(f"{value}{getattr(self, value) if value in NUMBERS else ''}")
        words += [f"{key}{size}" for key, size in self.numbers.items() if key != self.balance]
        return "-".join(words)

    @property
    def numbers(self) -> dict[str, int]:
        """The numbers that are set."""
        return {key: getattr(self, key) for key in NUMBERS if getattr(self, key)}

    @property
    def placed(self) -> tuple[Any, ...]:
        """Its values of the axes and numbers that act at placement."""
        return tuple(getattr(self, key) for key in _PLACED)

    @property
    def builds_schedule(self) -> bool:
        return self.memory == "hybrid"

    @property
    def arcs_on_host(self) -> bool:
        return self.memory in ("zero-copy", "staged")

    def following(self, schedule: HybridSchedule) -> Self:
        return replace(self, schedule=schedule)

    def portable(self) -> Self:
        """Outside device memory an order must be stored, and no other graph has it stored."""
        return replace(
            self, schedule=None, order=self.order if self.memory == "device" else "given"
        )

    @property
    def pulls(self) -> bool:
        """Whether it reads in-arcs."""
        return self.direction != "push" or bool(self.light) or self.method == "bidirectional"

    @property
    def rearranges(self) -> bool:
        """Whether it gains by where a large graph lies in memory."""
        return self.order != "given" or any((self.lead, self.hot, self.light, self.cache))

    @property
    def together(self) -> bool:
        return self.method in _TOGETHER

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


_DECLARED = {one.name: one.metadata for one in fields(Config) if one.metadata}
_DECLARED = {key: _DECLARED[key] for key in ("memory", "method", *_DECLARED)}  # as in a name

AXES: dict[str, tuple[str, ...]] = {
    key: facts["values"] for key, facts in _DECLARED.items() if "values" in facts
}
NUMBERS = tuple(key for key in _DECLARED if key not in AXES)
GRIDS: dict[str, tuple[int, ...]] = {
    key: _DECLARED[key]["grid"] for key in NUMBERS if _DECLARED[key]["grid"]
}
NEEDED_BY: dict[str, tuple[str, str]] = {
    key: _DECLARED[key]["needed_by"] for key in NUMBERS if _DECLARED[key]["needed_by"]
}

_PLACED = [key for key, facts in _DECLARED.items() if facts["placed"]]
_ALWAYS_NAMED = [key for key in AXES if _DECLARED[key]["always_named"]]
_AXIS_OF = {value: key for key, values in AXES.items() for value in values}
_WORD = re.compile("|".join(value for value in _AXIS_OF if "-" in value) + "|[^-]+")
