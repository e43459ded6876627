"""Reads a table's chosen columns, a batch at a time, and makes the graph of its rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import compressed_rows, stopwatch
from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.edges import Edges, Renumber, built_on_device, of_listed
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables import cells, header, names, rules
from eegraph_tune.formats.tables.table import MANY, Columns, RowError, Table
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.labels import Labels
from eegraph_tune.support.text import counted

_IN_MATRIX = {"": "0", "0.0": "0", "na": "0", "nan": "0", "false": "0", "true": "1"}

Numbering = tuple[Labels, list[Renumber]]
"""The ids, and for each end the function from what was collected to vertex numbers."""


def read(table: Table, options: ReadOptions, ids: VertexIds | None = None) -> Read:
    """The graph of a table of edges, or of a matrix with the same labels on rows and columns.

    With `ids`, the ends are vertex numbers.
    """
    if matrix := as_matrix(table, options):
        return matrix
    chosen = columns, doubt = _chosen(table, options)
    if not doubt and (quick := _of_whole_columns(table, options, columns, ids)):
        return quick
    vertices: Numbering | None = (Labels(ids), [np.asarray] * 2) if ids else None
    return collect(table, options, chosen=chosen).graph(options.directed, vertices)


def _chosen(table: Table, options: ReadOptions) -> tuple[Columns, str | None]:
    """The columns to read, and any doubt about the weights."""
    if not table.rows:
        raise table.source.error(f"the table has {'a header and ' * bool(table.names)}no edges")
    chosen, doubt = rules.choose(table, options)
    chosen = chosen if options.reads_weights else replace(chosen, weight=None)
    return cells.with_spelling(table, chosen, options.variant == "names"), doubt


def _may_be_two_kinds(table: Table, options: ReadOptions, columns: Columns) -> bool:
    """Whether the user or the header has sources and targets as different kinds of vertex."""
    ends = [table.name(place) for place in columns.places[:2]]
    by_header = header.id_spaces(*ends) or header.suggest_two_kinds(*ends)
    return bool(by_header if options.bipartite is None else options.bipartite)


def _is_plain(table: Table, options: ReadOptions, columns: Columns) -> bool:
    """Whether each row is one edge between integer ids of one kind of vertex."""
    one_way = columns.direction is None
    return one_way and not (columns.named or _may_be_two_kinds(table, options, columns))


def _of_whole_columns(
    table: Table, options: ReadOptions, columns: Columns, ids: VertexIds | None
) -> Read | None:
    """Columns that lie ready go straight to a GPU, if one takes the work."""
    arrays = [table.whole(place) for place in columns.places]
    if any(one is None for one in arrays) or not _is_plain(table, options, columns):
        return None
    may_be_flag = arrays[2:] and not options.columns and rules.is_flag(table, columns.places[2])
    if may_be_flag or any(ends.dtype.kind not in "iu" for ends in arrays[:2]):
        return None
    on_device, chunk = not isinstance(arrays[0], np.ndarray), partial(Arcs, *arrays)
    read = built_on_device(table.source, [chunk], len(arrays[0]), ids, options.directed, on_device)
    return read and replace(read, columns=tuple(map(table.title, columns.places)))


def collect(
    table: Table,
    options: ReadOptions,
    more: Callable[..., None] | None = None,
    chosen: tuple[Columns, str | None] | None = None,
) -> "Rows":
    """Every row. `more` may add to them before the ids are known to be integers."""
    columns, doubt = chosen or _chosen(table, options)
    while True:
        rows = Rows(table, options, columns, doubt)
        with suppress(cells.NeedsNames):
            table.scan(columns, rows.take)
            if more:
                more(rows)
            if rows.edges.fits_one_type:
                return rows
        table.source.notes.append("ids such as 007, or too large ones, made all the ids text")
        columns = replace(columns, named=True)


class Rows:
    """The edges in the rows that have been taken so far."""

    def __init__(self, table: Table, options: ReadOptions, columns: Columns, doubt: str | None):
        self.table, self.options, self.columns = table, options, columns
        self.edges, self._two_way, self._sizes = Edges(doubt), Edges(), [0]
        self._names = names.Names(table.source) if columns.named else None
        self._hides_edges = False

    @property
    def count(self) -> int:
        return sum(self._sizes)

    def take(self, batch: list[Any], error: RowError) -> None:
        self._sizes.append(len(batch[0]))
        gaps = [getattr(column, "mask", False) for column in batch[:2]]
        weighted = self.columns.weight is not None
        objects = self.table.numeric and weighted and batch[2].dtype == object
        hidden: Any = np.ma.filled(batch[2], 0) == np.array(None) if objects else np.False_
        self._hides_edges |= hidden.any()
        if not self._names and batch[0].dtype == object:
            batch[:2] = self._in_reading_order(batch[:2], error)
        if (lacking := hidden | gaps[0] | gaps[1]).any():
            batch = [c if hasattr(c, "dtype") else np.array(c.to_pylist(), object) for c in batch]
            for side in (0, 1):
                self._add_alone(side, batch[side], lacking, error)
            batch, error = [column[~lacking] for column in batch], _among(~lacking, error)
        if not len(batch[0]):
            return
        weights = self._weights(batch[2], error) if weighted else None
        arcs = Arcs(self._ids(batch[0], error), self._ids(batch[1], error), weights)
        self.edges.add(*arcs)
        if self.columns.direction is not None:
            is_two_way = cache(partial(header.is_two_way, self.table.name(self.columns.direction)))
            self._two_way.add(*arcs.pick(np.array(cells.converted(is_two_way, batch[-1], error))))

    def _ids(self, ends: Any, error: RowError) -> np.ndarray:
        """Integers, or codes for names."""
        if self._names:
            return self._names.codes(ends)
        return cells.integer_ids(ends, error, self.table.decimal)

    def _in_reading_order(self, ends: list[Any], error: RowError) -> list[Any]:
        """Read the ids row by row, so that the first odd one decides. With gaps they stay text."""
        texts = np.ma.stack(ends, 1).ravel()
        if not (present := ~np.ma.getmaskarray(texts)).any():
            return ends
        ids = self._ids(texts.compressed(), _among(present, lambda why, at: error(why, at // 2)))
        return [ids[::2], ids[1::2]] if present.all() else ends

    def _add_alone(self, side: int, ends: np.ndarray, lacking: np.ndarray, error: RowError) -> None:
        """Rows that make no edge still have vertices. One that lacks an end needs an option."""
        gaps, title = np.ma.getmaskarray(ends), self.table.title(self.columns.places[side])
        if gaps.any() and not self.options.skip_missing:
            word = np.ma.getdata(ends)[gaps.argmax()] if self.table.numeric is None else ""
            cause = f"the id {shown(word)} marks a missing value" if word else "an id is missing"
            advice = "--skip-missing makes no edge of such rows"
            advice += ", and --format edges:names reads it as a name" * bool(word and self._names)
            raise error(f"{cause} ({title}); {advice}", int(gaps.argmax()))
        self.table.source.notes += ["rows that lack an end made no edge"] * bool(gaps.any())
        if (alone := lacking & ~gaps).any():
            self.edges.add_vertices(self._ids(ends[alone], _among(alone, error)), side)

    def _weights(self, column: np.ndarray, error: RowError) -> np.ndarray | None:
        """None once any is bad. That is an error at once only if the weights are needed."""
        title = self.table.title(self.columns.weight or 0).removeprefix("column ")
        advice = f" (column {title}); {self.columns.ends_flag} leaves the weights out"
        try:
            if not self.edges.weight_fault:
                return cells.weights(
                    column, lambda why, row: error(why + advice, row), self.columns
                )
        except InputError as fault:
            if self.options.needs_weights:
                raise
            self.edges.weight_fault = str(fault)
        return None

    def graph(self, directed: bool | None, vertices: Numbering | None = None) -> Read:
        """The graph. It is directed unless something says otherwise."""
        table, edges, used = self.table, self.edges, self.columns
        if used.direction is not None:
            directed = self._two_way.count < edges.count
        if edges.has_weights and not self.options.columns and rules.is_flag(table, used.places[2]):
            edges.weighted = not all(np.isin(np.asarray(chunk[2]), (0, 1)).all() for chunk in edges)
            flag = f"{table.title(used.places[2])} is only 0 or 1, so it is no weight"
            table.source.notes += [flag] * (not edges.weighted)
        if not vertices and _is_plain(table, self.options, used):
            read = edges.build_listed(table.source, directed)
        else:
            read = self._numbered_here(directed, vertices)
        titles = map(table.title, used.places[: 2 + read.graph.weighted])
        return replace(read, columns=tuple(titles), hides_edges=self._hides_edges)

    def _numbered_here(self, directed: bool | None, vertices: Numbering | None) -> Read:
        """The graph of rows whose ids a GPU cannot number, though it may still sort the edges."""
        stopwatch.begin_building()
        table, edges, (labels, renumber) = self.table, self.edges, vertices or self._vertices()
        if directed is None and not self._names:
            edges.note_if_ascending(table.source)
        back = [self._ways_back(renumber)] if directed and self._two_way.count else []
        read = edges.build(table.source, labels.ids, renumber, directed is not False, *back)
        return replace(read, labels=labels)

    def _ways_back(self, renumber: list[Renumber]) -> Arcs:
        """The reverses of the two-way rows, but for those that are listed both ways already."""
        chunks = [(renumber[1](t), renumber[0](s), w) for s, t, w in self._two_way]
        columns: Any = list(zip(*chunks, strict=True))[: 2 + self.edges.has_weights]
        back = Arcs(*map(np.concatenate, columns))
        tails, heads = back.sources.astype(np.int64), back.targets.astype(np.int64)
        back = back.pick(~np.isin(tails << 32 | heads, heads << 32 | tails))
        self.table.source.notes.append(f"two-way rows added {counted(len(back.sources), 'arc')}")
        return back

    def _vertices(self) -> Numbering:
        if self._names:
            labels, of_codes = self._names.numbered(is_text=self.table.numeric is None)
            renumber: Renumber = of_codes.__getitem__
        else:
            ids, renumber = self.edges.vertices(self.table.source)
            labels = Labels(ids)
        occurs = np.zeros((2, labels.ids.count), bool)
        if _may_be_two_kinds(self.table, self.options, self.columns):
            self.edges.mark_ends(renumber, *occurs)
        if not (self.options.bipartite or occurs.all(axis=0).any()):
            return labels, [renumber, renumber]
        prefixed = [
            f"{start}:{one}" if isinstance(one, str | int) else (start, one)
            for start, side in zip(self._prefixes(), occurs, strict=True)
            for one in labels.array[side].tolist()
        ]
        apart = np.zeros(occurs.shape, np.uint32)
        labels, apart[occurs] = names.joined(self.table.source, prefixed)
        sources, targets = apart
        return labels, [lambda ends: sources[renumber(ends)], lambda ends: targets[renumber(ends)]]

    def _prefixes(self) -> tuple[str, str]:
        """What to put before the ids of each side, if the user or the header keeps them apart."""
        table, asked = self.table, self.options.bipartite
        first, second = (table.name(place) for place in self.columns.places[:2])
        if not ((declared := header.id_spaces(first, second)) or asked):
            raise table.source.error(
                f"{shown(first)} and {shown(second)} have ids in common; pass --bipartite if they "
                "are different kinds of vertex, or --no-bipartite if they are one"
            )
        usable = first and second and first != second and (first + second).isprintable()
        usable = usable and not header.says_nothing(table.names)
        left, right = declared or ((first, second) if usable else ("source", "target"))
        note = f"the ids start with {shown(left + ':')} or {shown(right + ':')}, to stay apart"
        table.source.notes.append(note + "; --no-bipartite joins them" * (not asked))
        return left, right


def _among(chosen: np.ndarray, error: RowError) -> RowError:
    """The refusal of a row by its place among the chosen ones."""
    return lambda cause, row: error(cause, int(np.flatnonzero(chosen)[row]))


def as_matrix(table: Table, options: ReadOptions) -> Read | None:
    """The graph of a square table whose first column repeats its header. Zeros are no edges."""
    source, at = table.source, (*table.index, 0)[0]
    across = [place for place, name in enumerate(table.names) if place != at and name]
    titles = {table.name(place): number for number, place in enumerate(across)}
    labels, size = table.cells.filled(at), len(across)
    square = len(titles) == size > 1 and (len(labels) == size or MANY < len(labels) < size)
    if options.columns or not (square and {*labels} <= {*titles}):
        return None
    if (size < 4 and header.says_nothing([*titles])) or table.cells.kind(across[0]) == "text":
        return None
    spelling, entries = cells.with_spelling(table, Columns(at, at, across[0]), True), {}
    for line, row in table.records():
        if row[at] not in titles or titles[row[at]] in entries or len(row) <= across[-1]:
            raise source.error(f"the row {shown(row[at])} does not fit the matrix's header", line)
        texts = np.array([_IN_MATRIX.get(row[p].lower(), row[p]) for p in across], object)
        filled = np.flatnonzero(texts != "0")
        weights = cells.weights(texts[filled], lambda why, _: source.error(why, line), spelling)  # noqa: B023
        entries[titles[row[at]]] = filled[weights != 0], weights[weights != 0]
    if len(entries) < size:
        raise source.error(f"the matrix has {size:,} columns and {counted(len(entries), 'row')}")
    tails = np.repeat([*entries], [len(heads) for heads, _ in entries.values()])
    arcs = Arcs(tails, *map(np.concatenate, zip(*entries.values(), strict=True)))
    return of_adjacency(source, options, names.as_ids([*titles]), arcs)


def of_adjacency(source: Source, options: ReadOptions, ids: list[Any], arcs: Arcs) -> Read:
    """The graph of a labelled matrix's entries, whose ends are places among the ids."""
    source.notes.append("its rows and columns have the same labels: it is an adjacency matrix")
    return compressed_rows.paired(of_listed(source, ids, arcs, directed=True), options)
