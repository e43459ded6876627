"""The host's half of staged memory (see `kernels/schedules/staged.cuh`).

Two buffers on the device take pieces by turns, so that one is packed and sent while the kernel
works on the other. Arcs are packed straight from the graph, which is neither copied nor pinned.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.memory import Sizes, footprint
from eegraph_tune.engines.cuda.programs import KernelPlan
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.host import on_host
from eegraph_tune.support.jit import cached_jit

_MAX_PIECE_ARCS = 2**31


@dataclass(frozen=True)
class Pieces:
    """The most that one piece holds. Any one vertex's arcs fit."""

    arcs: int
    rows: int
    sizes: Sizes


def plan_pieces(problem: Problem, edge_arrays: dict[str, np.ndarray], room: int) -> Pieces:
    """The largest pieces that fit in `room` bytes, or else the smallest possible."""
    graph = problem.graph

    def holding(arcs: int) -> Pieces:
        rows = max(1, min(arcs, -(-arcs * graph.vertices // max(1, graph.edges))))
        sizes = {"wanted": -(-graph.vertices // 32) * 4, "piece_rows": 16 * rows}
        for turn in (0, 1):
            sizes |= {f"piece_vertex{turn}": 4 * rows, f"piece_start{turn}": 4 * (rows + 1)}
            sizes |= {f"piece_{n}{turn}": arcs * a.itemsize for n, a in edge_arrays.items()}
        return Pieces(arcs, rows, sizes)

    share = 1.0 if problem.resident_share is None else problem.resident_share
    low = max(1, graph.max_degree)
    high = min(int(graph.edges * share / 2) + 1, _MAX_PIECE_ARCS)
    while low < high:
        middle = (low + high + 1) // 2
        fits = footprint(holding(middle).sizes) <= room
        low, high = (middle, high) if fits else (low, middle - 1)
    return holding(low)


class StagedRunner(CudaRunner):
    def __init__(
        self,
        context: Context,
        problem: Problem,
        config: Config,
        program: KernelPlan,
        graph_args: Any,
        pieces: Pieces,
        edge_arrays: dict[str, np.ndarray],
    ) -> None:
        super().__init__(context, problem, config, program, graph_args)
        try:
            self._buffers = context.allocator.on_device(pieces.sizes)
        except BaseException:
            super().close()
            raise
        self._pieces = pieces
        self._offsets = _read_only(problem.graph.offsets)
        self._edge_arrays = {
            name: _read_only(on_host(array)) for name, array in edge_arrays.items()
        }
        self._args.wanted = self._buffers.pointers["wanted"]
        self._args.piece_rows = self._buffers.pointers["piece_rows"]
        self._rows = np.empty(pieces.rows + 1, np.uint32)
        self._starts = np.empty(pieces.rows + 2, np.uint32)

    def _run(self) -> int:
        context, sent, words = self._context, 0, -(-self._vertices // 32)
        self._launch()
        while self._paused():
            wanted = context.transfers.download(self._args.wanted, words, np.dtype(np.uint32))
            vertex, turn = 0, 0
            while vertex < self._vertices:
                count, vertex = _next_rows(
                    wanted, vertex, self._offsets, self._pieces.arcs, self._rows, self._starts
                )
                uploads = self._packed(count, turn)
                context.transfers.upload(list(uploads.values()))
                sent += sum(upload.size for upload in uploads.values())
                if not self._paused():
                    return sent
                for name, upload in uploads.items():
                    setattr(self._args, name, upload.pointer)
                self._args.piece_count, self._args.last_piece = count, vertex == self._vertices
                self._launch()
                turn ^= 1
        return sent

    def _paused(self) -> bool:
        """Run until the kernel wants a piece, or has ended."""
        context = self._context
        context.wait()
        while context.report.outcome == abi.Outcome.RUNNING:
            self._launch()
            context.wait()
        return context.report.outcome == abi.Outcome.PAUSED

    def _packed(self, count: int, turn: int) -> dict[str, Upload]:
        """The uploads of a piece of the first `count` rows, by their fields in the arguments."""
        rows, starts, pointers = (
            self._rows[:count],
            self._starts[: count + 1],
            self._buffers.pointers,
        )

        def packing(array: np.ndarray, pointer: int) -> Upload:
            def fill(out: np.ndarray, start: int) -> None:
                first = start // array.itemsize
                _pack(out.view(array.dtype), first, array, self._offsets, rows, starts)

            return Upload(pointer, int(starts[-1]) * array.itemsize, fill)

        return {
            "piece_vertex": Upload.of(rows, pointers[f"piece_vertex{turn}"]),
            "piece_start": Upload.of(starts, pointers[f"piece_start{turn}"]),
        } | {
            f"piece_{name}": packing(array, pointers[f"piece_{name}{turn}"])
            for name, array in self._edge_arrays.items()
        }

    def close(self) -> None:
        super().close()
        self._buffers.close()


def compile_packing(graph: Graph, edge_arrays: dict[str, np.ndarray]) -> None:
    """Compile the host's loops for this graph's types, by running them on nothing."""
    offsets, none, zero = _read_only(graph.offsets), np.empty(0, np.uint32), np.zeros(1, np.uint32)
    _next_rows(none, 0, offsets, 0, none, zero)
    for array in edge_arrays.values():
        _pack(np.empty(0, array.dtype), 0, _read_only(on_host(array)), offsets, none, zero)


def _read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles once for writable arrays and once for others; this leaves one case."""
    view = np.ascontiguousarray(array).view(np.ndarray)
    view.flags.writeable = False
    return view


@cached_jit
def _next_rows(
    wanted: np.ndarray,
    vertex: int,
    offsets: np.ndarray,
    most_arcs: int,
    rows: np.ndarray,
    starts: np.ndarray,
) -> tuple[int, int]:
    """List wanted vertices from `vertex` on. Returns how many, and the first that did not fit.

    `rows` and `starts` have one spare place each.
    """
    count, arcs, vertices = 0, 0, len(offsets) - 1
    starts[0] = 0
    for word in range(vertex >> 5, len(wanted)):
        bits = int(np.int64(wanted[word]))
        if not bits:
            continue
        # Which vertices are wanted cannot be predicted, so each is written and few are kept.
        for candidate in range(max(vertex, word << 5), min(vertices, (word + 1) << 5)):
            keep = bits >> (candidate & 31) & 1
            arcs += keep * int(np.int64(offsets[candidate + 1]) - np.int64(offsets[candidate]))
            if arcs > most_arcs or count + keep == len(rows):
                return count, candidate
            rows[count], starts[count + 1] = candidate, arcs
            count += keep
    return count, vertices


@cached_jit
def _pack(
    out: np.ndarray,
    first: int,
    array: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Fill `out` with the rows' entries of `array`, laid end to end, from place `first` on."""
    row, above = 0, len(rows)
    while above - row > 1:
        middle = (row + above) // 2
        row, above = (middle, above) if starts[middle] <= first else (row, middle)
    filled = 0
    while filled < len(out):
        place = first + filled
        shift = int(np.int64(offsets[rows[row]]) - np.int64(starts[row]))
        row += 1
        while (
            starts[row] < first + len(out) and np.int64(offsets[rows[row]]) - starts[row] == shift
        ):
            row += 1  # rows that adjoin in the graph are copied as one
        count = min(int(starts[row]) - place, len(out) - filled)
        into, source = (
            np.uint64(filled),
            np.uint64(place + shift),
        )  # unsigned, so that it vectorises
        for index in range(np.uint64(count)):
            out[into + index] = array[source + index]
        filled += count
