"""The `train` and `evaluate` commands."""

from pathlib import Path

from eegraph_tune.choose import corpus as corpora
from eegraph_tune.choose import storage
from eegraph_tune.choose import train as training
from eegraph_tune.cli.display import note, print_facts, print_json
from eegraph_tune.engines import BACKENDS, choose_backend
from eegraph_tune.profiles.profile import Json
from eegraph_tune.support.files import check_destination
from eegraph_tune.support.text import counted

_TITLES = {
    "predicted": "Predicted only",
    "validated": "With --validate",
    "sample": "The sample alone, in the given order",
    "thesis-sample": "The thesis's sample alone, likewise",
    "fixed": "The best fixed configuration",
    "no-sample": "The model without a sample",
    "first": "The first standard configuration",
}
_GROUPS = {"default": "", "others": "Other algorithms. ", "together": "Sources together. "}
_HEADING = """{origin[device]}, kernels {origin[kernel_hash]}
{graphs} graphs of {families} families, held out in {folds} folds.
Figures are the choice's cost over the lowest measured cost, as geometric means.
Assumed: choices with no measured cost. A lower bound counts as twice itself, and an
unmetered query at the highest power metered in its case."""
_ACCURACY = (
    "  The predicted cost is {median_error:.0%} off in the median; "
    "its 90% interval covers {coverage:.0%}."
)
_THESIS = (
    "  The thesis's experiment, on {}: mean selection error {thesis_selection_error:.1%}, "
    "mean speed-up difference {thesis_speedup_difference:.1%}."
)


def train(backend: str, corpus: Path | None, output: Path | None) -> None:
    if corpus is None and backend not in BACKENDS:
        backend = choose_backend(backend)
    paths = [corpus] if corpus else corpora.shipped_paths(backend)
    recorded = corpora.read(paths[0])
    backend = recorded.origin.backend
    own = storage.validated_runs(backend)
    if output is None:
        output = storage.trained_path(backend)
        output.parent.mkdir(parents=True, exist_ok=True)
    check_destination(output, paths)
    if own is None:
        note("there is no validated run to add; recommend --validate makes one")
    shipped, *cards = corpora.shipped_paths(backend)
    if corpus is None:
        prior = training.train_shipped(backend, own)
    else:
        is_shipped = corpus.resolve() == shipped.resolve()
        prior = training.train(recorded, own, [corpora.read(one) for one in cards if is_shipped])
    storage.save(prior, output)
    learnt = f"{counted(len(recorded.cases), 'case')} from {recorded.origin.device}"
    if own:
        learnt += f" and {counted(len(own.cases), 'validated run')} from {own.origin.device}"
    print(f"Trained on {learnt}\nWrote {output}")


def evaluate(backend: str, corpus: Path | None, families: str, as_json: bool) -> None:
    from eegraph_tune.choose import evaluation

    found = evaluation.evaluate(corpora.read(corpus or corpora.shipped_paths(backend)[0]), families)
    if as_json:
        return print_json(found)
    print(_HEADING.format(**found))
    for table in found["tables"]:
        workload = "1 query" if table["queries"] == 1 else f"{table['queries']:,} queries"
        title = f"{_GROUPS[table['group']]}{table['objective'].capitalize()}, {workload}"
        title += ", under a memory cap" * table["capped"]
        _show_rows(f"{title}: {counted(table['cases'], 'case')}", table["rows"])
        if table["median_error"] is not None:
            print(_ACCURACY.format(**table))
        if table["thesis_cases"]:
            print(_THESIS.format(counted(table["thesis_cases"], "case"), **table))
    if found["samplers"]:
        _show_rows("Samplers, for time at 1,000 queries", found["samplers"])


def _show_rows(title: str, rows: list[Json]) -> None:
    lines = [["", "All", "Real", "Generated", "Assumed", "Worst"]]
    for row in rows:
        means = (f"{row[key]:.3f}" if row[key] else "-" for key in ("mean", "real", "generated"))
        worst = f"{row['worst']:.2f} ({row['worst_case']})"
        lines.append([_TITLES.get(row["way"]) or row["way"], *means, str(row["assumed"]), worst])
    print_facts(f"\n{title}", lines)
