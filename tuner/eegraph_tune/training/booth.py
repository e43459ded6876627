"""Runs a Studio in a process of its own, a whole job a request.

So the meter's polling never holds up a timed loop, and a spoilt CUDA context costs one job.
"""

import multiprocessing
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any

from eegraph_tune.engines.base import Resource
from eegraph_tune.errors import TuneError
from eegraph_tune.measure.records import Power
from eegraph_tune.measure.worker_session import Opener
from eegraph_tune.search.budget import Budget
from eegraph_tune.training.recorder import Recorder

_POLL_SECONDS = 0.003


class Booth(Resource):
    """`window` meters for the studio. The process starts on demand, and again after a failure."""

    def __init__(self, opener: Opener, backend: str) -> None:
        self.window: Callable[[float], Power | None] = lambda _: None
        self._opening = opener, backend
        self._process: multiprocessing.process.BaseProcess | None = None

    def begin(self, job: Callable[..., Any], *arguments: Any) -> None:
        """Start a method of Studio."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs, *self._opening))
            self._process.start()
            theirs.close()
        self._pipe.send((job, arguments))

    def result(self, budget: Budget) -> Any:
        """Raises TuneError if the job failed or outlasted the budget."""
        reason = "it ran out of time"
        try:
            while self._pipe.poll(budget.left):
                kind, content = self._pipe.recv()
                if kind == "done":
                    return content
                if kind == "failed":
                    reason = content
                    break
                self._pipe.send(self.window(content))
        except (EOFError, OSError):
            reason = "the recording process died"
        self.close()
        raise TuneError(reason)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            self._pipe.close()
            process.join(0.5)
            process.kill()
            process.join()


def _serve(pipe: Connection, opener: Opener, backend: str) -> None:
    def watch(seconds: float, work: Callable[[], object]) -> Power | None:
        pipe.send(("window", seconds))
        while not pipe.poll():
            until = perf_counter() + _POLL_SECONDS
            while perf_counter() < until:
                work()
        return pipe.recv()

    try:
        studio = Recorder(opener, backend, watch)
        while True:
            job, arguments = pipe.recv()
            pipe.send(("done", job(studio, *arguments)))
    except (EOFError, BrokenPipeError, KeyboardInterrupt):
        return
    except Exception:
        pipe.send(("failed", traceback.format_exc(limit=-3)))
