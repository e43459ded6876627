"""Measures on a GPU how near the best a query comes with no profile, and with `tune=True`.

Each result is kept under --work as it ends, so the same command resumes, and no step begins after
--seconds. The store is always empty.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from time import monotonic, perf_counter
from typing import Any

import eegraph_tune
import harness
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import open_engine, planning
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.graph.sources import choose_sources, draw_sources

CASES = {
    "kron21": ("bfs", "sssp", "cc"),
    "smallworld18": ("bfs", "sswp", "pr"),
    "grid19": ("bfs", "sssp"),
    "urand20": ("bfs", "cc", "pr", "sswp"),
    "kron23": ("bfs", "sssp", "pr"),
    "mesh18": ("cc", "sssp", "sswp"),
    "smallworld21": ("bfs", "cc"),
}
"""None of these graphs is in the model's corpus, though their generators are."""
QUERIES, TURN, FINALISTS = 300, 30, 3


def finalists(path: Path, algorithm: str, backend: str) -> list[str]:
    """The quickest of every standard configuration in device memory, from three sources."""
    problem, seconds = Problem(formats.load(path).graph, ALGORITHMS[algorithm]), {}
    sources = choose_sources(problem.graph) if problem.algorithm.takes_source else [None]
    with open_engine(EngineOptions(backend)) as engine:
        plan = planning.plan(problem, backend, ("device",), planning.planner_of(engine))
        groups: dict[Any, list[Any]] = {}
        for config in plan.candidates:
            groups.setdefault(engine.placement(problem, config), []).append(config)
        engine.start(problem, plan.candidates)
        for configs in groups.values():
            with engine.place(problem, configs[0]) as placed:
                for config in configs:
                    limit = max(0.002, 2 * min(seconds.values(), default=1))
                    with placed.bind(config) as runner, suppress(eegraph_tune.CutOff):
                        seconds[config.name] = harness.median_seconds(
                            lambda: [runner.query(one, limit) for one in sources],  # noqa: B023
                            0.005,
                        ) / len(sources)
    return sorted(seconds, key=seconds.__getitem__)[:FINALISTS]


def queries(name: str, algorithm: str, options: argparse.Namespace) -> dict[str, Any]:
    """The seconds of the same seeded queries, asked in each way. No result is downloaded."""
    path, backend = harness.graph_file(name, options), options.backend
    graph = formats.load(path).graph
    sources = [graph.ids.label(vertex) for vertex in draw_sources(graph, QUERIES).tolist()]
    sources = sources if ALGORITHMS[algorithm].takes_source else [None] * QUERIES

    def seconds_of(ways: dict[str, eegraph_tune.PreparedGraph]) -> dict[str, float]:
        """They take turns, so that a drift in the machine's speed falls on all alike."""
        totals = dict.fromkeys(ways, 0.0)
        for first, way in product(range(0, QUERIES, TURN), ways):
            began = perf_counter()
            for source in sources[first : first + TURN]:
                ways[way].query(source, on_device=backend == "cuda")
            totals[way] += perf_counter() - began
        return totals

    def prepared(**keywords: Any) -> eegraph_tune.PreparedGraph:
        return held.enter_context(
            eegraph_tune.prepare(path, algorithm, backend=backend, **keywords)
        )

    with tempfile.TemporaryDirectory() as os.environ["EEGRAPH_TUNE_HOME"], ExitStack() as held:
        ways = {one: prepared(config=one) for one in finalists(path, algorithm, backend)}
        ways["untuned"], live = prepared(), prepared(tune=True)
        # By its own clock, since two calls of `prepare` differ by more than 300 short queries.
        before = live.profile()["tuning"]["seconds"]
        during = seconds_of(ways | {"live": live})
        best = min(ways, key=during.__getitem__)
        configs = {"best": ways[best].config, "untuned": ways["untuned"].config, "end": live.config}
        same = {way: config == configs["best"] for way, config in configs.items()}
        after = seconds_of({"best": ways[best], "end": prepared(config=live.config)})
    return {
        "untuned": 1.0 if same["untuned"] else during["untuned"] / during[best],
        "live": (before + during["live"]) / during[best],
        "at the end": 1.0 if same["end"] else max(1.0, after["end"] / after["best"]),
        "ms a query at best": 1000 * during[best] / QUERIES,
        "ms exploring in prepare": 1000 * before,
        "rivals": sum(one["status"] != "does-not-fit" for one in live.profile()["trials"]) - 1,
        "configurations": configs,
    }


def steps(options: argparse.Namespace) -> Iterator[tuple[str, Callable[[], Any]]]:
    for name, algorithms in CASES.items():
        yield from (
            (f"{one} on {name}", partial(queries, name, one, options)) for one in algorithms
        )


def judge(done: dict[str, Any], verdict: harness.Verdict) -> None:
    cases = done.values()
    for key, title, target in (
        ("untuned", "a query after `prepare` with no profile", 1.08),
        ("live", f"{QUERIES} live queries, with the exploring in `prepare`", 1.15),
        ("at the end", "the choice after them", 1.03),
    ):
        if ratios := [case[key] for case in cases]:
            title += f", over the best (worst {max(ratios):.2f})"
            verdict.at_most(title, geometric_mean(ratios), target, "x")


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--seconds", type=float, default=90)
    parser.add_argument("--only", default="", help="the steps whose names hold this")
    parser.add_argument("--fresh", action="store_true", help="forget the earlier results")
    options, verdict = parser.parse_args(), harness.Verdict()
    end, kept = monotonic() + options.seconds, options.work / f"tuning-pays-{options.backend}.json"
    done = {} if options.fresh or not kept.exists() else json.loads(kept.read_text())
    wanted = {key: step for key, step in steps(options) if options.only in key}
    for key, step in wanted.items():
        if key not in done and monotonic() < end:
            done[key] = step()
            kept.write_text(json.dumps(done, indent=1))
        if key in done:
            print(
                f"{key}: {json.dumps(json.loads(json.dumps(done[key]), parse_float=_short))}",
                flush=True,
            )
    judge(done, verdict)
    left = wanted.keys() - done.keys()
    verdict.holds(f"{len(left)} steps are left for the same command to resume", not left)
    return verdict.status


def _short(number: str) -> float:
    return float(f"{float(number):.3g}")


if __name__ == "__main__":
    sys.exit(main())
