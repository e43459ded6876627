"""An emulated card on which kernels stay resident until their stream is waited for."""

import threading
import time

from eegraph_tune.engines.cuda.context import Card
from emulator import EmulatedDevice, as_cuda_backend


class CrowdedDevice(EmulatedDevice):
    """Notes the most cooperative kernels and blocks that it has held at once."""

    def __init__(self, memory=2**30):
        super().__init__(memory)
        self.most_kernels = self.most_blocks = self.naps = 0
        self._resident, self._lock = {}, threading.Lock()

    def create_stream(self):
        self._streams = getattr(self, "_streams", 0) + 1
        return self._streams

    def launch(self, kernel, grid, args, stream):
        if grid.cooperative:
            with self._lock:
                self._resident[stream] = grid.blocks
                self.most_kernels = max(self.most_kernels, len(self._resident))
                self.most_blocks = max(self.most_blocks, sum(self._resident.values()))
        super().launch(kernel, grid, args, stream)

    def wait(self, stream):
        if stream in self._resident:
            time.sleep(0.001)
            with self._lock:
                del self._resident[stream]

    def wait_asleep(self, stream):
        self.naps += 1
        self.wait(stream)


def as_one_card(monkeypatch, memory=2**30):
    """Make every `prepare` share one such card, as they share a real one."""
    as_cuda_backend(monkeypatch, Card(device := CrowdedDevice(memory)))
    return device
