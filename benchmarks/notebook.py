"""examples/notebook.ipynb, cell by cell: in plain NetworkX, and under priority dispatch.

Each run is a fresh process. The first under dispatch has no compiled kernels, and each compiles
those that have been paid for. In the third, the covered cells must take a tenth of NetworkX's time,
and none of a millisecond or more may be over 10% slower. Every run must print the same.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

NOTEBOOK = Path(__file__).parents[1] / "examples" / "notebook.ipynb"

_RUN_CELLS = """
import contextlib, io, json, sys, time
names, clock = {"__name__": "__main__"}, getattr(time, sys.argv[1])
for cell in json.load(sys.stdin):
    code, began = compile("".join(cell["source"]), cell["id"], "exec"), clock()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    print(json.dumps([clock() - began, printed.getvalue()]))
"""


def run(cells: list[dict], clock: str, **environment: str) -> list[tuple[float, str]]:
    """Each cell's seconds, and what it printed."""
    command, given = [sys.executable, "-c", _RUN_CELLS, clock], json.dumps(cells)
    lines = subprocess.check_output(command, input=given, text=True, env=os.environ | environment)
    return list(map(json.loads, lines.splitlines()))


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cpu")
    parser.add_argument("--cpu-time", action="store_true", help="of all threads, for a busy host")
    options, verdict = parser.parse_args(), harness.Verdict()
    clock = "process_time" if options.cpu_time else "perf_counter"
    cells = [cell for cell in json.loads(NOTEBOOK.read_text())["cells"] if "outputs" in cell]
    os.environ["GRAPHS"] = str(options.shared / "graphs")
    with tempfile.TemporaryDirectory() as fresh:
        ours = {"NETWORKX_BACKEND_PRIORITY": "eegraph", "NETWORKX_EEGRAPH_BACKEND": options.backend}
        ours |= {"EEGRAPH_TUNE_CACHE": fresh, "EEGRAPH_TUNE_HOME": fresh, "NUMBA_CACHE_DIR": fresh}
        runs = [run(cells, clock, NETWORKX_BACKEND_PRIORITY="")]
        runs += [run(cells, clock, **ours) for _ in range(3)]
    rows = {
        cell["id"]: tuple(zip(*found, strict=True))
        for cell, *found in zip(cells, *runs, strict=True)
        if "covered" in cell["metadata"].get("tags", ())
    }
    totals = [sum(seconds[turn] for seconds, _ in rows.values()) for turn in range(len(runs))]
    print(f"{'seconds':20}{'NetworkX':>10}{'first':>10}{'second':>10}{'third':>10}")
    for name, (seconds, _) in (rows | {"all": (totals, ())}).items():
        print(f"{name:20}", *(f"{one:9.3f}" for one in seconds))
    verdict.at_most("the third run", totals[-1] / totals[0], 0.1, "of NetworkX's time")
    slower = [name for name, (s, _) in rows.items() if s[-1] > max(1e-3, 1.1 * s[0])]
    verdict.holds(f"cells over 10% slower: {slower or 'none'}", not slower)
    differing = [name for name, (_, printed) in rows.items() if len(set(printed)) > 1]
    verdict.holds(f"cells that print something else: {differing or 'none'}", not differing)
    return verdict.status


if __name__ == "__main__":
    raise SystemExit(main())
