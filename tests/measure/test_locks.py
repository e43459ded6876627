import ctypes
import errno
import fcntl
import os
import platform
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import TuneError
from eegraph_tune.measure.locks import device_lock, device_name
from eegraph_tune.profiles.store import open_store
from eegraph_tune.support import progress
from eegraph_tune.sweep import devices

CPU, CUDA = EngineOptions("cpu"), EngineOptions("cuda")


def test_a_second_run_waits_for_the_first():
    waiting, events = threading.Event(), []

    @contextmanager
    def display(description, total):
        waiting.set()
        yield lambda _: None

    def second():
        with progress.shown_by(display), device_lock(CPU):
            events.append("second begins")

    thread = threading.Thread(target=second)
    with device_lock(CPU):
        thread.start()
        assert waiting.wait(60)
        events.append("first ends")
    thread.join()
    assert events == ["first ends", "second begins"]


def test_a_home_that_cannot_be_written_stops_no_work(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EEGRAPH_TUNE_HOME", str(tmp_path / "file" / "home"))
    with device_lock(CPU):
        assert not (tmp_path / "file").is_dir()


@pytest.mark.parametrize("code", [errno.ENOLCK, 524])
def test_a_file_system_without_locks_gives_an_error_and_no_hang(monkeypatch, code):
    tries = []

    def refuse(*_):
        tries.append(code)
        assert len(tries) < 20, "it takes the lock for held, and waits"
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with device_lock(CPU), pytest.raises(TuneError, match="EEGRAPH_TUNE_HOME"), open_store():
        pass


def move_to(monkeypatch, node, uuids):
    """Stands in for a node whose driver shows these GPUs or MIG slices."""

    def get(handle, index):
        handle._obj.value = index

    def get_uuid(found, handle):
        found.raw = uuids[handle.value].to_bytes(16)

    driver = SimpleNamespace(cuInit=lambda _: 0 if uuids else 100, cuDeviceGet=get)
    driver.cuDeviceGetUuid_v2 = get_uuid
    monkeypatch.setattr(ctypes, "CDLL", lambda _: driver)
    monkeypatch.setattr(platform, "node", lambda: node)
    monkeypatch.setattr(devices, "count", lambda _: 1)


@pytest.mark.parametrize(
    ("options", "one", "other"),
    [
        (CPU, ("node1", []), ("node2", [])),
        (CUDA, ("node1", [7]), ("node2", [8])),
        (CUDA, ("node1", [7]), ("node1", [8])),
        (CUDA, ("node1", []), ("node2", [])),
    ],
    ids=["cpus", "identical-nodes", "two-jobs-or-slices-that-see-index-0", "no-uuid"],
)
def test_jobs_on_other_devices_do_not_wait(monkeypatch, options, one, other):
    for module, name in ((progress, "step"), (devices, "sleep")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("it waits"))
    move_to(monkeypatch, *one)
    with devices.claim(options), device_lock(options):
        move_to(monkeypatch, *other)
        with devices.claim(options) as claimed, device_lock(options):
            assert claimed.device == 0


def test_a_card_keeps_its_name_under_another_index_and_in_a_container(monkeypatch):
    move_to(monkeypatch, "node1", [7, 8])
    name = device_name(EngineOptions("cuda", 1))
    move_to(monkeypatch, "container", [8])
    assert device_name(CUDA) == name == "gpu-00000000-0000-0000-0000-000000000008"
