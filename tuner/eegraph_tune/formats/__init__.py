"""Reads and writes graph files.

    loaded = formats.load("roads.mtx.gz", formats.ReadOptions(directed=False))
    formats.save(loaded.graph, "graph.bin", history=loaded.history)

Readers are imported on first use, so that `formats.native` alone stays quick to import.
"""

import os
from dataclasses import replace
from pathlib import Path

from eegraph_tune.formats import stopwatch
from eegraph_tune.formats.adjusting import adjusted
from eegraph_tune.formats.base import History, Loaded, Read, ReadOptions
from eegraph_tune.formats.saving import save
from eegraph_tune.formats.source import NOT_TEXT
from eegraph_tune.graph.labels import ObjectLabels

__all__ = ["History", "Loaded", "Read", "ReadOptions", "adjusted", "load", "save"]


def load(path: Path | str, options: ReadOptions = ReadOptions()) -> Loaded:  # noqa: B008
    """Read a graph in any supported format; `-` is standard input. Bad input is an InputError."""
    with stopwatch.Stopwatch() as watch:
        return watch.stamped(_load(path, options))


def _load(path: Path | str, options: ReadOptions) -> Loaded:
    from eegraph_tune.formats import opening, registry

    asked = registry.named(options.format) if options.format else None
    if str(path) != "-" and os.path.isdir(path):  # noqa: PTH112 (it never raises)
        from eegraph_tune.formats.tables import parts

        return parts.load(Path(path), options)
    with opening.opened(path, options.encoding) as source:
        found = asked or registry.detect(source, options.says_table)
        read = found.load(source, options)
    if isinstance(read.labels, ObjectLabels):
        raise source.error(NOT_TEXT)
    loaded = adjusted(read, options, found.name, source.notes)
    return replace(loaded, inputs=tuple(source.inputs))
