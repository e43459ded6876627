"""Runs work that releases the GIL (NumPy, or Numba with `nogil=True`) on every core."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from eegraph_tune.support import host, progress

Task = TypeVar("Task")
Result = TypeVar("Result")

BLOCK = 1 << 20
"""Items a task: enough to hide Python's overhead, few enough to stay in cache."""


def spans(count: int, size: int | None = None) -> list[slice]:
    """Cut 0..count into consecutive slices of `size` items, by default `BLOCK`."""
    size = size or BLOCK
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def each(
    work: Callable[[Task], Result], tasks: Sequence[Task], description: str | None = None
) -> list[Result]:
    """The results of `work` on every task, in order. Tasks also start in order.

    With a description, more than one task shows as a progress step.
    """
    if len(tasks) <= 1:
        return [work(task) for task in tasks]
    if description is None:
        return _in_threads(work, tasks, lambda _: None)
    with progress.step(description, len(tasks)) as advance:
        return _in_threads(work, tasks, advance)


def each_as_made(work: Callable[[Task], object], tasks: Iterable[Task]) -> None:
    """Like `each`, for tasks that this thread makes one by one. Few wait at a time."""
    with ThreadPoolExecutor(host.cores()) as pool:
        running: deque[Future[object]] = deque()
        try:
            for task in tasks:
                running.append(pool.submit(work, task))
                if len(running) > host.cores():
                    running.popleft().result()
        finally:  # an earlier task's error comes before that of making a later one
            for job in running:
                job.result()


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view, so that Numba compiles a kernel once for mapped and private arrays."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _in_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], advance: progress.Advance
) -> list[Result]:
    pool = ThreadPoolExecutor(min(host.cores(), len(tasks)))
    try:
        results = []
        for result in pool.map(work, tasks):
            results.append(result)
            advance(1)
        return results
    finally:
        pool.shutdown(cancel_futures=True)  # an error or Ctrl-C waits only for running tasks
