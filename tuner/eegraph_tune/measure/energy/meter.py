"""The sensors that belong to one device. They are read in the parent process, where polling
cannot hold up the worker's loop."""

from contextlib import suppress

from eegraph_tune.engines.base import DeviceInfo, Resource
from eegraph_tune.measure.energy import counter_check
from eegraph_tune.measure.energy.nvml import Card, EnergyCounter, PowerSampler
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
        self.counter_fault: str | None = None
        """Why the card's counter was given up, if this meter is the one that found out."""
        self._unchecked: Card | None = None
        self.driver = device.driver
        """With the driver's own release, where NVML tells it: CUDA gives only its own version."""
        try:
            if device.pci_bus_id:
                self.card = Card(device.pci_bus_id)
                if release := self.card.driver_version():
                    self.driver = f"{release}, {device.driver}"
                self.sensor = self._card_sensor(self.card)
                with suppress(SensorError):
                    self.host_sensor = Rapl()
            elif not device.on_gpu:
                self.sensor = Rapl()
            else:
                self.obstacle = "the device has no PCI bus id by which NVML could find it"
        except SensorError as error:
            self.obstacle = str(error)

    def _card_sensor(self, card: Card) -> Sensor:
        sensor, chosen = card.sensor(), counter_check.remembered(card)
        if isinstance(sensor, EnergyCounter) and chosen is None:
            self._unchecked = card
        return card.power_sampler() if chosen == PowerSampler.name else sensor

    def checked_sensor(self) -> Sensor | None:
        """The sensor that windows will use. The first call on a new card checks its counter."""
        card, self._unchecked = self._unchecked, None
        if card and self.sensor:
            self.sensor, self.counter_fault = counter_check.choose(card, self.sensor)
        return self.sensor

    def count(self) -> float | None:
        """Joules since some fixed moment. A sampler has none, as it counts only in a window."""
        if self.sensor is None or self.obstacle or isinstance(self.sensor, PowerSampler):
            return None
        with suppress(SensorError):
            return self.sensor.joules()
        return None

    def window(self, seconds: float) -> Power | None:
        """The mean power of whatever is running now; None once the sensor has failed."""
        if (sensor := self.checked_sensor()) is None or self.obstacle:
            return None
        try:
            if isinstance(sensor, PowerSampler):
                sensor.settle()
            return mean_power(sensor, seconds, self.host_sensor)
        except SensorError as error:
            self.obstacle = str(error)
            return None

    def close(self) -> None:
        if self.card:
            self.card.close()
