"""Pools whose workers do not outlive a parent that was killed."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

_POLL_SECONDS = 0.2


def in_processes(workers: int, tasks: Iterable[Any]) -> Iterator[Any]:
    """The results of joblib's `delayed` tasks, in order."""
    from joblib import Parallel

    ending = {"initializer": end_with_parent, "initargs": (os.getpid(),)}
    return Parallel(workers, backend="loky", return_as="generator", **ending)(tasks)


def end_with_parent(parent: int) -> None:
    """A pool's initializer. `parent` is given, since it may be gone before the worker starts."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
