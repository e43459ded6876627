"""Times 1,024 sources asked together and one at a time, through the Python API.

    python benchmarks/many_sources.py              # on a GPU
    python benchmarks/many_sources.py --two-hops   # the CPU engine against SciPy

The sources are seeded, from the largest component. `recommend` chooses each configuration, and the
graph is resident and warm. Joules are the time times the card's mean power over a second.
"""

import argparse
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import eegraph_tune
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.measure.energy.meter import Meter
from harness import Verdict, graph_file, median_seconds, parser

SOURCES = 1024
ALONE = 16
CASES = {
    ("loc-gowalla", "bfs"): 0.002,
    ("cnr-2000", "bfs"): 0.006,
    ("kron22", "bfs"): 0.012,
    ("USA-road-FLA", "bfs"): 0.15,
    ("USA-road-FLA", "sssp"): 0.25,
    ("mdual", "sssp"): 0.12,
    ("kron22", "sssp"): 0.7,
    ("kron22", "ppr"): 3,
}
"""The target of each, in milliseconds a source."""


def sources_in(graph: Any, count: int = SOURCES) -> np.ndarray:
    parts = eegraph_tune.run(graph, "cc")
    largest = parts.ids[parts.raw == np.bincount(parts.raw).argmax()]
    return np.random.default_rng(1).choice(largest, count, replace=False)


def watts(meter: Meter, work: Callable[[], object]) -> float:
    ended = threading.Event()

    def repeat() -> None:
        while not ended.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        power = meter.window(1.0)
    finally:
        ended.set()
        thread.join()
    return power.watts if power else float("nan")


def quickest_alone(graph: Any, algorithm: str, sources: np.ndarray) -> dict[str, Any]:
    """The keywords of the best of the likeliest configurations for one source at a time."""
    if algorithm == "ppr":
        return {"top": 20}

    def seconds(name: str) -> float:
        with eegraph_tune.prepare(graph, algorithm, config=name) as prepared:
            return median_seconds(partial(prepared.query, sources[0], on_device=True), 0.01)

    listed = [one for one in space.cuda.standard(CORE[algorithm]) if one.memory == "device"]
    likeliest = listed[:5] + [one for one in listed if one.rearranges and one.order == "given"]
    return {"config": min((config.name for config in likeliest), key=seconds)}


def race(name: str, algorithm: str, options: argparse.Namespace, meter: Meter) -> float:
    """Prints both ways' figures, and returns the milliseconds a source together."""
    graph = eegraph_tune.load(graph_file(name, options))
    sources, asked = sources_in(graph), {"top": 20} if algorithm == "ppr" else {"summary": True}
    tuned = sources[:128] if algorithm == "ppr" else sources
    tuning = {"algorithms": algorithm, "memory": "device", "queries": 1000, "budget": 12}
    profile = eegraph_tune.recommend(graph, sources=tuned, **tuning, **asked)
    for trial in profile.to_dict()["trials"] if options.trials else ():
        each = (trial["query_seconds"] or 0) / len(tuned) * 1e3
        print(f"    {each:9.4f} {trial['status']:8} {trial['config']} {trial['reason'] or ''}")
    with eegraph_tune.prepare(graph, algorithm, profile=profile) as prepared:
        work = partial(prepared.query_many, sources)
        together = median_seconds(work, 0.3) / SOURCES
        joules = together * watts(meter, work)
    with eegraph_tune.prepare(
        graph, algorithm, **quickest_alone(graph, algorithm, sources)
    ) as prepared:

        def in_turn() -> None:
            for source in sources[:ALONE].tolist():
                prepared.query(source, on_device=algorithm != "ppr")

        apart = median_seconds(in_turn) / ALONE
        joules_apart = apart * watts(meter, in_turn)
    print(
        f"{algorithm} on {name}: {together * 1e3:.3g} ms and {joules * 1e3:.3g} mJ a source by "
        f"{profile.choices[algorithm]}; one at a time {apart * 1e3:.3g} ms and "
        f"{joules_apart * 1e3:.3g} mJ"
    )
    return together * 1e3


def downloads(options: argparse.Namespace, verdict: Verdict) -> None:
    graph = eegraph_tune.load(graph_file("kron22", options))
    sources = sources_in(graph)
    with eegraph_tune.prepare(graph, "bfs", **quickest_alone(graph, "bfs", sources)) as prepared:
        each = [median_seconds(partial(prepared.query, int(one)), 0.01) for one in sources[:ALONE]]
        verdict.at_most("BFS on kron22, one query with download", np.median(each) * 1e3, 0.6, "ms")
    with eegraph_tune.prepare(graph, "bfs") as prepared:
        together = median_seconds(partial(prepared.query_many, sources), 0.5) / SOURCES
        verdict.at_most("BFS on kron22, all hops of each source", together * 1e3, 0.15, "ms")


def two_hops(verdict: Verdict) -> None:
    from scipy.sparse import csr_array

    times = []
    for vertices in (200_000, 2_000_000):
        rng = np.random.default_rng(1)
        tails, heads = rng.integers(0, vertices, (2, 5 * vertices))
        matrix = csr_array((np.ones(len(tails), bool), (tails, heads)), (vertices, vertices))
        sources = rng.choice(vertices, 300, replace=False)
        start = csr_array((np.ones(300, bool), (np.arange(300), sources)), (300, vertices))
        scipy = median_seconds(lambda m=matrix, s=start: s @ m @ m, 0.5)
        with eegraph_tune.prepare(matrix, "bfs", backend="cpu") as prepared:
            ask = partial(prepared.query_many, sources, max_depth=2)
            times.append(median_seconds(ask, 0.5))
            framed = median_seconds(lambda ask=ask: ask().to_pandas(), 0.5)
        print(
            f"{vertices:,} vertices: {times[-1] * 1e3:.3g} ms, or {framed * 1e3:.3g} ms as a "
            f"frame; SciPy {scipy * 1e3:.3g} ms"
        )
        verdict.at_most("two hops, over SciPy's two products", times[-1] / scipy, 3, "x")
    print(f"Ten times the vertices take {times[1] / times[0]:.2f} times as long.")


def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument("--two-hops", action="store_true")
    arguments.add_argument("--trials", action="store_true", help="show every candidate's time")
    arguments.add_argument("--only", nargs="+", help="graphs, algorithms or `downloads`")
    options, verdict = arguments.parse_args(), Verdict()
    if options.two_hops:
        two_hops(verdict)
        return verdict.status
    with open_engine(EngineOptions("cuda")) as engine:
        device = engine.info()
    print(device.name)
    with Meter(device) as meter:
        for (name, algorithm), target in CASES.items():
            if not options.only or {name, algorithm, f"{name}:{algorithm}"} & {*options.only}:
                figure = race(name, algorithm, options, meter)
                verdict.at_most(f"{algorithm} on {name}", figure, target, "ms a source")
    if not options.only or "downloads" in options.only:
        downloads(options, verdict)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
