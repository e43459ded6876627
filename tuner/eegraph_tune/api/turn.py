"""Makes a prepared graph's callers take turns, and refuses one whose turn could never come."""

import os
import threading

from eegraph_tune.errors import InputError
from eegraph_tune.support import progress


class Turn:
    """A lock that raises InputError where it would wait for ever."""

    def __init__(self) -> None:
        self._lock, self._process = threading.Lock(), os.getpid()
        self._display: progress.Display | None = None
        """Where the holder reports its progress."""

    @property
    def is_inherited(self) -> bool:
        return os.getpid() != self._process

    def __enter__(self) -> None:
        if self.is_inherited:
            raise InputError(
                "a prepared graph cannot be used in a forked child, which has neither its threads "
                "nor its GPU; call prepare in the child"
            )
        if self._display in progress.waiting_displays():
            raise InputError(
                "a progress callback cannot use the prepared graph whose query it reports on; "
                "prepare another for it"
            )
        self._lock.acquire()
        self._display = progress.current_display()

    def __exit__(self, *_: object) -> None:
        self._display = None
        self._lock.release()
