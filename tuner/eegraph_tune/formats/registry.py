"""Every format, in the order in which they are tried on a file."""

from eegraph_tune.errors import InputError
from eegraph_tune.formats import (
    adjacency,
    dimacs,
    ecl,
    edge_list,
    emogi,
    foreign,
    galois,
    gap,
    gexf,
    gml,
    graph500,
    graphalytics,
    graphml,
    gunrock,
    ligra,
    matrix_market,
    metis,
    native,
    node_link,
    npz,
    pairs,
    pajek,
    rutherford_boeing,
    subway,
)
from eegraph_tune.formats.base import Format
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.tables import containers

FORMATS = (
    native.FORMAT,
    containers.SPREADSHEET,
    npz.FORMAT,
    containers.PARQUET,
    containers.ARROW,
    emogi.FORMAT,
    galois.FORMAT,
    gap.FORMAT,
    gunrock.FORMAT,
    ecl.FORMAT,
    subway.FORMAT,
    graph500.FORMAT,
    pairs.FORMAT,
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


def detect(source: Source, tabular: bool = False) -> Format:
    """The format of a file, by its content. A `tabular` file is known to have an edge a line."""
    unmarked = (metis.FORMAT, adjacency.FORMAT) if tabular else ()
    for candidate in FORMATS:
        if candidate not in unmarked and candidate.recognises(source):
            return candidate
    foreign.refuse(source)
    if source.is_text:
        return edge_list.FORMAT
    for candidate in FORMATS:
        if candidate.resembles and candidate.resembles(source):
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
