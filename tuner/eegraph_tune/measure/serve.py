"""The worker process: `python -m eegraph_tune.measure.serve DESCRIPTOR [mps]`.

It answers requests from its parent, each a method of Bench with its arguments.
Under MPS it never ends in mid-kernel: SIGTERM, or its parent's death, ends it after the kernel.
"""

import ctypes
import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from eegraph_tune.errors import DoesNotFit, TuneError
from eegraph_tune.measure import mps
from eegraph_tune.measure.bench import Bench, Link

_PR_SET_PDEATHSIG = 1
_LEAST_PATIENCE_SECONDS = 10.0


class _Parent(Link):
    """The connection to the parent. A thread waits on it, so that a timed loop need not poll."""

    def __init__(self, connection: Connection, under_mps: bool) -> None:
        self.connection = connection
        self._under_mps, self._expected = under_mps, 0.0
        self.requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ended = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def expect(self, seconds: float) -> None:
        self._expected = seconds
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
            if self._under_mps:
                os.kill(os.getpid(), signal.SIGTERM)
                time.sleep(self._expected + _LEAST_PATIENCE_SECONDS)
            os._exit(0)


def _reply(bench: Bench, request: bytes) -> tuple[str, Any]:
    try:
        method, arguments = pickle.loads(request)
        return "result", method(bench, *arguments)
    except TuneError as error:
        return "error", error
    except MemoryError as error:
        return "error", DoesNotFit(f"ran out of memory: {error}".rstrip(": "))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return "error", TuneError(f"{type(error).__name__} in {place.name}: {error}")


def _leave(*_: object) -> None:
    """Python runs this in the main thread between two calls, so nothing more is launched."""
    mps.drain()
    os._exit(0)


def main() -> None:
    gc.set_threshold(50_000)  # as in the command: imports would set off many collections
    descriptor, under_mps = int(sys.argv[1]), "mps" in sys.argv[2:]
    if under_mps:
        signal.signal(signal.SIGTERM, _leave)
    elif sys.platform == "linux":  # covers a hang that never lets the listening thread run
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    os.set_inheritable(descriptor, False)
    parent = _Parent(Connection(descriptor), under_mps)
    bench = Bench(parent)
    while True:
        parent.connection.send(_reply(bench, parent.requests.get()))


if __name__ == "__main__":
    main()
