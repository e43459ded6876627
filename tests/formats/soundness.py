"""What has to hold for any input at all."""

from unittest.mock import patch

from eegraph_tune import formats
from eegraph_tune.errors import InputError
from eegraph_tune.formats.tables import names
from eegraph_tune.formats.text import blocks, rows
from eegraph_tune.support import host
from formats.samples import arcs


def outcome(path, **options):
    """A file's arcs, having checked that a kernel could walk them, or its one-line refusal."""
    try:
        with patch.object(host, "available_memory", lambda: 1 << 26):
            loaded = formats.load(path, formats.ReadOptions(**options))
    except InputError as error:
        assert "\n" not in str(error) and str(path) in str(error)
        return str(error)
    graph = loaded.graph
    assert graph.vertices == graph.ids.count > 0
    assert graph.offsets[0] == 0 and graph.offsets[-1] == graph.edges
    assert (graph.offsets[1:] >= graph.offsets[:-1]).all()
    assert (graph.targets < graph.vertices).all()
    "".join(loaded.notes).encode()
    return arcs(graph)


def fast_outcomes(path, block_bytes=40, **options):
    """The same in many small blocks: through PyArrow, and then with the compiled code as well."""
    with patch.object(rows, "ARROW_FROM", 0), patch.object(blocks, "BLOCK_BYTES", block_bytes):
        by_arrow = outcome(path, **options)
        with patch.object(rows, "SCANNER_FROM", 0), patch.object(names, "COMPILED_FROM", 4):
            return by_arrow, outcome(path, **options)
