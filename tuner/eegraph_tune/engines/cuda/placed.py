"""Puts a graph where a memory mode keeps it, and builds its layouts on the device."""

from functools import partial
from typing import Any

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Placed, Runner
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi, arc_cache, ordering
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.layouts import (
    SCAN_WARPS,
    TRANSPOSING,
    BuildPass,
    DeviceLayout,
    PlacementKey,
    arranged,
)
from eegraph_tune.engines.cuda.memory import arena_bytes, footprint, host_view
from eegraph_tune.engines.cuda.packing import Packer
from eegraph_tune.engines.cuda.programs import plan_program
from eegraph_tune.engines.cuda.results import OrderedRunner, runner_of
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.cuda.sources import layouts_module
from eegraph_tune.engines.cuda.staged import StagedRunner, plan_pieces
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.engines.cuda.views import Pointers, Views
from eegraph_tune.errors import TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import transposed
from eegraph_tune.support.host import on_host


class CudaPlaced(Placed):
    def __init__(
        self, context: Context, problem: Problem, shape: PlacementKey, layout: DeviceLayout
    ) -> None:
        self._context, self._problem, self._shape, self._layout = context, problem, shape, layout
        self._views, self._edges = Views(context), layout.edges
        self._open = True
        self._runners: list[CudaRunner] = []
        self._pointers: Pointers = {}
        self._sources = [arranged(problem.graph, shape.order).arrays.offsets]
        self._sources += layout.edge_arrays.values()
        try:
            self._lay_out()
        except BaseException:
            self.close()
            raise
        self._rank, self._args = self._pointers.get("rank", 0), self._args_with({})

    def _args_with(self, more: Pointers) -> Any:
        pointers = {name: at for name, at in (self._pointers | more).items() if name != "rank"}
        pointers |= {alias: pointers.get(name, 0) for alias, name in self._layout.aliases.items()}
        return abi.with_fields(abi.Args(), self._layout.fields | pointers)

    def _lay_out(self) -> None:
        views, layout, shape = self._views, self._layout, self._shape
        self._pointers |= views.own(self._context.allocator.on_device(layout.device))
        self._pointers |= views.of_arrays(layout.uploaded)
        if layout.renumbered:
            self._pointers |= views.made(shape.order, self._sources, layout.renumbered, self._order)
        if shape.layout == "packed":
            self._pack(transposed(arranged(self._problem.graph, shape.order)))
        elif shape.memory not in ("device", "staged"):
            self._share_edges()
        for step in layout.passes:
            if step is TRANSPOSING and layout.transpose:
                name, build = (shape.order, shape.strips), partial(self._build, step)
                self._pointers |= views.made(name, self._sources, layout.transpose, build)
            else:
                self._build(step, {})
        self._context.wait()

    def _order(self, into: Pointers) -> None:
        own = abi.args_of(ordering.FILE)
        args = abi.with_fields(self._args_with(into), {"rank": into["rank"]}, own)
        ordering.write(self._context, self._problem, self._shape.order, self._layout, args)

    def _share_edges(self) -> None:
        """Put them where both the host and the device can read."""
        context, layout, is_managed = self._context, self._layout, self._shape.memory == "unified"
        allocate = context.allocator.managed if is_managed else context.allocator.pinned
        self._pointers |= (shared := self._views.own(allocate(layout.edges)))
        arrays = layout.edge_arrays.items()
        context.transfers.write([Upload.of(on_host(array), shared[name]) for name, array in arrays])
        if is_managed:
            whole = shared["targets"], arena_bytes(layout.edges)
            context.device.advise_read_mostly(*whole)
            if self._shape.prefetch:
                context.device.prefetch(*whole, context.stream)

    def _pack(self, inward: Graph) -> None:
        packer, pointers = Packer(inward), self._pointers
        self._edges = {"packed": packer.size}
        pointers |= self._views.own(self._context.allocator.pinned(self._edges))
        packer.write(host_view(pointers["packed"], packer.size))
        uploads = [Upload.of(packer.headers.ravel(), pointers["packed_tiles"])]
        if inward.directed:
            offsets = inward.offsets.astype(self._problem.graph.offsets.dtype, copy=False)
            uploads.append(Upload.of(offsets, pointers["in_offsets"]))
        self._context.transfers.upload(uploads)

    def _build(self, step: BuildPass, into: Pointers) -> None:
        device, stream, args = self._context.device, self._context.stream, self._args_with(into)
        threads = min(256, device.hardware.max_threads)
        grid = Grid(min(8 * device.hardware.multiprocessors, SCAN_WARPS * 32 // threads), threads)
        if step.cleared:
            size = (self._layout.device | self._layout.transpose)[step.cleared]
            device.clear(getattr(args, step.cleared), size, stream)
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
            runner = runner_of(config)(context, problem, config, program, self._args)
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
        self._views.close()
