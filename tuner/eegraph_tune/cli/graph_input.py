"""The argument and options of every command that reads a graph."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli.display import note

if TYPE_CHECKING:
    from eegraph_tune.formats import Loaded

GraphArgument = Annotated[
    Path,
    typer.Argument(
        metavar="GRAPH",
        help="A graph file in any supported format, compressed or not; - is standard input.",
        show_default=False,
        allow_dash=True,
    ),
]
FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="The file's format, such as edges, metis or pairs. Told from the content by default.",
    ),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="LIST",
        help="Source, target and optional weight column, by name or from 1: from,to,km or 2,3.",
    ),
]
DirectedOption = Annotated[
    bool | None,
    typer.Option(
        "--directed/--undirected",
        help="Read edges as arcs, or add the reverse of each. By default, as the file says.",
        show_default=False,
    ),
]
DropLoopsOption = Annotated[bool, typer.Option("--drop-loops", help="Drop self-loops.")]
RandomWeightsOption = Annotated[
    int | None,
    typer.Option(
        "--random-weights",
        metavar="SEED",
        help="Draw integer weights from 1 to 255, equal in both directions.",
    ),
]


def read_graph(
    path: Path,
    format: str | None = None,
    columns: str | None = None,
    directed: bool | None = None,
    drop_loops: bool = False,
    weight_seed: int | None = None,
) -> "Loaded":
    """Load a graph, and say on standard error what was understood."""
    from eegraph_tune import formats

    options = formats.ReadOptions(format, columns, directed, drop_loops, weight_seed)
    loaded = formats.load(path, options)
    tell(f"Read {'standard input' if str(path) == '-' else path} as {loaded.summary}", loaded.notes)
    return loaded


def tell(headline: str, notes: Iterable[str] = ()) -> None:
    """Print to standard error as plain text, since file names and ids may look like markup."""
    print(headline, file=sys.stderr)
    for text in notes:
        note(text)
