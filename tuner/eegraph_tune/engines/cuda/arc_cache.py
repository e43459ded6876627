"""Fills the spare device memory with a copy of the first arcs that lie in pinned host memory.

The kernels read the copy and the rest at the same time: see `nearest` in `kernels/core/driver.cuh`.
"""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.layouts import DeviceLayout
from eegraph_tune.engines.cuda.memory import Arena, Sizes, largest_arena

_STEP = 256
"""A copy is a whole number of these bytes, so that no load straddles its end."""


def sizes(problem: Problem, layout: DeviceLayout, edges: Sizes, room: int) -> Sizes:
    """The bytes to copy of each array. Weights come first, as narrow reads use the link worst."""
    targets, weights = layout.most_read
    whole = {"cached_weights": edges.get(weights, 0), "cached_targets": edges[targets]}
    left = largest_arena(room) - 2 * _STEP
    if problem.resident_share is not None:
        left = min(left, int(problem.resident_share * sum(whole.values())))
    copied = {}
    for name, size in whole.items():
        copied[name] = size if size <= left else max(0, left) // _STEP * _STEP
        left -= copied[name]
    return {name: size for name, size in copied.items() if size}


def filled(
    context: Context, layout: DeviceLayout, copied: Sizes, pointers: dict[str, int]
) -> tuple[Arena, dict[str, int]]:
    """The copy, and the kernels' arguments that describe it."""
    arena, fields = context.allocator.on_device(copied), dict[str, int]()
    for kind, name in zip(("target", "weight"), layout.most_read, strict=True):
        if size := copied.get(field := f"cached_{kind}s"):
            context.device.copy(arena.pointers[field], pointers[name], size, context.stream)
            fields |= {f"{field}_from": pointers[name], f"cached_{kind}_bytes": size}
    return arena, fields | arena.pointers
