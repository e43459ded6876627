"""Verifies and times colouring, MIS and CC on the GPU, beside ECL-GC, ECL-MIS, GConn and ECL-CC.

    python benchmarks/ecl_rows.py --seconds 30

The peers' times were recorded on an H100 80GB HBM3, so the ratios hold on that card alone. Every
standard configuration in device memory and the given order is timed on the engine, the likeliest
first, until the time is up. One that leads is timed again through the Python API, with its result
left on the device, and the ratio is to that.
"""

import argparse
import math
import sys
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter
from typing import Any

import eegraph_tune
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import Engine, EngineOptions, Placed
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import CutOff
from eegraph_tune.formats import native
from harness import Verdict, graph_file, median_seconds, parser

GRAPHS = ("loc-gowalla", "cnr-2000", "USA-road-FLA", "kron22", "urand22")
PEER_MILLISECONDS = {
    "coloring": dict(zip(GRAPHS, (0.69, 6.54, 0.072, 30.8, 5.20), strict=True)),
    "mis": dict(zip(GRAPHS, (0.094, 0.263, 0.082, 0.583, 1.35), strict=True)),
    "cc": dict(zip(GRAPHS, (0.076, 0.119, 0.134, 0.398, 0.358), strict=True)),
}
TARGET = 1.5
LIKELIEST = {"coloring": 2, "mis": 2, "cc": 3}
"""How many configurations each algorithm has timed on every graph, before any has more."""
SLOWEST_SECONDS = 0.2


class Case:
    """One algorithm on one graph. It keeps its placements, so that further rows are cheap."""

    def __init__(self, engine: Engine, name: str, loaded: Any, problem: Problem) -> None:
        self.engine, self.loaded, self.problem = engine, loaded, problem
        self.algorithm, self.backend = problem.algorithm.name, engine.info().backend
        self.title, self.peer = (
            f"{self.algorithm:8} {name:12}",
            PEER_MILLISECONDS[self.algorithm][name],
        )
        self.verify = problem.algorithm.verifier(problem, None)
        found = space.candidates(self.backend, problem, ("device",))
        fitting = [
            c for c in found if c.order == "given" and not engine.needs(problem, c).shortfall
        ]
        self.configs = sorted(fitting, key=lambda config: not config.lead)
        self.placed: dict[Hashable, Placed] = {}
        self.quickest, self.ratio = math.inf, 0.0

    def time_row(self, config: Config, verdict: Verdict) -> None:
        engine, problem = self.engine, self.problem
        engine.start(problem, [config])
        if (key := engine.placement(problem, config)) not in self.placed:
            self.placed[key] = engine.place(problem, config)
        with self.placed[key].bind(config) as runner:
            try:
                taken = 1e3 * median_seconds(partial(runner.query, None, SLOWEST_SECONDS), 0.005)
            except CutOff:
                return print(f"{self.title} over {SLOWEST_SECONDS} s  {config.name}", flush=True)
            if fault := self.verify(runner.download()):
                return verdict.holds(f"{self.title} {config.name}: {fault}", False)
        row = f"{self.title} {taken:8.3f} ms  {config.name}"
        if taken < self.quickest:
            self.quickest, whole = taken, self.through_python(config)
            self.ratio = max(self.ratio, self.peer / whole)
            row += f"  => {whole:.3f} ms in Python, peer {self.peer}: {self.peer / whole:.2f} x"
        return print(row, flush=True)

    def through_python(self, config: Config) -> float:
        chosen: dict[str, Any] = {"config": config.name, "backend": self.backend}
        with eegraph_tune.prepare(self.loaded, self.algorithm, **chosen) as prepared:
            ask = partial(prepared.query, on_device=self.backend == "cuda")
            return 1e3 * median_seconds(ask, 0.01)


def time_cases(engine: Engine, options: argparse.Namespace, verdict: Verdict) -> list[Case]:
    deadline, cases = perf_counter() + options.seconds, []
    with ThreadPoolExecutor() as pool:  # the large graphs are drawn while the small ones run
        files = pool.map(partial(graph_file, options=options), options.graphs)
        for graph, file in zip(options.graphs, files, strict=True):
            loaded, held = eegraph_tune.load(file), native.read(file, verify=False)
            problems = [Problem(held, ALGORITHMS[name]) for name in options.algorithms]
            engine.precompile(problems)
            for problem in problems:
                cases.append(case := Case(engine, graph, loaded, problem))
                for _ in range(LIKELIEST[case.algorithm]):
                    case.time_row(case.configs.pop(0), verdict)
    while any(case.configs for case in cases) and perf_counter() < deadline:
        for case in cases:
            if case.configs and perf_counter() < deadline:
                case.time_row(case.configs.pop(0), verdict)
    for case in cases:
        for placed in case.placed.values():
            placed.close()
    return cases


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--graphs", nargs="+", default=GRAPHS, choices=GRAPHS)
    arguments.add_argument("--algorithms", nargs="+", default=list(LIKELIEST), choices=LIKELIEST)
    arguments.add_argument("--seconds", type=float, default=30, help="then only the likeliest run")
    arguments.add_argument("--backend", default="cuda", help="cpu only tries the script out")
    options, verdict = arguments.parse_args(), Verdict()
    with open_engine(EngineOptions(options.backend)) as engine:
        cases = time_cases(engine, options, verdict)
    print(f"{sum(len(case.configs) for case in cases)} rows were left when the time was up")
    for name in options.algorithms:
        ratios = [case.ratio for case in cases if case.algorithm == name]
        title = f"{name} over its peer ({', '.join(f'{ratio:.2f}' for ratio in ratios)})"
        verdict.at_least(title, math.prod(ratios) ** (1 / len(ratios)), TARGET, "times")
    sys.exit(verdict.status)


if __name__ == "__main__":
    main()
