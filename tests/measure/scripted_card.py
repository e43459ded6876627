"""A stand-in for NVML's C library, under the real pynvml, with a counter that steps."""

import pynvml

from eegraph_tune.measure.energy import nvml, rapl, window

BUS_ID = "0000:3B:00.0"
STEP_SECONDS = 0.1
READ_SECONDS = 0.0033


class ScriptedCard:
    """Also the clock of the energy package: only reading and sleeping pass the time."""

    def __init__(self, monkeypatch):
        self.watts = 200.0
        self.limit_watts = 700
        self.driver = "580.1"
        self.processes = 1
        self.mig = False
        self.stuck = False
        self.unsupported = set()
        self.reads = 0
        self._now, self._joules, self._shown, self._next_step = 0.037, 5e3, 5e3, STEP_SECONDS
        monkeypatch.setattr(pynvml, "_LoadNvmlLibrary", lambda: None)
        monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer", self._function)
        monkeypatch.setattr(window, "time", self)
        monkeypatch.setattr(nvml, "time", self)
        monkeypatch.setattr(rapl, "POWERCAP", rapl.POWERCAP / "absent")

    def perf_counter(self):
        return self._now

    def sleep(self, seconds):
        end = self._now + seconds
        while self._next_step <= end:
            self._joules += self.watts * (self._next_step - self._now)
            self._now, self._next_step = self._next_step, self._next_step + STEP_SECONDS
            self._shown = self._shown if self.stuck else self._joules
        self._joules += self.watts * (end - self._now)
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

    def MigMode(self, handle, current, pending):
        current._obj.value = int(self.mig)

    def ComputeRunningProcesses(self, handle, count, listed):
        count._obj.value = self.processes
        return pynvml.NVML_ERROR_INSUFFICIENT_SIZE if listed is None and self.processes else None

    def TotalEnergyConsumption(self, handle, millijoules):
        self.reads += 1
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
