"""Tuning on a real card, beside another CUDA process."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from eegraph_tune.choose.goal import Goal
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.graph.generators import generate
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request

pytestmark = pytest.mark.gpu

NEIGHBOUR = """
import select, sys
from cupy.cuda import runtime
size = 1 << 30
memory = runtime.malloc(size)
print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0 if sys.argv[1] == "working" else None)[0]:
    runtime.memcpy(memory, memory + size // 2, size // 2, runtime.memcpyDeviceToDevice)
    runtime.memset(memory, 1, size)
    runtime.deviceSynchronize()
"""


@contextmanager
def neighbour(state):
    """It holds a context and plain device memory, and ends when its input is closed."""
    command = [sys.executable, "-c", NEIGHBOUR, state]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        yield
        assert process.poll() is None


def tuned(objective="time"):
    request = Request(
        EngineOptions("cuda"),
        Goal(objective),
        algorithms=("bfs",),
        memory_modes=("device",),
        budget_seconds=2,
    )
    return recommend(generate("kron", 10), "g", request)


def test_a_run_beside_an_idle_process_uses_the_store():
    with neighbour("idle"):
        first, second = tuned("energy"), tuned("energy")
    print(first["device"], *first.notes, *second.notes, sep="\n")
    assert (first["device"]["shared"], second["device"]["shared"]) == (False, False)
    assert any("came from the store" in note for note in second.notes)


def test_a_working_process_is_noticed():
    with neighbour("working"):
        profile = tuned()
    assert any("kept the GPU busy" in note for note in profile.notes)
