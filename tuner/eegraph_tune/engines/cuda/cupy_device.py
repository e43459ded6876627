"""A real GPU, through CuPy's bindings. Only results that stay on it are CuPy arrays."""

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import Any, TypeVar

import cupy
import numpy as np
from cupy.cuda import driver, runtime

from eegraph_tune.engines import current_device
from eegraph_tune.engines.cuda import compiler
from eegraph_tune.engines.cuda.device import Grid, Hardware
from eegraph_tune.engines.cuda.sources import Module
from eegraph_tune.errors import DoesNotFit, InputError, TuneError

_OUT_OF_MEMORY = 2  # cudaErrorMemoryAllocation
_REMEDIES = {  # cudaError_t and CUresult agree on these
    _OUT_OF_MEMORY: "the GPU is out of memory; nvidia-smi shows what else is using it",
    3: "a forked process cannot use the GPU once its parent has; start it by spawn or forkserver",
    35: "the driver is older than CuPy's CUDA; upgrade it, or install CuPy for its version",
    46: "another process holds the GPU in exclusive mode, or it is not available",
    200: "the driver cannot load what NVRTC compiled; upgrade it, or install an older NVRTC",
    209: "the kernels were compiled for another GPU; see `eegraph-tune doctor --compile`",
    222: "NVRTC is newer than the driver; upgrade the driver, or install an older NVRTC",
    702: "the display's watchdog ended a kernel; use a GPU that drives no display",
    720: "the GPU cannot hold all the kernel's blocks at once, as under an MPS limit; "
    "use a configuration with the host driver",
}
_OTHERWISE = "this process may be unable to use the GPU again"
_USUAL_SHARED_BYTES = 48 << 10
"""A kernel must ask for more."""
_SLOW_FLOAT64_RATIO = 16
"""Cards run float64 at 1/2 of float32's rate, or else at 1/32 or 1/64."""

_Class = TypeVar("_Class", bound=type)


def _with_own_errors(kind: _Class) -> _Class:
    """Every method raises TuneError in place of a CUDA error."""

    def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            try:
                return method(*arguments, **keywords)
            except (runtime.CUDARuntimeError, driver.CUDADriverError) as error:
                remedy = _REMEDIES.get(error.status, _OTHERWISE)
                raise TuneError(f"CUDA failed with {error}; {remedy}") from error

        return call

    for name, member in list(vars(kind).items()):
        if callable(member):
            setattr(kind, name, guarded(member))
    return kind


@_with_own_errors
class CupyDevice:
    def __init__(self, number: int) -> None:
        self._number = number
        self._modules: dict[Module, int] = {}
        self._loading = threading.Lock()
        self._wakers: dict[int, int] = {}
        """By stream, the event that wakes a sleeping thread."""
        self.activate()
        runtime.free(0)  # makes the context
        facts = runtime.getDeviceProperties(number)
        self._capability = facts["major"] * 10 + facts["minor"]
        name, version = facts["name"].decode(), runtime.driverGetVersion()

        def has(attribute: int) -> bool:
            return bool(runtime.deviceGetAttribute(attribute, number))

        old = self._capability < compiler.OLDEST_CAPABILITY
        if old or not has(runtime.cudaDevAttrCooperativeLaunch):
            raise InputError(f"{name} cannot launch cooperative kernels; use --backend cpu")
        ratio = runtime.cudaDevAttrSingleToDoublePrecisionPerfRatio
        self.hardware = Hardware(
            name=name,
            driver=f"CUDA {version // 1000}.{version % 1000 // 10}",
            pci_bus_id=runtime.deviceGetPCIBusId(number),
            multiprocessors=facts["multiProcessorCount"],
            max_threads=facts["maxThreadsPerBlock"],
            maps_host_memory=has(runtime.cudaDevAttrCanMapHostMemory),
            manages_memory=has(runtime.cudaDevAttrConcurrentManagedAccess),
            slow_float64=runtime.deviceGetAttribute(ratio, number) >= _SLOW_FLOAT64_RATIO,
            watchdog=has(runtime.cudaDevAttrKernelExecTimeout),
            integrated=has(runtime.cudaDevAttrIntegrated),
            max_shared_bytes=facts.get("sharedMemPerBlockOptin") or _USUAL_SHARED_BYTES,
        )

    def activate(self) -> None:
        if (before := runtime.getDevice()) != self._number:
            current_device.on_return(partial(_restore, before))
        runtime.setDevice(self._number)

    def free_bytes(self) -> int:
        return runtime.memGetInfo()[0]

    def allocate(self, size: int) -> int:
        return _allocated(runtime.malloc, size)

    def allocate_managed(self, size: int) -> int:
        return _allocated(runtime.mallocManaged, size)

    def advise_read_mostly(self, pointer: int, size: int) -> None:
        runtime.memAdvise(pointer, size, runtime.cudaMemAdviseSetReadMostly, self._number)

    def prefetch(self, pointer: int, size: int, stream: int) -> None:
        runtime.memPrefetchAsync(pointer, size, self._number, stream)

    def release(self, pointer: int) -> None:
        runtime.free(pointer)

    def new_array(self, count: int, dtype: np.dtype) -> tuple[Any, int]:
        array = cupy.ndarray(count, dtype)
        # CuPy's pool may hand out memory that the caller's queued work still reads.
        cupy.cuda.get_current_stream().synchronize()
        return array, array.data.ptr

    def pointer_to(self, array: Any) -> int | None:
        is_here = isinstance(array, cupy.ndarray) and array.device.id == self._number
        return array.data.ptr if is_here else None

    def allocate_pinned(self, size: int) -> int:
        return _allocated(runtime.hostAlloc, size, runtime.hostAllocMapped)

    def release_pinned(self, pointer: int) -> None:
        runtime.freeHost(pointer)

    def pin(self, pointer: int, size: int) -> None:
        runtime.hostRegister(pointer, size, 0)

    def unpin(self, pointer: int) -> None:
        runtime.hostUnregister(pointer)

    def create_stream(self) -> int:
        return runtime.streamCreateWithFlags(runtime.streamNonBlocking)

    def destroy_stream(self, stream: int) -> None:
        if waker := self._wakers.pop(stream, None):
            runtime.eventDestroy(waker)
        runtime.streamDestroy(stream)

    def copy(self, into: int, source: int, size: int, stream: int) -> None:
        runtime.memcpyAsync(into, source, size, runtime.memcpyDefault, stream)

    def clear(self, pointer: int, size: int, stream: int) -> None:
        runtime.memsetAsync(pointer, 0, size, stream)

    def wait(self, stream: int) -> None:
        runtime.streamSynchronize(stream)

    def wait_asleep(self, stream: int) -> None:
        if stream not in self._wakers:
            flags = runtime.eventBlockingSync | runtime.eventDisableTiming
            self._wakers[stream] = runtime.eventCreateWithFlags(flags)
        runtime.eventRecord(self._wakers[stream], stream)
        runtime.eventSynchronize(self._wakers[stream])

    def create_event(self) -> int:
        return runtime.eventCreate()

    def destroy_event(self, event: int) -> None:
        runtime.eventDestroy(event)

    def record(self, event: int, stream: int) -> None:
        runtime.eventRecord(event, stream)

    def await_event(self, event: int) -> None:
        runtime.eventSynchronize(event)

    def seconds_between(self, earlier: int, later: int) -> float:
        return runtime.eventElapsedTime(earlier, later) / 1000

    def compiler_version(self) -> str:
        return compiler.version()

    def compile(self, module: Module) -> None:
        if module not in self._modules:
            compiler.compiled(module, self._capability)

    def kernel(self, module: Module, name: str) -> int:
        self.activate()  # a thread that is new to CUDA has no context to load into
        if module not in self._modules:
            image = compiler.compiled(module, self._capability)
            with self._loading:
                self._modules[module] = self._modules.get(module) or driver.moduleLoadData(image)
        return driver.moduleGetFunction(self._modules[module], name)

    def resident_blocks(self, kernel: int, threads: int, shared_bytes: int) -> int:
        most = self.hardware.max_shared_bytes
        if _USUAL_SHARED_BYTES < shared_bytes <= most:
            limit = driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            driver.funcSetAttribute(kernel, limit, most)
        blocks = 0
        if shared_bytes <= most:
            blocks = driver.occupancyMaxActiveBlocksPerMultiprocessor(kernel, threads, shared_bytes)
        if not blocks:
            raise DoesNotFit(
                f"{self.hardware.name} cannot hold a block of this kernel, with {threads:,} "
                f"threads and {shared_bytes:,} bytes of shared memory"
            )
        return blocks

    def launch(self, kernel: int, grid: Grid, args: Any, stream: int) -> None:
        parameters = ctypes.c_void_p(ctypes.addressof(args))
        shape = (grid.blocks, 1, 1, grid.threads, 1, 1, grid.shared_bytes)
        if grid.cooperative:
            driver.launchCooperativeKernel(kernel, *shape, stream, ctypes.addressof(parameters))
        else:
            driver.launchKernel(kernel, *shape, stream, ctypes.addressof(parameters), 0)


def _restore(number: int) -> None:
    with suppress(runtime.CUDARuntimeError):  # another process may hold that card exclusively
        runtime.setDevice(number)


def _allocated(allocate: Callable[..., int], *arguments: int) -> int:
    try:
        return allocate(*arguments)
    except runtime.CUDARuntimeError as error:
        if error.status == _OUT_OF_MEMORY:
            raise MemoryError(str(error)) from error
        raise
