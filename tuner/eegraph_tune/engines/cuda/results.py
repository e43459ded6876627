"""Runners that work on a result before it leaves the device: to find its paths or its best ranks,
to narrow it, or to restore its order."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, Narrow, Totals, path_of
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem, result_bytes
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.base import QueryStats
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.many import export, paths, single
from eegraph_tune.engines.cuda.many.runner import BatchRunner
from eegraph_tune.engines.cuda.memory import Arena, Sizes
from eegraph_tune.engines.cuda.programs import KernelPlan
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.sources import Module, algorithm_module, orders_module
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.engines.one_at_a_time import as_table
from eegraph_tune.errors import DoesNotFit

Spare = TypeVar("Spare", single.Reducer, paths.TreeGrower, Arena)


def runner_of(config: Config) -> type[CudaRunner]:
    """For the given order. A search from both ends leaves its values as a plain one does."""
    in_batches = config.together and config.method != "bidirectional"
    return BatchRunner if in_batches else ReducingRunner


def finishing_kernels(problem: Problem, config: Config) -> dict[Module, str]:
    """The modules that work on a configuration's results, each with one of its kernels."""
    exporting, in_batches = export.module_of(problem), runner_of(config) is BatchRunner
    query = problem.ends and Query.of(problem)
    if query and query.needs_tree and in_batches:
        return {exporting: "pack", replace(exporting, value="u32"): "pack"}
    growing = (
        {algorithm_module(problem, paths.FILE): "grow_tree"} if query and query.needs_tree else {}
    )
    exports = in_batches or single.pays(problem) or (query and query.top)
    return growing | ({exporting: "pack"} if exports and config.method != "bidirectional" else {})


class ReducingRunner(CudaRunner):
    """A runner that finishes a search on the device, where that pays and there is room."""

    _rank_pointer = 0

    def _spare(self, allocate: Callable[[], Spare]) -> Spare | None:
        """Something that is not in the memory plan, and that the host can do without."""
        with suppress(DoesNotFit):
            self._held.callback((made := allocate()).close)
            return made
        return None

    @cached_property
    def _reducer(self) -> single.Reducer | None:
        values = self.result_pointer()
        return self._spare(lambda: single.Reducer(self._context, self._problem, values))

    @cached_property
    def _grower(self) -> paths.TreeGrower | None:
        given = self._context, self._problem, self._args, self._rank_pointer
        return self._spare(lambda: paths.TreeGrower(*given))

    @cached_property
    def _starts(self) -> Arena | None:
        return self._spare(lambda: self._context.allocator.on_device({"": 4 * self._vertices}))

    def _renumbered(self, vertices: np.ndarray) -> np.ndarray:
        """The numbers by which the kernels know these vertices."""
        return vertices

    def search(self, query: Query, place: int, seconds: float) -> QueryStats | None:
        args, starts = self._open_args(), query.starts_of(place)
        if len(starts) > 1:
            if args.leads or not self._starts:
                return None
            args.starts, args.start_count = self._starts.pointers[""], len(starts)
            listed = np.sort(self._renumbered(starts))
            self._context.transfers.upload([Upload.of(listed, args.starts)])
        if query.targets is not None and query.is_pair:
            args.goal = self._renumbered(query.targets).item() + 1
        if self._program.kernel == "bidirectional":
            args.longest = query.worst
        self._searched = abi.Args.from_buffer_copy(args)
        self._searched.source = self._renumbered(starts[:1]).item()
        try:
            return self.query(starts.item(0), seconds)
        finally:
            args.start_count = args.goal = 0

    def finish(self, query: Query, place: int, seconds: float) -> Answer | None:
        if query.top:
            return self._reducer.best(place, query.top) if self._reducer else None
        if query.is_pair and isinstance(self._problem.algorithm, PathAlgorithm):
            return self._route(query, seconds)
        if not query.needs_tree or query.limited or not self._grower:
            return None
        values = as_table(self.download_narrow())
        return Dense(place, values, self._grower.grow(self._searched, seconds)[None])

    def _route(self, query: Query, seconds: float) -> Answer | None:
        assert query.targets is not None
        if not query.needs_tree:
            pointer = self.result_pointer() + query.targets.item() * self._value_type.itemsize
            vertices = query.targets
            values = self._context.transfers.download(pointer, 1, self._value_type)
        elif self._grower:
            steps = self._grower.grow(self._searched, seconds)
            vertices, values = steps["vertex"], steps["value"]
        else:
            return None
        reached = (values[:1] >= query.worst if query.widest else values[:1] <= query.worst).any()
        return path_of(query, vertices if reached else vertices[:0], values)

    def download_narrow(self) -> np.ndarray | Narrow:
        self._open_args()
        wanted = self._value_type.kind == "u" and single.pays(self._problem)
        largest = self._rounds if self._by_levels else None
        return (wanted and self._reducer and self._reducer.narrow(largest)) or self.download()

    def totals(self, query: Query) -> Totals:
        reducer = single.pays(self._problem) and self._reducer
        return reducer.totals(query) if reducer else super().totals(query)


def restoring_state(problem: Problem) -> Sizes:
    """What an `OrderedRunner` holds beside its program's state."""
    labels = {"firsts": 4 * problem.graph.vertices} if problem.algorithm.values_are_vertices else {}
    return {"restored": result_bytes(problem)} | labels


class OrderedRunner(ReducingRunner):
    """Runs on a renumbered graph. Each query ends by putting its result in the given order."""

    def __init__(
        self,
        context: Context,
        problem: Problem,
        config: Config,
        program: KernelPlan,
        graph_args: Any,
        rank: int,
    ) -> None:
        super().__init__(context, problem, config, program, graph_args)
        self._rank_pointer = rank
        module, hardware = orders_module(problem), context.device.hardware
        try:
            self._rank = context.transfers.download(
                rank, self._vertices * self._takes_source, np.dtype("u4")
            )
            self._restoring = context.allocator.on_device(restoring_state(problem))
        except BaseException:
            CudaRunner.close(self)
            raise
        fields = {"rank": rank, "result": self._args.values, "vertices": self._vertices}
        fields |= self._restoring.pointers | {"value_bytes": self._value_type.itemsize}
        self._restore_args = abi.with_fields(abi.Args(), dict(fields), abi.args_of(module.file))
        labelled = problem.algorithm.values_are_vertices
        names = ("find_firsts", "restore_labels") if labelled else ("restore_values",)
        self._restorers = [context.device.kernel(module, name) for name in names]
        self._restore_grid = Grid(8 * hardware.multiprocessors, min(256, hardware.max_threads))

    def _renumbered(self, vertices: np.ndarray) -> np.ndarray:
        return self._rank[vertices]

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        if source is not None and 0 <= source < len(self._rank):
            source = self._rank.item(source)
        return super().query(source, seconds)

    def _run(self) -> int | None:
        if self._args.persistent:  # one launch ends the query, so the host need not look between
            self._launch()
        else:
            super()._run()
        context, args = self._context, self._restore_args
        if args.firsts:
            context.device.clear(args.firsts, 4 * self._vertices, context.stream)
        for kernel in self._restorers:
            context.device.launch(kernel, self._restore_grid, args, context.stream)
        context.wait()
        return self._link_bytes()

    def _result_field(self) -> tuple[Any, str]:
        self._open_args()
        return self._restore_args, "restored"

    def close(self) -> None:
        super().close()
        self._restoring.close()
