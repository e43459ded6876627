"""The advice for each driver and card, against a stand-in for libcuda that follows `cuda.h`."""

import ctypes
import subprocess
import sys

import pytest

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune.engines.cuda import probe as probing
from eegraph_tune.engines.options import engine_options


class Driver:
    def __init__(self, version, cards, status):
        self.version, self.cards, self.status = version, cards, status

    def cuInit(self, flags):
        return self.status

    def cuDriverGetVersion(self, place):
        return self._answer(place, self.version)

    def cuDeviceGetCount(self, place):
        return self._answer(place, len(self.cards))

    def cuDeviceGet(self, place, number):
        return self._answer(place, number)

    def cuDeviceGetAttribute(self, place, attribute, device):
        major, minor = divmod(self.cards[device.value], 10)
        return self._answer(place, {75: major, 76: minor}[attribute])

    def _answer(self, place, value):
        place._obj.value = value
        return 0


@pytest.fixture
def machine(monkeypatch):
    load = ctypes.CDLL

    def probe_of(version=13000, cards=(90,), cupy=None, status=0):
        def library(name, *rest, **keywords):
            is_driver = name in ("libcuda.so.1", "nvcuda.dll")
            return Driver(version, cards, status) if is_driver else load(name, *rest, **keywords)

        monkeypatch.setattr(ctypes, "CDLL", library)
        monkeypatch.setattr(probing, "find_spec", lambda _: cupy)
        monkeypatch.setattr(probing, "_is_installed", lambda name: name == cupy)
        return probing.probe()

    return probe_of


@pytest.mark.parametrize(
    ("version", "cards", "extra"),
    [
        (13000, (90,), "cuda13"),
        (13000, (75,), "cuda13"),
        (13000, (70,), "cuda12"),
        (13000, (86, 60), "cuda12"),
        (12040, (89,), "cuda12"),
        (14000, (120,), "cuda13"),
    ],
)
def test_the_extra_suits_both_the_driver_and_the_cards(machine, version, cards, extra):
    found = machine(version, cards)
    assert (found.extra, found.capabilities) == (extra, cards)
    assert found.obstacle.endswith(f"pip install 'eegraph-tune[{extra}]'")
    assert machine(version, cards, f"cupy-{extra}x").obstacle is None


@pytest.mark.parametrize(
    ("version", "card", "cause"), [(13000, 70, "capability 7.0"), (12080, 90, "only CUDA 12")]
)
def test_the_wrong_cupy_is_removed_before_the_right_one_comes(machine, version, card, cause):
    obstacle = machine(version, (card,), "cupy-cuda13x").obstacle
    assert cause in obstacle
    assert obstacle.index("uninstall -y cupy-cuda13x") < obstacle.index("[cuda12]")


def test_one_old_card_does_not_bar_the_others(machine):
    assert machine(cards=(61, 90), cupy="cupy-cuda13x").obstacle is None


def test_an_old_driver_gets_no_extra(machine):
    found = machine(11080)
    assert (found.extra, "12 or newer" in found.obstacle) == (None, True)


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        (34, "stub"),
        (100, "CUDA_VISIBLE_DEVICES"),
        (802, "fabricmanager"),
        (803, "reboot"),
        (804, "forward compatibility"),
        (999, "CUDA error 999"),
    ],
)
def test_each_failure_to_start_has_its_own_advice(machine, status, advice):
    assert advice in machine(status=status).obstacle
    notes = engine_options("auto", 0, None, False, False).notes
    assert [advice in note for note in notes] == ([] if status == 100 else [True])


def test_falling_back_to_the_cpu_is_said_unless_it_was_asked_for(machine, capsys, tmp_path):
    machine(cupy=None)
    (graph := tmp_path / "graph.txt").write_text("1 2\n2 3\n")
    said = "runs on the CPU, as the GPU cannot be used: CuPy is not installed"
    command = "run", graph, "--algorithm", "bfs", "--output", tmp_path / "hops.csv"
    assert said in invoke(capsys, *command).err
    assert said not in invoke(capsys, *command, "--backend", "cpu").err
    assert any(said in note for note in eegraph_tune.run(graph, "bfs").notes)


def test_the_makefile_can_run_it_with_nothing_installed():
    printed = subprocess.check_output([sys.executable, "-I", "-S", probing.__file__], text=True)
    assert printed == f"{probing.probe().extra or ''}\n"
