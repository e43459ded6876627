"""Edge lists, one edge a line: SNAP, KONECT, GAP's .el and .wel, NetworkX, CSV and TSV."""

import re
from dataclasses import replace

import numpy as np

from eegraph_tune.formats import documents, edge_counts
from eegraph_tune.formats.base import (
    ONLY_ARCS,
    TABLE_OPTIONS,
    Destination,
    Format,
    Read,
    ReadOptions,
)
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables import collecting
from eegraph_tune.formats.text import fields, writing
from eegraph_tune.formats.text.rows import WHOLE_LINES, Layout, records
from eegraph_tune.formats.text.survey import survey
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.simple import regardless_of_weights

_KONECT = re.compile(r"\s*%\s*(sym|asym|bip)\b[ \t]*(\w*)")
_DIRECTION = re.compile(r"(?i)\W*(?:\w*weighted\W+)?(un)?directed\b(?!\s*[:=]\s*(?:false|no|0))")
_OWN_HEAD = re.compile(rb"# (?:Und|D)irected graph\n# Nodes: \d+ Edges: \d+\n")
_NAMES_ARE_TEXT = "# Ids are names"
_NEEDS_QUOTES = re.compile(rf'[\s",;|]|^[#%/]|---|^({"|".join(map(re.escape, fields.MISSING))})$')
_WITH_DICTIONARY = re.compile(r"([^\s,]+)[\s,]+([^\s,]+)[\s,]+\{(.*)\}")
_ENTRY = re.compile(r"""['"]([^'"]+)['"]: *(?:np\.\w+\()?['"]?([^,)'"]*)""")


def read(source: Source, options: ReadOptions) -> Read:
    if _NAMES_ARE_TEXT in source.lines[:3] and not options.variant:
        options = replace(options, format="edges:names")
    if any(line[3] for line in filter(None, map(_WITH_DICTIONARY.match, source.lines[:400]))):
        return _with_attributes(source, options)
    if konect := _KONECT.match(source.head[:200].decode("latin-1")):
        rows = positional(source, options, weighted=konect[2] != "unweighted")
        if konect[1] == "bip" and options.bipartite is not False:
            _part_sides(source, rows)
        return rows.graph(konect[1] == "asym" if options.directed is None else options.directed)
    found = survey(source, options)
    if matrix := collecting.as_matrix(found.table, options):
        return matrix
    is_own = _OWN_HEAD.match(source.head) and found.table.width == 3 and not found.table.names
    if is_own and not options.columns:  # its first weights may by chance be like its first ids
        options = replace(options, columns="1,2,3")
    said = (not words[1] for _, text in found.comments if (words := _DIRECTION.match(text)))
    directed = next(said, None) if options.directed is None else options.directed
    made = edge_counts.checked_rows(found, options).graph(directed)
    edge_counts.note_isolated(found, made.graph.vertices)
    return made


def positional(source: Source, options: ReadOptions, weighted: bool = True) -> collecting.Rows:
    """The rows of a format whose columns are the ends, perhaps a weight, and then anything."""
    found = survey(source, replace(options, columns=options.columns or "1,2"))
    places = "1,2,3" if weighted and found.table.cells.is_numeric(2) else "1,2"
    return edge_counts.checked_rows(found, replace(options, columns=options.columns or places))


def _part_sides(source: Source, rows: collecting.Rows) -> None:
    """KONECT numbers both sides of a bipartite graph from 1, so the right side has to move up."""
    edges = rows.edges
    if rows.columns.named or edges.low < 0 or edges.high >= 2**62:
        raise source.error("the ids of a bipartite KONECT file must be integers from 1", 1)
    shift = max((int(chunk.sources.max()) for chunk in edges), default=0) + (edges.low == 0)
    rows.edges, rows.options = Edges(edges.weight_fault), replace(rows.options, bipartite=False)
    for sources, targets, weights in edges:
        rows.edges.add(sources, targets.astype(np.int64) + shift, weights)
    source.notes.append(f"the graph is bipartite: {shift:,} was added to the second column's ids")


def _with_attributes(source: Source, options: ReadOptions) -> Read:
    """NetworkX's lines: two ids and a dictionary."""
    edges = documents.EdgeSet()
    for line, (text,) in records(source, Layout(WHOLE_LINES), options.skip_lines):
        if not (found := _WITH_DICTIONARY.fullmatch(text)):
            raise source.error(f"{shown(text)} is not two ids and a dictionary", line)
        tail, head = edges.places[found[1]], edges.places[found[2]]
        edges.add(tail, head, True, dict(_ENTRY.findall(found[3])))
    return edges.build(source, options)


def _write(graph: Graph, destination: Destination) -> None:
    if destination.name.endswith((".el", ".wel")):
        graph = _as_suffix_says(graph, destination)
    weighted = graph.weights is not None
    if destination.name.endswith(".csv"):
        extra = ("", "") if graph.directed else (",type", ",Undirected")
        head = f"source,target{',weight' * weighted}{extra[0]}\n"
        template = "{},{}" + ",{}" * weighted + f"{extra[1]}\n"
    else:
        head = (
            f"# {'Directed' if graph.directed else 'Undirected'} graph\n"
            f"# Nodes: {graph.vertices} Edges: {writing.edge_count(graph)}\n"
        ) + f"{_NAMES_ARE_TEXT}\n" * graph.ids.named
        head += "source\ttarget" + "\tweight" * weighted + "\n" if graph.ids.named else ""
        template = "{}\t{}" + "\t{}" * weighted + "\n"
        if destination.name.endswith((".el", ".wel")) and not graph.ids.named:
            head = ""  # GAP and Subway stop at a comment
            destination.notes.extend([ONLY_ARCS] * (not graph.directed))
    with destination.open() as file:
        file.write(head.encode())
        writing.write_edges(file, graph, template, _labels(graph.ids, destination), bool(head))
    if graph.multigraph:
        destination.notes.append("repeated edges are written; read them with --duplicates keep")
    if isolated := _isolated(graph):
        lost = f"{isolated:,} {'vertex' if isolated == 1 else 'vertices'}"
        destination.notes.append(f"an edge list cannot hold the {lost} without any edge")


def _as_suffix_says(graph: Graph, destination: Destination) -> Graph:
    """GAP reads two numbers an edge from `.el`, and three from `.wel`, whatever the lines hold."""
    weighted = destination.name.endswith(".wel")
    if graph.ids.named or int(graph.ids.label(0)) < 0:
        destination.notes.append("GAP reads only ids that are integers from 0, and these are not")
    if graph.weights is not None and not weighted:
        destination.notes.append(".el holds no weights, so they are left out; .wel keeps them")
        return replace(regardless_of_weights(graph), weights=None)
    if graph.weights is None and weighted:
        destination.notes.append("the graph has no weights, so each edge is given the weight 1")
        return replace(graph, weights=np.broadcast_to(np.uint8(1), graph.edges))
    if graph.weights is not None and graph.weights.dtype.kind == "f":
        destination.notes.append("the weights are real, and GAP is usually built for integers")
    return graph


def _labels(ids: VertexIds, destination: Destination) -> writing.Label:
    if not ids.named:
        return ids.of
    texts = ids.of(np.arange(ids.count)).tolist()
    if any(text != text.strip() for text in texts):
        destination.notes.append("the white space around some names is lost when this is read")
    if destination.name.endswith(".csv") and 2 * sum(map(str.isdigit, texts)) >= len(texts):
        destination.notes.append("the names look like integers; --format edges:names keeps them")
    return writing.labels([writing.quoted(t) if _NEEDS_QUOTES.search(t) else t for t in texts])


def _isolated(graph: Graph) -> int:
    touched = graph.degrees() > 0
    if graph.directed:
        for span in parallel.spans(graph.edges):
            touched[graph.targets[span]] = True
    return graph.vertices - int(touched.sum())


FORMAT = Format(
    "edges",
    read=read,
    write=_write,
    suffixes=(".txt", ".el", ".wel", ".edges", ".edgelist", ".tsv", ".csv"),
    aliases=("edgelist", "edge-list", "snap", "konect", "csv", "tsv", "el", "wel"),
    variants=("names", "counted", "plain", "header"),
    options=TABLE_OPTIONS,
)
