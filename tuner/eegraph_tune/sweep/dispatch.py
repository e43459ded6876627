"""A sweep: pass over the graphs that are done, tune the rest, and record each as it ends."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eegraph_tune.errors import InputError
from eegraph_tune.formats import ReadOptions, registry
from eegraph_tune.support import progress
from eegraph_tune.sweep import cluster, devices
from eegraph_tune.sweep.folder import Entry, open_folder
from eegraph_tune.sweep.job import JobResult, SweepJob, perform
from eegraph_tune.tune.request import Request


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
        cluster.check(scheduler)
    swept: dict[Path, Swept] = {}

    with open_folder(output) as folder, progress.step("Tuning the graphs", len(names)) as advance:

        def conclude(job: SweepJob, entry: Entry, exit_status: int, resumed: bool) -> None:
            profile = folder.profile(entry) if entry.profile else {}
            found = profile.get("recommendations", []), profile.get("notes", [])
            swept[job.path] = Swept(names[job.path], entry, *found, exit_status, resumed)
            report(swept[job.path])
            advance(1)

        jobs = [SweepJob(path, reading, request) for path in names]
        for job in () if request.fresh else jobs:
            if entry := folder.finished(job):
                conclude(job, entry, 0, True)
        if left := [job for job in jobs if job.path not in swept]:
            results = _run_here(left) if scheduler is None else cluster.run(scheduler, left)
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
        if str(graph) == "-" or _is_stream(graph):
            raise InputError(f"{graph} is not a file, and a sweep may have to read a graph twice")
        names.setdefault(Path(os.path.realpath(graph.parent), graph.name), str(graph))
    return names


def _is_stream(path: Path) -> bool:
    try:
        return path.is_fifo() or path.is_char_device()
    except OSError:  # its job will say why it cannot be read
        return False


def _run_here(jobs: Sequence[SweepJob]) -> Generator[tuple[SweepJob, JobResult], None, None]:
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
