"""What the benchmarks share: their graphs, the command line, timing and the verdict."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any

PUBLIC = {
    "loc-gowalla": "loc-gowalla.el.gz",
    "cnr-2000": "cnr-2000.mtx.xz",
    "USA-road-FLA": "USA-road-FLA.pace.gr.xz",
    "mdual": "mdual.graph.gz",
    "email-Enron": "email-Enron.txt.gz",
    "USA-road-NY": "USA-road-NY.pace.gr.xz",
}
CLOCK = time.process_time if os.environ.get("BENCHMARK_CPU_TIME") else time.perf_counter
"""On a busy machine, the CPU time of a process that `taskset` holds to one core is steadier."""
COMMAND = (sys.executable, "-m", "eegraph_tune")
_CONDITIONS = ("--undirected", "--drop-loops", "--random-weights", "1")


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    shared = os.environ.get("EEGRAPH_TUNE_SHARED") or Path(__file__).parents[2] / "shared"
    work = Path(tempfile.gettempdir()) / "eegraph-tune-graphs"
    made.add_argument("--shared", type=Path, default=shared, help="the public data's folder")
    made.add_argument("--work", type=Path, default=work, help="where graphs are kept between runs")
    return made


def graph_file(name: str, options: argparse.Namespace) -> Path:
    """A public graph, or one such as `kron22`: undirected, with no loops and weights 1..255."""
    path = options.work / f"{name}.bin"
    if not path.exists():
        options.work.mkdir(parents=True, exist_ok=True)
        kind = name.rstrip("0123456789")
        if name in PUBLIC:
            command("convert", options.shared / "graphs" / PUBLIC[name], path, *_CONDITIONS)
        else:
            command("generate", kind, "--scale", name[len(kind) :], path, *_CONDITIONS)
    return path


def sources_in(graph: Any, count: int = 1024, seed: int = 1) -> Any:
    """The ids of seeded vertices of the largest component."""
    import numpy as np

    import eegraph_tune

    parts = eegraph_tune.run(graph, "cc")
    largest = parts.ids[parts.raw == np.bincount(parts.raw).argmax()]
    return np.random.default_rng(seed).choice(largest, count, replace=count > len(largest))


def command(
    *arguments: object, env: Mapping[str, str] | None = None, or_status: int = 0
) -> tuple[float, str, str]:
    """Run eegraph-tune with an empty store. Returns its wall time, its output and its notes."""
    with tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env={**os.environ, "EEGRAPH_TUNE_HOME": home, **(env or {})},
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - began
    if done.returncode not in (0, or_status):
        sys.exit(f"eegraph-tune {arguments[0]} failed:\n{done.stderr}")
    return seconds, done.stdout, done.stderr


def recommend(*arguments: object, env: Mapping[str, str] | None = None) -> tuple[float, Any]:
    """The wall time and the profile of one `recommend`."""
    seconds, text, _ = command("recommend", *arguments, "--json", env=env)
    return seconds, json.loads(text)


def median_seconds(work: Callable[[], object], budget: float = 0.1) -> float:
    """After one call to warm up. Makes at least three more, unless each outlasts the budget."""
    work()
    times: list[float] = []
    while sum(times) < budget or (len(times) < 3 and times[0] < budget):
        began = CLOCK()
        result = work()
        times.append(CLOCK() - began)
        del result  # freed after the clock is read
    return median(times)


class Verdict:
    """Prints figures beside their targets, and remembers a miss."""

    def __init__(self) -> None:
        self.status = 0

    def at_most(self, title: str, figure: float, target: float, unit: str) -> None:
        self.holds(f"{title}: {figure:.3g} {unit} (at most {target:.3g})", figure <= target)

    def at_least(self, title: str, figure: float, target: float, unit: str) -> None:
        self.holds(f"{title}: {figure:.3g} {unit} (at least {target:.3g})", figure >= target)

    def holds(self, claim: str, true: bool) -> None:
        print(f"{'ok    ' if true else 'MISSED'} {claim}", flush=True)
        self.status |= not true
