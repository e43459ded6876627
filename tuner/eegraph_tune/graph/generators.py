"""Seeded undirected graphs of 2^scale vertices, with neither loops nor repeats.

Edges are drawn in batches of a fixed size, each from a random stream keyed by the seed and the
batch's number, so the graph does not depend on the number of threads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import uint32, uint64

from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.graph import parallel, scratch
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.build import Builder
from eegraph_tune.graph.csr import MAX_VERTICES, Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit
from eegraph_tune.support.text import format_bytes

MAX_SCALE = MAX_VERTICES.bit_length() - 1

_BATCH = 1 << 20  # edges; changing it changes every generated graph
_STREET_SHARE = 0.7
_REWIRED_SHARE = 0.1


@dataclass(frozen=True)
class Batch:
    """The edges numbered `span`, out of `degree` for each of 2^`scale` vertices."""

    span: slice
    scale: int
    degree: int
    seed: int

    @property
    def count(self) -> int:
        return self.span.stop - self.span.start

    def bits(self) -> np.random.BitGenerator:
        """This batch's random stream. Only raw words are used: NumPy keeps those stable."""
        return np.random.PCG64([self.span.start // _BATCH + 1, self.seed])

    def random_words(self) -> np.ndarray:
        """Two arrays of a random uint32 for each edge."""
        return self.bits().random_raw(self.count).view(np.uint32).reshape(2, -1)

    def slots(self) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's vertex, and which of that vertex's `degree` edges it is."""
        numbers = np.arange(self.span.start, self.span.stop)
        vertices = numbers // self.degree
        return vertices, numbers - vertices * self.degree


@dataclass(frozen=True)
class Generator:
    """A family of graphs. `degree` is set where the family, not the user, decides it."""

    summary: str
    draw: Callable[[Batch], Arcs]
    degree: int | None = None


def _kron(batch: Batch) -> Arcs:
    keys = np.random.PCG64([0, batch.seed]).random_raw(3).astype(np.uint32)
    return Arcs(*edges(batch.bits(), batch.count, batch.scale, keys))


def _urand(batch: Batch) -> Arcs:
    return Arcs(*batch.random_words() >> (32 - batch.scale))


def _lattice(batch: Batch) -> Arcs:
    """A step along each of `degree` axes. A step over the border becomes a loop, and is dropped."""
    vertices, axes = batch.slots()
    strides = 1 << -(-batch.scale * np.arange(batch.degree + 1) // batch.degree)
    stride, last = strides[axes], np.diff(strides)[axes]
    return Arcs(vertices, np.where(vertices & last == last, vertices, vertices + stride))


def _grid(batch: Batch) -> Arcs:
    return _lattice(batch).pick(batch.random_words()[0] < int(_STREET_SHARE * 2**32))


def _smallworld(batch: Batch) -> Arcs:
    vertices, steps = batch.slots()
    coins, anywhere = batch.random_words()
    ends = np.where(coins < int(_REWIRED_SHARE * 2**32), anywhere, vertices + steps + 1)
    return Arcs(vertices, ends & ((1 << batch.scale) - 1))


GENERATORS = {
    "kron": Generator("Graph500's Kronecker graph, with shuffled ids: skewed and shallow", _kron),
    "urand": Generator("uniformly random edges: even and shallow", _urand),
    "grid": Generator("a square grid with 70% of its streets: like roads, very deep", _grid, 2),
    "mesh": Generator("a 3-D lattice, six neighbours a vertex", _lattice, 3),
    "smallworld": Generator("a Watts-Strogatz ring with 10% of its edges rewired", _smallworld),
}


def generate(kind: str, scale: int, degree: int = 16, seed: int = 0) -> Graph:
    """A graph of 2^`scale` vertices, drawing `degree` edges a vertex (grid and mesh ignore it)."""
    if kind not in GENERATORS:
        raise InputError(f"unknown kind of graph {kind!r}; choose from {', '.join(GENERATORS)}")
    if not 1 <= scale <= MAX_SCALE:
        raise InputError(f"the scale must be from 1 to {MAX_SCALE}, not {scale}")
    if degree < 1:
        raise InputError(f"the degree must be 1 or more, not {degree}")
    generator = GENERATORS[kind]
    degree = generator.degree or degree
    memory = (host.available_memory() or 0) // 4
    _check_room(f"{kind} at scale {scale}", 1 << scale, 2 * degree << scale, memory)
    builder = Builder(directed=False, memory=memory)

    def add(spans: list[slice]) -> None:
        batches = [generator.draw(Batch(span, scale, degree, seed % 2**64)) for span in spans]
        sources = np.concatenate([batch.sources for batch in batches])
        targets = np.concatenate([batch.targets for batch in batches])
        proper = sources != targets
        builder.add(sources[proper], targets[proper])

    spans = parallel.spans(degree << scale, _BATCH)
    together = 1 if len(spans) <= 128 else 2  # longer runs leave the builder fewer to gather from
    tasks = [spans[part] for part in parallel.spans(len(spans), together)]
    parallel.each(add, tasks, "Drawing edges")
    return builder.finish(VertexIds(1 << scale)).graph


def _check_room(name: str, vertices: int, arcs: int, memory: int) -> None:
    """The graph takes 4 bytes an arc, and the sort 8 more, of which `memory` need no file."""
    needed = 8 * vertices + 4 * arcs + max(0, 8 * arcs - memory)
    if needed > scratch.PRIVATE_BYTES and needed > (free := scratch.free_space()):
        raise DoesNotFit(
            f"{name} needs {format_bytes(needed)} of temporary space and {format_bytes(free)} is "
            "free; lower the scale or the degree, or set TMPDIR to a folder with more room"
        )


QUADRANTS = np.array([[0.57, 0.19], [0.19, 0.05]])
"""The chance that a level adds this row's bit to the source and this column's to the target."""

_LEVELS = 6  # a draw takes 32 random bits: 12 pick a slot of the alias table, 20 toss its coin
_SIDE = 1 << _LEVELS
_SLOTS = _SIDE * _SIDE
_COIN = (1 << 32) // _SLOTS


def edges(
    bits: np.random.BitGenerator, count: int, scale: int, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sources and targets of `count` edges. The three uint32 `keys` choose the shuffle of ids."""
    sources, targets = np.zeros(count, np.uint32), np.zeros(count, np.uint32)
    for start in range(0, count, 1 << 16):  # the random words stay in cache
        ends = sources[start : start + (1 << 16)], targets[start : start + (1 << 16)]
        for _ in range(0, scale, _LEVELS):
            words = bits.random_raw((len(ends[0]) + 1) // 2).view(np.uint32)
            _descend(words, _alias_table(), *ends)
        for end in ends:
            _shuffle(end, scale, keys)
    return sources, targets


@cache
def _alias_table() -> np.ndarray:
    """Walker's table over the cells of six levels: a slot's threshold above its other cell."""
    chances = np.ones((1, 1))
    for _ in range(_LEVELS):
        chances = np.kron(chances, QUADRANTS)
    share = (chances.ravel() * _SLOTS).tolist()
    table = np.arange(_SLOTS, dtype=np.uint32)
    light = [cell for cell in range(_SLOTS) if share[cell] < 1]
    heavy = [cell for cell in range(_SLOTS) if share[cell] >= 1]
    while light and heavy:
        cell, other = light.pop(), heavy.pop()
        table[cell] = int(share[cell] * _COIN) * _SLOTS + other
        share[other] -= 1 - share[cell]
        (light if share[other] < 1 else heavy).append(other)
    return table


@cached_jit
def _descend(
    words: np.ndarray, table: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> None:
    for edge in range(len(sources)):
        word = uint64(words[edge])
        slot = word % uint64(_SLOTS)
        entry = uint64(table[slot])
        stays = word // uint64(_SLOTS) < entry // uint64(_SLOTS)
        cell = slot if stays else entry % uint64(_SLOTS)
        sources[edge] = sources[edge] * uint64(_SIDE) + cell // uint64(_SIDE)
        targets[edge] = targets[edge] * uint64(_SIDE) + cell % uint64(_SIDE)


@cached_jit
def _shuffle(vertices: np.ndarray, scale: int, keys: np.ndarray) -> None:
    """Permute the `scale`-bit numbers: every step can be undone, and no table is looked up."""
    mask, shift = uint32((1 << scale) - 1), uint32((scale + 1) // 2)
    for round_key in keys:
        for place in range(len(vertices)):
            mixed = uint32(uint32(vertices[place] + round_key) * uint32(0x9E3779B1)) & mask
            vertices[place] = mixed ^ (mixed >> shift)
