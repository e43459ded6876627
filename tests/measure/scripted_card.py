"""A stand-in for NVML's C library, under the real pynvml, with a counter that steps."""

import pynvml

from eegraph_tune.measure import interference
from eegraph_tune.measure.energy import nvml, rapl, window

BUS_ID = "0000:3B:00.0"
STEP_SECONDS = 0.1
READ_SECONDS = 0.0033
SAMPLE_SECONDS = 1 / 6


class ScriptedCard:
    """Also the clock of the energy package: only reading and sleeping pass the time."""

    def __init__(self, monkeypatch):
        self.watts = 200.0
        self.limit_watts = 700
        self.clocks, self.default_clocks = {1: 1980, 2: 2619}, {1: 1755, 2: 2619}
        """In MHz, of the cores and of the memory."""
        self.clock_reasons = 0
        self.driver = "580.1"
        self.computing, self.drawing, self.mps_clients = [1], [], []
        self.percent = {}
        """The utilisation by process id, of those that work steadily."""
        self.own_work_ended = -1.0
        self.lost_seconds = 0.0
        """Of energy, at each read of the counter."""
        self.module_watts = 0.0
        """What the counter covers beside the GPU."""
        self.mig = False
        self.stuck = False
        self.unsupported = set()
        self.reads = 0
        self._now, self._joules, self._shown, self._next_step = 0.037, 5e3, 5e3, STEP_SECONDS
        monkeypatch.setattr(pynvml, "_LoadNvmlLibrary", lambda: None)
        monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer", self._function)
        monkeypatch.setattr(window, "time", self)
        monkeypatch.setattr(nvml, "time", self)
        self._last_read = 0.0
        monkeypatch.setattr(interference, "time", self)
        monkeypatch.setattr(rapl, "POWERCAP", rapl.POWERCAP / "absent")

    def perf_counter(self):
        return self._now

    time = monotonic = perf_counter

    def sleep(self, seconds):
        end, watts = self._now + seconds, self.watts + self.module_watts
        while self._next_step <= end:
            self._joules += watts * (self._next_step - self._now)
            self._now, self._next_step = self._next_step, self._next_step + STEP_SECONDS
            self._shown = self._shown if self.stuck else self._joules
        self._joules += watts * (end - self._now)
        self._now = end

    def _function(self, name):
        short = name.removeprefix("nvml").removeprefix("DeviceGet").partition("_")[0]
        if short in self.unsupported:
            return lambda *_: pynvml.NVML_ERROR_NOT_SUPPORTED
        return lambda *arguments: getattr(self, short)(*arguments) or pynvml.NVML_SUCCESS

    def InitWithFlags(self, flags):
        pass

    def Shutdown(self):
        pass

    def SystemGetDriverVersion(self, text, size):
        text.value = self.driver.encode()

    def HandleByPciBusId(self, bus_id, handle):
        return None if bus_id.value.decode() == BUS_ID else pynvml.NVML_ERROR_NOT_FOUND

    def UUID(self, handle, text, size):
        text.value = b"GPU-scripted"

    def EnforcedPowerLimit(self, handle, milliwatts):
        milliwatts._obj.value = self.limit_watts * 1000

    def ClockInfo(self, handle, kind, clock):
        clock._obj.value = self.clocks[kind.value]

    def MaxClockInfo(self, handle, kind, clock):
        clock._obj.value = {1: 1980, 2: 2619}[kind.value]

    def Clock(self, handle, kind, which, clock):
        assert which.value == pynvml.NVML_CLOCK_ID_APP_CLOCK_DEFAULT
        clock._obj.value = self.default_clocks[kind.value]

    def CurrentClocksEventReasons(self, handle, reasons):
        reasons._obj.value = self.clock_reasons

    def MigMode(self, handle, current, pending):
        current._obj.value = int(self.mig)

    def ComputeRunningProcesses(self, handle, count, listed):
        return _fill(count, listed, [{"pid": pid} for pid in self.computing])

    def GraphicsRunningProcesses(self, handle, count, listed):
        return _fill(count, listed, [{"pid": pid} for pid in self.drawing])

    def MPSComputeRunningProcesses(self, handle, count, listed):
        return _fill(count, listed, [{"pid": pid} for pid in self.mps_clients])

    def UtilizationRates(self, handle, rates):
        """Of the last whole sample period, so our own work shows for up to two."""
        ours = self._now < self.own_work_ended + 2 * SAMPLE_SECONDS
        rates._obj.gpu = 100 if ours else min(100, sum(self.percent.values()))

    def ProcessUtilization(self, handle, samples, count, since):
        found = [{"pid": pid, "smUtil": share} for pid, share in self.percent.items() if share]
        if self.own_work_ended * 1e6 >= since.value:
            found.append({"pid": self.computing[0], "smUtil": 90})
        return _fill(count, samples, found) if found else pynvml.NVML_ERROR_NOT_FOUND

    def TotalEnergyConsumption(self, handle, millijoules):
        self.reads += 1
        self._joules -= self.watts * min(self.lost_seconds, self._now - self._last_read)
        self._last_read = self._now
        self.sleep(READ_SECONDS / 2)
        millijoules._obj.value = int(self._shown * 1000)
        self.sleep(READ_SECONDS / 2)

    def FieldValues(self, handle, count, fields):
        (field,) = fields._obj
        assert field.fieldId == pynvml.NVML_FI_DEV_POWER_INSTANT
        if "instant" in self.unsupported:
            field.nvmlReturn = pynvml.NVML_ERROR_NOT_SUPPORTED
        else:
            field.value.uiVal = int(self.watts * 1000)

    def PowerUsage(self, handle, milliwatts):
        milliwatts._obj.value = int(self.watts * 1000)


def _fill(count, array, entries):
    """NVML is asked once for the size, and once for the entries."""
    count._obj.value = len(entries)
    if array is None:
        return pynvml.NVML_ERROR_INSUFFICIENT_SIZE if entries else None
    for slot, entry in zip(array, entries, strict=False):
        for name, value in entry.items():
            setattr(slot, name, value)
    return None
