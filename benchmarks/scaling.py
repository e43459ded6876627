"""Shows that ten times the arcs costs at most twelve times the time and memory.

    python benchmarks/scaling.py              loading and sampling, 10 and 100 million arcs
    python benchmarks/scaling.py --kron 25    each step on a generated graph of a billion arcs

Each figure is the best of a few fresh processes, after a rehearsal on a tiny graph in each, so
imports and compiling are left out: as fixed costs they would flatter the ratio. Memory is the
growth of the peak resident size, mapped files included. It needs Linux and PyArrow, and exits
with 1 on a miss.
"""

import argparse
import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv, parquet

from eegraph_tune import formats
from eegraph_tune.formats import native
from eegraph_tune.graph import features, parallel, sampling
from eegraph_tune.graph.build import Builder
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.sources import choose_sources
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

Result = TypeVar("Result")

GROWTH = 10
MOST_COST = 12
MOST_SAMPLE_SECONDS = 5
DEGREE = 16


def load(suffix: str, stem: Path) -> Callable[[], object]:
    return lambda: formats.load(stem.with_suffix(suffix))


def draw_sample(stem: Path) -> Callable[[], object]:
    graph = native.read(stem.with_suffix(".bin"), verify=False)
    return lambda: sampling.sample(graph, 0.05, seed=0)


JOBS = {
    "load graph.bin": partial(load, ".bin"),
    "load edge list": partial(load, ".txt"),
    "load named CSV": partial(load, ".csv"),
    "load named Parquet": partial(load, ".parquet"),
    "sample 5%": draw_sample,
}


def write_graph(stem: Path, arcs: int) -> Path:
    """Write uniformly random arcs as an edge list in no order, and as a graph.bin.

    They are also written with names like `v17` for ids, as CSV and as Parquet.
    """
    vertices = arcs // DEGREE
    rng = np.random.default_rng(0)
    builder = Builder(directed=True)
    schema = pa.schema({"source": pa.string(), "target": pa.string()})
    unquoted = csv.WriteOptions(quoting_style="none")
    with (
        stem.with_suffix(".txt").open("wb") as text,
        csv.CSVWriter(stem.with_suffix(".csv"), schema, write_options=unquoted) as named_text,
        parquet.ParquetWriter(stem.with_suffix(".parquet"), schema) as named_table,
    ):
        for span in parallel.spans(arcs):
            ends = rng.integers(vertices, size=(span.stop - span.start, 2), dtype=np.uint32)
            builder.add(*ends.T)
            text.write(as_lines(ends))
            digits = (pa.array(column).cast(pa.string()) for column in ends.T)
            names = [compute.binary_join_element_wise("v", column, "") for column in digits]
            named_text.write(table := pa.table(names, schema=schema))
            named_table.write(table)
    native.write(builder.finish(VertexIds(vertices)).graph, stem.with_suffix(".bin"))
    return stem


def as_lines(ends: np.ndarray) -> bytes:
    """Pairs of numbers as lines of text, many times as fast as `np.savetxt`."""
    powers = 10 ** np.arange(len(str(ends.max())) - 1, -1, -1, dtype=np.uint32)
    letters = np.empty((len(ends), 2, len(powers) + 1), np.uint8)
    shown = np.ones(letters.shape, dtype=bool)
    for place, power in enumerate(powers):
        letters[..., place] = ends // power % 10 + ord("0")
        shown[..., place] = (ends >= power) | (power == 1)
    letters[..., -1] = list(b" \n")
    return letters[shown].tobytes()


def resident_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def cost_here(job: str, rehearsal: Path, stem: Path) -> tuple[float, int]:
    JOBS[job](rehearsal)()
    work = JOBS[job](stem)
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    work()
    return time.perf_counter() - start, resident_bytes("VmHWM") - before


def best_cost(job: str, rehearsal: Path, stem: Path, repeats: int) -> tuple[float, int]:
    """The least seconds and the least peak bytes of `repeats` fresh processes."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        costs = [pool.submit(cost_here, job, rehearsal, stem).result() for _ in range(repeats)]
    return min(seconds for seconds, _ in costs), min(peak for _, peak in costs)


def scaling(arcs: int, repeats: int) -> bool:
    """Print each job's cost at two sizes, and say whether every ratio is within the target."""
    print(f"{'':28}{arcs:>14,}{GROWTH * arcs:>14,}   ratio  (target: {MOST_COST} or less)")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        sizes = {"tiny": 200_000, "small": arcs, "large": GROWTH * arcs}
        tiny, *stems = (write_graph(Path(folder, name), size) for name, size in sizes.items())
        for job in JOBS:
            seconds, peaks = zip(*(best_cost(job, tiny, s, repeats) for s in stems), strict=True)
            rows = [("time", seconds, "{:.3f} s".format), ("memory", peaks, format_bytes)]
            for name, (small, large), show in rows:
                within = large <= MOST_COST * small
                met &= within
                figures = f"{show(small):>14}{show(large):>14}{large / small:8.1f}"
                print(f"{f'{job}, {name}':28}{figures}  {'ok' if within else 'MISSED'}")
    return met


def timed(name: str, work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    print(f"{name:16}{seconds:8.2f} s", flush=True)
    return result, seconds


def kronecker(scale: int) -> bool:
    """Print the time of each step, once, with any compiling; say whether sampling is in time."""
    graph, _ = timed(f"generate kron{scale}", lambda: generate("kron", scale))
    timed("fingerprint", lambda: fingerprint(graph))
    measured, _ = timed("features", lambda: features.measure(graph))
    sources, _ = timed("sources", lambda: choose_sources(graph))
    _, seconds = timed("sample 1%", lambda: sampling.sample(graph, 0.01, 0, sources=sources))
    timed("random weights", lambda: with_random_weights(graph, 1))
    within = seconds <= MOST_SAMPLE_SECONDS
    print(f"{graph.edges:,} arcs; traversal complete: {measured.traversal_complete}")
    print(f"sampling's target is {MOST_SAMPLE_SECONDS} s or less: {'ok' if within else 'MISSED'}")
    return within


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--arcs", type=int, default=10_000_000, help="of the smaller graph")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--kron", type=int, metavar="SCALE")
    options = parser.parse_args()
    print(f"{host.cores()} cores")
    met = kronecker(options.kron) if options.kron else scaling(options.arcs, options.repeats)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
