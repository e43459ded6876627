"""Chooses the format of a file to write, and gives its writer somewhere to write."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import IO

from eegraph_tune.errors import InputError
from eegraph_tune.formats import compression
from eegraph_tune.formats.base import ONLY_ARCS, Destination, Format, History
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support import files


def output_format(path: Path, format: str | None, inputs: Sequence[Path] = ()) -> Format:
    """The format to write. It refuses a bad destination, so call it before long work."""
    from eegraph_tune.formats import registry

    if str(path) == "-":
        raise InputError("name a file to write; for standard output, use /dev/stdout with --to")
    files.check_destination(path, inputs)
    compression.check_available(path)
    if format:
        return registry.named(format, writing=True)
    suffix = PurePath(compression.plain_name(path)).suffix
    for each in registry.FORMATS:
        if suffix in each.suffixes:
            return each
    known = ", ".join(each.suffixes[0] for each in registry.FORMATS if each.suffixes)
    raise InputError(f"cannot tell a format from the name {path}; end it in {known}, or pass --to")


def save(
    graph: Graph,
    path: Path | str,
    format: str | None = None,
    inputs: Sequence[Path] = (),
    history: History | None = None,
) -> tuple[str, ...]:
    """Write a graph, whole or not at all, and never over `inputs`.

    The name chooses the format, unless `format` does, and `.gz`, `.bz2` or `.xz` compresses.
    Returns a note, which the caller should show, for everything that the format cannot hold.
    """
    chosen = output_format(path := Path(path), format, inputs)
    if graph.weight_fault and chosen.name != "graph.bin":  # which alone can record that
        raise InputError(graph.weight_fault)
    with ExitStack() as pending:

        @contextmanager
        def open_file(target: Path = path) -> Iterator[IO[bytes]]:
            partial = pending.enter_context(files.replacing(target, inputs))
            with partial.open("wb") as file, compression.compressing(file, target) as stream:
                yield stream

        name = compression.plain_name(path)
        if format and format.lower() in ("csv", "el", "wel", "bcsr", "bwcsr"):
            name += "." + format.lower()
        destination = Destination(path, name, open_file, history or History())
        assert chosen.write
        chosen.write(graph, destination)
    if (first := chosen.first_id) is not None and not graph.ids.counts_from(first):
        destination.notes.append(
            f"this format cannot hold the graph's ids: its vertices are numbered from {first} in "
            f"the order of those ids, so {graph.ids.label(0)!r} became {first}"
        )
    if chosen.only_arcs and not graph.directed:
        destination.notes.append(ONLY_ARCS)
    return tuple(destination.notes)
