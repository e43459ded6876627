"""The worker process: `python -m eegraph_tune.measure.serve DESCRIPTOR`.

It answers requests from its parent, each a method of Session with its arguments.
"""

import ctypes
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from eegraph_tune.errors import DoesNotFit, TuneError
from eegraph_tune.measure.worker_session import WorkerSession

_PR_SET_PDEATHSIG = 1


class _Parent:
    """The connection to the parent. A thread waits on it, so that a timed loop need not poll."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ended = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def expect(self, seconds: float) -> None:
        self.connection.send(("expect", seconds))

    def loop(self) -> Callable[[], bool]:
        self._ended.clear()
        self.connection.send(("looping", None))
        return self._ended.is_set

    def _listen(self) -> None:
        try:
            while True:
                if request := self.connection.recv_bytes():
                    self.requests.put(request)
                else:
                    self._ended.set()
        finally:  # the parent is gone
            os._exit(0)


def _reply(session: WorkerSession, request: bytes) -> tuple[str, Any]:
    try:
        method, arguments = pickle.loads(request)
        return "result", method(session, *arguments)
    except TuneError as error:
        return "error", error
    except MemoryError as error:
        return "error", DoesNotFit(f"ran out of memory: {error}".rstrip(": "))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return "error", TuneError(f"{type(error).__name__} in {place.name}: {error}")


def main() -> None:
    if sys.platform == "linux":  # covers a hang that never lets the listening thread run
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)
    parent = _Parent(Connection(descriptor))
    session = WorkerSession(parent)
    while True:
        parent.connection.send(_reply(session, parent.requests.get()))


if __name__ == "__main__":
    main()
