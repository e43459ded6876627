"""Puts a graph where a memory mode keeps it, and builds its layouts on the device."""

from contextlib import ExitStack

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Placed, Runner
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.layouts import SCAN_WARPS, BuildPass, DeviceLayout, PlacementKey
from eegraph_tune.engines.cuda.many import single
from eegraph_tune.engines.cuda.many.runner import BatchRunner
from eegraph_tune.engines.cuda.memory import Arena, arena_bytes, footprint
from eegraph_tune.engines.cuda.programs import plan_program
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.sources import layouts_module
from eegraph_tune.engines.cuda.staged import StagedRunner, plan_pieces
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.errors import TuneError
from eegraph_tune.space.config import Config


class CudaPlaced(Placed):
    def __init__(
        self, context: Context, problem: Problem, shape: PlacementKey, layout: DeviceLayout
    ) -> None:
        self._context, self._problem, self._shape, self._layout = context, problem, shape, layout
        self._held = ExitStack()
        self._open = True
        self._runners: list[CudaRunner] = []
        try:
            pointers = self._store_arrays()
            pointers |= {alias: pointers.get(name, 0) for alias, name in layout.aliases.items()}
            self._args = abi.with_fields(abi.Args(), layout.fields | pointers)
            for step in layout.passes:
                self._build(step)
            context.wait()
        except BaseException:
            self.close()
            raise

    def _hold(self, arena: Arena) -> dict[str, int]:
        self._held.callback(arena.close)
        return dict(arena.pointers)

    def _store_arrays(self) -> dict[str, int]:
        context, layout, mode = self._context, self._layout, self._shape.memory
        allocator, transfers = context.allocator, context.transfers

        def edge_uploads(pointers: dict[str, int]) -> list[Upload]:
            arrays = layout.edge_arrays.items()
            return [Upload.of(array, pointers[name]) for name, array in arrays if name in pointers]

        sizes = layout.device | (layout.edges if mode == "device" else {})
        pointers = self._hold(allocator.on_device(sizes))
        offsets = Upload.of(self._problem.graph.offsets, pointers["offsets"])
        transfers.upload([offsets, *edge_uploads(pointers)])
        if mode in ("device", "staged"):
            return pointers
        allocate = allocator.managed if mode == "unified" else allocator.pinned
        shared = self._hold(allocate(layout.edges))
        transfers.write(edge_uploads(shared))
        if mode == "unified":
            whole = shared["targets"], arena_bytes(layout.edges)
            context.device.advise_read_mostly(*whole)
            if self._shape.prefetch:
                context.device.prefetch(*whole, context.stream)
        return pointers | shared

    def _build(self, step: BuildPass) -> None:
        device, stream, args = self._context.device, self._context.stream, self._args
        threads = min(256, device.hardware.max_threads)
        grid = Grid(min(8 * device.hardware.multiprocessors, SCAN_WARPS * 32 // threads), threads)
        if step.cleared:
            device.clear(getattr(args, step.cleared), self._layout.device[step.cleared], stream)
        if step.counts:
            args.counts = getattr(args, step.counts)
        for name in step.kernels:
            device.launch(device.kernel(layouts_module(self._problem), name), grid, args, stream)

    def bind(self, config: Config, problem: Problem | None = None) -> Runner:
        context, problem = self._context, problem or self._problem
        if not self._open or PlacementKey.of(problem, config) != self._shape:
            raise TuneError(f"the graph is not placed as {config.name} needs it")
        program = plan_program(problem, config)
        if config.memory == "staged":
            room = context.allocator.capacity - context.allocator.held - footprint(program.state)
            arrays = self._layout.edge_arrays
            pieces = plan_pieces(problem, arrays, room)
            runner: CudaRunner = StagedRunner(
                context, problem, config, program, self._args, pieces, arrays
            )
        else:
            alone = single.SearchRunner if single.pays(problem) else CudaRunner
            kind = BatchRunner if config.together else alone
            runner = kind(context, problem, config, program, self._args)
        self._runners = [*(earlier for earlier in self._runners if earlier.is_open), runner]
        return runner

    def close(self) -> None:
        """Also closes the runners, whose kernels would read freed memory."""
        self._open = False
        for runner in self._runners:
            runner.close()
        self._held.close()
