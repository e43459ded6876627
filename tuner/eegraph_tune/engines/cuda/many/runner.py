"""Runs a query from many sources a batch at a time, and fetches each batch's answers."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, Listed
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.base import ManyRunner, QueryStats
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi, runner
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.many import export
from eegraph_tune.engines.cuda.many.export import DeviceTable, Encoding, Exporter
from eegraph_tune.engines.cuda.many.plans import slots_of
from eegraph_tune.engines.cuda.programs import KernelPlan, block_of
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.sources import algorithm_module
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.errors import CutOff

_VERTEX = np.dtype(np.uint32)
_REACHED_SHARE, _SHARED_COLUMNS_SLOTS = 0.8, 32
"""When a batch's unreached vertices are worth finding, to leave them out of its download."""


class BatchRunner(ManyRunner, CudaRunner):
    def __init__(
        self, context: Context, problem: Problem, config: Config, program: KernelPlan, args: Any
    ) -> None:
        self._config, self._method, self._slots = config, config.method, slots_of(program)
        super().__init__(context, problem, config, program, args)
        self._takes_source = False
        module, self._room = export.module_of(problem), program.state.get("stage", 0)
        self._values = Exporter(context, module, self._value_type, self._room)
        self._parents = Exporter(context, replace(module, value="u32"), _VERTEX, self._room)

    def _choose_grid(self, config: Config) -> Grid:
        device, apart = self._context.device, config.method == "blockwise"
        threads, shared = block_of(self._program, config, device.hardware)
        resident = device.resident_blocks(self._kernel, threads, shared)
        blocks = resident * self._context.multiprocessors(self._problem)
        return Grid(min(blocks, self._slots) if apart else blocks, threads, shared, not apart)

    def query_many(self, problem: Problem, seconds: float = math.inf) -> Iterator[Answer]:
        query, deadline = Query.of(problem), Deadline(seconds)
        self._set_terms(query)
        self.stats = QueryStats(0, 0)
        for first in range(0, query.searches, self._slots):
            batch = range(first, min(first + self._slots, query.searches))
            if (records := self._search(query, batch, self._config.method, deadline)) is not None:
                yield from self._answers(query, first, records)
                continue
            # A block cannot stop within its search, but the whole grid can, after any phase.
            for place in batch:
                records = self._search(query, range(place, place + 1), "gridwise", deadline)
                assert records is not None
                yield from self._answers(query, place, records)

    def _search(
        self, query: Query, batch: range, method: str, deadline: Deadline
    ) -> np.ndarray | None:
        """The batch's records, or None if its one `blockwise` launch would outlast a watchdog."""
        args, context = self._open_args(), self._context
        if method != self._method:
            self._method = method
            if method == self._config.method:
                self._use_kernel(self._program.kernel, self._config)
            else:
                self._use_kernel(method, replace(self._config, method=method, threads=0))
        sources = query.sources if query.nearest else query.sources[batch.start : batch.stop]
        args.source_count, args.slots_used = len(sources), len(batch)
        context.transfers.upload([Upload.of(sources, args.sources)])
        context.device.clear(args.records, self._program.state["records"], context.stream)
        report = context.report
        report.outcome, report.round, report.peak, report.arcs = abi.Outcome.DONE, 0, 0, 0
        watched = method == "blockwise" and context.device.hardware.watchdog
        seconds, longest = deadline.left(), runner.WATCHED_LAUNCH_SECONDS if watched else math.inf
        try:
            stats = CudaRunner.query(self, None, min(seconds, longest))
        except CutOff:
            if seconds > longest:
                return None
            raise
        if method == "lanewise" and "received" not in self._program.state:
            records = self._values.sum_up(args, self._table(query, 0))
        else:
            records = self._values.records(args)
        if method == "blockwise":
            stats = QueryStats(int(records["rounds"].max()), 0)
        self.stats = self.stats.then(stats)
        return records

    def _set_terms(self, query: Query) -> None:
        args, key = self._open_args(), query.worst.view(f"u{self._value_type.itemsize}")
        args.bound = int(~key if query.widest else key) + 1
        args.epsilon = query.epsilon or 0
        args.goal_count = 0 if query.targets is None else len(query.targets)
        if query.targets is not None:
            bits = np.zeros(self._program.state["goal_bits"], np.uint8)
            np.bitwise_or.at(bits, query.targets >> 3, (1 << (query.targets & 7)).astype(np.uint8))
            uploads = Upload.of(query.targets, args.goals), Upload.of(bits, args.goal_bits)
            self._context.transfers.upload(uploads)

    def _table(self, query: Query, largest: int) -> DeviceTable:
        args, keys = self._args, Encoding.WIDTH_KEYS if query.widest else Encoding.LENGTH_KEYS
        if self._method == "bitwise":
            words, planes = self._slots // 32, (largest + 1).bit_length()
            return DeviceTable(
                args.planes, Encoding.PLANES, 0, words, words * args.vertices, planes
            )
        if "received" in self._program.state:
            return DeviceTable(args.received, Encoding.WIDTHS, 1, self._slots)
        if self._method == "lanewise":
            return DeviceTable(args.values, keys, 1, self._slots)
        return DeviceTable(args.values, keys, args.vertices, 1)

    def _answers(self, query: Query, first: int, records: np.ndarray) -> Iterator[Answer]:
        listed = records["listed"].astype(np.int64)
        sparse = 0 < listed.max() <= self._room // 16 and listed.mean() < self._vertices / 16
        if query.only_totals:
            yield export.totals_in(records, first, query)
        elif query.epsilon or (sparse and query.columns is None and not query.top):
            yield from self._listed(query, first, listed)
        elif query.top:
            yield self._best(first, listed)
        else:
            yield from self._dense(query, first, records)

    def _dense(self, query: Query, first: int, records: np.ndarray) -> Iterator[Answer]:
        args, largest, done = self._args, int(records["largest"].max()), 0
        table, bits = self._table(query, largest), export.bits_for(largest, self._value_type)
        if not query.needs_tree:
            columns = None
            partly = 0 < records["reached"].max() < _REACHED_SHARE * self._vertices
            if partly and query.targets is None and len(records) >= _SHARED_COLUMNS_SLOTS:
                columns = self._values.reached(args, table)
                self._context.transfers.upload([Upload.of(columns, args.goals)])
                args = abi.with_fields(args, {"goal_count": len(columns)}, type(args))
            for values in self._values.narrow(args, table, bits, range(len(records))):
                yield Dense(first + done, values, None, columns)
                self._open_args()
                done += len(values)
            return
        if query.targets is not None:  # vertices near the way may have larger values than targets
            args, bits = (
                abi.with_fields(args, {"goal_count": 0}, type(args)),
                8 * self._value_type.itemsize,
            )
        tree = DeviceTable(args.parents, Encoding.LENGTHS, 2 * args.vertices, 2)
        for slot in range(len(records)):
            self._open_args()
            (values,) = self._values.narrow(args, table, bits, range(slot, slot + 1))
            (parents,) = self._parents.narrow(args, tree, 32, range(slot, slot + 1))
            yield Dense(first + slot, values, parents)

    def _listed(self, query: Query, first: int, counts: np.ndarray) -> Iterator[Answer]:
        context, size, start = self._context, self._value_type.itemsize, 0
        kernel = context.device.kernel(
            algorithm_module(self._problem, self._program.file), "list_touched"
        )
        grid = Grid(2 * context.device.hardware.multiprocessors, self._grid.threads)
        while start < len(counts):
            taken = counts[start:][counts[start:].cumsum() <= self._room // 16]
            rows = int(taken.sum())
            fields = {"first_slot": start, "slots_used": len(taken), "stage_rows": rows}
            args = abi.with_fields(self._open_args(), dict(fields), type(self._args))
            context.device.launch(kernel, grid, args, context.stream)
            context.wait()
            wanted = rows * (size + 4 + 4 * query.needs_tree)
            data = context.transfers.download(args.stage, wanted, np.dtype(np.uint8))
            values, vertices = data[: rows * size], data[rows * size :].view(_VERTEX)
            parents = vertices[rows:] if query.needs_tree else None
            yield Listed(
                first + start, taken, vertices[:rows], values.view(self._value_type), parents
            )
            start += len(taken)

    def _best(self, first: int, counts: np.ndarray) -> Answer:
        args, download = self._args, self._context.transfers.download
        filled = (np.arange(args.top_room) < counts[:, None]).ravel()
        vertices = download(args.best_vertices, len(filled), _VERTEX)[filled]
        return Listed(
            first,
            counts,
            vertices,
            download(args.best_ranks, len(filled), self._value_type)[filled],
        )
