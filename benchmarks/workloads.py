"""The seven algorithms beyond the thesis's, on a social, a road and a mesh graph.

For each it times and verifies every configuration on the resident graph, times the libraries'
routines, and has `recommend --validate-all` give the selection error. BC runs from 64 sources, and
APSP on the 8,192 vertices nearest to one of middling degree. It needs `pip install networkit`.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csgraph

import harness
import library_routines
from eegraph_tune import formats, space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import CORE, PLAIN
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import CutOff
from eegraph_tune.formats import native
from eegraph_tune.graph.sampling import induced

_PARTS = ("configurations", "cusparse", "libraries", "selection")
_PIVOTS = 64
_DEADLINE_SECONDS = 0.5


def neighbourhood(path: Path, vertices: int) -> Path:
    graph, part = formats.load(path).graph, path.with_suffix(f".{vertices}.bin")
    if not part.exists():
        centre = np.argsort(graph.degrees(), kind="stable")[graph.vertices // 2]
        nearest = csgraph.breadth_first_order(library_routines.matrix_of(graph), centre)[0]
        native.write(induced(graph, np.sort(nearest[:vertices]).astype(np.uint32)), part)
    return part


def race(engine: Engine, problem: Problem) -> tuple[dict[Config, float], np.ndarray]:
    """Each configuration's seconds, infinite if it passed the deadline, and the answer."""
    configs = space.candidates("cuda", problem, ("device",))
    engine.start(problem, configs)
    verify, times, right = problem.algorithm.verifier(problem, None), {}, None
    for config in (config for config in configs if not engine.needs(problem, config).shortfall):
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            try:
                times[config] = harness.median_seconds(
                    lambda: runner.query(None, _DEADLINE_SECONDS), 0.03
                )
            except CutOff:
                times[config] = np.inf
                continue
            answer = runner.download()
        if not np.array_equal(answer, right) and (fault := verify(answer)):
            sys.exit(f"{config.name} is wrong: {fault}")
        right = answer
    return dict(sorted(times.items(), key=lambda item: item[1])), right


def compare(
    engine: Engine, problem: Problem, options: argparse.Namespace, verdict: harness.Verdict
) -> None:
    times, answer = race(engine, problem)
    name, best = problem.algorithm.name, min(times.values())
    print(f"  {problem.algorithm.title}, {problem.graph.edges:,} arcs")
    for config, seconds in times.items():
        shown = f"{seconds * 1e3:.4g}" if seconds < np.inf else f"> {_DEADLINE_SECONDS * 1e3:g}"
        print(f"    {shown:>9} ms  {config.name}")
    if "libraries" in options.parts and name in library_routines.ROUTINES:
        for routine, seconds in library_routines.ROUTINES[name](problem, answer).items():
            verdict.at_least(f"{routine}, {seconds * 1e3:.4g} ms", seconds / best, 10, "times ours")
    if "cusparse" in options.parts and name == "spmv":
        seconds = library_routines.cusparse_spmv(problem, answer)
        verdict.at_least(f"cuSPARSE, {seconds * 1e3:.4g} ms", seconds / best, 1, "times ours")


def selection(path: Path, names: list[str]) -> Iterator[str]:
    chosen = [f"--algorithm={name}" for name in names] + [f"--pivots={_PIVOTS}"] * ("bc" in names)
    tuning = "--queries", 1000, "--validate-all", "--output", path.with_suffix(".profile.json")
    wall, profile = harness.recommend(path, *chosen, *tuning)
    yield f"  recommend --queries 1000 --validate-all took {wall:.0f} s"
    for entry in profile["recommendations"]:
        found = entry["validation"]
        error = "unknown" if found["selection_error"] is None else f"{found['selection_error']:.1%}"
        yield (
            f"    {entry['algorithm']}: selection error {error} ({found['scope']}); "
            f"predicted {found['predicted']}, best {found['best']}"
        )
    yield from (
        f"    note: {note}" for note in profile["notes"] if "wrong" in note or "fail" in note
    )


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--graphs", nargs="+", default=("loc-gowalla", "USA-road-FLA", "mdual"))
    parser.add_argument("--algorithms", nargs="+", default=[a for a in PLAIN if a not in CORE])
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--apsp-vertices", type=int, default=8192)
    options, verdict = parser.parse_args(), harness.Verdict()
    cases: dict[Path, list[str]] = defaultdict(list)
    for path in (harness.graph_file(name, options) for name in options.graphs):
        for name in options.algorithms:
            cases[neighbourhood(path, options.apsp_vertices) if name == "apsp" else path] += [name]
    for path, names in cases.items() if "selection" in options.parts else ():
        print(path.name, *selection(path, names), sep="\n", flush=True)
    if set(options.parts) == {"selection"}:
        return 0
    with open_engine(EngineOptions("cuda")) as engine:  # only now, or the card would look shared
        for path, names in cases.items():
            graph = formats.load(path).graph
            print(f"{path.name} on {engine.info().name}", flush=True)
            for name in names:
                parameters = (("pivots", _PIVOTS),) if name == "bc" else ()
                problem = Problem(graph, PLAIN[name], parameters=parameters)
                compare(engine, problem, options, verdict)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
