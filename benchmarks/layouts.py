"""Times each vertex order and layout against the given one, and the arcs' cache under a cap.

    python benchmarks/layouts.py --graphs kron22 urand22 --algorithms bfs cc
    python benchmarks/layouts.py --capped kron22
    python benchmarks/layouts.py --tuned kron24 --algorithms pr sssp

A query is timed through the Python API with its result left on the device, as the median of 16
seeded sources from the largest component. Each answer is compared with the first configuration's.
A graph's name may also be the path of a graph.bin.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

import eegraph_tune
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.formats import native
from harness import graph_file, median_seconds, parser, recommend, sources_in


class Timed(NamedTuple):
    config: Config
    setup: float
    query: float


def setup_seconds(engine: Engine, problem: Problem, config: Config) -> float:
    engine.start(problem, [config])
    began = perf_counter()
    with engine.place(problem, config) as placed, placed.bind(config):
        return perf_counter() - began


def timings(
    graph: Any, engine: Engine, problem: Problem, configs: Sequence[Config], **options: Any
) -> Iterator[Timed]:
    name, first = problem.algorithm.name, None
    sources = sources_in(graph, 16).tolist() if problem.algorithm.takes_source else [None]
    engine.start(problem, configs)
    for config in configs:
        setup = setup_seconds(engine, problem, config)
        with eegraph_tune.prepare(graph, name, config=config.name, **options) as prepared:
            ask = partial(prepared.query, on_device=True)
            budget = 0.05 / len(sources)
            query = median(median_seconds(partial(ask, one), budget) for one in sources)
            result = ask(sources[0])
        first = result.raw if first is None else first
        apart = (
            abs(result.raw - first).sum() > 2e-4 if name == "pr" else (result.raw != first).any()
        )
        if apart:
            sys.exit(f"{config.name} gives another answer")
        figures = f"{query * 1e3:9.3f} ms, setup {setup * 1e3:7.1f} ms, {result.rounds:5} rounds"
        print(f"  {figures}  {config.name}", flush=True)
        yield Timed(config, setup, query)


def uncapped(path: Path, algorithms: Sequence[str], options: argparse.Namespace) -> None:
    graph, held = eegraph_tune.load(path), native.read(path, verify=False)
    for name in algorithms:
        problem = Problem(held, CORE[name])
        found = space.candidates("cuda", problem, ("device",))
        others = [c for c in found if c.rearranges and any(map(c.name.count, options.having))]
        also = (Config.parse(one) for one in options.also)
        others += [config for config in also if not space.refusal("cuda", CORE[name], config)]
        print(f"{name} on {path.stem}")
        with open_engine(EngineOptions("cuda")) as engine:
            rivals = [config for config in found if not config.rearranges][: options.rivals]
            timed = list(timings(graph, engine, problem, rivals + others))
        plain = min(timed[: len(rivals)], key=lambda one: one.query)
        best = min(timed, key=lambda one: one.query)
        line = f"=> {name} on {path.stem}: {plain.query * 1e3:.3g} ms as given"
        if best is not plain:
            repaid = max(1, np.ceil((best.setup - plain.setup) / (plain.query - best.query)))
            line += f", {best.query * 1e3:.3g} ms by {best.config.name}, from {repaid:.0f} queries"
        print(line)


def memory_cap(problem: Problem, share: float) -> int:
    """What zero-copy needs on the device, and a share of the edge bytes."""
    plain = next(c for c in space.candidates("cuda", problem, ("zero-copy",)) if not c.cache)
    with open_engine(EngineOptions("cuda")) as engine:
        needs = engine.needs(problem, replace(plain, order="given"))
    return needs.device_bytes + int(share * needs.host_bytes)


def capped(path: Path) -> None:
    graph, held = eegraph_tune.load(path), native.read(path, verify=False)
    for name in ("pr", "sssp", "bfs"):
        problem = Problem(held, CORE[name])
        found = space.candidates("cuda", problem, ("zero-copy",))
        cached, plain = ([c for c in found if bool(c.cache) == wanted] for wanted in (True, False))
        cached = cached[:1] if cached[0].order != "given" else cached
        if name == "pr":
            cached = [config for config in cached if config.momentum] or cached
        for share in (0.25, 0.5):
            cap = memory_cap(problem, share)
            print(f"{name} on {path.stem}, with {share:.0%} of the edge bytes")
            with open_engine(EngineOptions("cuda", memory_limit=cap)) as engine:
                configs = plain[: share < 0.5] + cached
                configs = [one for one in configs if not engine.needs(problem, one).shortfall]
                list(timings(graph, engine, problem, configs, device_memory=cap))


def tuned(path: Path, options: argparse.Namespace) -> None:
    """What `recommend --validate` finds by itself, with its query timed as the others are."""
    graph, held = eegraph_tune.load(path), native.read(path, verify=False)
    for name, queries in product(options.algorithms, options.queries):
        problem = Problem(held, CORE[name])
        cap = memory_cap(problem, options.share) if options.share else None
        flags = "--algorithm", name, "--queries", queries, "--validate"
        wall, profile = recommend(path, *flags, *(("--device-memory", cap) if cap else ()))
        (chosen,) = profile["recommendations"]
        validation, resident = chosen["validation"], chosen["resident"]
        print(f"{name} on {path.stem}, {queries:,} x, tuned in {wall:.0f} s:")
        print(f"  predicted {validation['predicted']}, error {validation['selection_error']}")
        repaid = resident["break_even_queries"]
        print(f"  resident {resident['config']}" + (f", from {repaid} queries" if repaid else ""))
        with open_engine(EngineOptions("cuda", memory_limit=cap)) as engine:
            config = Config.parse(chosen["config"]["name"])
            list(timings(graph, engine, problem, [config], device_memory=cap))


def located(name: str, options: argparse.Namespace) -> Path:
    return Path(name) if name.endswith(".bin") else graph_file(name, options)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--graphs", nargs="+", default=[])
    arguments.add_argument("--algorithms", nargs="+", default=["bfs", "cc", "pr", "sssp"])
    arguments.add_argument("--having", nargs="+", default=[""], help="words of layouts to keep")
    arguments.add_argument("--also", nargs="+", default=[], help="more configurations to time")
    arguments.add_argument("--rivals", type=int, default=5, help="how many in the given order")
    arguments.add_argument("--capped", nargs="+", default=[], help="graphs to run under a cap")
    arguments.add_argument("--tuned", nargs="+", default=[], help="graphs to let the tuner try")
    arguments.add_argument("--queries", nargs="+", type=int, default=[1000, 1], help="to tune for")
    arguments.add_argument("--share", type=float, help="of the edge bytes, to tune under a cap")
    options = arguments.parse_args()
    for name in options.graphs:
        uncapped(located(name, options), options.algorithms, options)
    for name in options.capped:
        capped(located(name, options))
    for name in options.tuned:
        tuned(located(name, options), options)


if __name__ == "__main__":
    main()
