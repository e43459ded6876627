"""A job's process, and its claim on a device."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda.probe import Probe
from eegraph_tune.formats import ReadOptions
from eegraph_tune.sweep import devices, job
from eegraph_tune.sweep.job import SweepJob, perform
from eegraph_tune.tune.request import Request

CPU, CUDA = EngineOptions("cpu"), EngineOptions("cuda")


class Fatal:
    """Ends the process that unpickles it."""

    def __reduce__(self):
        return os._exit, (9,)


def test_each_gpu_has_one_job_and_a_third_waits(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "probe", lambda: Probe(2, 13, None))
    waiting = threading.Event()
    monkeypatch.setattr(devices, "sleep", lambda _: waiting.set())

    def third():
        with devices.claim(CUDA) as options:
            return options.device

    with ThreadPoolExecutor(1) as pool, devices.claim(CUDA) as first, ExitStack() as held:
        second = held.enter_context(devices.claim(CUDA))
        later = pool.submit(third)
        assert waiting.wait(120)
        assert not later.done()
        held.close()
        assert (first.device, second.device, later.result(120)) == (0, 1, 1)


def test_a_job_keeps_the_reason_why_it_runs_on_the_cpu():
    assert devices.settle(replace(CPU, notes=("no CuPy",))).notes == ("no CuPy",)


def test_a_process_that_dies_is_tried_again_and_then_reported(tmp_path, monkeypatch):
    attempts, attempt = [], job._attempt
    monkeypatch.setattr(job, "_attempt", lambda *given: attempts.append(1) or attempt(*given))
    result = perform(SweepJob(tmp_path / "graph", Fatal(), Request(CPU)))
    assert (result.error, len(attempts)) == ("the process that tunes it died (status 9)", 2)


def test_a_job_stops_when_told_to(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_GRACE_SECONDS", 120)
    stop = threading.Event()
    stop.set()
    with devices.claim(CPU):  # or it would end by itself
        result = perform(SweepJob(tmp_path / "graph", ReadOptions(), Request(CPU)), stop)
    assert "(status 143)" in result.error


def test_a_worker_of_another_version_refuses(tmp_path):
    other = replace(SweepJob(tmp_path / "graph", ReadOptions(), Request(CPU)), version="0.0.0a")
    assert "not 0.0.0a" in perform(other).error
