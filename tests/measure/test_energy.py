import pytest

from eegraph_tune.engines.base import DeviceInfo
from eegraph_tune.measure.energy import rapl
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.energy.nvml import Card, Clocks
from eegraph_tune.measure.energy.window import SensorError
from measure.scripted_card import BUS_ID, READ_SECONDS, ScriptedCard

GPU = DeviceInfo("cuda", "card", "1", ("device",), {}, BUS_ID)


@pytest.fixture
def card(monkeypatch):
    return ScriptedCard(monkeypatch)


def checked_meter():
    meter = Meter(GPU)
    meter.checked_sensor()
    return meter


@pytest.mark.parametrize("delay", [0, 0.013, 0.05, 0.0629, 0.099])
@pytest.mark.parametrize(("seconds", "error"), [(0.3, 0.015), (1.0, 0.005)])
def test_a_window_finds_the_power_wherever_it_starts_between_steps(card, delay, seconds, error):
    meter = checked_meter()
    card.watts = 120
    card.sleep(delay)
    card.watts = 431
    power = meter.window(seconds)
    assert power.watts == pytest.approx(431, rel=error)
    assert power.window_seconds == pytest.approx(seconds, abs=0.01)
    assert power.spread < 0.05 * 431
    assert power.host_watts is None


def test_a_window_that_follows_another_waits_for_one_step_only(card):
    meter = checked_meter()
    meter.window(0.2)
    began, card.watts = card.perf_counter(), 431
    assert meter.window(0.2).watts == pytest.approx(431, rel=0.02)
    assert card.perf_counter() - began == pytest.approx(0.3, abs=0.02)


def test_most_of_a_window_is_slept_through(card):
    meter, card.reads = checked_meter(), 0
    meter.window(2.0)
    assert card.reads * READ_SECONDS < 0.4 * 2.0


def test_a_step_seen_late_is_not_used_as_an_end(card, monkeypatch):
    meter, sleep, naps = checked_meter(), card.sleep, []

    def oversleep(seconds):
        naps.append(seconds > 0.05)
        sleep(seconds + (0.095 if naps[-1] and sum(naps) == 3 else 0))

    monkeypatch.setattr(card, "sleep", oversleep)
    assert meter.window(0.3).watts == pytest.approx(200, rel=0.015)


@pytest.mark.parametrize("also_missing", ["nothing", "instant", "FieldValues"])
def test_a_card_without_the_counter_is_sampled(card, also_missing):
    card.unsupported = {"TotalEnergyConsumption", also_missing}
    meter = Meter(GPU)
    assert meter.sensor.name == "nvml-power"
    assert meter.window(0.3).watts == pytest.approx(200)


def test_a_card_with_no_reading_at_all_says_so(card):
    card.unsupported = {"TotalEnergyConsumption", "FieldValues", "PowerUsage"}
    meter = Meter(GPU)
    assert meter.window(0.3) is None
    assert "Not Supported" in meter.obstacle


def test_a_stuck_counter_ends_the_metering(card):
    meter, card.stuck = checked_meter(), True
    assert meter.window(0.3) is None
    assert "does not advance" in meter.obstacle


def test_a_mig_slice_is_not_given_the_whole_cards_energy(card):
    card.mig = True
    assert "MIG" in Meter(GPU).obstacle


def test_the_card_is_found_by_its_bus_id(card):
    assert Meter(GPU).card.power_limit_watts() == 700
    assert "Not Found" in Meter(DeviceInfo("cuda", "card", "1", (), {}, "0000:01:00.0")).obstacle


def test_what_the_driver_does_not_tell_is_unknown(card):
    card.unsupported = {"ComputeRunningProcesses", "MigMode", "EnforcedPowerLimit"}
    meter = Meter(GPU)
    assert (meter.card.processes(), meter.card.power_limit_watts()) == (None, None)
    assert meter.obstacle is None


@pytest.mark.parametrize(
    "defect",
    [{"lost_seconds": 0.01}, {"lost_seconds": 0.002}, {"module_watts": 90}, {"stuck": True}],
    ids=["rtx-4090", "a-smaller-loss", "gh200", "stuck"],
)
def test_a_counter_that_disagrees_with_the_power_is_given_up_for_good(card, defect):
    vars(card).update(defect)
    meter = Meter(GPU)
    assert meter.window(0.3).watts == pytest.approx(200)
    assert (meter.sensor.name, "counter" in meter.counter_fault) == ("nvml-power", True)
    later, card.reads = Meter(GPU), 0
    assert (later.sensor.name, later.window(0.3).watts) == ("nvml-power", pytest.approx(200))
    assert card.reads == 0


def test_a_counter_is_checked_once_for_each_driver_and_only_when_energy_is_wanted(card):
    def seconds(make):
        began = card.time()
        assert make().sensor.name == "nvml-counter"
        return card.time() - began

    assert seconds(lambda: Meter(GPU)) < 0.01
    assert 0.3 < seconds(checked_meter) < 0.7
    assert seconds(checked_meter) < 0.01
    card.driver = "580.2"
    assert seconds(checked_meter) > 0.3


def test_a_counter_is_not_blamed_for_a_reading_that_lags(card, monkeypatch):
    def lagging(handle, milliwatts):
        milliwatts._obj.value = 1000 * (600 if card.time() < 2 else 200)

    card.unsupported = {"instant"}
    monkeypatch.setattr(card, "PowerUsage", lagging)
    assert checked_meter().sensor.name == "nvml-counter"


def test_a_counter_with_no_power_reading_beside_it_is_trusted(card):
    card.unsupported = {"FieldValues", "PowerUsage"}
    assert Meter(GPU).window(0.3).watts == pytest.approx(200, rel=0.015)


@pytest.fixture
def zones(tmp_path, monkeypatch):
    monkeypatch.setattr(rapl, "POWERCAP", tmp_path)
    names = {
        "intel-rapl:0": "package-0",
        "intel-rapl:0:0": "core",
        "intel-rapl:0:1": "dram",
        "intel-rapl:1": "psys",
        "intel-rapl-mmio:0": "package-0",
    }
    for zone, name in names.items():
        (tmp_path / zone).mkdir()
        (tmp_path / zone / "name").write_text(f"{name}\n")
        (tmp_path / zone / "max_energy_range_uj").write_text("10000000\n")
        (tmp_path / zone / "energy_uj").write_text("9000000\n")
    return [tmp_path / zone / "energy_uj" for zone in names]


def test_rapl_counts_packages_and_memory_once_across_a_wrap(zones):
    sensor = rapl.Rapl()
    for zone in zones:
        zone.write_text("2000000\n")
    assert sensor.joules() == pytest.approx(2 * 3.0)


def test_rapl_is_the_cpus_sensor_and_the_gpus_companion(card, zones):
    assert Meter(DeviceInfo("cpu", "cpu", "", (), {})).sensor.name == "rapl"
    assert Meter(GPU).window(0.3).host_watts == 0


def test_rapl_that_cannot_be_read_says_why(zones):
    zones[0].unlink()
    with pytest.raises(SensorError, match="energy_uj"):
        rapl.Rapl()


@pytest.mark.parametrize(
    ("now", "unsupported", "reasons", "expected"),
    [
        (1800, set(), 0, Clocks(1980, 2619, False)),
        (1200, set(), 0, Clocks(1200, 2619, True)),
        (210, {"Clock"}, 1, Clocks(1980, 2619, False)),
        (1200, {"Clock"}, 2, Clocks(1200, 2619, True)),
        (1200, {"ClockInfo"}, 0, None),
    ],
)
def test_a_clock_counts_as_held_only_by_a_setting(monkeypatch, now, unsupported, reasons, expected):
    card = ScriptedCard(monkeypatch)
    card.clocks[1], card.unsupported, card.clock_reasons = now, unsupported, reasons
    assert Card(BUS_ID).clocks() == expected


def test_clocks_are_read_by_bindings_that_lack_application_clocks(monkeypatch):
    card = ScriptedCard(monkeypatch)
    card.clocks[1], card.unsupported, card.clock_reasons = 1200, {"Clock"}, 2
    for name in (
        "nvmlClocksEventReasonApplicationsClocksSetting",
        "NVML_CLOCK_ID_APP_CLOCK_DEFAULT",
    ):
        monkeypatch.delattr(f"pynvml.{name}", raising=False)
    assert Card(BUS_ID).clocks() == Clocks(1200, 2619, True)


@pytest.mark.parametrize(
    ("second_start", "joules"), [(7, 2 * 50), (9, 4 * 50)], ids=["amd", "intel"]
)
def test_rapl_counts_a_counter_that_dies_share_once(tmp_path, monkeypatch, second_start, joules):
    monkeypatch.setattr(rapl, "POWERCAP", tmp_path)
    starts = {tmp_path / f"intel-rapl:{n}": second_start if n % 2 else 7 for n in range(4)}
    for place, (zone, start) in enumerate(starts.items()):
        zone.mkdir()
        (zone / "name").write_text(f"package-{place // 2}-die-{place % 2}")
        (zone / "max_energy_range_uj").write_text(str(10**10))
        (zone / "energy_uj").write_text(str(start * 10**6))
    sensor = rapl.Rapl()
    for zone, start in starts.items():
        (zone / "energy_uj").write_text(str((start + 50) * 10**6))
    assert sensor.joules() == joules
