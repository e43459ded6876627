"""A sweep: pass over the graphs that are done, tune the rest, and record each as it ends."""

import json
import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.formats import ReadOptions, registry
from eegraph_tune.support import progress
from eegraph_tune.sweep import devices
from eegraph_tune.sweep.folder import Entry, open_folder
from eegraph_tune.sweep.job import JobResult, SweepJob, perform
from eegraph_tune.tune.request import Request

Results = Generator[tuple[SweepJob, JobResult], None, None]
"""Each job with its result, as it ends. Closing the generator drops the unfinished ones."""


@dataclass(frozen=True)
class Swept:
    """What became of one graph, under the name that the user gave it."""

    name: str
    entry: Entry
    recommendations: list[dict[str, Any]]
    notes: list[str]
    exit_status: int = 0
    resumed: bool = False


def sweep(
    graphs: Sequence[Path],
    output: Path,
    reading: ReadOptions,
    request: Request,
    scheduler: str | None = None,
    report: Callable[[Swept], None] = lambda _: None,
) -> list[Swept]:
    """Tune each graph once. `report` hears of each as it ends; the result is in the given order."""
    names = _distinct(graphs)
    if reading.format:
        registry.named(reading.format)
    if scheduler is not None:
        _check_cluster(scheduler)
    swept: dict[Path, Swept] = {}

    with open_folder(output) as folder, progress.step("Tuning the graphs", len(names)) as advance:

        def conclude(job: SweepJob, entry: Entry, exit_status: int, resumed: bool) -> None:
            profile = json.loads((output / entry.profile).read_bytes()) if entry.profile else {}
            found = profile.get("recommendations", []), profile.get("notes", [])
            swept[job.path] = Swept(names[job.path], entry, *found, exit_status, resumed)
            report(swept[job.path])
            advance(1)

        jobs = [SweepJob(path, reading, request) for path in names]
        for job in () if request.fresh else jobs:
            if entry := folder.finished(job):
                conclude(job, entry, 0, True)
        if left := [job for job in jobs if job.path not in swept]:
            results = _run_here(left) if scheduler is None else _run_on_cluster(scheduler, left)
            with closing(results):
                for job, result in results:
                    status = 0 if result.profile else result.exit_status
                    conclude(job, folder.record(job, result), status, False)
    return [swept[path] for path in names]


def _distinct(graphs: Sequence[Path]) -> dict[Path, str]:
    """Each graph's absolute path, with its name as given.

    A link to a file is not followed, since its own name and companions may tell the format.
    """
    names: dict[Path, str] = {}
    for graph in graphs:
        is_readable = os.access(graph, os.F_OK)  # if not, its job will say why
        if str(graph) == "-" or (is_readable and (graph.is_fifo() or graph.is_char_device())):
            raise InputError(f"{graph} is not a file, and a sweep may have to read a graph twice")
        names.setdefault(Path(os.path.realpath(graph.parent), graph.name), str(graph))
    return names


def _run_here(jobs: Sequence[SweepJob]) -> Results:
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


def _check_cluster(address: str) -> None:
    if not address.strip():  # Dask would take this as a wish for a new cluster
        raise InputError("--scheduler needs an address, such as tcp://head:8786")
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask; run: pip install 'eegraph-tune[dask]'")


def _run_on_cluster(address: str, jobs: Sequence[SweepJob]) -> Results:
    """Dask's scheduler gives a lost worker's jobs to another."""
    import distributed

    try:
        with progress.step(f"Connecting to {address}"):
            client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            if not client.nthreads():
                with progress.step("Waiting for a worker to join the cluster"):
                    client.wait_for_workers(1)
            pending: dict[Any, SweepJob] = {client.submit(perform, j, pure=False): j for j in jobs}
            for future in distributed.as_completed(list(pending), loop=client.loop):
                try:
                    result = future.result()
                except distributed.KilledWorker:
                    result = JobResult(error="every worker that took it was lost")
                except Exception as error:
                    if future.status != "error":
                        raise
                    result = JobResult(error=f"its worker failed: {type(error).__name__}: {error}")
                future.release()  # or the loss of its worker would have it computed again
                yield pending.pop(future), result
        except (CancelledError, OSError) as error:
            lost = f"the scheduler at {address} was lost; the same command resumes"
            raise TuneError(lost) from error
