"""A stand-in GPU that runs the real CUDA source on the CPU, so that CI checks the kernels' logic.

Each allocation ends at an unreadable page and starts out as noise, so that running past an arena
or trusting fresh memory shows.
"""

import ctypes
import mmap
import shutil
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import xxhash
from filelock import FileLock

from eegraph_tune.engines import options as engine_options
from eegraph_tune.engines.cuda import abi, sources
from eegraph_tune.engines.cuda.device import Hardware
from eegraph_tune.engines.cuda.opening import engines_on
from eegraph_tune.errors import DoesNotFit
from eegraph_tune.running import placement
from emulator.arrays import OnCard

HERE = Path(__file__).parent
FAULTS = {
    1: "the lanes of a warp diverged",
    2: "a block deadlocked at a barrier",
    3: "the grid has more warps than the emulator holds; use a smaller graph",
}
_one_grid = threading.Lock()
"""The fibres are global, so launches from several threads take turns."""


def emulated_engine(options, device=None):
    if not shutil.which("g++"):
        pytest.skip("the GPU emulator needs g++")
    return engines_on(options, device or EmulatedDevice())


def as_cuda_backend(monkeypatch, device):
    """Make `run` and `prepare` find this emulated card, and return it."""
    monkeypatch.setattr(
        engine_options, "choose_backend", lambda wanted, *_: wanted.replace("auto", "cuda")
    )
    monkeypatch.setattr(placement, "open_engine", lambda options: emulated_engine(options, device))
    return device


def _compiled(path, *arguments):
    flags = "-std=c++17 -O1 -w -fPIC -fno-strict-aliasing -fcf-protection=none"
    flags += " -ffp-contract=off"  # a fused product would spoil FloatPair's exact sums
    with FileLock(f"{path}.lock"):
        if not path.exists():
            folders = (f"-I{folder}" for folder in (path.parent, HERE, sources.KERNELS))
            command = ["g++", *flags.split(), *folders, *arguments, "-o", f"{path}.partial"]
            subprocess.run(command, check=True)
            Path(f"{path}.partial").rename(path)
    return path


@cache
def _runtime():
    """The fibres' object file. Beside it lies the header that every module starts with."""
    own = HERE / "cuda_on_cpu.h", HERE / "fibres.cpp", sources.KERNELS / "core/abi.cuh"
    key = xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in own))
    folder = Path(tempfile.gettempdir(), "eegraph-tune-emulator", key)
    folder.mkdir(parents=True, exist_ok=True)
    _compiled(folder / "cuda_on_cpu.h.gch", "-xc++-header", own[0])
    return _compiled(folder / "fibres.o", "-c", "-DOFFSET=u32", own[1])


@cache
def library(module):
    key = xxhash.xxh3_64_hexdigest(f"{sources.file_digest(module.file)}{module}".encode())
    includes = f'#include <cuda_on_cpu.h>\n#include "{module.file}"\n'
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as kernels:
        print(includes + abi.size_checks(module.file), file=kernels, flush=True)
        arguments = "-shared", "-Wl,-Bsymbolic", *module.defines, kernels.name, _runtime()
        return ctypes.CDLL(str(_compiled(_runtime().with_name(f"{key}.so"), *arguments)))


class EmulatedDevice:
    hardware = Hardware("Emulated GPU", "none", None, 2, 64, True, True)
    ticks = None
    """A pointer to the count that serves as its clock, or None for the host's clock."""

    def __init__(self, memory=2**30):
        self.memory = memory
        self.live = {}
        self.pinned = {}
        self.peak = 0
        self._libraries = {}

    def _map(self, size, on_device):
        if on_device and size > self.free_bytes():
            raise MemoryError
        pages = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
        region = mmap.mmap(-1, pages + mmap.PAGESIZE)
        end = ctypes.addressof(ctypes.c_char.from_buffer(region)) + pages
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0)
        ctypes.memset(end - size, 0x5B, size)
        self.live[end - size] = (region, size if on_device else 0)
        self.peak = max(self.peak, self.memory - self.free_bytes())
        return end - size

    def free_bytes(self):
        return self.memory - sum(size for _, size in list(self.live.values()))

    def allocate(self, size):
        return self._map(size, True)

    def allocate_pinned(self, size):
        return self._map(size, False)

    def new_array(self, count, dtype):
        array = np.empty(count, dtype)
        return array, array.ctypes.data

    def pointer_to(self, array):
        return array.held.ctypes.data if isinstance(array, OnCard) else None

    def allocate_managed(self, size):
        raise AssertionError("a managed allocation was reached")

    def release(self, pointer):
        self.live.pop(pointer)[0].close()

    release_pinned = release

    def pin(self, pointer, size):
        assert pointer not in self.pinned
        self.pinned[pointer] = size

    def unpin(self, pointer):
        del self.pinned[pointer]

    def copy(self, into, source, size, stream):
        ctypes.memmove(into, source, size)

    def clear(self, pointer, size, stream):
        ctypes.memset(pointer, 0, size)

    def compiler_version(self):
        return "g++"

    def compile(self, module):
        library(module)

    def kernel(self, module, name):
        address = ctypes.cast(getattr(library(module), name), ctypes.c_void_p).value
        self._libraries[address] = library(module)
        return address

    def resident_blocks(self, kernel, threads, shared_bytes):
        if shared_bytes > self.hardware.max_shared_bytes:
            raise DoesNotFit(f"no block can have {shared_bytes:,} bytes of shared memory")
        return 1

    def launch(self, kernel, grid, args, stream):
        run = self._libraries[kernel].launch
        with _one_grid:
            fault = run(
                ctypes.c_void_p(kernel),
                grid.blocks,
                grid.threads,
                ctypes.byref(args),
                ctypes.sizeof(args),
                self.ticks,
            )
        assert not fault, FAULTS[fault]

    def create_stream(self):
        return id(object())

    def _nothing_to_do(self, *_):
        """Every call has finished by the time it returns."""

    activate = destroy_stream = wait = wait_asleep = _nothing_to_do
