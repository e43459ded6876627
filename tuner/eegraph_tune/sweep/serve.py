"""The process that tunes one graph: `python -m eegraph_tune.sweep.serve`.

It reads a job from standard input and writes the result to standard output. It stops when its
input closes, so it never outlasts the sweep or the worker that started it.
"""

import os
import pickle
import signal
import sys
import threading
from dataclasses import replace

from eegraph_tune import formats
from eegraph_tune.errors import TuneError
from eegraph_tune.profiles.profile import as_text, with_notes
from eegraph_tune.support.files import file_digest
from eegraph_tune.sweep.devices import claim, settle
from eegraph_tune.sweep.job import JobResult, SweepJob
from eegraph_tune.tune.pipeline import recommend


def tune(job: SweepJob) -> JobResult:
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


def main() -> None:
    job = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # whatever a library prints must stay out of the answer
        try:
            result = tune(job)
        except TuneError as error:
            result = JobResult(error=str(error), exit_status=error.exit_status)
        except MemoryError:
            result = JobResult(error="the host ran out of memory")
        except Exception as error:
            result = JobResult(error=f"{type(error).__name__}: {error}")
        pickle.dump(result, answer)


if __name__ == "__main__":
    main()
