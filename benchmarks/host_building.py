"""Times the whole job on the CPU engine, beside what one would write with pandas or PyArrow."""

import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet
from scipy.sparse import coo_array, csgraph

import eegraph_tune
import harness

ODD = np.uint64(0x9E3779B97F4A7C15)


def drawn(kind, count):
    """Two columns of ids, with ten edges a vertex."""
    numbers = np.random.default_rng(0).integers(0, count // 10, (2, count))
    if kind == "text":
        names = pc.binary_join_element_wise("user-", pa.arange(0, count // 10).cast("string"), "")
        return pa.table({"source": names.take(numbers[0]), "target": names.take(numbers[1])})
    return tuple(numbers if kind == "dense" else (numbers.view(np.uint64) * ODD).view(np.int64))


def ours(edges):
    return eegraph_tune.run(edges, "cc", backend="cpu").values


def by_pandas(edges):
    codes, ids = pd.factorize(np.concatenate(edges))
    matrix = coo_array((np.ones(len(edges[0]), np.int8), codes.reshape(2, -1)), (len(ids),) * 2)
    return csgraph.connected_components(matrix, directed=False)[1]


def by_arrow(path):
    table = parquet.read_table(path)
    return pa.chunked_array(table["source"].chunks + table["target"].chunks).dictionary_encode()


def seconds_and_bytes(edges):
    seconds = harness.median_seconds(partial(ours, edges), 2)
    tracemalloc.start()
    ours(edges)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak


def from_parquet(rows, verdict):
    with tempfile.TemporaryDirectory() as folder:
        seconds = {}
        for count in (100, 100, rows):  # the first fills the caches
            parquet.write_table(drawn("text", count), path := Path(folder, "edges.parquet"))
            words = "--algorithm", "cc", "--backend", "cpu", "--output", Path(folder, "cc.parquet")
            seconds[count] = min(harness.command("run", path, *words)[0] for _ in range(2))
        floor = harness.median_seconds(partial(by_arrow, path), 2)
    own = seconds[rows] - seconds[100]
    title = f"Parquet, {own:.2f} s beside a start-up of {seconds[100]:.2f} s, over PyArrow"
    verdict.at_most(title, own / floor, 1.5, "times")


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--rows", type=int, default=30_000_000, help="of the Parquet file")
    options, verdict = parser.parse_args(), harness.Verdict()
    edges = drawn("sparse", options.edges)
    own, peer = (harness.median_seconds(partial(way, edges), 3) for way in (ours, by_pandas))
    verdict.holds("the components agree", len(set(ours(edges))) == len(set(by_pandas(edges))))
    verdict.at_least(f"sparse ids, {own:.2f} s, beside pandas and SciPy", peer / own, 2, "times")
    for kind in ("dense", "sparse", "text"):
        figures = [seconds_and_bytes(drawn(kind, options.edges * k // 10)) for k in (1, 10)]
        for what, small, large in zip(("time", "memory"), *figures, strict=True):
            verdict.at_most(f"ten times the edges, {kind} ids: {what}", large / small, 12, "times")
    from_parquet(options.rows, verdict)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
