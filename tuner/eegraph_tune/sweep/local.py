"""Runs jobs on this machine, one at a time for each device."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from eegraph_tune.sweep import devices
from eegraph_tune.sweep.job import JobResult, SweepJob, perform


def run(jobs: Sequence[SweepJob]) -> Generator[tuple[SweepJob, JobResult], None, None]:
    """Yield each job once, as it ends. Closing the generator stops those that have not."""
    stop = threading.Event()
    pool = ThreadPoolExecutor(devices.count(jobs[0].request.engine))
    try:
        pending = {pool.submit(perform, job, stop): job for job in jobs}
        for future in as_completed(pending):
            yield pending.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop.set()
        pool.shutdown()
