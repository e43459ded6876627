"""Reads the graph of a command."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from eegraph_tune import formats
from eegraph_tune.cli.display import note, tell
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.running import building
from eegraph_tune.support.options import Values

if TYPE_CHECKING:
    from eegraph_tune.profiles.profile import Profile


def read_graph(
    path: Path,
    options: Values,
    needs_weights: bool = False,
    one_pass: bool = False,
    engine: EngineOptions | None = None,
) -> formats.Loaded:
    """Load a graph, and say on standard error what was understood.

    Without `needs_weights`, a gap among the weights stops only an algorithm that reads them.
    For `one_pass`, a graph.bin is not copied. The `engine` may build the graph.
    """
    asked = replace(formats.ReadOptions.of(options, needs_weights), one_pass=one_pass)
    with building.on(engine) if engine else nullcontext():
        loaded = formats.load(path, asked)
    tell(f"Read {'standard input' if str(path) == '-' else path} as {loaded.summary}")
    note(*loaded.notes)
    return replace(loaded, inputs=(*loaded.inputs, path)) if path.is_dir() else loaded


def read_as_tuned(
    path: Path,
    options: Values,
    profile: "Profile | None",
    given: Collection[str],
    engine: EngineOptions | None = None,
) -> tuple[formats.Loaded, Values]:
    """The graph as a profile read it, and the options for reading that the profile supplied."""
    from eegraph_tune.running import reading

    supplied = reading.for_file(profile, given, path)
    with reading.explained(supplied):
        return read_graph(path, {**options, **supplied}, engine=engine), supplied
