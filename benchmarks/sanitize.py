"""Runs the GPU contract tests under compute-sanitizer's memcheck, racecheck and synccheck.

    python benchmarks/sanitize.py --seconds 110

Tests that between them load every kernel file come first, then one of each other kind, then the
rest. What has passed on the same kernels is kept in --results and not run again, so repeat the
command until nothing is left. Tests that allocate managed memory are never run.

The exit status is 1 if anything failed, or else 3 if the time ended before the first group did.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.cuda.probe import probe
from eegraph_tune.engines.cuda.sources import engine_digest
from eegraph_tune.support import host

ROOT = Path(__file__).parents[1]
TOOLS = ("memcheck", "racecheck", "synccheck")
NARROW_GRID = ("--multiprocessors", "2")
"""For racecheck, which looks within each block, and whose time grows with their number."""
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")
SELECTION = ("-m", "gpu and not managed", "--separate-arrays")
ENVIRONMENT = os.environ | {"PYTEST_ADDOPTS": ""}

EVERY_KERNEL = re.compile(
    r"shapes\[.*skewed-undirected|weighted_and_personalised.*True-True"
    r"|kind_of_query\[gpu-65-(all|paths-to-targets|nearest-(bfs|sssp))"
    r"|shapes_and_weights\[gpu-star-undirected|personalised_pagerank\[gpu-(small-65|some-zero)"
)
"""Tests that between them load every kernel file that the `COVERED` test files load."""
COVERED = ("test_answers", "test_behaviour", "test_graphalytics", "test_pagerank", "test_single")

FIRST_BATCH, LATER_BATCH = 8, 12
"""Tests to a process, in the first group and after it. Starting one takes seconds."""

CLEAN = re.compile(r"ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards")


class Batch(NamedTuple):
    tool: str
    tests: list[str]


def collect(matching: str) -> list[str]:
    command = [*PYTEST, *SELECTION, "--collect-only", "-k", matching, "tests/contract"]
    listed = subprocess.check_output(command, cwd=ROOT, env=ENVIRONMENT, text=True)
    return [line for line in listed.splitlines() if "::" in line]


def in_order(tests: list[str]) -> tuple[list[str], list[str]]:
    """Those that load every kernel file; and the rest, a case of each test function by turns."""
    first, turns, seen = [], {}, Counter[object]()
    for test in tests:
        file, function, *words = re.split(r"::|[][-]", test)
        subject = file, *(word for word in words if word in ALGORITHMS)
        if EVERY_KERNEL.search(test) or not (Path(file).stem in COVERED or seen[subject]):
            first.append(test)
        else:
            turns[test] = seen[function]
        seen.update((subject, function))
    return first, sorted(turns, key=turns.__getitem__)


def batches(
    tests: list[str], tools: Sequence[str], size: int, passed: set[tuple[str, str]]
) -> list[Batch]:
    left = {tool: [test for test in tests if (tool, test) not in passed] for tool in tools}
    starts = range(0, len(tests), size)
    return [Batch(t, left[t][i : i + size]) for i in starts for t in tools if i < len(left[t])]


def run(batch: Batch, sanitizer: str, deadline: float) -> tuple[bool | None, str]:
    """Whether it passed, or None if the time ended first; and its output."""
    if time.monotonic() >= deadline:
        return None, ""
    # The engine checks every CUDA call itself, and some are meant to be refused.
    quiet = ("--report-api-errors", "no") if batch.tool == "memcheck" else ()
    command = [sanitizer, "--tool", batch.tool, "--error-exitcode", "1", *quiet]
    grid = NARROW_GRID if batch.tool == "racecheck" else ()
    with subprocess.Popen(
        [*command, *PYTEST, *SELECTION, *grid, "--tb=short", "--durations=3", *batch.tests],
        cwd=ROOT,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output, _ = process.communicate()
            reported = re.search(r"========= (?!COMPUTE-SANITIZER)\S", output)
            return (False if reported else None), output
    all_ran = re.search(rf"\b{len(batch.tests)} passed", output)
    return bool(process.returncode == 0 and all_ran and CLEAN.search(output)), output


def passed_before(results: Path) -> set[tuple[str, str]]:
    lines = results.read_text().splitlines() if results.exists() else []
    return {
        (entry["tool"], test)
        for entry in map(json.loads, lines)
        if entry["passed"] and entry["kernels"] == engine_digest()
        for test in entry["tests"]
    }


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=600, help="the limit on the whole run")
    parser.add_argument("--processes", type=int, default=host.cores(), help="to run at once")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("-k", dest="matching", default="", help="only these tests, as for pytest")
    parser.add_argument("--results", type=Path, default=ROOT / "build" / "sanitized.jsonl")
    parser.add_argument("--sanitizer", default="compute-sanitizer", help="if it is not on PATH")
    options = parser.parse_args()
    if not (found := shutil.which(options.sanitizer)):
        parser.error(f"{options.sanitizer} was not found; pip has it as nvidia-cuda-sanitizer-api")
    if obstacle := probe().obstacle:
        parser.error(obstacle)
    options.sanitizer = str(Path(found).absolute())
    return options


def main() -> int:
    options = arguments()
    deadline, passed = time.monotonic() + options.seconds, passed_before(options.results)
    (first, rest), tools = in_order(collect(options.matching)), options.tools
    waiting = batches(first, tools, FIRST_BATCH, passed) + batches(rest, tools, LATER_BATCH, passed)
    failed = Counter[str]()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(options.processes) as pool, options.results.open("a") as results:
        running = {pool.submit(run, one, options.sanitizer, deadline): one for one in waiting}
        try:
            for ended in as_completed(running):
                batch, (verdict, output) = running[ended], ended.result()
                if verdict is None:
                    continue
                entry = batch._asdict() | {"kernels": engine_digest(), "passed": verdict}
                print(json.dumps(entry | {"output": output}), file=results)
                results.flush()
                if verdict:
                    passed |= {(batch.tool, test) for test in batch.tests}
                else:
                    failed[batch.tool] += 1
                    print(f"FAILED under {batch.tool}:", *batch.tests, output[:1500], sep="\n")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    for tool in tools:
        early, late = (sum((tool, test) in passed for test in group) for group in (first, rest))
        print(
            f"{tool}: {early} of {len(first)} passed in the first group and {late} of {len(rest)} "
            f"in the rest; {failed[tool]} processes failed"
        )
    return 1 if failed else 3 if batches(first, tools, 1, passed) else 0


if __name__ == "__main__":
    sys.exit(main())
