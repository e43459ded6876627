"""Checks the model on a GPU, on three graphs outside its corpus, and times validation on kron22.

Every candidate is raced on the full graph at 1,000 queries, so each selection error is exact. This
has no target: it reports what it finds.
"""

import harness

CASES = {"kron21": ("bfs", "pr"), "grid21": ("cc", "sssp"), "smallworld18": ("bfs", "sswp")}


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--graphs", nargs="*", choices=CASES, default=CASES)
    parser.add_argument("--costs", default="kron22", help="the graph on which to time validation")
    options = parser.parse_args()
    for name in options.graphs:
        algorithms = (f"--algorithm={algorithm}" for algorithm in CASES[name])
        path = harness.graph_file(name, options)
        _, profile = harness.recommend(path, *algorithms, "--queries", 1000, "--validate-all")
        print(f"{name}: {profile['graph']['edges']:,} arcs on {profile['device']['name']}")
        for chosen in profile["recommendations"]:
            validation = chosen["validation"]
            wanted = chosen["algorithm"], validation["predicted"]
            predicted, measured = (
                next(row for row in rows if (row["algorithm"], row["config"]) == wanted)
                for rows in (
                    profile["predictions"],
                    [trial for trial in profile["trials"] if trial["on"] == "full"],
                )
            )
            low, high = predicted["seconds_interval"]
            print(
                f"  {wanted[0]:5} error {validation['selection_error']:6.1%}  predicted "
                f"{predicted['seconds']:.3g} s ({low:.3g} to {high:.3g}), measured "
                f"{measured['seconds']:.3g} s  {wanted[1]}; best {validation['best']}",
                flush=True,
            )
    path = harness.graph_file(options.costs, options)
    for flags in ((), ("--validate",), ("--validate-all",)):
        seconds, profile = harness.recommend(path, "--algorithm", "sssp", *flags)
        (chosen,) = profile["recommendations"]
        print(
            f"SSSP on {options.costs}, {flags[0] if flags else 'predicted'}: {seconds:.1f} s; "
            f"costs {chosen['seconds']:.3g} s; {chosen['validation'] or chosen['config']['name']}",
            flush=True,
        )


if __name__ == "__main__":
    main()
