"""Runners that work on a result before it leaves the device: to restore its order, or narrow it."""

from functools import cached_property
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Narrow, Totals
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem, result_bytes
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.base import QueryStats
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.many import single
from eegraph_tune.engines.cuda.memory import Sizes
from eegraph_tune.engines.cuda.programs import KernelPlan
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.sources import orders_module
from eegraph_tune.errors import DoesNotFit


class ReducingRunner(CudaRunner):
    """It reduces a search's result on the device, where that pays and there is room."""

    @cached_property
    def _reducer(self) -> single.Reducer | None:
        try:
            return single.Reducer(self._context, self._problem, self.result_pointer())
        except DoesNotFit:
            return None

    def download_narrow(self) -> np.ndarray | Narrow:
        self._open_args()
        wanted = self._value_type.kind == "u" and single.pays(self._problem)
        largest = self._rounds if self._by_levels else None
        return (wanted and self._reducer and self._reducer.narrow(largest)) or self.download()

    def totals(self, query: Query) -> Totals:
        reducer = single.pays(self._problem) and self._reducer
        return reducer.totals(query) if reducer else super().totals(query)

    def close(self) -> None:
        if reducer := vars(self).pop("_reducer", None):
            reducer.close()
        super().close()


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
