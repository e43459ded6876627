"""Where the CUDA source lies, and the modules that are compiled from it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import xxhash

from eegraph_tune import shipped
from eegraph_tune.algorithms.base import Problem

KERNELS = shipped.folder("kernels")

_SPEED_DECIDING = ("layouts", "placed", "programs", "staged", "transfer")
_C_TYPES = {"uint32": "u32", "uint64": "u64", "float64": "double"}


@dataclass(frozen=True)
class Module:
    """A source file, with the types that it is compiled for."""

    file: str
    offset: str
    value: str = "u32"

    @property
    def defines(self) -> tuple[str, ...]:
        return f"-DOFFSET={self.offset}", f"-DVALUE={self.value}"


def algorithm_module(problem: Problem) -> Module:
    graph, algorithm = problem.graph, problem.algorithm
    value = _C_TYPES[algorithm.value_type(graph).name]
    return Module(f"algorithms/{algorithm.name}.cu", _C_TYPES[graph.offsets.dtype.name], value)


def layouts_module(problem: Problem) -> Module:
    return Module("layouts.cu", _C_TYPES[problem.graph.offsets.dtype.name])


@cache
def kernel_files() -> dict[str, str]:
    """The text of every CUDA file, by the name that `#include` gives it."""
    paths = sorted(KERNELS.rglob("*.cu*"))
    return {path.relative_to(KERNELS).as_posix(): path.read_text("utf-8") for path in paths}


@cache
def kernel_digest() -> str:
    return xxhash.xxh3_64_hexdigest(repr(kernel_files()).encode())


@cache
def engine_digest() -> str:
    """Covers the host code that plans the kernels' work and moves their data, too."""
    here = Path(__file__).parent
    host_code = [(here / f"{name}.py").read_text("utf-8") for name in _SPEED_DECIDING]
    return xxhash.xxh3_64_hexdigest(repr([kernel_digest(), *host_code]).encode())
