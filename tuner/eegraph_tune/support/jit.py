"""Numba's `njit` with a disk cache. Use it in place of `cache=True`.

Importing Numba takes longer than most runs on a GPU, so that waits until a kernel is used.
"""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any


def cached_jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compiled on first use and kept on disk. It releases the GIL."""
    kernel = _Deferred(function, options)
    return kernel.dispatcher if "numba" in sys.modules else kernel


def enable_caching(dispatcher: Any) -> None:
    from eegraph_tune.support.jit_cache import RebuildingCache

    dispatcher._cache = RebuildingCache(dispatcher.py_func)


class _Deferred:
    """Stands for a dispatcher, also to Numba, which asks a global for its `_numba_type_`."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    @cached_property
    def dispatcher(self) -> Any:
        import numba

        dispatcher = numba.njit(nogil=True, **self._options)(self._function)
        if not numba.config.DISABLE_JIT:
            enable_caching(dispatcher)
        return dispatcher

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.dispatcher(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # `staticmethod` and `ABC` ask, and must not import Numba
            raise AttributeError(name)
        return getattr(self.dispatcher, name)
