"""Tells at no cost that no dictionary of a graph has changed, by Python 3.12's dict watchers."""

import atexit
import ctypes
from collections.abc import Collection
from functools import cache
from itertools import repeat
from typing import Any

CAN_WATCH = hasattr(ctypes.pythonapi, "PyDict_Watch")

_edited, _era = ctypes.c_bool(), 0


def era() -> int:
    """A number that stays the same for as long as no watched dictionary is changed or freed."""
    global _era
    if _edited.value:
        _edited.value, _era = False, _era + 1
    return _era


def watch(dictionaries: Collection[Any]) -> bool:
    """False if it cannot be done. A subclass of `dict` might give what it does not hold."""
    if not (CAN_WATCH and set(map(type, dictionaries)) <= {dict}) or _watcher()[0] is None:
        return False
    add = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.py_object)
    return not any(
        map(add(("PyDict_Watch", ctypes.pythonapi)), repeat(_watcher()[0]), dictionaries)
    )


@cache
def _watcher() -> tuple[int | None, Any]:
    """A dict watcher's id, and its callback: native, as it may run while an exception is raised."""
    import numba

    flag, memset = ctypes.addressof(_edited), ctypes.memset

    @numba.cfunc("intc(intc, voidptr, voidptr, voidptr)")
    def note(event: int, dictionary: int, key: int, value: int) -> int:
        memset(flag, 1, 1)
        return 0

    try:
        number = ctypes.pythonapi.PyDict_AddWatcher(ctypes.c_void_p(note.address))
    except RuntimeError:  # a process has only a few
        return None, None
    atexit.register(ctypes.pythonapi.PyDict_ClearWatcher, number)
    return number, note
