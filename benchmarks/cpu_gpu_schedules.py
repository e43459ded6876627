"""Sets CPU+GPU schedules beside the GPU alone and the CPU alone, and checks every answer.

Each runs without a cap, and under one of the per-vertex state plus a quarter of the edge bytes.
`GPU only` is the best of the first few standard configurations that fit, and `CPU only` of the CPU
engine's. A schedule's setup includes building it; `stored` is its setup when it is given. The rows
`all GPU` and `all CPU` force the same segments onto one processor. The source is the largest hub.
"""

import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from statistics import median

import harness
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem, Verifier
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.hybrid.schedule import KERNELS, HybridSchedule
from eegraph_tune.errors import CutOff
from eegraph_tune.support.text import format_bytes

_GRAPHS = ("loc-gowalla", "USA-road-FLA", "kron22")
_RIVALS = {"device": 3, "zero-copy": 2, "staged": 1}
_CPU_RIVALS = 2
_REPEAT_SECONDS = 0.05
_HOPELESS = 3
"""A rival is cut off at this many times the best of its kind."""


@dataclass(frozen=True)
class Result:
    config: Config
    """With the schedule that it followed, if any."""
    setup: float
    query: float
    rounds: int | None
    """None if it was cut off, so that `query` is a lower bound."""


@dataclass(frozen=True)
class Case:
    problem: Problem
    verify: Verifier
    limit: float

    def run(self, engine: Engine, config: Config, limit: float | None = None) -> Result:
        problem, limit = self.problem, min(limit or self.limit, self.limit)
        engine.start(problem, [config])
        began = time.perf_counter()
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            setup, config = time.perf_counter() - began, replace(config, schedule=placed.schedule)
            times: list[float] = []
            while sum(times) < _REPEAT_SECONDS:
                began = time.perf_counter()
                try:
                    rounds = runner.query(problem.graph.max_degree_vertex, limit).rounds
                except CutOff:
                    return Result(config, setup, limit, None)
                times.append(time.perf_counter() - began)
            if fault := self.verify(runner.download()):
                sys.exit(f"{config.name} is wrong: {fault}")
        return Result(config, setup, median(times[1:] or times), rounds)

    def best(self, engine: Engine, configs: Sequence[Config]) -> Result:
        results: list[Result] = []
        for config in configs:
            limit = min((_HOPELESS * one.query + _REPEAT_SECONDS for one in results), default=None)
            results.append(self.run(engine, config, limit))
        return min(results, key=lambda one: (one.rounds is None, one.query))

    def fitting(self, engine: Engine, mode: str) -> list[Config]:
        configs = space.candidates(engine.info().backend, self.problem, (mode,))
        return [config for config in configs if not engine.needs(self.problem, config).shortfall]

    def stored_setup(self, engine: Engine, config: Config) -> float:
        began = time.perf_counter()
        with engine.place(self.problem, config) as placed, placed.bind(config):
            return time.perf_counter() - began


def show(title: str, result: Result, remark: str = "") -> None:
    bound, rounds = (" ", result.rounds) if result.rounds is not None else (">", "?")
    print(
        f"    {title:15} query {bound}{result.query * 1e3:8.2f} ms  {rounds:>5} rounds  "
        f"setup {result.setup * 1e3:7.1f} ms  {remark or result.config.name}",
        flush=True,
    )


def show_table(title: str, schedule: HybridSchedule) -> None:
    workers = ("cpu", *KERNELS)
    print(f"    {title}, in microseconds a round")
    print(f"    {'first':>10}{'arcs':>11}{''.join(f'{name:>9}' for name in workers)}  runs on")
    for one in schedule.segments:
        times = (getattr(one, f"{name}_seconds") for name in workers)
        cells = "".join(f"{'-' if t is None else format(t * 1e6, '.1f'):>9}" for t in times)
        print(f"    {one.first:>10}{one.arcs:>11}{cells}  {one.processor} {one.kernel or ''}")


def on_one_processor(config: Config, processor: str) -> Config:
    assert config.schedule
    segments = []
    for one in config.schedule.segments:
        fastest = min(KERNELS, key=lambda kernel, one=one: getattr(one, f"{kernel}_seconds"))
        kernel = fastest if processor == "gpu" else None
        segments.append(replace(one, processor=processor, kernel=kernel))
    return replace(config, schedule=HybridSchedule(tuple(segments)))


def quarter_cap(engine: Engine, problem: Problem, divided: Config) -> int:
    """The state is a schedule's, or a plain zero-copy configuration's if that is larger."""
    configs = space.candidates("cuda", problem, ("zero-copy",))
    plain = next(c for c in configs if (c.activation, c.balance) == ("flags", "warp"))
    mapped, unshared = (engine.needs(problem, c) for c in (plain, on_one_processor(divided, "cpu")))
    return max(mapped.device_bytes, unshared.device_bytes) + mapped.host_bytes // 4


def compare(
    case: Case, engine: Engine, modes: Sequence[str], cpu: Result, tables: bool
) -> list[Result]:
    """Prints the GPU's best and both schedules, and returns the schedules' results."""
    rivals = [config for mode in modes for config in case.fitting(engine, mode)[: _RIVALS[mode]]]
    gpu = case.best(engine, rivals)
    show("GPU only", gpu)
    results = [case.run(engine, config) for config in case.fitting(engine, "hybrid")]
    for result in results:
        schedule = result.config.schedule
        assert schedule
        title = "CPU+GPU pinned" if result.config.pinned else "CPU+GPU copies"
        parts = (schedule.cpu_seconds, schedule.gpu_seconds, schedule.exchange_seconds)
        show(
            title,
            result,
            f"stored {case.stored_setup(engine, result.config) * 1e3:.1f} ms; segments: "
            f"CPU {len(schedule.on('cpu'))}, GPU {len(schedule.on('gpu'))}; expected us a round: "
            + "CPU {:.0f}, GPU {:.0f}, exchange {:.0f}".format(*(1e6 * (t or 0) for t in parts)),
        )
        if tables:
            show_table(title, schedule)
    if results:
        best = min(results, key=lambda result: result.query)
        print(f"    the schedule {verdict(best, gpu, 'GPU')}, and {verdict(best, cpu, 'CPU')}")
    else:
        print("    no schedule fits")
    return results


def verdict(ours: Result, rival: Result, name: str) -> str:
    if ours.rounds is None and rival.rounds is None:
        return f"was cut off, as was the {name} alone"
    over = "over " if None in (ours.rounds, rival.rounds) else ""
    if ours.query < rival.query:
        return f"beats the {name} alone {over}{rival.query / ours.query:.2f} times"
    return f"LOSES to the {name} alone {over}{ours.query / rival.query:.2f} times"


def main(opener: Callable[[EngineOptions], Engine] = open_engine) -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--graphs", nargs="+", default=_GRAPHS)
    parser.add_argument("--limit", type=float, default=1.5, help="seconds for one query")
    options, began = parser.parse_args(), time.perf_counter()
    with (
        ThreadPoolExecutor() as pool,
        opener(EngineOptions("cuda")) as roomy,
        open_engine(EngineOptions("cpu")) as processor,
    ):
        files = pool.map(lambda name: harness.graph_file(name, options), options.graphs)
        graphs = [formats.load(file).graph for file in files]
        problems = [Problem(g, ALGORITHMS[name]) for g in graphs for name in ("pr", "sssp")]
        checks = pool.map(lambda p: p.algorithm.verifier(p, p.graph.max_degree_vertex), problems)
        roomy.precompile(problems)
        cases = [Case(*pair, options.limit) for pair in zip(problems, checks, strict=True)]
        print(f"{roomy.info().name} and {processor.info().name}")
        for case in cases:
            graph, algorithm = case.problem.graph, case.problem.algorithm
            name = options.graphs[graphs.index(graph)]
            print(f"{name}, {graph.edges:,} arcs: {algorithm.title}", flush=True)
            cpu = case.best(processor, case.fitting(processor, "device")[:_CPU_RIVALS])
            show("CPU only", cpu)
            print("  no cap")
            divided = compare(case, roomy, ["device"], cpu, tables=False)[0].config
            for one in ("gpu", "cpu"):
                forced = case.run(roomy, on_one_processor(divided, one), options.limit / 2)
                show(f"all {one.upper()}", forced, "forced")
            cap = quarter_cap(roomy, case.problem, divided)
            print(f"  capped at {format_bytes(cap)}")
            with opener(EngineOptions("cuda", memory_limit=cap)) as engine:
                tables = graph is graphs[-1] and algorithm.name == "pr"
                compare(case, engine, ["device", "zero-copy", "staged"], cpu, tables)
    print(f"every finished query was verified; {time.perf_counter() - began:.0f} s in all")
    return 0


if __name__ == "__main__":
    sys.exit(main())
