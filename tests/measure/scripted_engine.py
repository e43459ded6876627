"""A stand-in for the CUDA engine that misbehaves to order. It runs BFS and CC, in the worker.

It replaces the worker's clock with one that only it advances, so every time is exact.
"""

import os
import signal
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.sparse import csgraph, csr_array

from eegraph_tune.engines.base import DeviceInfo, Engine, MemoryPlan, Placed, QueryStats, Runner
from eegraph_tune.errors import CutOff, DoesNotFit
from eegraph_tune.graph import checkgraph
from eegraph_tune.measure import timing

SETUP_SECONDS = {"device": 0.05, "zero-copy": 0.3, "staged": 0.02, "unified": 0.05}
ORDERING_SECONDS = 0.125
DOWNLOAD_SECONDS = 0.004
STATE_BYTES = 16


@dataclass(frozen=True)
class Script:
    """An opener. `seconds` and `faults` are keyed by `NAME`, or by `NAME on sample|full|deep`."""

    full_vertices: int
    seconds: dict = field(default_factory=dict)
    faults: dict = field(default_factory=dict)
    usual_seconds: float = 0.1
    pci_bus_id: str | None = None
    diary: Path | None = None

    def __call__(self, options):
        return ScriptedEngine(self, options)

    def entries(self, kind):
        """What the engine did, as (process id, graph, configuration name)."""
        lines = [line.split() for line in self.diary.read_text().splitlines()]
        return [(int(pid), graph, name) for did, pid, graph, name in lines if did == kind]


class ScriptedEngine(Engine):
    def __init__(self, script, options):
        self.script, self.options = script, options
        self.now, self.holding = 0.0, 0
        self.answers, self.written = {}, set()
        timing.perf_counter = lambda: self.now
        print("an engine's chatter must not reach the parent", flush=True)

    def info(self):
        modes, missing = ("device", "zero-copy", "staged"), {"unified": "add --managed"}
        if self.options.managed:
            modes, missing = (*modes, "unified"), {}
        return DeviceInfo(
            "cuda",
            "stand-in",
            "CUDA 13.0",
            modes,
            missing,
            self.script.pci_bus_id,
            multiprocessors=100,
        )

    def kernel_hash(self, algorithm=None):
        return "scripted"

    def start(self, problem, configs):
        pass

    def needs(self, problem, config):
        share = {"zero-copy": 0.0, "staged": 0.25}.get(config.memory, 1.0)
        wanted = int(STATE_BYTES * problem.graph.vertices + share * 4 * problem.graph.edges)
        limit = self.options.memory_limit or wanted
        return MemoryPlan(
            wanted, 0, share, f"needs {wanted} of {limit}" if wanted > limit else None
        )

    def placement(self, problem, config):
        return config.memory, config.order

    def place(self, problem, config):
        assert not self.holding, "two placements are held at once"
        if config.memory == "staged":
            assert problem.resident_share == (None if self.kind(problem) == "full" else 0.25)
        self.note("place", problem, config)
        self.note("share", problem, SimpleNamespace(name=problem.device_share))
        self.now += SETUP_SECONDS[config.memory] + ORDERING_SECONDS * (config.order != "given")
        return ScriptedPlaced(self, problem)

    def close(self):
        pass

    def kind(self, problem):
        kinds = {self.script.full_vertices: "full", checkgraph.VERTICES: "deep"}
        return kinds.get(problem.graph.vertices, "sample")

    def look_up(self, table, problem, config, default=None):
        return table.get(f"{config.name} on {self.kind(problem)}", table.get(config.name, default))

    def note(self, did, problem, config):
        line = f"{did} {os.getpid()} {self.kind(problem)} {config.name}\n"
        if self.script.diary and line not in self.written:
            self.written.add(line)
            with self.script.diary.open("a") as diary:
                diary.write(line)

    def answer(self, problem, source):
        key = problem.graph, source
        if key not in self.answers:
            self.answers[key] = _answer(problem.graph, source)
        return self.answers[key].copy()


class ScriptedPlaced(Placed):
    def __init__(self, engine, problem):
        self.engine, self.problem = engine, problem
        engine.holding += 1

    def bind(self, config, problem=None):
        return ScriptedRunner(self.engine, self.problem, config)

    def close(self):
        self.engine.holding -= 1


class ScriptedRunner(Runner):
    def __init__(self, engine, problem, config):
        self.engine, self.problem, self.source = engine, problem, None
        script = engine.script
        self.seconds = engine.look_up(script.seconds, problem, config, script.usual_seconds)
        self.fault = engine.look_up(script.faults, problem, config)
        self.config = config

    def query(self, source, seconds=3600):
        self.engine.note("query", self.problem, self.config)
        match self.fault:
            case "crash":
                os.kill(os.getpid(), signal.SIGSEGV)
            case "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                time.sleep(600)
            case "long-kernel":  # like a kernel, this call returns before Python sees a signal
                mark = f"{self.engine.script.diary}.running"
                os.system(f"touch {mark}; sleep 0.5; rm {mark}")
            case "error":
                raise RuntimeError("an illegal memory access was encountered")
            case "no-room":
                raise DoesNotFit("needs 2 GB, and 1 GB is free")
            case "no-host-room":
                raise MemoryError
        self.engine.now += min(self.seconds, seconds)
        if self.seconds > seconds:
            raise CutOff("out of time")
        self.source = source
        return QueryStats(rounds=7, peak_active=self.problem.graph.vertices // 2)

    def trace(self, source):
        return [1, *range(500), 2]

    def download(self):
        self.engine.now += DOWNLOAD_SECONDS
        values = self.engine.answer(self.problem, self.source)
        if self.fault == "wrong":
            values[self.source or 0] += 1
        return values

    def close(self):
        pass


def _answer(graph, source):
    arcs = np.ones(graph.edges), graph.targets.astype(np.int32), graph.offsets.astype(np.int32)
    matrix = csr_array(arcs, shape=(graph.vertices,) * 2)
    matrix.sum_duplicates()
    if source is None:
        labels = csgraph.connected_components(matrix, connection="weak")[1]
        return np.unique(labels, return_index=True)[1][labels].astype(np.uint32)
    hops = csgraph.dijkstra(matrix, indices=source, unweighted=True)
    return np.where(np.isinf(hops), 2**32 - 1, hops).astype(np.uint32)
