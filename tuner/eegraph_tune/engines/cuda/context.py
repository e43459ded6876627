"""What the engines of a process share on one card, and what each shares among its runners."""

from contextlib import ExitStack
from functools import cached_property
from time import perf_counter
from typing import Any, NamedTuple

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Account, EngineOptions
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.admission import Admission
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.memory import Allocator, Arena
from eegraph_tune.engines.cuda.transfer import Transfers

_PROBE_BYTES, _PROBE_COPIES = 2 << 20, 16


class Lane(NamedTuple):
    """A stream, and the pinned memory in which its kernels report."""

    stream: int
    report: Arena


class Card:
    """A device with its loaded kernels and pinned buffers, which are slow to open."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._allocator = Allocator(device, EngineOptions("cuda"))
        self.transfers = Transfers(device, self._allocator)
        self.admission = Admission(device.hardware.multiprocessors)
        self.spare_lanes: list[Lane] = []
        self.arrays: Any = None
        """Its `CupyArrays`, once a graph has been built on it."""

    def lane(self) -> Lane:
        """One that nobody else uses, until it is put among the spare ones."""
        try:
            return self.spare_lanes.pop()
        except IndexError:
            report = self._allocator.pinned({"report": abi.STATE_BYTES})
            return Lane(self.device.create_stream(), report)

    @cached_property
    def link_seconds_a_byte(self) -> float:
        """Measured once, by copies from pinned memory."""
        device = self.device
        with ExitStack() as held:
            held.callback(self.spare_lanes.append, lane := self.lane())
            held.callback(device.release, there := device.allocate(_PROBE_BYTES))
            held.callback(device.release_pinned, here := device.allocate_pinned(_PROBE_BYTES))
            for copies in (1, _PROBE_COPIES):  # the first only warms up
                began = perf_counter()
                for _ in range(copies):
                    device.copy(there, here, _PROBE_BYTES, lane.stream)
                device.wait(lane.stream)
            return (perf_counter() - began) / (_PROBE_COPIES * _PROBE_BYTES)

    def close(self) -> None:
        self.transfers.close()
        while self.spare_lanes:
            lane = self.spare_lanes.pop()
            self.device.destroy_stream(lane.stream)
            lane.report.close()


class Context:
    """One lane serves all of an engine's queries, so they must not overlap.

    Given a bare device, it has a card of its own, which it closes.
    """

    def __init__(self, card: Card | Device, options: EngineOptions) -> None:
        self._held = ExitStack()
        if not isinstance(card, Card):
            card = Card(card)
            self._held.callback(card.close)
        card.device.activate()
        self.card, self.device, self.transfers = card, card.device, card.transfers
        account = options.account or Account()
        account.allocator = account.allocator or Allocator(card.device, options)
        self.allocator: Allocator = account.allocator
        self.shelf, self._share, self._sleeps = options.shelf, options.share, options.sleeps
        self._held.callback(card.spare_lanes.append, lane := card.lane())
        self.stream, self.report_pointer = lane.stream, lane.report.pointers["report"]
        self.report = abi.State.from_address(self.report_pointer)
        """Where the last kernel left the query."""

    def multiprocessors(self, problem: Problem) -> int:
        """How many a problem's kernels may fill. Shares that add up to 1 fit side by side."""
        count = self.device.hardware.multiprocessors
        return max(1, min(round(count * problem.device_share), int(count * self._share)))

    def wait(self) -> None:
        (self.device.wait_asleep if self._sleeps else self.device.wait)(self.stream)

    def close(self) -> None:
        self._held.close()
