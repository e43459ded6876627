"""Computes a vertex order on the device, and writes the graph in it: `kernels/orders.cu`."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Device, Grid
from eegraph_tune.engines.cuda.layouts import SCAN_WARPS, DeviceLayout
from eegraph_tune.engines.cuda.memory import Sizes, footprint
from eegraph_tune.engines.cuda.programs import plan_program
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.sources import Module, layouts_module, orders_module
from eegraph_tune.engines.cuda.views import Views
from eegraph_tune.graph.orders import LABEL_ROUNDS

FILE = "orders.cu"
_DIGITS = abi.constant("DIGITS", FILE)
_LEVELS = Config("async", "queue", "degree", "persistent", local=16)


def modules(problem: Problem, order: str) -> list[Module]:
    """Those that setup and the queries need for this order."""
    if order == "given":
        return []
    search = _search(problem)
    by_level = [plan_program(search, _LEVELS).module(search)] if order == "by-level" else []
    return [orders_module(problem), layouts_module(problem), *by_level]


def start(device: Device, problem: Problem, order: str) -> None:
    kernels = ("restore_values", "sum_stretches", "push_degree")
    for module, name in zip(modules(problem, order), kernels, strict=False):
        device.kernel(module, name)


def scratch_bytes(problem: Problem, order: str, layout: DeviceLayout) -> int:
    """What setup holds beside the layout, and frees before any query's state is allocated."""
    if not layout.renumbered:
        return 0
    search = plan_program(_search(problem), _LEVELS).state if order == "by-level" else {}
    given = sum(footprint({name: array.nbytes}) for name, array in _given(problem, layout).items())
    return footprint(_scratch(problem)) + given + footprint(search)


def write(context: Context, problem: Problem, order: str, layout: DeviceLayout, args: Any) -> None:
    """Fills the offsets, targets, weights and rank that `args` point to."""
    graph = problem.graph
    with ExitStack() as held:
        views = held.enter_context(Views(context))
        old = views.of_arrays(_given(problem, layout))
        scratch = views.own(context.allocator.on_device(_scratch(problem)))
        scratch |= {f"old_{name}": pointer for name, pointer in old.items()}
        passes = _Passes(context, problem, abi.with_fields(args, {**scratch}, type(args)))
        passes.run("key_by_degree")
        passes.sort(1)
        if order == "by-community":
            passes.run("label_apart")
            for passes.args.turn in range(LABEL_ROUNDS):
                passes.run("spread_labels")
        elif order == "by-level":
            search, given = _search(problem), abi.with_fields(abi.Args(), layout.fields | old)
            runner = CudaRunner(context, search, _LEVELS, plan_program(search, _LEVELS), given)
            held.enter_context(runner).query(graph.max_degree_vertex)
            passes.args.keys = runner.result_pointer()
        if order != "by-degree":
            passes.sort(-(-graph.vertices.bit_length() // 8))
        passes.args.counts = args.offsets
        passes.run("rank_and_count")
        passes.scan(graph.vertices + 1)
        context.device.clear(passes.args.cursors, layout.renumbered["offsets"], context.stream)
        passes.run("renumber_arcs")
        context.wait()


class _Passes:
    def __init__(self, context: Context, problem: Problem, args: Any) -> None:
        self._context, self._problem, self.args = context, problem, args
        hardware = context.device.hardware
        threads = min(256, hardware.max_threads)
        self._wide = Grid(8 * hardware.multiprocessors, threads)
        blocks = _sorting_warps(problem) * 32 // threads
        self._scanning = Grid(blocks, threads, threads // 32 * _DIGITS * 4)

    def run(self, name: str, grid: Grid | None = None) -> None:
        device = self._context.device
        kernel = device.kernel(orders_module(self._problem), name)
        device.launch(kernel, grid or self._wide, self.args, self._context.stream)

    def scan(self, count: int) -> None:
        device, fields = self._context.device, {"vertices": count - 1}
        for name in ("counts", "stretch_sums"):
            fields[name] = getattr(self.args, name)
        for name in ("sum_stretches", "scan_stretches"):
            kernel = device.kernel(layouts_module(self._problem), name)
            args = abi.with_fields(abi.Args(), dict(fields))
            device.launch(kernel, self._scanning, args, self._context.stream)

    def sort(self, key_bytes: int) -> None:
        args, grid = self.args, self._scanning
        for args.shift in range(0, 8 * key_bytes, 8):
            self.run("count_digits", grid)
            self.scan(_DIGITS * grid.blocks * grid.threads // 32)
            self.run("deal_digits", grid)
            args.order, args.sorted = args.sorted, args.order


def _sorting_warps(problem: Problem) -> int:
    """In whole blocks, with at least as many vertices each as there are digits."""
    return min(SCAN_WARPS, 8 * (1 + problem.graph.vertices // (8 * _DIGITS)))


def _search(problem: Problem) -> Problem:
    return replace(problem, algorithm=CORE["bfs"], parameters=(), vector=None, ends=None)


def _given(problem: Problem, layout: DeviceLayout) -> dict[str, Any]:
    return {"offsets": problem.graph.arrays.offsets} | layout.edge_arrays


def _scratch(problem: Problem) -> Sizes:
    offsets, warps = problem.graph.arrays.offsets, _sorting_warps(problem)
    sizes = dict.fromkeys(("keys", "order", "sorted"), 4 * problem.graph.vertices)
    sizes |= {"counts": _DIGITS * warps * offsets.itemsize, "cursors": offsets.nbytes}
    return sizes | {"stretch_sums": warps * offsets.itemsize}
