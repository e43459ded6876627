"""Unified memory against a recording stand-in. Nothing here allocates managed memory on a GPU.

The hardware tests are the contract suite's `gpu-managed` ones, which need `pytest --managed`.
"""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import eegraph_tune
from contract.graphs import quick_problem, skewed
from contract.oracles import assert_solves
from contract.sweep import every_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import choose
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request
from emulator import EmulatedDevice, emulated_engine

GRAPH = skewed(60, 2000)
BFS = Problem(GRAPH, ALGORITHMS["bfs"])
UNIFIED = space.resolve("cuda", BFS.algorithm, "unified-async-flags-warp-host")


class Recording(EmulatedDevice):
    def __init__(self, memory=2**30):
        super().__init__(memory)
        self.calls = []

    def allocate_managed(self, size):
        pointer = self.allocate_pinned(size)
        self.calls.append(("allocate", pointer, size))
        return pointer

    def advise_read_mostly(self, pointer, size):
        self.calls.append(("advise", pointer, size))

    def prefetch(self, pointer, size, stream):
        self.calls.append(("prefetch", pointer, size))


@every_algorithm
def test_edges_are_allocated_advised_and_prefetched_as_configured(algorithm):
    device, problem = Recording(), quick_problem(GRAPH, algorithm)
    source = GRAPH.max_degree_vertex if algorithm.takes_source else None
    configs = space.candidates("cuda", problem, ("unified",))
    if not configs:
        pytest.skip(f"{algorithm.title} keeps its arcs on the device")
    assert len(configs) == (1 if algorithm.proposals else 8)
    with emulated_engine(EngineOptions("cuda", managed=True), device) as engine:
        for config in configs:
            device.calls.clear()
            with engine.place(problem, config) as placed, placed.bind(config) as runner:
                runner.query(source)
                assert_solves(problem, source, runner.download())
            names = [call[0] for call in device.calls]
            assert names == ["allocate", "advise", "prefetch"][: 2 + config.prefetch]
            assert len({call[1:] for call in device.calls}) == 1
    assert not device.live


def test_it_is_opt_in():
    device = Recording()
    with emulated_engine(EngineOptions("cuda"), device) as engine:
        assert "--managed" in engine.info().missing_modes["unified"]
        with pytest.raises(InputError, match="--managed"):
            engine.place(BFS, UNIFIED)
        with pytest.raises(InputError, match="--managed"):
            engine.context.allocator.managed({"targets": 4})
    assert not device.calls


def test_more_than_the_card_has_free_needs_oversubscribe():
    device = Recording()
    with emulated_engine(EngineOptions("cuda", managed=True), device) as engine:
        device.memory = GRAPH.targets.nbytes  # someone else has taken the rest since the plan
        with pytest.raises(DoesNotFit, match="--oversubscribe"):
            engine.place(BFS, UNIFIED)
    with emulated_engine(EngineOptions("cuda", managed=True), device) as engine:
        assert "--oversubscribe" in engine.needs(BFS, UNIFIED).shortfall
    assert not device.calls
    options = EngineOptions("cuda", managed=True, oversubscribe=True)
    with emulated_engine(options, device) as engine, engine.place(BFS, UNIFIED):
        assert device.calls


def test_no_default_command_reaches_it():
    """The plain emulator fails on a managed allocation, which would show as a failed trial."""
    options = EngineOptions("cuda")
    request = Request(options, algorithms=("bfs",), validate_all=True)
    profile = recommend(skewed(20, 60), "graph", request, emulated_engine)
    assert {trial["status"] for trial in profile["trials"]} <= {"ok", "cut-off"}
    assert not [trial for trial in profile["trials"] if "unified" in trial["config"]]
    assert any("--managed" in note for note in profile.notes)
    with emulated_engine(options) as engine:
        asked = RunOptions(BFS.algorithm, None, options, (), None, (), {})
        assert choose(engine, asked, BFS.graph, BFS)[0].config.memory == "device"


def test_only_the_allocator_can_ask_for_it():
    files = Path(eegraph_tune.__file__).parent.rglob("*.py")
    asking = re.compile(r"allocate_managed|mallocManaged|malloc_managed")
    users = {path.name for path in files if asking.search(path.read_text("utf-8"))}
    assert users == {"device.py", "cupy_device.py", "memory.py"}


def test_the_calls_match_cupys_signatures(monkeypatch):
    runtime = pytest.importorskip("cupy.cuda.runtime", reason="install the nvrtc or a cuda extra")
    from eegraph_tune.engines.cuda import cupy_device

    # In place of the whole runtime, so that no real allocation can be reached.
    calls, stand_in = (
        [],
        SimpleNamespace(cudaMemAdviseSetReadMostly=runtime.cudaMemAdviseSetReadMostly),
    )
    monkeypatch.setattr(cupy_device, "runtime", stand_in)
    for name in ("mallocManaged", "memAdvise", "memPrefetchAsync"):
        declared = re.search(r"\((.*?)\)", getattr(runtime, name).__doc__)[1]
        parameters = [part.split("=")[0].split()[-1] for part in declared.split(",")]
        required = sum("=" not in part for part in declared.split(","))

        def record(*values, name=name, parameters=parameters, required=required):
            assert required <= len(values) <= len(parameters)
            calls.append((name, dict(zip(parameters, values, strict=False))))

        setattr(stand_in, name, record)
    device = object.__new__(cupy_device.CupyDevice)  # without opening a GPU
    device._number = 3
    device.allocate_managed(64)
    device.advise_read_mostly(4096, 64)
    device.prefetch(4096, 64, 7)
    advice = runtime.cudaMemAdviseSetReadMostly
    assert calls == [
        ("mallocManaged", {"size": 64}),
        ("memAdvise", {"devPtr": 4096, "count": 64, "advice": advice, "device": 3}),
        ("memPrefetchAsync", {"devPtr": 4096, "count": 64, "dstDevice": 3, "stream": 7}),
    ]
