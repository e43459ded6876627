"""Notices other work on the card or the CPU, which spoils timings.

Each watch is asked about the time since it last answered. A process that only exists is no
interference.
"""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Protocol

from eegraph_tune.measure.energy.nvml import Card
from eegraph_tune.support import host

IGNORE_CPU = "EEGRAPH_TUNE_IGNORE_CPU_LOAD"
PROC = Path("/proc")

_BUSY_PERCENT = 10
"""Of the card's time. A desktop at rest takes less."""
_LONGEST_SAMPLE_SECONDS = 1.0
"""NVML's utilisation covers the last whole sample period, which is 1/6 s to 1 s."""
_POLL_SECONDS = 0.02
_PAUSE_EVERY_SECONDS = 20.0

_FREE_SHARE = 0.75
"""The CPU is busy if others leave less than this share of the cores that trials need."""
_CORES_BESIDE_A_GPU = 4
_SHORTEST_SPAN_SECONDS = 0.2
"""The kernel counts CPU time in ticks of 10 ms, so a shorter span says little."""


class OwnProcesses(Protocol):
    @property
    def pid(self) -> int | None:
        """Of the worker that is running, if one is."""

    @property
    def pids(self) -> list[int]:
        """Of every worker so far."""


class CardWatch:
    """Call it only while none of our work is on the card."""

    name = "GPU"

    def __init__(self, card: Card, own: OwnProcesses) -> None:
        self._card, self._own = card, own
        self._had_company = False
        self._answered = 0.0
        self.busy = False
        """The last answer."""
        self.look(must_answer=True)

    def look(self, must_answer: bool) -> bool | None:
        """Whether others have worked since the last answer. None if telling would take a pause."""
        listed, pid = self._card.processes(), self._own.pid
        # Where even our worker is not listed, as under WSL, the list says nothing.
        company = listed is None or len(listed) != (1 if pid else 0)
        if not (company or self._had_company):
            busy = False
        elif (percent := self._others_percent(listed)) is not None:
            busy = percent >= _BUSY_PERCENT
        elif not self._card_is_working():
            busy = False
        elif must_answer or time.time() - self._answered >= _PAUSE_EVERY_SECONDS:
            busy = self._works_on_without_us()
        else:
            self._had_company = True
            return None
        # The whole card's figure is of one moment, so a span counts if either end was busy.
        was_busy, self.busy = self.busy, busy
        self._had_company, self._answered = company, time.time()
        return was_busy or busy

    def _others_percent(self, listed: list[int] | None) -> float | None:
        """None unless NVML tells our work from theirs.

        In a container it has other ids for our processes, and under MPS all work is the server's.
        Before the first answer, its samples may be of a run that has just ended.
        """
        if not self._answered or self._own.pid not in (listed or ()) or self._card.mps_clients():
            return None
        by_process = defaultdict(list)
        for pid, percent in self._card.utilisation_by_process(self._answered):
            by_process[pid].append(percent)
        others = (fmean(found) for pid, found in by_process.items() if pid not in self._own.pids)
        return sum(others) if by_process else None

    def _card_is_working(self) -> bool:
        return (self._card.utilisation() or 0) >= _BUSY_PERCENT

    def _works_on_without_us(self) -> bool:
        """Wait for our own work to pass out of the card's utilisation."""
        end = time.time() + 2 * _LONGEST_SAMPLE_SECONDS + _POLL_SECONDS
        while self._card_is_working():
            if time.time() > end:
                return True
            time.sleep(_POLL_SECONDS)
        return False


class _CpuTimes(NamedTuple):
    moment: float
    cores: int
    others: float
    """Seconds that those cores have spent on anything but this process and its children."""


class CpuWatch:
    """Watches the cores that this process may run on. It needs Linux's /proc."""

    name = "CPU"

    def __init__(self, on_gpu: bool, own: OwnProcesses) -> None:
        self._own = own
        self._needed = min(host.cores(), _CORES_BESIDE_A_GPU) if on_gpu else host.cores()
        self._last = None if os.environ.get(IGNORE_CPU) else self._times()
        self.busy = False
        """The last answer."""

    def look(self, must_answer: bool) -> bool | None:
        """Whether others have taken cores that trials need since the last answer."""
        before, now = self._last, self._last and self._times()
        if before and now and (span := now.moment - before.moment) >= _SHORTEST_SPAN_SECONDS:
            free = now.cores - (now.others - before.others) / span
            self._last, self.busy = now, free < _FREE_SHARE * self._needed
        return self.busy

    def _times(self) -> _CpuTimes | None:
        try:
            rows = [line.split() for line in (PROC / "stat").read_text().splitlines()]
        except OSError:
            return None
        allowed = {f"cpu{core}" for core in os.sched_getaffinity(0)}
        # Columns 4 and 5 are idle. Column 8 is what a hypervisor gave to other machines.
        ticks = sum(int(n) for row in rows if row[0] in allowed for n in row[1:4] + row[6:9])
        ticks -= sum(_ticks_of(pid) for pid in (os.getpid(), self._own.pid) if pid)
        return _CpuTimes(time.monotonic(), len(allowed), ticks / os.sysconf("SC_CLK_TCK"))


def _ticks_of(pid: int) -> int:
    """The user and system time of a process, and of the children that it has waited for."""
    with suppress(OSError):
        after_name = (PROC / str(pid) / "stat").read_bytes().rpartition(b")")[2].split()
        return sum(map(int, after_name[11:15]))
    return 0
