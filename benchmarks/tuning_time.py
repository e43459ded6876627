"""Times the main command on a GPU, from start to exit, and checks that its energies repeat.

Cold means with no compiled code in any cache: CUDA's, Numba's or the product's own. The store is
always empty. A cold run within the warm limit proves both limits, so the warm run of all five
algorithms is made only if it is not. One algorithm's finalists are compared over three runs: the
cold one of all five, and two of it alone.
"""

import sys
import tempfile
from typing import Any

import harness

_CACHES = ("EEGRAPH_TUNE_CACHE", "NUMBA_CACHE_DIR", "CUDA_CACHE_PATH")


def finalists(profile: Any, algorithm: str) -> dict[str, Any]:
    """The trials that were metered: those of the choice and of the baseline."""
    metered = [t for t in profile["trials"] if t["algorithm"] == algorithm and t["joules"]]
    return {trial["config"]: trial for trial in metered}


def check_repeats(runs: list[dict[str, Any]], verdict: harness.Verdict) -> None:
    """Each finalist's highest energy over its lowest, of all the runs that had it."""
    repeated = [config for config in runs[-1] if sum(config in run for run in runs) > 1]
    verdict.holds("the runs share a finalist", bool(repeated))
    for config in repeated:
        trials = [run[config] for run in runs if config in run]
        print(f"  {config}")
        for name in ("setup", "query", "download"):
            phases = (trial["phases"][name] for trial in trials)
            shown = (f"{one['seconds'] * 1e6:.1f} us at {one['watts']:.1f} W" for one in phases)
            print(f"    {name:9}", ", ".join(shown))
        queries = [trial["phases"]["query"] for trial in trials]
        for what, costs in (("the workload", trials), ("a query", queries)):
            joules = [cost["joules"] for cost in costs]
            change = 100 * (max(joules) / min(joules) - 1)
            verdict.at_most(f"the energy of {what} varies by", change, 3, "%")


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
            runs = [finalists(first, one)]
            for _ in range(2):
                tuning = "--algorithm", one, "--objective", "energy"
                seconds, again = harness.recommend(path, *tuning, env=env)
                verdict.at_most(f"{one} for energy, warm", seconds, 20, "s")
                runs.append(finalists(again, one))
        check_repeats(runs, verdict)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
