"""The sensors that belong to one device. They are read in the parent process, where polling
cannot hold up the worker's loop."""

from contextlib import suppress

from eegraph_tune.engines.base import DeviceInfo, Resource
from eegraph_tune.measure.energy.nvml import Card
from eegraph_tune.measure.energy.rapl import Rapl
from eegraph_tune.measure.energy.window import Sensor, SensorError, mean_power
from eegraph_tune.measure.records import Power


class Meter(Resource):
    """`sensor` is the device's. If there is none, or it fails, `obstacle` says why."""

    def __init__(self, device: DeviceInfo) -> None:
        self.card: Card | None = None
        self.sensor: Sensor | None = None
        self.host_sensor: Sensor | None = None
        self.obstacle: str | None = None
        self.driver = device.driver
        """With the driver's own release, where NVML tells it: CUDA gives only its own version."""
        try:
            if device.pci_bus_id:
                self.card = Card(device.pci_bus_id)
                if release := self.card.driver_version():
                    self.driver = f"{release}, {device.driver}"
                self.sensor = self.card.sensor()
                with suppress(SensorError):
                    self.host_sensor = Rapl()
            elif device.backend == "cpu":
                self.sensor = Rapl()
            else:
                self.obstacle = "the device has no PCI bus id by which NVML could find it"
        except SensorError as error:
            self.obstacle = str(error)

    def window(self, seconds: float) -> Power | None:
        """The mean power of whatever is running now; None once the sensor has failed."""
        if self.sensor is None or self.obstacle:
            return None
        try:
            return mean_power(self.sensor, seconds, self.host_sensor)
        except SensorError as error:
            self.obstacle = str(error)
            return None

    def card_is_shared(self) -> bool:
        """Whether a process besides our one worker is known to compute on the card."""
        return self.card is not None and (self.card.processes() or 0) > 1

    def close(self) -> None:
        if self.card:
            self.card.close()
