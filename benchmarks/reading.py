"""How fast, and in how much memory, a plain edge list becomes graph.bin.

    python benchmarks/reading.py [--lines 100000000] [--cores 2] [--folder DIR]

Each figure comes from a process of its own, with the input in the page cache and the compiled
scanner on disk. It needs pandas, and about 40 bytes of disk a line. Exits with 1 on a miss.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LINES_A_VERTEX = 16

WRITE = """
import sys, numpy as np
path, lines, vertices = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
rng, digits = np.random.default_rng(0), len(str(vertices))
with open(path, "wb") as file:
    for done in range(0, lines, 1 << 20):
        ids = rng.integers(vertices, size=2 * min(1 << 20, lines - done), dtype=np.uint32)
        text = np.zeros((len(ids), digits + 1), np.uint8)
        text[::2, -1], text[1::2, -1] = ord(" "), ord("\\n")
        for place in range(digits):
            text[:, -2 - place] = (ids % 10 + ord("0")) * ((ids > 0) | (place == 0))
            ids //= 10
        file.write(text[text > 0])
"""
PANDAS = """
import sys, time, pandas
start = time.perf_counter()
pandas.read_csv(sys.argv[1], sep=" ", header=None)
print(time.perf_counter() - start)
"""
PARSE = """
import sys, time
from eegraph_tune.formats import ReadOptions, edge_counts, opening, registry
from eegraph_tune.formats.text.survey import survey
start = time.perf_counter()
with opening.opened(sys.argv[1]) as source:
    registry.detect(source)
    edge_counts.checked_rows(survey(source, ReadOptions()), ReadOptions())
    print(time.perf_counter() - start)
"""
OPEN = """
import sys, time
from eegraph_tune import formats
start = time.perf_counter()
formats.load(sys.argv[1])
print(time.perf_counter() - start)
"""
COMMAND = "from eegraph_tune.cli import main; main()"


def run(code: str, *arguments: object) -> tuple[str, float, int]:
    """A child's output, its seconds, and its peak resident bytes, mapped files included."""
    start = time.perf_counter()
    command = [sys.executable, "-c", code, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"a measurement failed: {command[3:]}")
    return output, time.perf_counter() - start, usage.ru_maxrss * 1024


def best(code: str, path: Path, repeats: int) -> float:
    return min(float(run(code, path)[0]) for _ in range(repeats))


def convert(folder: Path, lines: int) -> tuple[Path, Path, float, int]:
    text, result = folder / f"{lines}.txt", folder / f"{lines}.bin"
    run(WRITE, text, lines, max(2, lines // LINES_A_VERTEX))
    os.sync()  # else writing the input back to disk would be timed too
    run(PARSE, text)
    return text, result, *run(COMMAND, "convert", text, result)[1:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=100_000_000)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--folder", type=Path, help="where to put the files while it runs")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        *_, tenth_seconds, tenth_peak = convert(Path(name), options.lines // 10)
        text, result, seconds, peak = convert(Path(name), options.lines)
        size = result.stat().st_size
        parse, pandas = best(PARSE, text, options.repeats), best(PANDAS, text, options.repeats)
        opening = best(OPEN, result, options.repeats)
        print(f"{options.lines:,} lines, {text.stat().st_size / 1e6:,.0f} MB")
    print(f"parsing {parse:.2f} s, pandas.read_csv {pandas:.2f} s")
    print(f"convert {seconds:.1f} s, peak {peak / 1e6:,.0f} MB, graph.bin {size / 1e6:,.0f} MB")
    figures = [
        ("parsing, times as fast as pandas", pandas / parse, ">=", 3),
        ("peak memory over graph.bin's size", peak / size, "<=", 3),
        ("seconds to copy and check graph.bin", opening, "<=", 1),
        ("time for ten times the lines", seconds / tenth_seconds, "<=", 12),
        ("memory for ten times the lines", peak / tenth_peak, "<=", 12),
    ]
    missed = False
    for what, value, relation, target in figures:
        met = value >= target if relation == ">=" else value <= target
        missed |= not met
        print(
            f"{what:<38}{value:6.2f}   target {relation} {target:<3} {'met' if met else 'MISSED'}"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
