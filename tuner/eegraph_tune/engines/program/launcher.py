"""Runs the user's program once: with no shell, in a process group that never outlasts the run."""

import math
import os
import re
import selectors
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from eegraph_tune.engines.base import Resource
from eegraph_tune.engines.program import guard
from eegraph_tune.engines.program.program import UNITS, Program
from eegraph_tune.errors import CutOff, OutOfTime, ProgramFailed
from eegraph_tune.support.text import printable

_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 1.0
"""How long to read on after the end. Only a process that left the group can hold the pipes."""
_CHUNK = _LONGEST_LINE = 1 << 16
_TAIL_BYTES, _LAST_LINES = 1000, 3


@dataclass(frozen=True)
class ProgramRun:
    seconds: float
    """What the program reported, if its file has a pattern; else the same as `process_seconds`."""
    process_seconds: float
    answer: str | None = None
    """What the answer's pattern found, if there is one and it matched."""


def _start_guard(*folders: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", guard.__file__, *folders],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, which is removed even if the tuner is killed."""
    folder = tempfile.mkdtemp(prefix="eegraph-tune-")
    with _start_guard(folder):
        yield Path(folder)


class Launcher(Resource):
    def __init__(self, program: Program, environment: Mapping[str, str]) -> None:
        self.program = program
        self._environment = environment
        self._waiter = ThreadPoolExecutor(1)
        self._guard = _start_guard()

    def close(self) -> None:
        self._guard.communicate()
        self._waiter.shutdown()

    def run(self, arguments: Sequence[str], limit: float) -> ProgramRun:
        """Raises ProgramFailed, or CutOff if a `limit` under the program's own is reached."""
        timing, check = self.program.time, self.program.answer
        patterns = [one.pattern for one in (timing, check) if one]
        out, err = Output(patterns), Output(patterns)
        began = perf_counter()
        with self._start(arguments) as child, selectors.DefaultSelector() as streams:
            try:
                self._entrust(child.pid)
                ended = self._waiter.submit(_wait, child)
                assert child.stdout and child.stderr
                streams.register(child.stdout, selectors.EVENT_READ, out)
                streams.register(child.stderr, selectors.EVENT_READ, err)
                in_time = _follow(streams, ended, began + limit)
            finally:
                guard.end_group(child.pid)
                self._entrust(0)
        words = err.last_words or out.last_words
        words = f": {words}" if words else ""
        if not in_time:
            late = CutOff if limit < self.program.time_limit else OutOfTime
            raise late(f"reached the time limit of {limit:g} s{words}")
        if child.returncode < 0:
            raise ProgramFailed(f"ended by a signal ({signal.strsignal(-child.returncode)}){words}")
        if child.returncode:
            raise ProgramFailed(f"exited with status {child.returncode}{words}")
        seconds = ended.result() - began
        found = err.found | out.found
        answer = found.get(check.pattern) if check else None
        if timing is None:
            return ProgramRun(seconds, seconds, answer)
        if timing.pattern not in found:
            raise ProgramFailed(f"no line of its output matches `time.pattern`{words}")
        return ProgramRun(_number(found[timing.pattern]) * UNITS[timing.unit], seconds, answer)

    def _start(self, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.program.folder,
                env=self._environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ProgramFailed(f"{arguments[0]} cannot be started: {error.strerror}") from error

    def _entrust(self, group: int) -> None:
        assert self._guard.stdin
        with suppress(BrokenPipeError):  # someone has ended the guard, which is only a fallback
            self._guard.stdin.write(b"%d\n" % group)


def _wait(child: subprocess.Popen[bytes]) -> float:
    """The moment at which the program ended. Whatever it left running ends with it."""
    child.wait()
    moment = perf_counter()
    guard.end_group(child.pid)
    return moment


def _follow(streams: selectors.BaseSelector, ended: Future[float], deadline: float) -> bool:
    """Read the output until the program has ended. False if the deadline comes first."""
    while streams.get_map():
        has_ended, ready = ended.done(), streams.select(_POLL_SECONDS)
        for key, _ in ready:
            key.data.feed(chunk := os.read(key.fd, _CHUNK))
            if not chunk:
                streams.unregister(key.fileobj)
        last = ended.result() + _DRAIN_SECONDS if has_ended else deadline
        if (has_ended and not ready) or perf_counter() > last:
            break
    for key in streams.get_map().values():
        key.data.feed(b"")
    return bool(wait([ended], max(0, deadline - perf_counter())).done)


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 1e-15 < number < 1e18:
        raise ProgramFailed(f"`time.pattern` found {text[:40]!r}, which is not a time above 0")
    return number


class Output:
    """One stream. `found` has the group of each pattern's last match."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.found: dict[str, str] = {}
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._tail = self._unfinished = b""

    def feed(self, chunk: bytes) -> None:
        """An empty chunk is the end of the stream."""
        self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
        if not self._patterns:
            return
        pending = self._unfinished + chunk
        end = max(pending.rfind(b"\n"), pending.rfind(b"\r")) + 1 if chunk else len(pending)
        self._unfinished = pending[end:][-_LONGEST_LINE:]
        lines = pending[:end].decode(errors="backslashreplace").splitlines()
        for pattern in self._patterns:
            if matches := next(filter(None, map(pattern.findall, reversed(lines))), None):
                self.found[pattern.pattern] = matches[-1]

    @property
    def last_words(self) -> str:
        """As one line that is safe to show in a terminal."""
        lines = [line.strip() for line in self._tail.decode(errors="replace").splitlines()]
        return printable(" | ".join([line for line in lines if line][-_LAST_LINES:]))
