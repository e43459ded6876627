"""Times each algorithm and kind of query beside its floor: a plain query, its bytes, or a peer.

    python benchmarks/everything.py                                    every row, on both engines
    python benchmarks/everything.py --promised                         the rows with tighter limits
    python benchmarks/everything.py --rows "route|^ppr" --graphs kron20 --backends cpu

Rows go through Python with the result on the host, on a resident graph and with no profile, unless
their names say `command` or `networkx`. A row may take three times its floor, or less where that is
promised. The exit status is 1 if one takes more. Some of the CPU's peers need `networkit`.
"""

import argparse
import os
import re
import sys
import tempfile
import warnings
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import geometric_mean
from time import perf_counter

from eegraph_tune import TuneWarning
from eegraph_tune.engines import choose_backend
from eegraph_tune.engines.cuda import compiler, modules, probe
from harness import Verdict, graph_file, parser
from query_rows import RECORDED_ON, Case, Row, rows

DRAWN = [f"{shape}{scale}" for scale in (12, 20) for shape in ("kron", "urand", "grid")]


def arguments() -> argparse.Namespace:
    made = parser(__doc__)
    made.add_argument("--rows", default="", help="a regular expression for the rows' names")
    made.add_argument("--promised", action="store_true", help="by default on the peers' graphs")
    made.add_argument("--graphs", nargs="+", help=f"by default {', '.join(DRAWN)}")
    made.add_argument("--backends", nargs="+", choices=("cuda", "cpu", "auto"))
    made.add_argument("--budget", type=float, default=0.1, help="seconds of repeats for a time")
    made.add_argument("--seconds", type=float, default=float("inf"), help="then no row begins")
    options = made.parse_args()
    options.graphs = options.graphs or (RECORDED_ON if options.promised else DRAWN)
    options.backends = options.backends or list(dict.fromkeys([choose_backend("auto"), "cpu"]))
    return options


def compile_kernels(pool: ThreadPoolExecutor) -> None:
    """All at once, in the types that the graphs have, where each query would wait for its own."""
    capability = probe.probe().capabilities[0]
    usual = (one for one in modules.every_module() if one.offset == "u32" and not one.cached)
    wanted = {(one.file, "export" in one.file and one.value): one for one in reversed(list(usual))}
    list(pool.map(partial(compiler.compiled, capability=capability), wanted.values()))


def show(
    row: Row, case: Case, verdict: Verdict, ratios: dict[tuple[Row, str], list[float]]
) -> None:
    if (figure := row.measure(case)) is None:
        return
    ratio = figure.seconds / figure.floor
    line = (
        f"{case.backend:4} {case.name:12} {row.name:22} {figure.seconds * 1e3:9.3f} ms = "
        f"{ratio:6.3f} x {figure.floor * 1e3:9.3f} ms of {figure.floor_name}"
    )
    if row.by_mean:
        ratios[row, case.backend].append(ratio)
        print(f"       {line}  {figure.config}", flush=True)
    else:
        verdict.holds(f"{line} (at most {row.most:.2g})  {figure.config}", ratio <= row.most)


def main() -> int:
    options, verdict = arguments(), Verdict()
    deadline, ratios = (
        perf_counter() + options.seconds,
        defaultdict[tuple[Row, str], list[float]](list),
    )
    wanted = [row for row in rows() if re.search(options.rows, row.name)]
    wanted = [row for row in wanted if row.promised or not options.promised]
    warnings.simplefilter("ignore", TuneWarning)
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor() as pool:
        os.environ["EEGRAPH_TUNE_HOME"] = home  # so that no earlier race chooses
        files = pool.map(partial(graph_file, options=options), options.graphs)
        if choose_backend("auto") == "cuda" and options.backends != ["cpu"]:
            compile_kernels(pool)
        for name, path in zip(options.graphs, files, strict=True):
            for backend in options.backends:
                if perf_counter() < deadline:
                    with Case(name, path, backend, options) as case:
                        for row in (row for row in wanted if perf_counter() < deadline):
                            show(row, case, verdict, ratios)
    if perf_counter() >= deadline:
        print("The time was up, so some rows may be missing.")
    for (row, backend), found in ratios.items():
        title = f"{backend} {row.name}, over {len(found)} graphs"
        verdict.at_least(title, 1 / geometric_mean(found), 1 / row.most, "times as fast")
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
