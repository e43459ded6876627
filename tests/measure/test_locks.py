import threading
from contextlib import contextmanager

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.support import progress

CPU = EngineOptions("cpu")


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
