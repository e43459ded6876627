"""A pool of threads that may be kept across a fork."""

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any


class ForkSafeExecutor:
    """A forked child inherits an executor but none of its threads, so each process has its own."""

    def __init__(self, threads: int, name: str) -> None:
        new = partial(ThreadPoolExecutor, threads, name)
        self._by_process: dict[int, ThreadPoolExecutor] = defaultdict(new)

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future:
        return self._by_process[os.getpid()].submit(job, *arguments)

    def shutdown(self) -> None:
        self._by_process[os.getpid()].shutdown()
