"""Numba's `njit` with a disk cache that survives damage. Use it in place of `cache=True`."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


class RebuildingCache(FunctionCache):
    """Numba's own raises whatever unpickling a cut file raises, in every later run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:  # a full disk costs only time
            return
        except Exception:  # saving reads the index first
            with suppress(OSError):
                self.flush()
                super().save_overload(signature, compiled)


def enable_caching(dispatcher: Any) -> None:
    dispatcher._cache = RebuildingCache(dispatcher.py_func)


def cached_jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compiled on first use and kept on disk. It releases the GIL."""
    dispatcher = numba.njit(nogil=True, **options)(function)
    if not numba.config.DISABLE_JIT:
        enable_caching(dispatcher)
    return dispatcher
