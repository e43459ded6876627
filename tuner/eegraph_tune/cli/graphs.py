"""The commands that work on graph files: info, convert, generate and sample."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli.graph_input import (
    ColumnsOption,
    DirectedOption,
    DropLoopsOption,
    FormatOption,
    GraphArgument,
    RandomWeightsOption,
    read_graph,
    tell,
)

if TYPE_CHECKING:
    from eegraph_tune.formats import History
    from eegraph_tune.graph.csr import Graph

OutputArgument = Annotated[
    Path,
    typer.Argument(
        metavar="OUT",
        help="The file to write. Its name chooses the format: .bin, .txt, .csv, .mtx, .gr, "
        ".graph, .bcsr, .bwcsr, .bel, .galois or .gexf, and then .gz, .bz2 or .xz to compress.",
        show_default=False,
    ),
]
ToOption = Annotated[
    str | None,
    typer.Option("--to", metavar="NAME", help="The format to write, whatever the name of OUT."),
]
SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same graph.")]


def register(app: typer.Typer) -> None:
    for command in (info, convert, generate, sample):
        app.command()(command)


def info(
    graph: GraphArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    format: FormatOption = None,
    columns: ColumnsOption = None,
    directed: DirectedOption = None,
    drop_loops: DropLoopsOption = False,
    random_weights: RandomWeightsOption = None,
) -> None:
    """Show a graph's format, counts and features."""
    from eegraph_tune.graph.features import measure
    from eegraph_tune.graph.fingerprint import fingerprint

    loaded = read_graph(graph, format, columns, directed, drop_loops, random_weights)
    facts = loaded.facts() | {"fingerprint": fingerprint(loaded.graph)}
    features = asdict(measure(loaded.graph))
    if as_json:
        print(json.dumps(facts | {"features": features, "notes": loaded.notes}, indent=2))
        return
    for name, value in (facts | features).items():
        if value is not None:
            shown = _as_id(value) if name == "max_degree_vertex" else _for_reading(value)
            print(f"{name.replace('_', ' '):<20}{shown}")


def convert(
    graph: GraphArgument,
    output: OutputArgument,
    to: ToOption = None,
    format: FormatOption = None,
    columns: ColumnsOption = None,
    directed: DirectedOption = None,
    drop_loops: DropLoopsOption = False,
    random_weights: RandomWeightsOption = None,
) -> None:
    """Write a graph in another format. graph.bin is the quickest to open."""
    from eegraph_tune.formats.saving import output_format

    output_format(output, to, [graph])
    loaded = read_graph(graph, format, columns, directed, drop_loops, random_weights)
    _write(loaded.graph, output, to, loaded.inputs, loaded.history)


def generate(
    kind: Annotated[
        str, typer.Argument(metavar="KIND", help="kron, urand, grid, mesh or smallworld.")
    ],
    output: OutputArgument,
    scale: Annotated[int, typer.Option(help="The graph has 2^SCALE vertices.", show_default=False)],
    degree: Annotated[int, typer.Option(help="Edges drawn a vertex; not for grid or mesh.")] = 16,
    seed: SeedOption = 0,
    to: ToOption = None,
    directed: DirectedOption = None,
    drop_loops: DropLoopsOption = False,
    random_weights: RandomWeightsOption = None,
) -> None:
    """Make a synthetic graph."""
    from eegraph_tune.formats import Read, ReadOptions, adjusted
    from eegraph_tune.formats.saving import output_format
    from eegraph_tune.graph import generators

    output_format(output, to)
    options = ReadOptions(directed=directed, drop_loops=drop_loops, weight_seed=random_weights)
    made = adjusted(Read(generators.generate(kind, scale, degree, seed)), options, kind)
    tell(f"Generated {made.summary}")
    _write(made.graph, output, to, [], made.history)


def sample(
    graph: GraphArgument,
    output: OutputArgument,
    fraction: Annotated[
        float, typer.Option("--sample-fraction", "--fraction", help="The share of the vertices.")
    ] = 0.05,
    sampler: Annotated[str, typer.Option(metavar="NAME", help="How to choose them.")] = "thesis",
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A vertex that must be in the sample. May be repeated."),
    ] = None,
    seed: SeedOption = 0,
    to: ToOption = None,
    format: FormatOption = None,
    columns: ColumnsOption = None,
    directed: DirectedOption = None,
    drop_loops: DropLoopsOption = False,
    random_weights: RandomWeightsOption = None,
) -> None:
    """Write the subgraph among a share of the vertices, under their own ids."""
    from eegraph_tune.formats.saving import output_format
    from eegraph_tune.graph import sampling

    output_format(output, to, [graph])
    loaded = read_graph(graph, format, columns, directed, drop_loops, random_weights)
    sources = [loaded.graph.ids.require(label) for label in source or ()]
    part = sampling.sample(loaded.graph, fraction, seed, sampler, sources)
    _write(part.graph, output, to, loaded.inputs)


def _write(
    graph: "Graph",
    path: Path,
    to: str | None,
    inputs: Sequence[Path],
    history: "History | None" = None,
) -> None:
    from eegraph_tune import formats
    from eegraph_tune.formats.base import size_of
    from eegraph_tune.formats.saving import output_format

    notes = formats.save(graph, path, to, inputs, history)
    tell(f"Wrote {path} as {output_format(path, to).name}: {size_of(graph)}", notes)


def _as_id(value: object) -> str:
    """An id without thousands marks, escaped where the terminal's encoding lacks a letter."""
    encoding = sys.stdout.encoding or "utf-8"
    return repr(value).encode(encoding, "backslashreplace").decode(encoding)


def _for_reading(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
