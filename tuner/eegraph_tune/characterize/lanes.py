"""How `kernels/schedules` would deal a round's arcs out to lanes. Nothing here is measured.

A *step* is a turn of a schedule's loop over arcs in which some lane is handed one. It holds all
32 lanes of the warp, or under the block balance all lanes of the block, which waits for its first
warp. The share of useful lanes is the active vertices' arcs over the lanes that are held.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.rules import default_threads
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

WARP = 32

_USUAL_LANES = _USUAL_SPLIT = 8
_USUAL_BLOCK = 256
_TILE_ARCS_A_LANE = abi.TILE_ARCS // WARP
_ASSUMED_BLOCKS, _ASSUMED_WARPS_A_BLOCK = 132, 32
"""A block of 1,024 threads on each multiprocessor of an H100."""


@dataclass(frozen=True)
class ActiveRows:
    """A round's active vertices that have arcs, in order."""

    vertices: np.ndarray
    degrees: np.ndarray
    entries: np.ndarray
    """Their places in the list that the kernel goes through: a queue, or all vertices."""
    listed: int
    """That list's length."""


Schedule = Callable[[ActiveRows], tuple[int, int]]
"""The lanes that do useful work in a round, and those that are held."""


def assumed_warps(graph: Graph) -> int:
    """The grid of an H100, which like any other is cut down for a small graph."""
    return min(_ASSUMED_BLOCKS, _steps(graph.vertices + graph.edges, 128)) * _ASSUMED_WARPS_A_BLOCK


def schedule_name(config: Config) -> str:
    """Its key among `Dealer.schedules`."""
    name = config.balance + str(config.lanes or config.split or "")
    if config.memory == "staged":
        return "staged"
    if config.layout in ("ell", "hyb"):
        return config.layout
    if config.layout == "csr" and config.balance == "edge":
        return "tiles"
    return f"pull-{name}" if _gathers(config) else name


def _gathers(config: Config) -> bool:
    grouped = config.balance in ("thread", "lanes", "warp") and config.layout == "csr"
    return grouped and (config.direction == "pull" or config.method == "product")


class Dealer:
    """The schedules on one graph and grid, with the numbers of one configuration."""

    def __init__(self, problem: Problem, config: Config, warps: int) -> None:
        self._problem, self._graph = problem, problem.graph
        self._config, self._warps = config, warps
        self._degrees = problem.graph.degrees().astype(np.int64)
        self._split = config.split or _USUAL_SPLIT
        self.queued = config.activation == "queue"

    def rows(self, active: np.ndarray) -> ActiveRows:
        degrees = self._degrees[active]
        kept = np.flatnonzero(degrees)
        rows = ActiveRows(active[kept], degrees[kept], kept, len(active))
        if self.queued:
            return rows
        return replace(rows, entries=rows.vertices, listed=self._graph.vertices)

    def schedules(self) -> dict[str, Schedule]:
        """The seven balances as they push, and the configuration's schedule if it is another."""
        config = self._config
        lanes = config.lanes or _USUAL_LANES
        found: dict[str, Schedule] = {
            "thread": partial(self._groups, 1),
            f"lanes{lanes}": partial(self._groups, lanes),
            "warp": self._aligned_warps,
            "block": self._blocks,
            f"split{self._split}": self._virtual_vertices,
            "degree": self._by_degree,
            "edge": self._coo,
        }
        others: dict[str, Schedule] = {
            "staged": lambda rows: _in_runs(int(rows.degrees.sum()), self._split),
            "tiles": lambda _: _in_runs(self._graph.edges, _TILE_ARCS_A_LANE),
            "ell": partial(self._table, self._graph.max_degree),
            "hyb": partial(self._table, max(1, _steps(self._graph.edges, self._graph.vertices))),
        }
        name = schedule_name(config)
        if name.startswith("pull-"):
            return found | {name: lambda _: self._pulled}
        return found | ({name: others[name]} if name in others else {})

    def _seats(self, rows: ActiveRows) -> tuple[np.ndarray, np.ndarray]:
        """Each row's batch times 32 plus its lane, in order, and the rows' degrees.

        A list that is no longer than the grid is dealt to the warps one by one.
        """
        if rows.listed > self._warps * WARP:
            return rows.entries, rows.degrees
        lanes, warps = np.divmod(rows.entries, self._warps)
        seats = warps * WARP + lanes
        order = np.argsort(seats)
        return seats[order], rows.degrees[order]

    def _groups(self, lanes: int, rows: ActiveRows) -> tuple[int, int]:
        seats, degrees = self._seats(rows)
        longest = _folded(np.maximum, degrees, seats // (WARP // lanes))
        return _held(rows, _steps(longest, lanes))

    def _aligned_warps(self, rows: ActiveRows) -> tuple[int, int]:
        skipped = self._graph.offsets[rows.vertices].astype(np.int64) % WARP
        return _held(rows, _steps(skipped + rows.degrees, WARP))

    def _blocks(self, rows: ActiveRows) -> tuple[int, int]:
        config, threads = self._config, _USUAL_BLOCK
        if config.balance == "block":
            threads = config.threads or default_threads(config)
        return _held(rows, _steps(rows.degrees, threads) * (threads // WARP))

    def _by_degree(self, rows: ActiveRows) -> tuple[int, int]:
        seats, degrees = self._seats(rows)
        hubs = degrees > hub_degree(self._graph)
        joined = _folded(np.add, np.where(hubs, 0, degrees), seats // WARP)
        return _held(rows, _steps(np.concatenate([joined, degrees[hubs]]), WARP))

    def _virtual_vertices(self, rows: ActiveRows) -> tuple[int, int]:
        """Of a vertex's parts in one warp, the first is the longest."""
        parts, first = _steps(rows.degrees, self._split), self._first_parts[rows.vertices]
        spanned = (first + parts - 1) // WARP - first // WARP + 1
        row = np.repeat(np.arange(len(parts)), spanned)
        warps = (first // WARP - np.cumsum(spanned) + spanned)[row] + np.arange(len(row))
        number = np.maximum(0, warps * WARP - first[row])
        arcs = _steps(rows.degrees[row] - number, parts[row])
        return _held(rows, _folded(np.maximum, arcs, warps))

    @cached_property
    def _first_parts(self) -> np.ndarray:
        parts = _steps(self._degrees, self._split)
        return np.cumsum(parts) - parts

    def _coo(self, rows: ActiveRows) -> tuple[int, int]:
        """Every arc gets a lane, whether its source is active or not."""
        return _held(rows, _steps(self._graph.edges, WARP))

    def _table(self, width: int, rows: ActiveRows) -> tuple[int, int]:
        steps = _folded(np.maximum, np.minimum(rows.degrees, width), rows.entries // WARP)
        overflow = self._hybrid_overflow if self._config.layout == "hyb" else 0
        return _held(rows, steps.sum() + _steps(overflow, WARP))

    @cached_property
    def _hybrid_overflow(self) -> int:
        width = _steps(self._graph.edges, self._graph.vertices)
        return int(np.maximum(0, self._degrees - width).sum())

    @cached_property
    def _pulled(self) -> tuple[int, int]:
        """Every vertex folds its arcs in every round, and all of them count as useful."""
        graph, config, lists = self._graph, self._config, [self._degrees]
        if graph.directed and config.direction == "pull":
            inward = np.zeros(graph.vertices, np.int64)
            for span in parallel.spans(graph.edges):
                np.add.at(inward, graph.targets[span], 1)
            lists = [inward, self._degrees] if self._problem.algorithm.name == "cc" else [inward]
        lanes = WARP if config.balance == "warp" else config.lanes or 1
        firsts = np.arange(0, graph.vertices, WARP // lanes)
        steps = sum(_steps(np.maximum.reduceat(one, firsts), lanes).sum() for one in lists)
        return graph.edges * len(lists), WARP * int(steps)


def hub_degree(graph: Graph) -> int:
    """The degree balance cuts longer lists into pieces of this many arcs."""
    return 128 * max(1, _steps(graph.edges, 16 * graph.vertices))


def _steps(arcs: Any, lanes: Any) -> Any:
    """Division that rounds up, of whole numbers or arrays of them."""
    return (arcs + lanes - 1) // lanes


def _held(rows: ActiveRows, steps: int | np.ndarray) -> tuple[int, int]:
    return int(rows.degrees.sum()), WARP * int(np.sum(steps))


def _folded(fold: np.ufunc, values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """One value for each run of equal keys."""
    starts = np.ones(len(keys), np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return fold.reduceat(values, starts.nonzero()[0])


def _in_runs(arcs: int, run: int) -> tuple[int, int]:
    """Each lane takes `run` consecutive arcs."""
    full_warps, rest = divmod(arcs, WARP * run)
    return arcs, WARP * (full_warps * run + min(run, rest))
