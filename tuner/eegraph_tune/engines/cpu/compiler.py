"""Compiles kernels and keeps them on disk.

Numba judges a cached function by its own file alone, so it misses a change to a rule that lives in
another, and two processes that add to one index can confuse its entries. Here every kernel has a
folder to itself, named for its types and for a digest of all the engine's source.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import xxhash
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import register_jitable, typeof_impl

from eegraph_tune.support import cache as disk_cache
from eegraph_tune.support import host, jit

Array = np.ndarray
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}  # kernels allocate nothing: skip refcounts


def compiled(function: Function) -> Function:
    """Make a function callable from kernels. It may be passed to one at no cost."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for one that is called for each vertex: a call copies every argument."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def vectorised(function: Function) -> Function:
    """Like `compiled`, and sums of reals may be taken in any order."""
    return register_jitable(fastmath={"reassoc"}, **_OPTIONS)(function)


def function_bundle(bundle: Any) -> Any:
    """Let a kernel close over a named tuple of compiled functions, and call its members."""

    @typeof_impl.register(bundle)
    def type_of(functions: tuple, _: Any) -> Any:
        members = [cpu_target.typing_context.resolve_value_type(each) for each in functions]
        return numba.types.NamedTuple(members, bundle)

    return bundle


@cache
def source_digest() -> str:
    """A digest of all the source that goes into a kernel."""
    digest = xxhash.xxh3_64()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()


def is_cached(name: str) -> bool:
    return any(file.endswith(".nbc") for _, _, files in os.walk(_folder(name)) for file in files)


def entry_point(function: Callable[..., Any], name: str, types: tuple) -> Callable[..., Any]:
    """The function as machine code that releases the GIL. It trusts its arguments' types.

    `name` must differ between any two kernels: it names the symbol as well as the folder.
    """
    function.__qualname__ = name
    kernel = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(OSError):  # with nowhere to write, each process compiles for itself
        _cache_in(_folder(name), kernel)
    return kernel.compile(types)


def _folder(name: str) -> Path:
    return host.cache_folder() / "cpu" / f"{source_digest()}-numba{numba.__version__}" / name


def _cache_in(folder: Path, kernel: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        return
    disk_cache.note_use(folder.parent)
    with global_compiler_lock:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            jit.enable_caching(kernel)
        finally:
            numba.config.CACHE_DIR = usual
