"""Brings a table of results to the host, summed or in few bits: `kernels/many/export.cu`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.answers import Narrow, Totals, joined_total
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.sources import Module, algorithm_module

FILE = "many/export.cu"
RECORD = np.dtype(abi.structure("Record", FILE))
Encoding = abi.enumeration("Encoding", FILE)

_STAGED_SLOTS = 8
"""Whose values the stage holds at full width."""
_LEAST_STAGE_BYTES = 1 << 20
_CELLS_A_THREAD = 32


class DeviceTable(NamedTuple):
    """Where each slot's value for each vertex lies. The fields are the kernels' arguments."""

    table: int
    encoding: int
    slot_stride: int
    vertex_stride: int
    plane_stride: int = 0
    plane_count: int = 0


def module_of(problem: Problem) -> Module:
    return algorithm_module(problem, FILE)


def stage_bytes(vertices: int, value_type: np.dtype, slots: int) -> int:
    return max(_LEAST_STAGE_BYTES, min(slots, _STAGED_SLOTS) * (vertices + 1) * value_type.itemsize)


def bits_for(largest: int, value_type: np.dtype) -> int:
    full = 8 * value_type.itemsize
    fitting = (bits for bits in (4, 8, 16, 32) if largest + 1 < 1 << bits)
    return full if value_type.kind == "f" else next(fitting, full)


def totals_in(records: np.ndarray, first: int, query: Query) -> Totals:
    largest = records["largest"].astype(f"u{query.value_type.itemsize}").view(query.value_type)
    total = joined_total(records["total"].view(query.total_type), records["upper"])
    return Totals(first, records["reached"], total, largest)


class Exporter:
    """`args` name the graph, the goals, the records and a stage of `room` bytes."""

    def __init__(self, context: Context, module: Module, value_type: np.dtype, room: int) -> None:
        self._context, self._module, self._value_type, self._room = (
            context,
            module,
            value_type,
            room,
        )

    def records(self, args: Any) -> np.ndarray:
        self._context.wait()
        return self._context.transfers.download(args.records, args.slots_used, RECORD)

    def sum_up(self, args: Any, table: DeviceTable) -> np.ndarray:
        """For one slot, or for slots that lie side by side."""
        self._context.device.clear(args.records, args.slots * RECORD.itemsize, self._context.stream)
        cells = (args.goal_count or args.vertices) * args.slots
        self.launch("sum_up", abi.with_fields(args, table._asdict(), type(args)), cells // 4)
        return self.records(args)

    def reached(self, args: Any, table: DeviceTable) -> np.ndarray:
        """The vertices that any slot has reached."""
        args = abi.with_fields(args, table._asdict(), type(args))
        self.launch("mark_reached", args, _CELLS_A_THREAD * args.vertices)
        self._context.wait()
        bitmap = self._context.transfers.download(
            args.stage, -(-args.vertices // 8), np.dtype("u1")
        )
        return np.flatnonzero(np.unpackbits(bitmap, bitorder="little").view(bool)).astype(np.uint32)

    def narrow(self, args: Any, table: DeviceTable, bits: int, slots: range) -> Iterator[Narrow]:
        """These slots' values, as many at a time as the stage holds."""
        columns = args.goal_count or args.vertices
        words = -(-columns * bits // 64)
        args = abi.with_fields(
            args, table._asdict() | {"bits": bits, "stage_rows": words}, type(args)
        )
        step = self._room // (8 * words)
        for first in slots[::step]:
            args.first_slot, args.slots_used = first, min(step, slots.stop - first)
            self.launch("pack", args, args.slots_used * columns)
            self._context.wait()
            size = 8 * words * args.slots_used
            data = self._context.transfers.download(args.stage, size, np.dtype(np.uint8))
            yield Narrow(data.reshape(args.slots_used, -1), bits, columns, self._value_type)

    def launch(self, name: str, args: Any, cells: int) -> None:
        """The blocks are even in number, so that a row's slots divide the threads."""
        device = self._context.device
        threads = min(256, device.hardware.max_threads)
        pairs = min(
            2 * device.hardware.multiprocessors, 1 + cells // (2 * threads * _CELLS_A_THREAD)
        )
        kernel = device.kernel(self._module, name)
        device.launch(kernel, Grid(2 * pairs, threads), args, self._context.stream)
