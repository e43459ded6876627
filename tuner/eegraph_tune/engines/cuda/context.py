"""What an open engine shares among its graphs and runners."""

from contextlib import ExitStack
from functools import cached_property
from time import perf_counter

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.memory import Allocator
from eegraph_tune.engines.cuda.transfer import Transfers

_PROBE_BYTES, _PROBE_COPIES = 2 << 20, 16


class Context:
    """One stream and one report serve every query, so queries must not overlap."""

    def __init__(self, device: Device, options: EngineOptions) -> None:
        self.device = device
        self.allocator = Allocator(device, options)
        self.transfers = Transfers(device, self.allocator)
        self.stream = device.create_stream()
        self._report = self.allocator.pinned({"report": abi.STATE_BYTES})
        self.report_pointer = self._report.pointers["report"]
        self.report = abi.State.from_address(self.report_pointer)
        """Where the last kernel left the query."""

    def multiprocessors(self, problem: Problem) -> int:
        """How many a problem's kernels may fill."""
        return max(1, round(self.device.hardware.multiprocessors * problem.device_share))

    @cached_property
    def link_seconds_a_byte(self) -> float:
        """Measured once, by copies from pinned memory."""
        with ExitStack() as held:
            held.callback(self.device.release, there := self.device.allocate(_PROBE_BYTES))
            held.callback(
                self.device.release_pinned, here := self.device.allocate_pinned(_PROBE_BYTES)
            )
            for copies in (1, _PROBE_COPIES):  # the first only warms up
                began = perf_counter()
                for _ in range(copies):
                    self.device.copy(there, here, _PROBE_BYTES, self.stream)
                self.wait()
            return (perf_counter() - began) / (_PROBE_COPIES * _PROBE_BYTES)

    def wait(self) -> None:
        self.device.wait(self.stream)

    def close(self) -> None:
        self.transfers.close()
        self.device.destroy_stream(self.stream)
        self._report.close()
