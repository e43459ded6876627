"""Keeps a forked child from waiting for a lock that one of its parent's threads held."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_calls: list[None] = []
_forked_in_a_call = False


@contextmanager
def call_in_progress() -> Iterator[None]:
    """Marks work that takes locks: ours, Numba's or the importer's."""
    if _forked_in_a_call:
        raise NotImplementedError("this process was forked while another thread was in a call")
    _calls.append(None)
    try:
        yield
    finally:
        _calls.pop()


def _after_fork() -> None:
    global _forked_in_a_call
    _forked_in_a_call = bool(_calls)


os.register_at_fork(after_in_child=_after_fork)
