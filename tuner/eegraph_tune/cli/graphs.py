"""The commands that work on graph files: info, convert, generate and sample."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli.graph_input import GraphArgument, read_graph, tell
from eegraph_tune.cli.options import taking
from eegraph_tune.errors import InputError
from eegraph_tune.support.options import BUILDING, ORDERS, check_choice
from eegraph_tune.support.reading_options import READING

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


@taking(READING)
def info(
    graph: GraphArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    **options: Any,
) -> None:
    """Show a graph's format, counts and features."""
    from eegraph_tune.graph.features import measure
    from eegraph_tune.graph.fingerprint import fingerprint

    loaded = read_graph(graph, options, one_pass=True)
    facts = loaded.facts() | {"fingerprint": fingerprint(loaded.graph)}
    features = asdict(measure(loaded.graph))
    if as_json:
        print(json.dumps(facts | {"features": features, "notes": loaded.notes}, indent=2))
        return
    for name, value in (facts | features).items():
        if value is not None:
            shown = _as_id(value) if name == "max_degree_vertex" else _for_reading(value)
            print(f"{name.replace('_', ' '):<20}{shown}")


@taking((*READING, *BUILDING))
def convert(
    graph: GraphArgument,
    output: OutputArgument,
    to: ToOption = None,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Also store the arcs in order of degree, community or level; given stores none.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Write a graph in another format. graph.bin is the quickest to open."""
    from eegraph_tune.formats.saving import output_format
    from eegraph_tune.graph import orders
    from eegraph_tune.running.building import engine_for

    written = output_format(output, to, [graph]).name
    if order is not None:
        check_choice("order", order, ("given", *ORDERS))
    if order in ORDERS and written != "graph.bin":
        raise InputError(f"only a graph.bin can store an order, and {output} would be {written}")
    loaded = read_graph(
        graph, options, needs_weights=True, one_pass=True, engine=engine_for(options)
    )
    converted = loaded.graph if order is None else replace(loaded.graph)
    if order is not None and order in ORDERS:
        orders.store(converted, orders.renumbered(converted, order))
    _write(converted, output, to, loaded.inputs, loaded.history)


@taking(option for option in READING if option.name in ("directed", "drop_loops", "random_weights"))
def generate(
    kind: Annotated[
        str, typer.Argument(metavar="KIND", help="kron, urand, grid, mesh or smallworld.")
    ],
    output: OutputArgument,
    scale: Annotated[int, typer.Option(help="The graph has 2^SCALE vertices.", show_default=False)],
    degree: Annotated[int, typer.Option(help="Edges drawn a vertex; not for grid or mesh.")] = 16,
    seed: SeedOption = 0,
    to: ToOption = None,
    **options: Any,
) -> None:
    """Make a synthetic graph."""
    from eegraph_tune.formats import Read, ReadOptions, adjusted
    from eegraph_tune.formats.saving import output_format
    from eegraph_tune.graph import generators

    output_format(output, to)
    made = adjusted(
        Read(generators.generate(kind, scale, degree, seed)), ReadOptions.of(options), kind
    )
    tell(f"Generated {made.summary}")
    _write(made.graph, output, to, [], made.history)


@taking(READING)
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
    **options: Any,
) -> None:
    """Write the subgraph among a share of the vertices, under their own ids."""
    from eegraph_tune.formats.saving import output_format
    from eegraph_tune.graph import sampling

    output_format(output, to, [graph])
    loaded = read_graph(graph, options, needs_weights=True, one_pass=True)
    sources = [loaded.graph.ids.require(label) for label in source or ()]
    part = sampling.sample(loaded.graph, fraction, seed, sampler, sources)
    _write(replace(part.graph, weight_fault=loaded.graph.weight_fault), output, to, loaded.inputs)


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
