"""Tunes and runs BFS on a graph of over a billion arcs, with 2 GB of device memory.

Host memory is the private and pinned memory of the command and its worker, polled from /proc; the
mapped graph is not part of it. `--validate` also times both kinds of validation.
"""

import contextlib
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import harness
from eegraph_tune.support.text import format_bytes

_PER_VERTEX_BYTES = 16
"""The allowance for arrays with an entry a vertex."""


def private_bytes() -> int:
    """Of this process's descendants."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            fields = dict(line.partition(":")[::2] for line in path.read_text().splitlines())
            sizes = (int(fields.get(key, "0").split()[0]) for key in ("RssAnon", "RssShmem"))
            found[int(fields["Pid"])] = int(fields["PPid"]), sum(sizes) * 1024

    def below(process: int) -> int:
        return sum(size + below(one) for one, (parent, size) in found.items() if parent == process)

    return below(os.getpid())


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--graph", default="kron25")
    parser.add_argument("--device-memory", default="2GB")
    parser.add_argument("--validate", action="store_true")
    options, verdict = parser.parse_args(), harness.Verdict()
    path = harness.graph_file(options.graph, options)
    job = path, "--algorithm", "bfs", "--device-memory", options.device_memory
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(1) as pool:
        saved = Path(work, "profile.json")
        tuning, peak = pool.submit(harness.recommend, *job, "--output", saved), 0
        while wait([tuning], 0.05).not_done:
            peak = max(peak, private_bytes())
        seconds, profile = tuning.result()
        graph, (chosen,) = profile["graph"], profile["recommendations"]
        print(f"{options.graph}: {graph['edges']:,} arcs on {profile['device']['name']}")
        print(f"Recommended {chosen['config']['name']}: {chosen['seconds']} s ({chosen['basis']})")
        verdict.at_most("building the sample", profile["sample"]["build_seconds"], 5, "s")
        verdict.at_most("recommend", seconds, 60, "s")
        allowed = 2e9 + _PER_VERTEX_BYTES * graph["vertices"]
        verdict.holds(f"host memory was seen: {format_bytes(peak)}", peak > 0)
        verdict.at_most("host memory", peak / 1e9, allowed / 1e9, "GB")
        running = "--profile", saved, "--verify", "--output", Path(work, "hops.csv")
        seconds, _, notes = harness.command("run", *job, *running)
        print(notes, f"run took {seconds:.1f} s", sep="")
        verdict.holds("the result is verified", "is verified" in notes)
    for flag in ("--validate", "--validate-all") if options.validate else ():
        seconds, profile = harness.recommend(*job, flag)
        (chosen,) = profile["recommendations"]
        print(f"{flag}: {seconds:.1f} s; {chosen['seconds']:.3g} s; {chosen['validation']}")
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
