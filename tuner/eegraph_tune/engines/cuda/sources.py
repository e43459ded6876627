"""Where the CUDA source lies, the modules that are compiled from it, and its digests."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import xxhash

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.support import host
from eegraph_tune.support.work_digest import work_digest

KERNELS = host.shipped_folder("kernels")

_HERE = Path(__file__).parent
_SPEED_DECIDING = (
    *("arc_cache", "layouts", "ordering", "packing", "placed", "programs", "results"),
    *("staged", "transfer"),
)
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
    return Module(file or f"algorithms/{algorithm.name}.cu", _C_TYPES[graph.offsets.dtype], value)


def layouts_module(problem: Problem) -> Module:
    return Module("layouts.cu", _C_TYPES[problem.graph.offsets.dtype])


def orders_module(problem: Problem) -> Module:
    return Module("orders.cu", _C_TYPES[problem.graph.offsets.dtype])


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
def engine_digest() -> str:
    """Of every kernel, and of the host code that plans their work and moves their data."""
    return _digest([*kernel_files().values(), *(path.read_text("utf-8") for path in _host_files())])


@cache
def modelled_digest() -> str:
    """Of the work that they do, but for CPU+GPU schedules, which the model does not learn."""
    texts = [text for name, text in kernel_files().items() if not name.startswith("hybrid/")]
    return work_digest(texts, [path for path in _host_files() if path.parent.name != "hybrid"])


def _host_files() -> list[Path]:
    return [*(_HERE / f"{name}.py" for name in _SPEED_DECIDING), *sorted(_HERE.glob("*/*.py"))]


def _digest(texts: Iterable[str]) -> str:
    return xxhash.xxh3_64_hexdigest(repr(list(texts)).encode())
