"""Times the main command on a GPU, from start to exit, and checks that its energies repeat.

Cold means with no compiled code in any cache: CUDA's, Numba's or the product's own. The store is
always empty. A cold run within the warm limit proves both limits, so the warm run of all five
algorithms is made only if it is not.
"""

import sys
import tempfile
from typing import Any

import harness

_CACHES = ("EEGRAPH_TUNE_CACHE", "NUMBA_CACHE_DIR", "CUDA_CACHE_PATH")


def finalists(profile: Any, algorithm: str) -> dict[str, Any]:
    """The two trials whose query was metered longest."""
    metered = [t for t in profile["trials"] if t["algorithm"] == algorithm and t["joules"]]
    metered.sort(key=lambda trial: -trial["phases"]["query"]["window_seconds"])
    return {trial["config"]: trial for trial in metered[:2]}


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--graphs", nargs="+", default=("loc-gowalla", "USA-road-FLA", "kron22"))
    parser.add_argument("--algorithm", default="sssp", help="the one that is also tuned alone")
    options, verdict = parser.parse_args(), harness.Verdict()
    for name in options.graphs:
        path, one = harness.graph_file(name, options), options.algorithm
        with tempfile.TemporaryDirectory() as folder:
            env = {variable: f"{folder}/{variable}" for variable in _CACHES}
            seconds, first = harness.recommend(path, "--objective", "energy", env=env)
            device = first["device"]
            print(f"{name} on {device['name']}, sensor {device['energy_sensor']}")
            for chosen in first["recommendations"]:
                figures = (chosen[key] for key in ("algorithm", "basis", "seconds", "joules"))
                print("      ", *figures, chosen["config"]["name"])
            verdict.at_most("all five for energy, cold", seconds, 180, "s")
            if seconds > 90:
                seconds, _ = harness.recommend(path, "--objective", "energy", env=env)
                verdict.at_most("all five for energy, warm", seconds, 90, "s")
            seconds, _ = harness.recommend(path, "--algorithm", one, env=env)
            verdict.at_most(f"{one} for time, warm", seconds, 10, "s")
            seconds, again = harness.recommend(
                path, "--algorithm", one, "--objective", "energy", env=env
            )
            verdict.at_most(f"{one} for energy, warm", seconds, 20, "s")
        before, after = finalists(first, one), finalists(again, one)
        verdict.holds("the two runs share a finalist", bool(before.keys() & after.keys()))
        for config in sorted(before.keys() & after.keys()):
            pair = before[config], after[config]
            queries = [trial["phases"]["query"] for trial in pair]
            for what, (one_run, other) in (("the workload", pair), ("a query", queries)):
                change = 100 * abs(other["joules"] / one_run["joules"] - 1)
                verdict.at_most(f"{config}: the energy of {what} changes by", change, 3, "%")
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
