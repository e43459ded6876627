"""Times and meters each memory mode on a GPU, and checks every answer.

`zero-copy` and `staged` run under a cap of the per-vertex state plus a quarter of the edge bytes,
every standard configuration that fits it. `device` runs without a cap, for comparison. `unified` is
never run. The source is the largest hub.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby

import harness
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem, Verifier
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.engine import CudaEngine
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.support.text import format_bytes

_DEVICE_CANDIDATES = 5


@dataclass(frozen=True)
class Result:
    config: Config
    seconds: float
    link_bytes: int | None


def cuda_engine(cap: int | None) -> CudaEngine:
    engine = open_engine(EngineOptions("cuda", memory_limit=cap))
    assert isinstance(engine, CudaEngine)
    return engine


def quarter_cap(engine: CudaEngine, problem: Problem) -> int:
    """The state is that of a configuration whose only arrays have an entry a vertex."""
    configs = space.candidates("cuda", problem, ("zero-copy",))
    plain = next(c for c in configs if (c.activation, c.balance) == ("flags", "warp"))
    needs = engine.needs(problem, plain)
    return needs.device_bytes + needs.host_bytes // 4


def run_all(
    engine: CudaEngine, problem: Problem, configs: list[Config], verify: Verifier
) -> tuple[list[Result], int]:
    """The results, the fastest first, and the most memory that the driver saw taken."""
    hub, device, results = problem.graph.max_degree_vertex, engine.context.device, []
    engine.start(problem, configs)
    free, taken = device.free_bytes(), 0

    def placement(config: Config) -> str:
        return repr(engine.placement(problem, config))

    for _, (first, *others) in groupby(sorted(configs, key=placement), placement):
        with engine.place(problem, first) as placed:
            for config in (first, *others):
                with placed.bind(config) as runner:
                    stats = []
                    seconds = harness.median_seconds(
                        lambda runner=runner, stats=stats: stats.append(runner.query(hub)), 0.03
                    )
                    taken = max(taken, free - device.free_bytes())
                    if fault := verify(runner.download()):
                        sys.exit(f"{config.name} is wrong: {fault}")
                results.append(Result(config, seconds, stats[-1].link_bytes))
    return sorted(results, key=lambda result: result.seconds), taken


def energy(engine: CudaEngine, problem: Problem, result: Result) -> str:
    with (
        Meter(engine.info()) as meter,
        ThreadPoolExecutor(1) as pool,
        engine.place(problem, result.config) as placed,
        placed.bind(result.config) as runner,
    ):
        window = pool.submit(meter.window, max(0.3, result.seconds))
        while not window.done():
            runner.query(problem.graph.max_degree_vertex)
    power = window.result()
    return f"{power.watts * result.seconds:.3g} J" if power else "no sensor"


def report(engine: CudaEngine, problem: Problem, results: list[Result]) -> None:
    best = results[0]
    moved = "nothing" if best.link_bytes is None else format_bytes(best.link_bytes)
    print(
        f"  {best.config.memory:10}{best.seconds * 1e3:8.2f} ms  {energy(engine, problem, best)}  "
        f"moves {moved}  best of {len(results)} verified: {best.config.name}",
        flush=True,
    )


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--graph", default="kron22")
    options, verdict = parser.parse_args(), harness.Verdict()
    graph = formats.load(harness.graph_file(options.graph, options)).graph
    problems = [Problem(graph, algorithm) for algorithm in CORE.values()]
    with ThreadPoolExecutor() as pool, cuda_engine(None) as roomy:
        checks = list(
            pool.map(lambda p: p.algorithm.verifier(p, graph.max_degree_vertex), problems)
        )
        roomy.precompile(problems)
        print(f"{options.graph}: {graph.edges:,} arcs on {roomy.info().name}")
        for problem, verify in zip(problems, checks, strict=True):
            cap, title = quarter_cap(roomy, problem), problem.algorithm.title
            print(f"{title}, capped at {format_bytes(cap)}")
            configs = space.candidates("cuda", problem, ("device",))[:_DEVICE_CANDIDATES]
            report(roomy, problem, run_all(roomy, problem, configs, verify)[0])
            with cuda_engine(cap) as engine:
                fastest, most = [], 0
                for mode in ("zero-copy", "staged"):
                    configs = space.candidates("cuda", problem, (mode,))
                    configs = [c for c in configs if not engine.needs(problem, c).shortfall]
                    results, taken = run_all(engine, problem, configs, verify)
                    report(engine, problem, results)
                    fastest, most = [*fastest, results[0].seconds], max(most, taken)
                peak = engine.context.allocator.peak
            verdict.at_most(f"{title}, peak allocated", peak / 1e6, cap / 1e6, "MB")
            verdict.at_most(f"{title}, peak as the driver saw it", most / 1e6, cap / 1e6, "MB")
            if title == "BFS":
                verdict.at_most("BFS under the cap", min(fastest) * 1e3, 15, "ms")
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
