"""Every format, in the order in which they are tried on a file."""

import re

from eegraph_tune.errors import InputError
from eegraph_tune.formats import (
    adjacency,
    csr_files,
    dimacs,
    edge_list,
    emogi,
    gexf,
    gml,
    graphalytics,
    graphml,
    ligra,
    matrices,
    matrix_market,
    metis,
    native,
    node_link,
    pajek,
    raw_edges,
    rutherford_boeing,
)
from eegraph_tune.formats.base import Format
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.tables import containers

FORMATS = (
    native.FORMAT,
    containers.SPREADSHEET,
    matrices.NPZ,
    containers.PARQUET,
    containers.ARROW,
    emogi.FORMAT,
    csr_files.GALOIS,
    csr_files.GAP,
    csr_files.GUNROCK,
    csr_files.ECL,
    csr_files.SUBWAY,
    raw_edges.GRAPH500,
    raw_edges.PAIRS,
    matrix_market.FORMAT,
    gexf.FORMAT,
    graphml.FORMAT,
    node_link.FORMAT,
    gml.FORMAT,
    pajek.FORMAT,
    ligra.FORMAT,
    rutherford_boeing.FORMAT,
    dimacs.FORMAT,
    dimacs.PACE,
    graphalytics.FORMAT,
    metis.FORMAT,
    adjacency.FORMAT,
    edge_list.FORMAT,
)

_EXPORT = "export its edges as CSV"
_NOT_READ = {
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "a 7z, RAR or LZ4 archive; unpack it first",
    rb"\x93NUMPY": "a NumPy array; write it with tofile and pass --format pairs",
    rb"MATLAB \d|\x89HDF": "a MATLAB or HDF5 file; use the graph's Matrix Market form",
    rb"%PDF-": "a PDF document; save the edges as CSV",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
    rb"(?i)\s*<(!doctype html|html)": "a web page, not a graph; a download may have failed",
    rb"\s*<(\?xml|!--)": f"XML, but neither GraphML nor GEXF; {_EXPORT}",
    rb'\s*(\{\s*["}]|\[\s*(\{|\[|\]))': f"JSON, but not of nodes and links; {_EXPORT}",
    rb'(//.*\n|\s)*(strict\s+)?(di)?graph(\s+("[^"]*"|\w+))?\s*\{': f"Graphviz DOT; {_EXPORT}",
}
"""Kinds of file that must not pass for a list of edges."""


def detect(source: Source, tabular: bool = False) -> Format:
    """The format of a file, by its content. A `tabular` file is known to have an edge a line."""
    unmarked = (metis.FORMAT, adjacency.FORMAT) if tabular else ()
    for candidate in FORMATS:
        if candidate not in unmarked and candidate.recognise(source):
            return candidate
    for signature, kind in _NOT_READ.items():
        if re.match(signature, source.head[:4096]):
            raise source.error(f"this is {kind}")
    if source.is_text:
        return edge_list.FORMAT
    for candidate in FORMATS:
        if candidate.resembles(source):
            return candidate
    raise source.error(
        "this is binary data in no known format, or a damaged file; --format names a format, "
        "such as pairs for raw pairs of integers",
        byte=0,
    )


def named(request: str, writing: bool = False) -> Format:
    """The format that `name` or `name:variant` stands for."""
    usable = [each for each in FORMATS if (each.write if writing else each.read)]
    name, _, variant = request.lower().partition(":")
    for each in usable:
        if name == each.name or name in each.aliases:
            if variant and (writing or variant not in each.variants):
                spelt = [each.name, *(f"{each.name}:{v}" for v in each.variants if not writing)]
                raise InputError(f"unknown format {request!r}; choose from {', '.join(spelt)}")
            return each
    raise InputError(
        f"{request!r} is not a format that can be {'written' if writing else 'read'}; "
        f"choose from {', '.join(each.name for each in usable)}"
    )
