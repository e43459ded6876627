"""What an open engine shares among its graphs and runners."""

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.memory import Allocator
from eegraph_tune.engines.cuda.transfer import Transfers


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

    def wait(self) -> None:
        self.device.wait(self.stream)

    def close(self) -> None:
        self.transfers.close()
        self.device.destroy_stream(self.stream)
        self._report.close()
