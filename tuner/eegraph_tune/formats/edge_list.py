"""Edge lists, one edge a line: SNAP, KONECT, GAP's .el and .wel, NetworkX, CSV and TSV."""

import re
from dataclasses import replace

import numpy as np

from eegraph_tune.formats import cells, columns, edge_counts, sides
from eegraph_tune.formats.base import TABLE_OPTIONS, Destination, Format, Read, ReadOptions, counted
from eegraph_tune.formats.edges import Edges, Renumber
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import blocks, fields, table, writing
from eegraph_tune.formats.text.rows import MAX_LINE, NeedsNames
from eegraph_tune.formats.text.survey import Survey, survey
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.simple import regardless_of_weights
from eegraph_tune.graph.transform import count_loops

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b\s*(\w*)")
_DIRECTION = re.compile(r"[#%/\s]*(un)?directed\b(?!\s*[:=]\s*(?:false|no|0))", re.IGNORECASE)
_NAMES_ARE_TEXT = "# Ids are names"
_NEEDS_QUOTES = re.compile(r'[\s",;|]|^(?:#|%|//)')


def parse(source: Source, options: ReadOptions) -> tuple[Edges, Survey]:
    """The file's edges under their own ids, and its layout."""
    if not source.is_text:
        raise source.error("this is binary data, not an edge list", byte=0)
    if _NAMES_ARE_TEXT in source.lines[:3] and not options.variant:
        options = replace(options, format="edges:names")
    konect = _konect(source)
    found = survey(source, options, weighted=not (konect and konect[2] == "unweighted"))
    if konect and found.layout.weight is not None:  # only some of its lines may have a time
        found = replace(found, layout=replace(found.layout, width=None))
    try:
        return _body(source, options, found)
    except table.WeightError as error:
        if options.needs_weights:
            raise
        fault = str(error)
    bare = replace(found.layout, weight=None, attributes=False)
    edges, found = _body(source, options, replace(found, layout=bare))
    edges.weight_fault = fault
    return edges, found


def _body(source: Source, options: ReadOptions, found: Survey) -> tuple[Edges, Survey]:
    try:
        edges = edge_counts.read_body(source, options, found)
        if edges.fits_one_type:
            return edges, found
    except NeedsNames:
        pass
    source.notes.append("some ids have leading zeros, a plus or too many digits, so all are text")
    found = replace(found, layout=replace(found.layout, named=True))
    return edge_counts.read_body(source, options, found), found


def _read(source: Source, options: ReadOptions) -> Read:
    edges, found = parse(source, options)
    directed = _declared_direction(source, found) if options.directed is None else options.directed
    konect = _konect(source)
    if konect and konect[1] == "bip" and options.bipartite is not False:
        read = _two_sided(source, edges, found).build_listed(source, directed)
    else:
        read = sides.build(source, options, edges, found.titles, directed)
    edge_counts.note_isolated(source, found, read.graph.vertices)
    if read.graph.weights is not None and not (options.columns or found.header):
        weights, ends = read.graph.weight_range, (found.layout.source, found.layout.target)
        if cells.are_unix_times(weights.low, weights.high):
            flag = columns.flag([], ends)
            source.notes.append(f"the weights look like Unix times; {flag} leaves them out")
    return read


def _konect(source: Source) -> re.Match[str] | None:
    return _KONECT.match(next((line for line in source.lines if line.strip()), ""))


def _declared_direction(source: Source, found: Survey) -> bool | None:
    if konect := _konect(source):
        return konect[1] == "asym"
    for _, comment in found.comments:
        if said := _DIRECTION.match(comment):
            return not said[1]
    if (place := columns.direction_in(found.header, found.body[0].fields)) is not None:
        kinds = {"".join(row[place : place + 1]).lower() for _, row in found.body}
        kinds |= {
            kind.lower()
            for kind in ("Directed", "Undirected")
            if kind.lower() not in kinds and _occurs(source, kind, place, found.layout.delimiter)
        }
        return columns.direction_of(source, kinds)
    return None


def _occurs(source: Source, word: str, place: int, delimiter: str | None) -> bool:
    """Whether any row of the whole file has this word in this column."""
    gap = re.escape(delimiter or " \t")
    cell = re.compile(
        rf'^(?:(?:"[^"\n]*"|[^"\n{gap}]*)[{gap}]){{{place}}}"?{word}\b'.encode(), re.M
    )
    texts = (blocks.content(source, span) for span in blocks.cut(source, 0, MAX_LINE))
    return any(word.encode() in text and cell.search(text) for text in texts)


def _two_sided(source: Source, edges: Edges, found: Survey) -> Edges:
    """KONECT numbers both sides of a bipartite graph from 1, so the right side has to move up."""
    if found.layout.named or edges.low < 0 or edges.high >= 2**62:
        raise source.error("the ids of a bipartite KONECT file must be integers from 1", 1)
    shift = max((int(chunk.sources.max()) for chunk in edges), default=0) + (edges.low == 0)
    moved = Edges()
    moved.weight_fault = edges.weight_fault
    for sources, targets, weights in edges:
        moved.add(sources, targets.astype(np.int64) + shift, weights)
    source.notes.append(f"the graph is bipartite: {shift:,} was added to the second column's ids")
    return moved


def _write(graph: Graph, destination: Destination) -> None:
    if destination.name.endswith((".el", ".wel")):
        graph = _as_suffix_says(graph, destination)
    weighted = graph.weights is not None
    if destination.name.endswith(".csv"):
        extra = ("", "") if graph.directed else (",type", ",Undirected")
        head = f"source,target{',weight' * weighted}{extra[0]}\n"
        template = f"%s,%s{',%r' * weighted}{extra[1]}\n"
    else:
        loops = destination.loops and count_loops(graph)  # parallel ones may be gone
        count = writing.edge_count(graph, loops)
        head = (
            f"# {'Directed' if graph.directed else 'Undirected'} graph\n"
            f"# Nodes: {graph.vertices} Edges: {count}\n"
        ) + f"{_NAMES_ARE_TEXT}\n" * graph.ids.named
        head += "source\ttarget" + "\tweight" * weighted + "\n" if graph.ids.named else ""
        template = "%s\t%s" + "\t%r" * weighted + "\n"
        if destination.name.endswith((".el", ".wel")) and not graph.ids.named:
            head = ""  # GAP and Subway stop at a comment
            if not graph.directed:
                destination.notes.append("each edge is written once; read it with --undirected")
    with destination.open() as file:
        file.write(head.encode())
        writing.write_edges(file, graph, template, _labels(graph.ids, destination))
    if graph.multigraph:
        destination.notes.append("repeated edges are written; read them with --duplicates keep")
    if isolated := _isolated(graph):
        lost = counted(isolated, "vertex", "vertices")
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


def _labels(ids: VertexIds, destination: Destination) -> Renumber:
    if not ids.named:
        return ids.of
    names = ids.of(np.arange(ids.count)).tolist()
    if any(name != name.strip() for name in names):
        destination.notes.append("the white space around some names is lost when this is read")
    quoted = [
        '"' + n.replace('"', '""') + '"' if _NEEDS_QUOTES.search(n) or n in fields.MISSING else n
        for n in names
    ]
    return np.array(quoted, object).__getitem__


def _isolated(graph: Graph) -> int:
    touched = graph.degrees() > 0
    if graph.directed:
        for span in parallel.spans(graph.edges):
            touched[graph.targets[span]] = True
    return graph.vertices - int(touched.sum())


FORMAT = Format(
    "edges",
    read=_read,
    write=_write,
    suffixes=(".txt", ".el", ".wel", ".edges", ".edgelist", ".tsv", ".csv"),
    aliases=("edgelist", "edge-list", "snap", "konect", "csv", "tsv", "el", "wel"),
    variants=("names", "counted", "plain", "header"),
    has_columns=True,
    options=TABLE_OPTIONS,
)
