"""Cards and systems unlike a data centre's, as variations of the emulated GPU."""

import platform
from dataclasses import replace

import pytest

import eegraph_tune
from contract.graphs import chain, graph_named, problem_of
from contract.oracles import assert_solves
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS, PLAIN
from eegraph_tune.engines import planning, space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda import runner as runners
from eegraph_tune.errors import CutOff, DoesNotFit
from eegraph_tune.graph.generators import generate
from eegraph_tune.running import choice
from eegraph_tune.support import host
from emulator import EmulatedDevice, as_cuda_backend, emulated_engine
from emulator.cards import card


def engine_on(device, **traits):
    device.hardware = replace(device.hardware, **traits)
    return emulated_engine(EngineOptions("cuda"), device)


def first_config(problem, mode="device"):
    return space.candidates("cuda", problem, (mode,))[0]


@pytest.mark.parametrize(("integrated", "capacity"), [(True, 0.9 * 2**32), (False, 0.98 * 2**30)])
def test_a_shared_pool_is_judged_by_what_the_host_can_free(monkeypatch, integrated, capacity):
    monkeypatch.setattr(host, "available_memory", lambda: 2**32)
    with engine_on(EmulatedDevice(2**30), integrated=integrated) as engine:
        assert engine.context.allocator.capacity == int(capacity)


@pytest.mark.parametrize("integrated", [True, False])
def test_pinned_and_device_memory_add_up_in_a_shared_pool(monkeypatch, integrated):
    problem = Problem(graph_named("skewed-directed"), ALGORITHMS["bfs"])
    config = first_config(problem, "zero-copy")
    with engine_on(EmulatedDevice()) as engine:
        needs = engine.needs(problem, config)
    monkeypatch.setattr(host, "available_memory", lambda: needs.device_bytes + needs.host_bytes)
    with engine_on(EmulatedDevice(), integrated=integrated) as engine:
        assert bool(engine.needs(problem, config).shortfall) == integrated


@pytest.mark.parametrize("release", ["5.15.167.4-microsoft-standard-WSL2", "6.8.0-generic"])
def test_a_refusal_to_pin_is_explained_under_wsl(monkeypatch, release):
    def refuse(size):
        raise MemoryError

    problem, device = Problem(chain(12), ALGORITHMS["bfs"]), EmulatedDevice()
    monkeypatch.setattr(platform, "release", lambda: release)
    with engine_on(device) as engine, pytest.raises(DoesNotFit, match="pinned") as refusal:
        device.allocate_pinned = refuse
        engine.place(problem, first_config(problem, "zero-copy"))
    assert ("--memory staged" in str(refusal.value)) == ("WSL2" in release)


class Watched(EmulatedDevice):
    """Notes how long each launch that loops on the device is allowed to last."""

    def __init__(self):
        super().__init__()
        self.allowed = []

    def launch(self, kernel, grid, args, stream):
        if args.persistent:
            self.allowed.append(args.nanoseconds / 1e9)
        super().launch(kernel, grid, args, stream)


@pytest.mark.parametrize("name", ["bfs", "pr", "bc"])
@pytest.mark.parametrize(("limit", "looping"), [(1e-6, 1), (30.0, 2)], ids=["long", "short"])
def test_no_launch_may_outlast_a_watchdog(monkeypatch, name, limit, looping):
    monkeypatch.setattr(runners, "WATCHED_LAUNCH_SECONDS", limit)
    problem, device = Problem(chain(12), ALGORITHMS[name]), Watched()
    config, source = first_config(problem), 0 if name == "bfs" else None
    with engine_on(device, watchdog=True) as engine, engine.place(problem, config) as placed:
        runner = placed.bind(config)
        for _ in range(2):
            runner.query(source)
            assert_solves(problem, source, runner.download())
        assert device.allowed == [pytest.approx(limit)] * looping
        with pytest.raises(CutOff):
            runner.query(source, 0.0)


@pytest.mark.parametrize(
    ("name", "parameters", "offered"),
    [
        ("pr", {}, True),
        ("bc", {}, True),
        ("spmv", {}, True),
        ("bfs", {}, False),
        ("pr", {"tolerance": 1e-8}, False),
    ],
)
@pytest.mark.parametrize("slow", [True, False])
def test_float32_is_offered_where_float64_is_slow(name, parameters, offered, slow):
    problem = problem_of(chain(12), ALGORITHMS[name], **parameters)
    with engine_on(EmulatedDevice(), slow_float64=slow) as engine:
        plan = planning.plan(
            problem,
            "cuda",
            ("device",),
            lambda _, configs: [engine.needs(problem, config) for config in configs],
            engine.info().slow_float64,
        )
    singles = [config for config in plan.candidates if config.single]
    assert bool(singles) == (offered and slow)
    assert all(space.resolve("cuda", problem.algorithm, one.name) == one for one in singles)


@pytest.mark.parametrize(
    ("name", "too_hot"), [("t4", {23, 39}), ("v100", {39}), ("sm_86", {39}), ("a100", set())]
)
def test_only_what_a_cards_shared_memory_holds_is_a_candidate(name, too_hot):
    graph, refused = chain(45_000, directed=False), []
    with emulated_engine(EngineOptions("cuda"), card(name, max_threads=1024)) as engine:
        for algorithm in (one for one in PLAIN.values() if not one.refusal(graph)):
            planner = planning.planner_of(engine)
            plan = planning.plan(Problem(graph, algorithm), "cuda", ("device",), planner)
            refused += [c for c, needs in plan.needs.items() if "shared" in str(needs.shortfall)]
    assert {config.hot for config in refused} == too_hot


def test_an_untuned_choice_that_the_device_refuses_falls_to_the_next(monkeypatch):
    def all_but_one(kernel, threads, shared_bytes):
        if refused.setdefault("kernel", kernel) == kernel:
            raise DoesNotFit("too many registers")
        return 1

    arcs, refused = [(0, 1), (1, 2), (2, 0)], {}
    device = as_cuda_backend(monkeypatch, card("t4"))
    first = eegraph_tune.run(arcs, "pr").config
    device.resident_blocks = all_but_one
    second = eegraph_tune.run(arcs, "pr", verify=True).config
    assert (second != first, device.live) == (True, {})
    with pytest.raises(DoesNotFit, match="registers"):
        eegraph_tune.run(arcs, "pr", config=first)


def test_arcs_that_cannot_be_pinned_are_staged(monkeypatch):
    def pin_only_buffers(size):
        if 4 * len(arcs) <= size < 1 << 16:
            raise MemoryError
        return EmulatedDevice.allocate_pinned(device, size)

    arcs, device = [(0, n) for n in range(1, 321)], as_cuda_backend(monkeypatch, EmulatedDevice())
    device.allocate_pinned = pin_only_buffers
    found = eegraph_tune.run(arcs, "bfs", source=0, memory=["zero-copy", "staged"], verify=True)
    assert found.config.startswith("staged")


@pytest.mark.parametrize(("slow", "basis"), [(True, "default"), (False, "model")])
def test_the_model_is_not_asked_where_slow_float64_matters(slow, basis):
    problem = Problem(generate("kron", 12), ALGORITHMS["pr"])
    with engine_on(EmulatedDevice(), slow_float64=slow) as engine:
        plan = planning.plan(problem, "cuda", ("device",), planning.planner_of(engine), slow)
        assert choice.untuned(plan, engine.info(), 1000).basis == basis
