"""Whether `check` passes a graph that has changed by 3%, and fails a road network given a social
graph's profile. It runs on either backend.

A change drops 1.5% of the edges, and adds as many between vertices that share a neighbour.

On a busy machine one race can choose wrongly, and `check` would be right to fail that choice on
any copy. So the profile is first checked on its own graph, and a choice that loses there is
replaced. Where other work comes and goes, give the CPU engine one core, as with `taskset -c 0`:
which configuration is best depends on how many are free.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import harness
from eegraph_tune import formats
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.csr import Graph

SOCIAL, ROAD, SHARE = "email-Enron", "USA-road-NY", 0.03


def changed(graph: Graph, seed: int) -> Graph:
    rng, degrees = np.random.default_rng(seed), graph.degrees().astype(np.int64)
    tails, heads = np.repeat(np.arange(graph.vertices), degrees), graph.targets.astype(np.int64)
    edges = np.flatnonzero(tails < heads)
    count = round(SHARE / 2 * len(edges))
    kept, first = rng.permutation(edges)[count:], rng.integers(graph.edges, size=4 * count)
    middle = heads[first]
    ends = heads[graph.offsets[middle] + rng.integers(degrees[middle])]
    pairs = np.minimum(tails[first], ends) * graph.vertices + np.maximum(tails[first], ends)
    new = np.setdiff1d(pairs[tails[first] != ends], tails * graph.vertices + heads)
    lows, highs = np.divmod(rng.permutation(new)[:count], graph.vertices)
    assert graph.weights is not None and len(lows) == count
    weights = np.concatenate([graph.weights[kept], rng.choice(graph.weights, count)])
    sources, targets = np.concatenate([tails[kept], lows]), np.concatenate([heads[kept], highs])
    return from_edges(sources, targets, weights, graph.ids, directed=False).graph


def holds(graph: Path, pin: Path, *flags: str) -> bool:
    seconds, text, _ = harness.command(
        "check", graph, "--profile", pin, "--json", *flags, or_status=3
    )
    found = json.loads(text)
    errors = (
        f"{one['algorithm']} {'none' if one['error'] is None else format(one['error'], '.0%')}"
        for one in found.get("choices", ())
    )
    print(
        f"       {graph.stem} {' '.join(flags)}: {found['holds']} in {seconds:.1f} s;",
        *errors,
        flush=True,
    )
    return found["holds"]


def correct(pin: Path, graph: Path) -> None:
    words = "check", graph, "--profile", pin, "--json", "--max-error=0"
    found = json.loads(harness.command(*words, or_status=3)[1])["choices"]
    for one in (one for one in found if not one["holds"]):
        print(f"       the tuning's {one['config']} is replaced by {one['best']}")
    data = json.loads(pin.read_text())
    for entry, one in zip(data["recommendations"], found, strict=True):
        entry["config"]["name"] = one["config" if one["holds"] else "best"]
    pin.write_text(json.dumps(data))


def changes(path: Path, folder: Path, count: int) -> Iterator[Path]:
    graph = formats.load(path).graph
    for seed in range(count):
        formats.save(changed(graph, seed), folder / f"changed-{seed}.bin")
        yield folder / f"changed-{seed}.bin"


def measure(options: argparse.Namespace, verdict: harness.Verdict) -> None:
    social, road = (harness.graph_file(name, options) for name in (SOCIAL, ROAD))
    with tempfile.TemporaryDirectory() as folder:
        profile, pin = Path(folder, "profile.json"), Path(folder, "pin.json")
        tuning = [f"--algorithm={name}" for name in options.algorithms]
        tuning += ["--queries=1000", "--validate", f"--backend={options.backend}"]
        harness.command("recommend", social, *tuning, "--output", profile)
        harness.command("export", profile, "--format", "pin", "--output", pin)
        correct(pin, social)
        graphs = list(changes(social, Path(folder), options.changes))
        for flags in ((), ("--instant",)):
            title = " ".join(["check", *flags])
            passed = sum(holds(graph, pin, *flags) for graph in graphs)
            verdict.at_least(f"{title} passes {SOCIAL}, changed", passed, len(graphs), "times")
            verdict.holds(f"{title} fails {ROAD}", not holds(road, pin, *flags))


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--backend", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--algorithms", nargs="+", default=("bfs", "cc", "pr", "sssp", "sswp"))
    parser.add_argument("--changes", type=int, default=10)
    verdict = harness.Verdict()
    measure(parser.parse_args(), verdict)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
