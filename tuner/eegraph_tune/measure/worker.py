"""The parent's handle on the worker process, which is replaced after a crash or a hang."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from eegraph_tune.engines.base import Engine, EngineOptions, Resource
from eegraph_tune.errors import CannotMeasure, CutOff, InputError, ProgramFailed, TuneError
from eegraph_tune.formats import native
from eegraph_tune.graph.csr import Graph
from eegraph_tune.measure import mps
from eegraph_tune.measure.bench import Bench, Opener
from eegraph_tune.support import host

Result = TypeVar("Result")
Seen = TypeVar("Seen")

GRACE_SECONDS = 10.0
"""How long past its own estimate the worker may stay silent."""

_FIRST_WORD_SECONDS = 300.0


@dataclass
class _Process:
    child: subprocess.Popen[bytes]
    connection: Connection
    output: IO[bytes]
    loaded: set[str] = field(default_factory=set)
    opened: bool = False
    posted: bool = False
    """The reply to a request has yet to be read."""


class Worker(Resource):
    """Calls the methods of a Bench in another process.

    The engine's errors are raised here. Any that may have spoiled it also ends the process, and
    the next call starts another.
    """

    def __init__(self, opener: Opener, options: EngineOptions) -> None:
        self._opener = opener
        self._options = options
        self._graphs: dict[str, Graph] = {}
        self._guests: Sequence[Engine] = ()
        self._process: _Process | None = None
        self._silence = _FIRST_WORD_SECONDS
        self._under_mps = options.on_gpu and mps.in_use()
        self.pids: list[int] = []
        """Of every process so far."""

    @property
    def pid(self) -> int | None:
        return self._process.child.pid if self._process else None

    def share(self, fingerprint: str, graph: Graph) -> None:
        """Make a graph known to this worker and to those that replace it."""
        self._graphs.setdefault(fingerprint, graph)

    def reopen(self, options: EngineOptions) -> None:
        """Go on with other options, in the same process."""
        if options != self._options:
            self.call(Bench.reopen, self._opener, options)
            self._options = options

    def admit(self, guests: Sequence[Engine], opener: Opener | None = None) -> None:
        """Add these engines. With another `opener`, a new process opens that instead."""
        self._guests = guests
        if opener:
            self.close()
            self._opener = opener
        elif self._process:
            self.call(Bench.admit, guests)

    def launch(self) -> Self:
        """Start the process and its imports, but not the engine, and do not wait."""
        self._post(self._running(), Bench.warm_up, self._opener, self._options)
        return self

    def post(self, method: Callable[..., None], *arguments: object) -> None:
        """Do not wait for the method. The next call does, and raises any error that it met."""
        self._post(self._ready(), method, *arguments)

    def call(self, method: Callable[..., Result], *arguments: object) -> Result:
        return self._ask(self._ready(), method, *arguments)

    def watch(
        self, observe: Callable[[], Seen], method: Callable[..., Result], *arguments: object
    ) -> tuple[Result, Seen]:
        """Run `observe` here while a method loops there, and end the loop when it returns."""
        process = self._ready()
        self._ask(process, method, *arguments)
        try:
            seen = observe()
        except BaseException:
            self.close()
            raise
        with suppress(OSError):  # a death is reported by the read that follows
            process.connection.send_bytes(b"")
        return self._receive(process), seen

    def close(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        try:
            if self._under_mps:  # it ends by itself once its kernel has
                process.child.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.child.wait(self._silence + GRACE_SECONDS)
        finally:
            if process.child.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.child.pid, signal.SIGKILL)  # with any compiler it started
            process.child.wait()
            process.connection.close()
            process.output.close()

    def _running(self) -> _Process:
        if self._process is None:
            self._process = _spawn(self._under_mps)
            self.pids.append(self._process.child.pid)
        return self._process

    def _ready(self) -> _Process:
        try:
            process = self._running()
            if process.posted:
                process.posted = False
                self._receive(process)
            if not process.opened:
                self._ask(process, Bench.open, self._opener, self._options)
                if self._guests:
                    self._ask(process, Bench.admit, self._guests)
                process.opened = True
            for fingerprint in self._graphs.keys() - process.loaded:
                self._load(process, fingerprint)
        except TuneError as error:
            self.close()
            failure = CannotMeasure(f"the {self._options.backend} engine cannot start: {error}")
            failure.exit_status = error.exit_status
            raise failure from error
        return process

    def _load(self, process: _Process, fingerprint: str) -> None:
        graph = self._graphs[fingerprint]
        if graph.path:
            self._ask(process, Bench.load, fingerprint, graph.path)
        else:  # the worker's map outlasts the file's name, so no file is left behind
            with tempfile.TemporaryDirectory(prefix="eegraph-tune-") as folder:
                path = Path(folder, "graph.bin")
                native.write(graph, path)
                self._ask(process, Bench.load, fingerprint, path)
        process.loaded.add(fingerprint)

    def _ask(self, process: _Process, method: Callable[..., Result], *arguments: object) -> Result:
        self._post(process, method, *arguments)
        process.posted = False
        return self._receive(process)

    def _post(self, process: _Process, method: Callable[..., object], *arguments: object) -> None:
        self._silence, process.posted = _FIRST_WORD_SECONDS, True
        with suppress(OSError):  # a death is reported by the read that follows
            process.connection.send((method, arguments))

    def _receive(self, process: _Process) -> Any:
        """Wait for a result, or for the word that a loop has begun."""
        content: Any
        while True:
            limit = self._silence + GRACE_SECONDS
            try:
                heard = process.connection.poll(limit)
                kind, content = process.connection.recv() if heard else ("silence", None)
            except (EOFError, OSError):
                kind, content = "error", TuneError(_cause_of_death(process))
            if kind == "silence":
                self._silence = 0
                kind, content = "error", TuneError(f"the worker hung: no answer in {limit:.0f} s")
            if kind == "expect":
                self._silence = content
            elif kind != "error":
                return content
            else:
                if not isinstance(content, CutOff | InputError | ProgramFailed):
                    self.close()
                raise content


def _spawn(under_mps: bool) -> _Process:
    ours, theirs = Pipe()
    output = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
    arguments = [str(theirs.fileno()), *(["mps"] if under_mps else [])]
    with theirs:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "eegraph_tune.measure.serve", *arguments],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=host.child_environment(),
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
    return _Process(child, ours, output)


def _cause_of_death(process: _Process) -> str:
    try:
        status = process.child.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        return "the worker broke its connection"
    if status == -signal.SIGKILL:
        cause = "the worker was killed, most likely for lack of memory"
    elif status < 0:
        cause = f"the worker crashed ({signal.strsignal(-status)})"
    else:
        cause = f"the worker exited with status {status}"
    process.output.seek(max(0, process.output.seek(0, os.SEEK_END) - 400))
    last_words = process.output.read().decode(errors="replace").strip().splitlines()[-1:]
    return ": ".join([cause, *last_words])
