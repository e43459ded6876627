"""Runs jobs on a Dask cluster, whose scheduler gives a lost worker's jobs to another."""

from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from importlib.util import find_spec
from typing import Any

from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.support import progress
from eegraph_tune.sweep.job import JobResult, SweepJob, perform


def check(address: str) -> None:
    if not address.strip():  # Dask would take this as a wish for a new cluster
        raise InputError("--scheduler needs an address, such as tcp://head:8786")
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask; run: pip install 'eegraph-tune[dask]'")


def run(
    address: str, jobs: Sequence[SweepJob]
) -> Generator[tuple[SweepJob, JobResult], None, None]:
    """Yield each job once, as it ends. Closing the generator drops those that have not begun."""
    from distributed import Client, KilledWorker, as_completed

    try:
        with progress.step(f"Connecting to {address}"):
            client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            if not client.nthreads():
                with progress.step("Waiting for a worker to join the cluster"):
                    client.wait_for_workers(1)
            pending: dict[Any, SweepJob] = {client.submit(perform, j, pure=False): j for j in jobs}
            for future in as_completed(list(pending), loop=client.loop):
                try:
                    result = future.result()
                except KilledWorker:
                    result = JobResult(error="every worker that took it was lost")
                except Exception as error:
                    if future.status != "error":
                        raise
                    result = JobResult(error=f"its worker failed: {type(error).__name__}: {error}")
                future.release()  # or the loss of its worker would have it computed again
                yield pending.pop(future), result
        except (CancelledError, OSError) as error:
            raise TuneError(
                f"the scheduler at {address} was lost; the same command resumes"
            ) from error
