"""The argument of every command that reads a graph."""

import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli.display import note
from eegraph_tune.errors import InputError
from eegraph_tune.support.options import Values

if TYPE_CHECKING:
    from eegraph_tune.engines.base import EngineOptions
    from eegraph_tune.formats import Loaded
    from eegraph_tune.profiles.profile import Profile

GraphArgument = Annotated[
    Path,
    typer.Argument(
        metavar="GRAPH",
        help="A graph file in any supported format, compressed or not, or a folder of parts; "
        "- is standard input.",
        show_default=False,
        allow_dash=True,
    ),
]


def read_graph(
    path: Path,
    options: Values,
    needs_weights: bool = False,
    one_pass: bool = False,
    engine: "EngineOptions | None" = None,
) -> "Loaded":
    """Load a graph, and say on standard error what was understood.

    Without `needs_weights`, a gap among the weights stops only an algorithm that reads them.
    For `one_pass`, a graph.bin is not copied. The `engine` may build the graph.
    """
    from eegraph_tune import formats
    from eegraph_tune.running import building

    asked = replace(formats.ReadOptions.of(options, needs_weights), one_pass=one_pass)
    with building.on(engine) if engine else nullcontext():
        loaded = formats.load(path, asked)
    tell(f"Read {'standard input' if str(path) == '-' else path} as {loaded.summary}", loaded.notes)
    return replace(loaded, inputs=(*loaded.inputs, path)) if path.is_dir() else loaded


def read_as_tuned(
    path: Path,
    options: Values,
    profile: "Profile | None",
    given: Collection[str],
    engine: "EngineOptions | None" = None,
) -> tuple["Loaded", Values]:
    """For a command that follows a profile. It also gives the options that the profile supplied."""
    from eegraph_tune.running import reading

    supplied = reading.for_file(profile, given, path)
    with reading.explained(supplied):
        return read_graph(path, {**options, **supplied}, engine=engine), supplied


def tell(headline: str, notes: Iterable[str] = ()) -> None:
    """Print to standard error as plain text, since file names and ids may look like markup."""
    print(headline, file=sys.stderr)
    for text in notes:
        note(text)


def vertex_lists(words: Sequence[str] | None, options: Values) -> list[Path]:
    """The files of sources and of targets that were given. `words` are those of `--source`."""
    if words and options["source_file"]:
        raise InputError("give --source or --sources, not both")
    return [path for path in (options["source_file"], options["targets"]) if path]
