"""Lets cooperative kernels run together only if the card can hold all their blocks at once.

Their blocks wait for each other, so two kernels that were each only partly resident would hang.
"""

import threading
from dataclasses import dataclass

from eegraph_tune.engines.cuda.device import Grid


@dataclass(frozen=True, eq=False)
class Claim:
    """One runner's cooperative kernel."""

    kernel: int
    grid: Grid
    resident: int
    """How many of its blocks one multiprocessor holds."""


class Admission:
    """Claims are admitted in order of arrival, so that small grids cannot starve a large one."""

    def __init__(self, multiprocessors: int) -> None:
        self._multiprocessors, self._claims = multiprocessors, list[Claim]()
        self._lock = threading.Lock()
        self._left = threading.Condition(self._lock)

    def enter(self, claim: Claim) -> None:
        """Wait for room. Call `leave` once the kernel has ended, and also if this raises."""
        with self._lock:
            self._claims.append(claim)
            while self._claims[0] is not claim and not self._has_room(claim):
                self._left.wait()

    def leave(self, claim: Claim) -> None:
        with self._lock:
            if claim in self._claims:
                self._claims.remove(claim)
            if self._claims:
                self._left.notify_all()

    def _has_room(self, claim: Claim) -> bool:
        """Equal blocks pack exactly. Among unequal ones, each may take a whole multiprocessor."""
        together = self._claims[: self._claims.index(claim) + 1]
        shapes = {(one.kernel, one.grid.threads, one.grid.shared_bytes) for one in together}
        room = self._multiprocessors * (claim.resident if len(shapes) == 1 else 1)
        return sum(one.grid.blocks for one in together) <= room
