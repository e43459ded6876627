"""The `train` and `evaluate` commands."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli import options
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.support.text import counted

if TYPE_CHECKING:
    from eegraph_tune.choose.evaluation import Evaluation, ScoreRow, ScoreTable

CorpusOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A recorded corpus, instead of the shipped one.")
]

_TITLES = {
    "predicted": "Predicted only",
    "validated": "With --validate",
    "sample": "The sample alone, in the given order",
    "thesis-sample": "The thesis's sample alone, likewise",
    "fixed": "The best fixed configuration",
    "no-sample": "The model without a sample",
    "first": "The first standard configuration",
}
_GROUPS = {"default": "", "others": "The other seven. ", "together": "Sources together. "}


def train(
    backend: options.Backend = "auto",
    corpus: CorpusOption = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the model here, and do not use it.")
    ] = None,
) -> None:
    """Refit the model with your validated runs, for recommend to use."""
    from eegraph_tune.choose import corpus as corpora
    from eegraph_tune.choose import storage
    from eegraph_tune.choose import train as training
    from eegraph_tune.engines import BACKENDS, choose_backend
    from eegraph_tune.support.files import check_destination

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
    if corpus:
        others = map(corpora.read, corpora.shipped_paths(backend)[1:])
        is_shipped = corpus.resolve() == corpora.shipped_paths(backend)[0].resolve()
        storage.save(training.train(recorded, own, [*others] if is_shipped else ()), output)
    else:
        storage.save(training.train_shipped(backend, own), output)
    learnt = f"{counted(len(recorded.cases), 'case')} from {recorded.origin.device}"
    if own:
        learnt += f" and {counted(len(own.cases), 'validated run')} from {own.origin.device}"
    print(f"Trained on {learnt}\nWrote {output}")


def evaluate(
    backend: Annotated[
        str, typer.Option(metavar="cuda|cpu", help="Whose shipped corpus. Neither needs a GPU.")
    ] = "cuda",
    corpus: CorpusOption = None,
    families: Annotated[
        str,
        typer.Option(
            metavar="all|development|set-aside",
            help="Score every family, those for comparing variants, or the fifth set aside.",
        ),
    ] = "all",
    as_json: options.Json = False,
) -> None:
    """Score the model on recorded graphs that it was not trained on."""
    from eegraph_tune.choose import corpus as corpora
    from eegraph_tune.choose import evaluation

    found = evaluation.evaluate(corpora.read(corpus or corpora.shipped_paths(backend)[0]), families)
    if as_json:
        print(json.dumps(asdict(found), indent=2, allow_nan=False))
    else:
        _show(found)


def _show(found: "Evaluation") -> None:
    print(f"{found.origin.device}, kernels {found.origin.kernel_hash}")
    print(f"{found.graphs} graphs of {found.families} families, held out in {found.folds} folds.")
    print("Figures are the choice's cost over the lowest measured cost, as geometric means.")
    print("Assumed: choices with no measured cost. A lower bound counts as twice itself, and an")
    print("unmetered query at the highest power metered in its case.")
    for table in found.tables:
        cap = ", under a memory cap" if table.capped else ""
        workload = "1 query" if table.queries == 1 else f"{table.queries:,} queries"
        title = f"{table.objective.capitalize()}, {workload}{cap}: {counted(table.cases, 'case')}"
        _show_rows(_GROUPS[table.group] + title, table.rows)
        _show_remarks(table)
    if found.samplers:
        _show_rows("Samplers, for time at 1,000 queries", found.samplers)


def _show_rows(title: str, rows: list["ScoreRow"]) -> None:
    def figure(value: float | None) -> str:
        return "-" if value is None else f"{value:.3f}"

    print()
    typer.secho(title, bold=True)
    lines = [["", "", "All", "Real", "Generated", "Assumed", "Worst"]]
    for row in rows:
        means = map(figure, (row.mean, row.real, row.generated))
        worst = f"{row.worst:.2f} ({row.worst_case})"
        lines.append(["", _TITLES.get(row.way, row.way), *means, str(row.assumed), worst])
    print_table(lines)


def _show_remarks(table: "ScoreTable") -> None:
    if table.median_error is not None:
        error = f"{table.median_error:.0%} off in the median"
        print(f"  The predicted cost is {error}; its 90% interval covers {table.coverage:.0%}.")
    if table.thesis_cases:
        print(
            f"  The thesis's experiment, on {counted(table.thesis_cases, 'case')}: mean selection "
            f"error {table.thesis_selection_error:.1%}, "
            f"mean speed-up difference {table.thesis_speedup_difference:.1%}."
        )
