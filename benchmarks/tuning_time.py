"""Times `recommend` from start to exit, and what `--validate` adds to it.

Cold means with no compiled code in any cache: CUDA's, Numba's or the product's own. The store is
always empty. One algorithm is tuned twice, and the quicker run counts, since the first may compile.
The limits are for an H100.
"""

import sys
import tempfile
from typing import Any

import harness

_CACHES = ("EEGRAPH_TUNE_CACHE", "NUMBA_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR")
VALIDATED = {"loc-gowalla": "pr", "USA-road-FLA": "bfs", "kron22": "sssp"}


def quicker(*words: object, env: dict[str, str]) -> tuple[float, Any]:
    runs = (harness.recommend(*words, "--queries=1000", env=env) for _ in range(2))
    return min(runs, key=lambda run: run[0])


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--graphs", nargs="*", choices=VALIDATED, default=VALIDATED)
    parser.add_argument("--warm", action="store_true", help="keep the caches, and time no cold run")
    options, verdict = parser.parse_args(), harness.Verdict()
    path = harness.graph_file("loc-gowalla", options)
    with tempfile.TemporaryDirectory() as folder:
        env = {} if options.warm else {variable: f"{folder}/{variable}" for variable in _CACHES}
        for state, limit in [("cold", 22), ("warm", 10.9)][options.warm :]:
            seconds, text, _ = harness.command("recommend", path, "--objective=energy", env=env)
            verdict.at_most(f"the default five for energy, {state}", seconds, limit, "s")
        print(text)
        seconds, _ = harness.recommend(path, "--instant", env=env)
        verdict.at_most("the default five, --instant", seconds, 1.3, "s")
        for name in options.graphs:
            words = harness.graph_file(name, options), "--algorithm", VALIDATED[name]
            plain, _ = quicker(*words, env=env)
            whole, profile = quicker(*words, "--validate", env=env)
            error = profile["recommendations"][0]["validation"]["selection_error"]
            title = f"{VALIDATED[name]} on {name} in {plain:.1f} s, with an error of {error:.1%}"
            verdict.at_most(f"{title}; --validate adds", whole - plain, 1.5, "s")
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
