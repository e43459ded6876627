"""The CUDA engine: plans memory, compiles, and places graphs."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import DeviceInfo, Engine, EngineOptions, MemoryPlan, Placed
from eegraph_tune.engines.config import AXES, Config
from eegraph_tune.engines.cuda import arc_cache, ordering, packing, sources, staged
from eegraph_tune.engines.cuda.context import Card, Context
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.layouts import PlacementKey, plan_layout
from eegraph_tune.engines.cuda.many import export, single
from eegraph_tune.engines.cuda.memory import arena_bytes, footprint
from eegraph_tune.engines.cuda.placed import CudaPlaced
from eegraph_tune.engines.cuda.programs import KernelPlan, block_of, plan_program
from eegraph_tune.engines.cuda.results import finishing_kernels, restoring_state
from eegraph_tune.engines.space import candidates, may_repay, refusal, unsuited
from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes


class CudaEngine(Engine[Config]):
    def __init__(self, options: EngineOptions, device: Card | Device) -> None:
        self._options = options
        self.context = Context(device, options)
        self._missing = self._missing_modes()

    def _missing_modes(self) -> dict[str, str]:
        hardware, missing = self.context.device.hardware, {}
        if not hardware.maps_host_memory:
            missing["zero-copy"] = "this device cannot read host memory in place"
            missing["hybrid"] = missing["zero-copy"]
        if not hardware.manages_memory:
            missing["unified"] = "this platform has no demand-paged managed memory"
        elif not self._options.managed:
            missing["unified"] = "managed memory is opt-in; add --managed"
        return missing

    def info(self) -> DeviceInfo:
        hardware = self.context.device.hardware
        modes = tuple(mode for mode in AXES["memory"] if mode not in self._missing)
        return DeviceInfo(
            "cuda",
            hardware.name,
            hardware.driver,
            modes,
            self._missing,
            hardware.pci_bus_id,
            slow_float64=hardware.slow_float64,
            watchdog=hardware.watchdog,
            multiprocessors=hardware.multiprocessors,
        )

    def kernel_hash(self, algorithm: str | None = None) -> str:
        """The compiler counts too, except in a profile, which may be made or read without one."""
        digest = sources.digest_of(algorithm)
        return f"{digest} {self.context.device.compiler_version()}" if algorithm else digest

    def precompile(self, problems: Sequence[Problem]) -> None:
        device, modules = self.context.device, list[sources.Module]()
        for problem in problems:
            for config in candidates("cuda", problem, ("device",), device.hardware.slow_float64):
                if may_repay(problem, config, resident=True):
                    own = plan_program(problem, config).module(problem)
                    modules += [own, *ordering.modules(problem, config.order)]
            modules.append(sources.layouts_module(problem))
            modules += [export.module_of(problem)] * bool(problem.ends or single.pays(problem))
        with ThreadPoolExecutor(host.cores()) as pool:  # NVRTC runs without the GIL
            list(pool.map(device.compile, dict.fromkeys(modules)))

    def start(self, problem: Problem, configs: Sequence[Config]) -> None:
        device = self.context.device
        for config in configs:
            layout = plan_layout(problem.graph, PlacementKey.of(problem, config))
            program = plan_program(problem, config)
            device.kernel(program.module(problem), program.kernel)
            ordering.start(device, problem, config.order)
            if config.layout == "packed":
                packing.compile_now()
            for name in (name for step in layout.passes for name in step.kernels):
                device.kernel(sources.layouts_module(problem), name)
            for module, name in finishing_kernels(problem, config).items():
                device.kernel(module, name)
            if config.memory == "staged":
                staged.compile_packing(problem.graph, layout.edge_arrays)

    def needs(self, problem: Problem, config: Config) -> MemoryPlan:
        layout = plan_layout(problem.graph, PlacementKey.of(problem, config))
        edges, capacity = arena_bytes(layout.edges), self.context.allocator.capacity
        program = plan_program(problem, config)
        state = footprint(program.state)
        if config.order != "given":
            state += footprint(restoring_state(problem))
        ordering_bytes = ordering.scratch_bytes(problem, config.order, layout)
        on_device = sum(map(footprint, layout.arenas))
        on_device += max(state, ordering_bytes - footprint(layout.transpose))
        on_host, share, remedy = 0, 1.0, ""
        if config.cache:
            copied = arc_cache.sizes(problem, layout, layout.edges, capacity - on_device)
            read = sum(layout.edges.get(name, 0) for name in layout.most_read)
            on_host, share = edges, sum(copied.values()) / max(1, read)
            on_device += footprint(copied)
        elif config.memory == "zero-copy":
            on_host, share = edges, 0.0
        elif config.memory == "staged":
            pieces = staged.plan_pieces(problem, layout.edge_arrays, capacity - on_device)
            on_device += footprint(pieces.sizes)
            share = min(1.0, 2 * pieces.arcs / max(1, problem.graph.edges))
        elif config.memory == "unified" and self._options.oversubscribe:
            on_host, share = edges, min(1.0, max(0, capacity - on_device) / edges)
        elif config.memory == "unified":
            on_device, on_host = on_device + footprint(layout.edges), edges
            remedy = "; asking for more managed memory than that needs --oversubscribe"
        refused = layout.refusal or program.refusal or self._launch_refusal(program, config)
        return self.judged(on_device, on_host, share, refused, remedy)

    def _launch_refusal(self, program: KernelPlan, config: Config) -> str | None:
        hardware = self.context.device.hardware
        _, shared = block_of(program, config, hardware)
        if shared <= hardware.max_shared_bytes:
            return None
        return _lacking(shared, hardware.max_shared_bytes, "of shared memory a block")

    def judged(
        self,
        on_device: int,
        on_host: int,
        share: float,
        shortfall: str | None = None,
        remedy: str = "",
    ) -> MemoryPlan:
        capacity = self.context.allocator.capacity
        if not shortfall and on_device > capacity:
            shortfall = _lacking(on_device, capacity, "on the device") + remedy
        host_room = self.context.allocator.host_room_beside(on_device) if on_host else None
        if not shortfall and host_room is not None and on_host > host_room:
            shortfall = _lacking(on_host, host_room, "of host memory")
        return MemoryPlan(on_device, on_host, share, shortfall)

    def placement(self, problem: Problem, config: Config) -> Hashable:
        return PlacementKey.of(problem, config)

    def place(self, problem: Problem, config: Config) -> Placed:
        self.admit(problem, config, self.needs)
        shape = PlacementKey.of(problem, config)
        return CudaPlaced(self.context, problem, shape, plan_layout(problem.graph, shape))

    def admit(
        self, problem: Problem, config: Config, needs: Callable[[Problem, Config], MemoryPlan]
    ) -> None:
        """Refuse a configuration that cannot run or does not fit, or else take the device."""
        reason = self._missing.get(config.memory) or problem.algorithm.refusal(problem.graph)
        reason = reason or refusal("cuda", problem.algorithm, config) or unsuited(problem, config)
        if reason:
            raise InputError(f"{config.name} cannot run: {reason}")
        if shortfall := needs(problem, config).shortfall:
            raise DoesNotFit(f"{config.name} does not fit: {shortfall}")
        self.context.device.activate()

    def close(self) -> None:
        self.context.close()


def _lacking(needed: int, available: int, where: str) -> str:
    return f"needs {format_bytes(needed)} {where}, and {format_bytes(available)} is available"
