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
from concurrent.futures import Future, ThreadPoolExecutor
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
_CHUNK = 1 << 16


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
        timing, check = self.program.pattern, self.program.answer
        patterns = [one for one in (timing, check and check.pattern) if one]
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
        if timing is None or self.program.unit is None:
            return ProgramRun(seconds, seconds, answer)
        if timing not in found:
            raise ProgramFailed(f"no line of its output matches `time.pattern`{words}")
        return ProgramRun(_number(found[timing]) * UNITS[self.program.unit], seconds, answer)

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


def _follow(
    streams: selectors.BaseSelector,
    ended: Future[float],
    deadline: float,
) -> bool:
    """Read the output until the program has ended. False if the deadline comes first."""
    while not ended.done():
        if perf_counter() > deadline:
            return False
        if streams.get_map():
            _read(streams)
        else:
            with suppress(TimeoutError):
                ended.result(_POLL_SECONDS)
    last = perf_counter() + _DRAIN_SECONDS
    while streams.get_map() and _read(streams) and perf_counter() < last:
        pass
    for key in streams.get_map().values():
        key.data.feed(b"")
    return True


def _read(streams: selectors.BaseSelector) -> bool:
    ready = streams.select(_POLL_SECONDS)
    for key, _ in ready:
        chunk = os.read(key.fd, _CHUNK)
        key.data.feed(chunk)
        if not chunk:
            streams.unregister(key.fileobj)
    return bool(ready)


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 1e-15 < number < 1e18:
        raise ProgramFailed(f"`time.pattern` found {text[:40]!r}, which is not a time above 0")
    return number


LONGEST_LINE = 1 << 16

_TAIL_BYTES = 1000
_LAST_LINES = 3


class Output:
    """One stream. `found` has the group of each pattern's last match."""

    def __init__(self, patterns: Sequence[re.Pattern[str]]) -> None:
        self.found: dict[re.Pattern[str], str] = {}
        self._patterns = patterns
        self._tail = self._unfinished = b""

    def feed(self, chunk: bytes) -> None:
        """An empty chunk is the end of the stream."""
        self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
        if not self._patterns:
            return
        pending = self._unfinished + chunk
        end = max(pending.rfind(b"\n"), pending.rfind(b"\r")) + 1 if chunk else len(pending)
        self._unfinished = pending[end:][-LONGEST_LINE:]
        lines = pending[:end].decode(errors="backslashreplace").splitlines()
        for pattern in self._patterns:
            if matches := next(filter(None, map(pattern.findall, reversed(lines))), None):
                self.found[pattern] = matches[-1]

    @property
    def last_words(self) -> str:
        """As one line that is safe to show in a terminal."""
        lines = [line.strip() for line in self._tail.decode(errors="replace").splitlines()]
        return printable(" | ".join([line for line in lines if line][-_LAST_LINES:]))
