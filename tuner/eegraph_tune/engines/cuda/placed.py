"""Puts a graph where a memory mode keeps it, and builds its layouts on the device."""

from contextlib import ExitStack

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Placed, Runner
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi, arc_cache, ordering
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.layouts import (
    SCAN_WARPS,
    BuildPass,
    DeviceLayout,
    PlacementKey,
    arranged,
)
from eegraph_tune.engines.cuda.many.runner import BatchRunner
from eegraph_tune.engines.cuda.memory import Arena, arena_bytes, footprint, host_view
from eegraph_tune.engines.cuda.packing import Packer
from eegraph_tune.engines.cuda.programs import plan_program
from eegraph_tune.engines.cuda.results import OrderedRunner, ReducingRunner
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.sources import layouts_module
from eegraph_tune.engines.cuda.staged import StagedRunner, plan_pieces
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.errors import TuneError
from eegraph_tune.graph import orders
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import transposed


class CudaPlaced(Placed):
    def __init__(
        self, context: Context, problem: Problem, shape: PlacementKey, layout: DeviceLayout
    ) -> None:
        self._context, self._problem, self._shape, self._layout = context, problem, shape, layout
        self._held = ExitStack()
        self._open = True
        self._runners: list[CudaRunner] = []
        try:
            self._edges = layout.edges
            pointers = self._pointers = self._store_arrays()
            self._rank = pointers.pop("rank", 0)
            pointers |= {alias: pointers.get(name, 0) for alias, name in layout.aliases.items()}
            self._args = abi.with_fields(abi.Args(), layout.fields | pointers)
            if ordering.is_computed(problem, shape.order):
                own = abi.with_fields(self._args, {"rank": self._rank}, abi.args_of(ordering.FILE))
                ordering.write(context, problem, shape.order, layout, own)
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
        if ordering.is_computed(self._problem, self._shape.order):
            return pointers
        graph = arranged(self._problem.graph, self._shape.order)
        uploads = [Upload.of(graph.offsets, pointers["offsets"]), *edge_uploads(pointers)]
        if "rank" in pointers and (stored := orders.stored(self._problem.graph)):
            uploads.append(Upload.of(stored.rank, pointers["rank"]))
        transfers.upload(uploads)
        if self._shape.layout == "packed":
            return pointers | self._pack(transposed(graph), pointers)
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

    def _pack(self, inward: Graph, pointers: dict[str, int]) -> dict[str, int]:
        packer = Packer(inward)
        self._edges = {"packed": packer.size}
        shared = self._hold(self._context.allocator.pinned(self._edges))
        packer.write(host_view(shared["packed"], packer.size))
        uploads = [Upload.of(packer.headers.ravel(), pointers["packed_tiles"])]
        if inward.directed:
            offsets = inward.offsets.astype(self._problem.graph.offsets.dtype, copy=False)
            uploads.append(Upload.of(offsets, pointers["in_offsets"]))
        self._context.transfers.upload(uploads)
        return shared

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
        elif self._rank:
            runner = OrderedRunner(context, problem, config, program, self._args, self._rank)
        else:
            kind = BatchRunner if config.together else ReducingRunner
            runner = kind(context, problem, config, program, self._args)
        self._runners = [*(earlier for earlier in self._runners if earlier.is_open), runner]
        if config.cache:
            room = context.allocator.capacity - context.allocator.held
            copied = arc_cache.sizes(problem, self._layout, self._edges, room)
            runner.hold(*arc_cache.filled(context, self._layout, copied, self._pointers))
            context.wait()
        return runner

    def close(self) -> None:
        """Also closes the runners, whose kernels would read freed memory."""
        self._open = False
        for runner in self._runners:
            runner.close()
        self._held.close()
