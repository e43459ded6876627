import json
from collections import Counter
from dataclasses import astuple

import numpy as np
import pytest

from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.characterize import timing
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.graph.generators import generate
from eegraph_tune.measure import timing as timer
from graph.examples import untidy_graph

PROBLEM = Problem(untidy_graph(), ALGORITHMS["bfs"])


def test_overlapping_copies_count_once_and_not_while_a_kernel_runs():
    copies = np.array([[2.0, 5], [1, 4], [2, 3], [7, 9]])
    kernels = np.array([[8.0, 12], [14, 15]])
    assert astuple(timing.split_of(20, kernels, copies)) == (20, 10, 5, 5, 1)
    nothing = np.empty((0, 2))
    assert astuple(timing.split_of(3, nothing, nothing)) == (3, 3, 0, 0, 0)


def test_the_union_is_the_count_of_covered_cells():
    spans = np.random.default_rng(0).integers(0, [900, 30], (60, 2)).cumsum(axis=1)
    assert timing.covered(spans) == len({cell for span in spans for cell in range(*span)})


@pytest.mark.parametrize("memory", ["device", "zero-copy", "staged"])
def test_each_operation_s_time_lands_in_its_part(emulated, monkeypatch, memory):
    """On a clock that only copies, launches, clears and allocations move."""
    costs, calls = {"copy": 1, "launch": 10**3, "clear": 10**3, "allocate": 10**6}, Counter()

    def counted(name, operation):
        return lambda *arguments: (calls.update([name]), operation(*arguments))[1]

    for name in costs:
        setattr(emulated, name, counted(name, getattr(emulated, name)))
    emulated.clock = lambda: sum(costs[name] * count for name, count in calls.items())
    monkeypatch.setattr(timer, "perf_counter", emulated.clock)
    monkeypatch.setattr(timing, "MOST_PENDING", 2)
    config = Config("sync", "flags", "split", split=8, memory=memory)
    with timing.open_timed_engine(EngineOptions("cuda")) as rig:
        calls.clear()
        time, _ = timing.measure(*rig, PROBLEM, config, 2)
        once = {name: costs[name] * count / 3 for name, count in calls.items()}
    parts = once["allocate"], once["copy"], once["launch"] + once["clear"]
    assert astuple(time.total) == (sum(parts), *parts, 0)
    assert time.seconds_without_events == time.total.seconds
    assert astuple(time.phases["download"]) == (1, 0, 1, 0, 0)
    assert (time.phases["query"].transfer_seconds > 0) == (memory == "staged")
    assert (emulated.events, emulated.most_events <= 5) == ({}, True)


def test_the_cpu_has_no_transfer_and_its_parts_add_up():
    with timing.open_timed_engine(EngineOptions("cpu")) as rig:
        time, _ = timing.measure(*rig, PROBLEM, Config("sync", "queue", "thread"), 2)
    total = time.total
    assert {split.transfer_seconds for split in (total, *time.phases.values())} == {None}
    assert total.kernel_seconds == time.phases["query"].seconds
    assert total.host_seconds + total.kernel_seconds == pytest.approx(total.seconds)
    assert time.least_seconds <= total.seconds <= time.most_seconds


@pytest.mark.gpu
@pytest.mark.parametrize("config", ["sync-queue-degree-persistent", "zc-sync-dd", "subway-sync"])
def test_a_gpu_s_events_account_for_part_of_each_phase(capsys, tmp_path, config):
    formats.save(generate("kron", 17), tmp_path / "g.bin")  # enough for several threads to upload
    options = f"--algorithm bfs --backend cuda --config {config} --json".split()
    ended = invoke(capsys, "characterize", tmp_path / "g.bin", *options)
    assert ended.status == 0, ended.err
    found = json.loads(ended.out)
    total, phases = found["time"]["total"], found["time"]["phases"]
    parts = [total[f"{part}_seconds"] for part in ("host", "transfer", "kernel")]
    assert min(parts) > 0
    assert sum(parts) == pytest.approx(total["seconds"])
    assert all(split["host_seconds"] > 0 for split in phases.values())
    assert phases["download"]["kernel_seconds"] == 0 < phases["download"]["transfer_seconds"]
    assert (phases["query"]["transfer_seconds"] > 0) == (config == "subway-sync")
    assert all(one["measured_active"] == one["replayed"]["vertices"] for one in found["rounds"])
    assert not found["lanes"]["warps_assumed"]
