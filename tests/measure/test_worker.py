"""How a worker is ended in mid-kernel, with and without MPS."""

import signal
import time

import pytest

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.graph.generators import generate
from eegraph_tune.measure.bench import Bench, Job, Task
from eegraph_tune.measure.worker import Worker
from measure.scripted_engine import Script


@pytest.mark.parametrize(
    ("mps", "ending", "status"),
    [(False, "interrupt", -signal.SIGKILL), (True, "interrupt", 0), (True, "orphaned", 0)],
)
def test_under_mps_a_worker_finishes_its_kernel(tmp_path, monkeypatch, mps, ending, status):
    monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(tmp_path))
    if mps:
        (tmp_path / "control").touch()
    graph, config = generate("kron", 6), space.resolve("cuda", ALGORITHMS["bfs"], space.BASELINE)
    script = Script(graph.vertices, faults={config.name: "long-kernel"}, diary=tmp_path / "diary")
    running = tmp_path / "diary.running"
    with Worker(script, EngineOptions("cuda")) as worker:
        worker.share("g", graph)
        worker.call(Bench.identify)
        process = worker._process
        process.connection.send((Bench.check, [Task(Job("g", "bfs", (0,)), config)]))
        while not running.exists():
            assert process.child.poll() is None
            time.sleep(0.005)
        if ending == "orphaned":
            process.connection.close()
            process.child.wait(60)
    assert (process.child.returncode, running.exists()) == (status, not mps)
