"""Sums, narrows or picks from the result of one plain search before it leaves the device."""

import numpy as np

from eegraph_tune.algorithms.answers import Listed, Narrow, Totals, best_of
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.many import export
from eegraph_tune.engines.cuda.many.export import DeviceTable, Encoding, Exporter

LEAST_VERTICES = 1 << 18
"""A smaller result arrives before two more kernels could have run."""
_SUMMED_SOONER = 16
"""Adding values up takes the host so many times as long as their download."""
_LEAST_STAGE_BYTES = 1 << 14
_RANKED = np.dtype([("rank", "f8"), ("vertex", "u8")])
_LEAST_RANKS = [
    *(2.0**-power for power in (10, 15, 20, 25, 35)),
    np.finfo(float).smallest_subnormal,
]
"""Tried in turn. Ranks add up to 1, so no more than 1 / x vertices have a rank of x or more."""


def pays(problem: Problem) -> bool:
    """Whether a search's result is worth reducing on the device."""
    graph, algorithm = problem.graph, problem.algorithm
    if not isinstance(algorithm, PathAlgorithm):
        return False
    if graph.vertices * (_SUMMED_SOONER if problem.parameter("summary") else 1) < LEAST_VERTICES:
        return False
    return algorithm.value_type(graph).kind == "u" or problem.ends is not None


class Reducer:
    """Allocates a half-size staging buffer. Raises DoesNotFit."""

    def __init__(self, context: Context, problem: Problem, values: int) -> None:
        vertices, algorithm = problem.graph.vertices, problem.algorithm
        self._value_type = algorithm.value_type(problem.graph)
        self._context = context
        self._room = room = max(_LEAST_STAGE_BYTES, vertices * self._value_type.itemsize // 2 + 8)
        self._exporter = Exporter(context, export.module_of(problem), self._value_type, room)
        self._arena = context.allocator.on_device(
            {"stage": room, "records": export.RECORD.itemsize}
        )
        fields = self._arena.pointers | {"vertices": vertices, "slots": 1, "slots_used": 1}
        self._args = abi.with_fields(abi.Args(), dict(fields), abi.args_of(export.FILE))
        encoding = Encoding.LENGTHS if algorithm.unreached else Encoding.WIDTHS
        self._table = DeviceTable(values, encoding, vertices, 1)

    def totals(self, query: Query) -> Totals:
        return export.totals_in(self._exporter.sum_up(self._args, self._table), 0, query)

    def narrow(self, largest: int | None) -> Narrow | None:
        """None if the values need all their bits. A known `largest` saves a pass over them."""
        if largest is None:
            largest = int(self._exporter.sum_up(self._args, self._table)["largest"][0])
        bits = export.bits_for(largest, self._value_type)
        if bits == 8 * np.dtype(self._value_type).itemsize:
            return None
        return next(self._exporter.narrow(self._args, self._table, bits, range(1)))

    def best(self, place: int, top: int) -> Listed | None:
        """The largest ranks. None if too many lie close to them to be staged."""
        context, rows = self._context, self._room // _RANKED.itemsize
        fields = {"table": self._table.table, "stage_rows": rows}
        args = abi.with_fields(self._args, dict(fields), type(self._args))
        for least in _LEAST_RANKS:
            args.bound = int(np.float64(least).view(np.uint64))
            context.device.clear(args.records, export.RECORD.itemsize, context.stream)
            self._exporter.launch("list_above", args, 8 * args.vertices)
            if (count := int(self._exporter.records(args)["listed"][0])) >= top:
                break
        if count > rows:
            return None
        found = context.transfers.download(args.stage, count, _RANKED)
        return best_of(place, found["rank"], top, found["vertex"])

    def close(self) -> None:
        self._arena.close()
