"""Packs arcs as gaps, in the layout that `kernels/schedules/packed.cuh` describes."""

import numpy as np

from eegraph_tune.engines.cuda.abi import TILE_ARCS
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support.jit import cached_jit

HEADER_BYTES = 16
_RUN_ARCS = 16
_TILES_A_TASK = 1 << 13


def most_bytes(graph: Graph) -> int:
    return -(-graph.edges // TILE_ARCS) * TILE_ARCS // 8 * graph.vertices.bit_length()


class Packer:
    """Making one measures the tiles, so that `write` can be given exactly enough room."""

    def __init__(self, graph: Graph) -> None:
        self._targets, self._mask = (
            parallel.frozen(graph.targets),
            2 ** graph.vertices.bit_length() - 1,
        )
        self.headers = np.zeros((-(-graph.edges // TILE_ARCS), HEADER_BYTES // 4), np.uint32)
        self._widths = self.headers.view(np.uint8)[:, 8:]
        self._spans = parallel.spans(len(self.headers), _TILES_A_TASK)
        self.write(np.zeros(0, np.uint16))
        units = -(-self._widths.sum(axis=1, dtype=np.int64) // 8)
        self.headers[:, 0], self.headers[:, 1] = units.cumsum() - units, graph.targets[::TILE_ARCS]
        self.size = 16 * int(units.sum())

    def write(self, out: np.ndarray) -> None:
        arrays = self._targets, self.headers, self._widths, out.view(np.uint16)
        parallel.each(lambda at: _pack(*arrays, self._mask, at.start, at.stop), self._spans)


def compile_now() -> None:
    """So that no setup is timed with it."""
    Packer(Graph(np.arange(2, dtype=np.uint32), np.zeros(1, np.uint32), None, True, VertexIds(1)))


@cached_jit
def _pack(
    targets: np.ndarray,
    headers: np.ndarray,
    widths: np.ndarray,
    out: np.ndarray,
    mask: int,
    first: int,
    last: int,
) -> None:
    """Notes each run's width, and writes its gaps unless `out` is empty."""
    gaps = np.empty(TILE_ARCS, np.int64)
    for tile in range(first, last):
        arcs, place = (
            targets[tile * TILE_ARCS : (tile + 1) * TILE_ARCS],
            8 * np.int64(headers[tile, 0]),
        )
        gaps[:] = 0
        for arc in range(1, len(arcs)):
            gaps[arc] = (np.int64(arcs[arc]) - np.int64(arcs[arc - 1])) & mask
        for run in range(TILE_ARCS // _RUN_ARCS):
            own, width = gaps[run * _RUN_ARCS : (run + 1) * _RUN_ARCS], 0
            if not len(out):
                largest = own.max()
                while largest >> width:
                    width += 1
                widths[tile, run] = width
                continue
            held = bits = 0
            for gap in own:
                held, bits = held | gap << bits, bits + widths[tile, run]
                while bits >= 16:
                    out[place], place, held, bits = held & 0xFFFF, place + 1, held >> 16, bits - 16
