"""One graph's tuning. It runs in a process of its own, here or on a cluster's worker."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eegraph_tune import __version__, formats
from eegraph_tune.errors import TuneError, own_errors
from eegraph_tune.formats import ReadOptions
from eegraph_tune.profiles.profile import as_text, with_notes
from eegraph_tune.support import host
from eegraph_tune.support.files import file_digest
from eegraph_tune.sweep.devices import claim, settle
from eegraph_tune.tune.request import Request

ATTEMPTS = 2
"""A process that dies without an answer is a lost worker, and its job runs again."""

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 10.0


@dataclass(frozen=True)
class SweepJob:
    path: Path
    """Absolute, since a worker has a working folder of its own."""
    reading: ReadOptions
    request: Request
    """Its device is chosen where the job runs, and so is its backend if that is `auto`."""
    version: str = __version__


@dataclass(frozen=True)
class JobResult:
    """A profile's JSON with the digest of each file that was read, or else an error."""

    profile: str | None = None
    inputs: dict[str, str | None] = field(default_factory=dict)
    error: str | None = None
    exit_status: int = 1


def perform(job: SweepJob, stop: threading.Event | None = None) -> JobResult:
    """Tune the graph on a free device of this host. Setting `stop` ends the attempt."""
    if job.version != __version__:
        return JobResult(error=f"a worker has eegraph-tune {__version__}, not {job.version}")
    stop = stop or threading.Event()
    for _ in range(ATTEMPTS):
        status, answer, last_words = _attempt(job, stop)
        if status == 0:
            return pickle.loads(answer)
        if stop.is_set():
            break
    cause = signal.strsignal(-status) if status < 0 else f"status {status}"
    return JobResult(error=": ".join([f"the process that tunes it died ({cause})", *last_words]))


def _attempt(job: SweepJob, stop: threading.Event) -> tuple[int, bytes, list[str]]:
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=answer,
            stderr=log,
            env=host.child_environment(),
            start_new_session=True,
        )
        assert child.stdin
        with suppress(BrokenPipeError), child.stdin:  # closing its input tells it to stop
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            while child.poll() is None and not stop.wait(_POLL_SECONDS):
                pass
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        child.kill()
        answer.seek(0)
        log.seek(max(0, log.seek(0, os.SEEK_END) - 400))
        return child.wait(), answer.read(), log.read().decode(errors="replace").splitlines()[-1:]


def _tune(job: SweepJob) -> JobResult:
    from eegraph_tune.tune.pipeline import recommend

    # Reading waits for the claim too: it would disturb another job's trials on the CPU, and hold
    # a graph in memory for every job that waits.
    with claim(settle(job.request.engine)) as engine:
        before = file_digest(job.path)  # so that a change from now on is seen by the next sweep
        loaded = formats.load(job.path, job.reading)
        inputs = {str(p): before if p == job.path else file_digest(p) for p in loaded.inputs}
        inputs |= {str(path): file_digest(path) for path in job.request.by_vertex.values()}
        profile = recommend(loaded.graph, str(job.path), replace(job.request, engine=engine))
    return JobResult(as_text(with_notes(profile, loaded.notes)), inputs)


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def serve() -> None:
    """The job's process: it reads the job from standard input, and writes the result to standard
    output. It stops when its input closes, so it never outlasts the sweep or the worker."""
    job = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # whatever a library prints must stay out of the answer
        try:
            with own_errors():
                result = _tune(job)
        except TuneError as error:
            result = JobResult(error=str(error), exit_status=error.exit_status)
        except Exception as error:
            result = JobResult(error=f"{type(error).__name__}: {error}")
        pickle.dump(result, answer)
