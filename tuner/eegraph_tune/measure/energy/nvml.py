"""An NVIDIA card as NVML sees it. NVML's errors are translated here and go no further."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pynvml

from eegraph_tune.measure.energy.window import Sensor, SensorError

# The second kind, for a driver older than the bindings, is absent from early versions of them.
_ERRORS = (pynvml.NVMLError, getattr(pynvml, "NVMLLibraryMismatchError", pynvml.NVMLError))
# CUDA 14 retires application clocks, so the bindings may lose their names for these two.
_REASON_CLOCK_SETTING, _DEFAULT_APPLICATION_CLOCK = 0x2, 2
_AVERAGE_SECONDS = 1.0
"""The usual power reading can be an average over this long."""


@dataclass(frozen=True)
class Clocks:
    """The highest that the card's settings allow, in MHz."""

    cores: int
    memory: int
    held: bool
    """Whether an operator's setting holds either of them down."""


class Card:
    """Found by PCI bus id, because NVML numbers cards differently from CUDA."""

    def __init__(self, pci_bus_id: str) -> None:
        _required(pynvml.nvmlInit)
        try:
            self._handle = _required(pynvml.nvmlDeviceGetHandleByPciBusId, pci_bus_id)
        except SensorError:
            self.close()
            raise

    def close(self) -> None:
        _optional(pynvml.nvmlShutdown)

    def driver_version(self) -> str | None:
        return _optional(pynvml.nvmlSystemGetDriverVersion)

    def uuid(self) -> str | None:
        return _optional(pynvml.nvmlDeviceGetUUID, self._handle)

    def power_limit_watts(self) -> float | None:
        milliwatts = _optional(pynvml.nvmlDeviceGetEnforcedPowerLimit, self._handle)
        return None if milliwatts is None else milliwatts / 1000

    def clocks(self) -> Clocks | None:
        """Call it while a context keeps the card awake, and nothing runs.

        NVML does not tell a locked clock. But such a card stays at its default application clocks
        or above, unless a setting holds it down. One that has none may give that as its reason.
        """
        reasons = _optional(pynvml.nvmlDeviceGetCurrentClocksEventReasons, self._handle) or 0
        by_setting = bool(reasons & _REASON_CLOCK_SETTING)
        found, held = [], False
        for kind in (pynvml.NVML_CLOCK_SM, pynvml.NVML_CLOCK_MEM):
            now, most, usual = (
                _optional(ask, self._handle, kind)
                for ask in (
                    pynvml.nvmlDeviceGetClockInfo,
                    pynvml.nvmlDeviceGetMaxClockInfo,
                    partial(_clock, _DEFAULT_APPLICATION_CLOCK),
                )
            )
            if not (now and most):
                return None
            low = now < usual if usual else by_setting and now < most
            found.append(now if low else most)
            held |= low
        return Clocks(found[0], found[1], held)

    def processes(self) -> list[int] | None:
        """The ids of all that compute or draw on the card. In a container they are the host's."""
        computing = _optional(pynvml.nvmlDeviceGetComputeRunningProcesses, self._handle)
        if computing is None:
            return None
        drawing = _optional(pynvml.nvmlDeviceGetGraphicsRunningProcesses, self._handle) or []
        return [process.pid for process in (*computing, *drawing)] + self.mps_clients()

    def mps_clients(self) -> list[int]:
        listed = _optional(pynvml.nvmlDeviceGetMPSComputeRunningProcesses, self._handle)
        return [process.pid for process in listed or ()]

    def utilisation(self) -> int | None:
        """The percentage of the last sample period in which a kernel ran."""
        rates = _optional(pynvml.nvmlDeviceGetUtilizationRates, self._handle)
        return None if rates is None else rates.gpu

    def utilisation_by_process(self, since: float) -> list[tuple[int, int]]:
        """Samples of a process id and its percentage, from that Unix time on. Often unsupported."""
        found = _optional(pynvml.nvmlDeviceGetProcessUtilization, self._handle, int(since * 1e6))
        return [(sample.pid, sample.smUtil) for sample in found or () if sample.pid]

    def sensor(self) -> Sensor:
        """The best sensor that the card has. Raises SensorError if it has none."""
        modes = _optional(pynvml.nvmlDeviceGetMigMode, self._handle)
        if modes and modes[0] == pynvml.NVML_DEVICE_MIG_ENABLE:
            raise SensorError("a MIG slice has no energy reading of its own")
        if _optional(pynvml.nvmlDeviceGetTotalEnergyConsumption, self._handle):
            return EnergyCounter(self._handle)
        return self.power_sampler()

    def power_sampler(self) -> "PowerSampler":
        """Raises SensorError if the card has no power reading."""
        return PowerSampler(self._handle)


class EnergyCounter:
    """The card's own count of millijoules, on Volta and newer."""

    name = "nvml-counter"
    stepped = True

    def __init__(self, handle: object) -> None:
        self._handle = handle

    def joules(self) -> float:
        return _required(pynvml.nvmlDeviceGetTotalEnergyConsumption, self._handle) / 1000


class PowerSampler:
    """Sums trapezoids under the power readings, one for each time that it is read."""

    name = "nvml-power"
    stepped = False

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self._total = 0.0
        self._last = time.perf_counter(), self._watts()

    def joules(self) -> float:
        then, before = self._last
        now, watts = self._last = time.perf_counter(), self._watts()
        self._total += (before + watts) / 2 * (now - then)
        return self._total

    def settle(self) -> None:
        """Wait until the reading is of the present load alone."""
        if self._instant_watts() is None:
            time.sleep(_AVERAGE_SECONDS)

    def _watts(self) -> float:
        watts = self._instant_watts()
        return watts or _required(pynvml.nvmlDeviceGetPowerUsage, self._handle) / 1000

    def _instant_watts(self) -> float | None:
        """The field's default scope is the GPU alone, also where it shares a module with a CPU."""
        wanted = [pynvml.NVML_FI_DEV_POWER_INSTANT]
        fields = _optional(pynvml.nvmlDeviceGetFieldValues, self._handle, wanted)
        if fields is not None and fields[0].nvmlReturn == pynvml.NVML_SUCCESS:
            return fields[0].value.uiVal / 1000
        return None


def _clock(which: int, handle: object, kind: int) -> int:
    return pynvml.nvmlDeviceGetClock(handle, kind, which)


def _required(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except _ERRORS as error:
        raise SensorError(f"NVML cannot read the card: {error}") from error


def _optional(function: Callable[..., Any], *arguments: object) -> Any:
    with suppress(SensorError):
        return _required(function, *arguments)
    return None
