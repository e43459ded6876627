"""The CUDA engine's configurations that answer many sources together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.engines.config import Config

_BITS = Config("sync", "flags", "warp", "persistent", method="bitwise")
_LANES = Config("async", "flags", "warp", "persistent", method="lanewise")
_BLOCKS = Config("async", "queue", "warp", "persistent", method="blockwise")
_GRID = replace(_BLOCKS, method="gridwise")
_BOTH_ENDS = Config("async", "queue", "degree", "persistent", method="bidirectional")

_THREAD_COUNTS = (0, 64, 128, 256, 512, 1024)
_ANY = range(65_537)
TOGETHER_NUMBERS: dict[str, dict[str, Sequence[int]]] = {
    "bitwise": {"batch": (128, 256, 512, 1024), "alpha": _ANY},
    "lanewise": {"batch": (4, 8, 16, 32, 64, 128), "alpha": _ANY},
    "blockwise": {"batch": _ANY[1:], "width": _ANY, "threads": _THREAD_COUNTS},
    "gridwise": {"width": _ANY},
    "bidirectional": {"width": _ANY},
}
"""By method, the numbers that a standard configuration may be given."""


def together(algorithm: Algorithm) -> list[Config]:
    """Each method's likeliest come first, and its widest batches before its narrower ones."""
    ideas = [*_shared(algorithm), *_apart(algorithm)]
    return ideas + [replace(idea, memory="zero-copy") for idea in ideas]


def _shared(algorithm: Algorithm) -> Iterator[Config]:
    base, batches = (_BITS, (1024, 256, 128)) if algorithm.levelled else (_LANES, (64, 32, 8))
    if not isinstance(algorithm, PathAlgorithm):
        base, batches = replace(base, update="sync"), (32, 16, 4)
    yield from (replace(base, direction="switch", alpha=16, batch=batch) for batch in batches)
    if algorithm.levelled:
        yield from (replace(base, direction="switch", alpha=n, batch=batches[0]) for n in (64, 4))
    yield from (replace(base, batch=batch) for batch in batches)


def _apart(algorithm: Algorithm) -> Iterator[Config]:
    searches = isinstance(algorithm, PathAlgorithm)
    widths = (64, 16, 256) if searches and not algorithm.levelled else (0,)
    if algorithm.levelled:
        yield replace(_BLOCKS, balance="thread", batch=256, threads=1024)
    for threads, width in product((128, 256), widths):
        yield replace(_BLOCKS, batch=1024, threads=threads, width=width)
    for batch, threads in ((256, 512), (64, 1024), (16, 1024), (1, 1024)):
        yield replace(_BLOCKS, batch=batch, threads=threads, width=widths[0])
    yield from (replace(_GRID, width=width) for width in widths)
    if isinstance(algorithm, PathAlgorithm) and not algorithm.widest:
        widths = (0,) if algorithm.levelled else (16, 4, 64)
        yield from (replace(_BOTH_ENDS, width=width) for width in widths)
