"""Where the CUDA source lies, the modules that are compiled from it, and its digests."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import xxhash

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.support import host

KERNELS = host.shipped_folder("kernels")

_HERE = Path(__file__).parent
_C_TYPES: dict[np.dtype, str] = {
    np.dtype("u4"): "u32",
    np.dtype("u8"): "u64",
    np.dtype("i8"): "i64",
    np.dtype("f8"): "double",
}
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


@dataclass(frozen=True)
class Module:
    """A source file, with the types that it is compiled for."""

    file: str
    offset: str
    value: str = "u32"
    cached: bool = False

    @property
    def defines(self) -> tuple[str, ...]:
        return f"-DOFFSET={self.offset}", f"-DVALUE={self.value}", *["-DCACHED"] * self.cached


def algorithm_module(problem: Problem, file: str | None = None) -> Module:
    graph, algorithm = problem.graph, problem.algorithm
    value = _C_TYPES[algorithm.value_type(graph)]
    return Module(
        file or f"algorithms/{algorithm.name}.cu", _C_TYPES[graph.arrays.offsets.dtype], value
    )


def layouts_module(problem: Problem) -> Module:
    return Module("layouts.cu", _C_TYPES[problem.graph.arrays.offsets.dtype])


def orders_module(problem: Problem) -> Module:
    return Module("orders.cu", _C_TYPES[problem.graph.arrays.offsets.dtype])


@cache
def kernel_files() -> dict[str, str]:
    """The text of every CUDA file, by the name that `#include` gives it."""
    paths = sorted(KERNELS.rglob("*.cu*"))
    return {path.relative_to(KERNELS).as_posix(): path.read_text("utf-8") for path in paths}


@cache
def files_of(file: str) -> dict[str, str]:
    """A file and all that it includes."""
    found = {file: kernel_files()[file]}
    for included in _INCLUDE.findall(found[file]):
        found |= files_of(included)
    return found


@cache
def file_digest(file: str) -> str:
    return _digest(files_of(file).values())


@cache
def digest_of(algorithm: str | None) -> str:
    """A hash of the host code, and of every kernel or those that one algorithm can launch."""

    def is_foreign(file: str) -> bool:
        owner = Path(file).stem.partition("_")[0]
        return algorithm is not None and owner != algorithm and owner in ALGORITHMS

    modules = (file for file in kernel_files() if file.endswith(".cu") and not is_foreign(file))
    return _digest([*map(file_digest, modules), _host_digest()])


@cache
def _host_digest() -> str:
    folders = (_HERE, _HERE.with_name("hybrid"), _HERE.with_name("cpu") / "many")
    paths = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return _digest(path.read_text("utf-8") for path in paths)


def _digest(texts: Iterable[str]) -> str:
    return xxhash.xxh3_64_hexdigest(repr(list(texts)).encode())
