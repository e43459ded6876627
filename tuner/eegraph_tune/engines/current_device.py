"""Gives a caller's thread its current GPU back, so that its own CUDA work does not move to ours."""

from collections.abc import Callable
from contextvars import ContextVar

_restorers: ContextVar[list[Callable[[], None]]] = ContextVar("restorers")


class Preserved:
    """A block after which the thread's current device is the one that it had before."""

    def __enter__(self) -> None:
        self._restorers: list[Callable[[], None]] = []
        self._token = _restorers.set(self._restorers)

    def __exit__(self, *_: object) -> None:
        _restorers.reset(self._token)
        if self._restorers:
            self._restorers[0]()


def on_return(restore: Callable[[], None]) -> None:
    """A device calls this as it takes another's place. Outside `Preserved` it has no effect."""
    _restorers.get([]).append(restore)
