"""Runs the GPU contract tests under compute-sanitizer's memcheck, racecheck and synccheck.

    python benchmarks/sanitize.py --seconds 900

The tools share the time, and so do the tests: each tries as many of its configurations as its share
allows. What has passed on the same kernels is kept under --results, and the same command goes on
from there. The tools run one after another, each in one process, because processes that share a
card slow each other by ten times or more. Tests that allocate managed memory are never run.

The exit status is 1 if anything failed, or else 3 if the time ended before every test had a turn.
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
from pathlib import Path

from eegraph_tune.engines.cuda.probe import probe
from eegraph_tune.engines.cuda.sources import digest_of

ROOT = Path(__file__).parents[1]
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short")
SELECTION = ("tests/contract", "-m", "gpu and not managed")
ENVIRONMENT = os.environ | {"PYTEST_ADDOPTS": "", "PYTHONUNBUFFERED": "1"}
ENVIRONMENT.setdefault("EEGRAPH_TUNE_TEST_PATIENCE", "4")

NARROW_GRID = ("--multiprocessors", "2")
"""For the tools that look within each block, whose time grows with the number of blocks."""
TOOLS = {
    # The engine checks every CUDA call itself, and some are meant to be refused.
    "memcheck": (("--report-api-errors", "no"), ("--separate-arrays",)),
    "racecheck": ((), NARROW_GRID),
    "synccheck": ((), NARROW_GRID),
}
"""Each one's own flags, and those for pytest."""

GRACE_SECONDS = 10
REPORT = re.compile(r"========= (?!COMPUTE-SANITIZER|ERROR SUMMARY: 0 |RACECHECK SUMMARY: 0 )\S")


def collect(matching: str) -> list[str]:
    command = [*PYTEST, *SELECTION, "--collect-only", "-k", matching]
    listed = subprocess.check_output(command, cwd=ROOT, env=ENVIRONMENT, text=True)
    return [line for line in listed.splitlines() if "::" in line]


def run(tool: str, journal: Path, until: float, options: argparse.Namespace) -> bool:
    """Whether it was clean. If the tool reports anything, none of this run's turns is kept."""
    pending, log = journal.with_suffix(".pending"), journal.with_suffix(".log")
    pending.write_text(journal.read_text() if journal.exists() else "")
    flags, for_pytest = TOOLS[tool]
    command = [options.sanitizer, "--tool", tool, "--error-exitcode", "1", *flags, *PYTEST]
    command += [*SELECTION, *for_pytest, "-k", options.matching]
    command += [f"--journal={pending}", f"--until={until}"]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=ROOT, env=ENVIRONMENT, stdout=output, stderr=output, start_new_session=True
        )
        try:
            status = process.wait(until + GRACE_SECONDS - time.time())
        except subprocess.TimeoutExpired:
            status = 0
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
    if reported := REPORT.search(log.read_text(errors="replace")):
        pending.unlink()
    else:
        pending.replace(journal)
    if status or reported:
        print(f"FAILED under {tool}: see {log}")
    return not (status or reported)


def summarise(tool: str, journal: Path, tests: list[str]) -> tuple[int, int]:
    """Print what has passed. Returns how many tests have failed, and how many have had no turn."""
    lines = journal.read_text().splitlines() if journal.exists() else []
    turns = [turn for turn in map(json.loads, lines) if turn["test"] in tests]
    last = {turn["test"]: turn for turn in turns}
    passed = [turn for turn in last.values() if turn["passed"]]
    runs = [tuple(one[1:]) for turn in turns if turn["passed"] for one in turn["ran"]]
    cut_off = sum(len(turn["cut off"]) for turn in turns if turn["passed"])
    print(
        f"{tool}: {len(passed)} of {len(tests)} tests passed, "
        f"{sum(not turn['left'] for turn in passed)} with all their configurations; "
        f"{len(runs):,} runs of {len(set(runs)):,} configurations, {cut_off:,} of them cut off; "
        f"those tests have {sum(turn['left'] for turn in passed):,} runs left"
    )
    return len(last) - len(passed), len(tests) - len(last)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=900, help="the limit on the whole run")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("-k", dest="matching", default="", help="only these tests, as for pytest")
    parser.add_argument("--results", type=Path, default=ROOT / "build" / "sanitized")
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
    end, folder = time.time() + options.seconds, options.results.absolute() / digest_of(None)
    folder.mkdir(parents=True, exist_ok=True)
    journals, clean = {tool: folder / f"{tool}.jsonl" for tool in options.tools}, True
    for done, (tool, journal) in enumerate(journals.items()):
        share = (end - time.time()) / (len(journals) - done)
        clean &= run(tool, journal, time.time() + share, options)
    tests = collect(options.matching)
    failed, untried = zip(*(summarise(*pair, tests) for pair in journals.items()), strict=True)
    return 1 if any(failed) or not clean else 3 if any(untried) else 0


if __name__ == "__main__":
    sys.exit(main())
