"""Decides which columns of a table are source, target and weight, whatever holds the table."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eegraph_tune.errors import InputError, LacksColumns
from eegraph_tune.formats import column_names, ends
from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.cells import Cells
from eegraph_tune.formats.column_names import key
from eegraph_tune.formats.source import Source, shown

_MOST_LISTED = 24


class Columns(NamedTuple):
    """Places from 0."""

    source: int
    target: int
    weight: int | None = None


def choose(
    source: Source,
    options: ReadOptions,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    numeric: Sequence[bool] | None = None,
    *,
    index: Sequence[int] = (),
    width: int | None = None,
) -> Columns:
    """The columns that `--columns` asks for, or that the table settles. Otherwise a refusal.

    `header` is empty if there is none. `rows` are the first rows as text, with "" for a gap.
    `numeric` says which columns may be weights, for a table that has types. `index` are the places
    of a frame's index, and `width` is the usual number of columns if rows differ in length.
    """
    width = max(width or len(rows[0]), len(header), 2)
    if list(header) == [str(place) for place in range(width)]:  # pandas' names say nothing
        header = []
    if options.columns:
        return requested(source, options.columns, header, max(width, *map(len, rows)))
    cells = Cells(rows)
    try:
        found = Columns(*_ends(source, options, header, cells, index, width))
    except ends.OpenEnds as doubt:
        raise _open_ends(source, header, rows[0], doubt.likely) from None
    numeric = numeric or [cells.is_numeric(place) for place in range(width)]
    numeric = [
        holds and place not in index and bool(cells.filled(place))
        for place, holds in enumerate(numeric)
    ]
    quantities = (p for p, name in enumerate(header) if column_names.is_quantity(name))
    with_units = [p for p in quantities if p not in (*found, *index) and cells.has_units(p)]
    return with_weight(source, found, header, numeric, direction_in(header, rows[0]), with_units)


def _ends(
    source: Source,
    options: ReadOptions,
    header: Sequence[str],
    cells: Cells,
    index: Sequence[int],
    width: int,
) -> column_names.Pair:
    if not header:
        first = first_filled(cells.rows)
        return (first, first + 1) if options.variant else ends.with_no_header(cells, first, width)
    names = [*header, *(f"column {place + 1}" for place in range(len(header), width))]
    found, settled = ends.under_header(names, cells, index)
    if not settled and len(header) > 2:
        picked = listed([names[place] for place in found])
        source.notes.append(f"columns {picked} were read as source and target")
    return found


def _open_ends(
    source: Source, header: Sequence[str], row: Sequence[str], likely: column_names.Pair | None
) -> InputError:
    known = "they are" if header else "there is no header, and the first row has"
    numbered = [f"{place} {shown(name)}" for place, name in enumerate(header or row, 1)]
    example = f"as in {flag(header, likely)}" if likely else "with --columns SOURCE,TARGET"
    return source.error(
        f"it is not clear which columns are the ends of an edge: {known} {_shortened(numbered)}. "
        f"Name the two, and then any weight, {example}"
    )


def flag(header: Sequence[str], places: Sequence[int | None]) -> str:
    """The option that chooses these columns: by name, where a shell would leave the names alone."""
    chosen, keys = [place for place in places if place is not None], list(map(key, header))
    names = [header[place] if place < len(header) else "" for place in chosen]
    if all(re.fullmatch(r"[A-Za-z_][\w.]*", name) and keys.count(key(name)) == 1 for name in names):
        return f"--columns {','.join(names)}"
    return f"--columns {','.join(str(place + 1) for place in chosen)}"


def about_weight(header: Sequence[str], chosen: Columns) -> str:
    """What to add to the complaint about a weight."""
    place = chosen.weight or 0
    name = shown(header[place]) if header[place:] and header[place] else place + 1
    return f" (column {name}); {flag(header, chosen[:2])} leaves the weights out"


def first_filled(rows: Sequence[Sequence[str]]) -> int:
    """The first column, past any that a spreadsheet left empty."""
    empty = min(next((place for place, text in enumerate(row) if text), 0) for row in rows)
    return empty if max(map(len, rows)) > empty + 1 else 0


def requested_names(request: str | None) -> list[str]:
    """The entries of `--columns` that are not numbers."""
    return [key(word) for word in _words(request) if not _is_place(word)] if request else []


def numbered(request: str | None) -> Columns | None:
    """The columns that `--columns` asks for, if it gives them all by number."""
    words = _words(request or "")
    if len(words) in (2, 3) and all(_is_place(word) and int(word) for word in words):
        return Columns(*(int(word) - 1 for word in words))
    return None


def has_names(header: Sequence[str], names: Sequence[str]) -> bool:
    return bool(names) and set(names) <= set(map(key, header))


def requested(source: Source, request: str, header: Sequence[str], width: int) -> Columns:
    """The columns that `--columns` asks for."""
    keys = [key(name) for name in header]
    places = []
    for word in _words(request):
        if _is_place(word):
            if not 1 <= int(word) <= width:
                cause = f"--columns asks for column {word}, but they are 1 to {width}"
                raise LacksColumns(source.error(cause))
            places.append(int(word) - 1)
        elif word in header or key(word) in keys:
            places.append(header.index(word) if word in header else keys.index(key(word)))
        else:
            known = f"they are {listed(header)}" if header else "there is no such header row"
            cause = f"--columns asks for a column named {shown(word)}, but {known}"
            raise LacksColumns(source.error(cause))
    if len(places) not in (2, 3) or len(set(places)) < len(places):
        raise source.error(
            "--columns takes two or three different columns: source, target and optionally "
            f"weight, as in 1,2,3; it was given {shown(request)}"
        )
    return Columns(*places)


def with_weight(
    source: Source,
    found: Columns,
    header: Sequence[str],
    numeric: Sequence[bool],
    direction: int | None = None,
    with_units: Sequence[int] = (),
) -> Columns:
    """Add the weight column, if the table has one, and say which columns are left out.

    A column `with_units` counts if no numeric one does, so that whatever needs weights is refused.
    """
    others = [place for place in range(len(numeric)) if place not in found]
    names = [*header, *[""] * len(numeric)]
    if header:
        weight = column_names.weight_in([n if p in others else "" for p, n in enumerate(header)])
        likely = [p for p in others if numeric[p] and column_names.may_be_weight(names[p])]
        likely = likely or list(with_units)
        alone = len(likely) == 1 and not column_names.is_category(names[likely[0]])
        guessed = weight is None and alone
        weight = likely[0] if guessed else weight
        rivals = sum(column_names.is_weight(names[place]) for place in others) > 1
        if weight is not None and (guessed or rivals):
            source.notes.append(f"column {shown(names[weight])} was read as the weight")
    else:
        after = found.target + 1
        weight = after if after in others and numeric[after] else None
    left = [place for place in others if place not in (weight, direction)]
    if ignored := _shortened([shown(names[p]) if names[p] else f"column {p + 1}" for p in left], 8):
        source.notes.append(f"ignored {ignored}; --columns chooses source, target and weight")
    return found._replace(weight=weight)


def direction_in(header: Sequence[str], row: Sequence[str]) -> int | None:
    """The place of Gephi's column, which says `Directed` or `Undirected` in every row."""
    for place, (name, cell) in enumerate(zip(header, row, strict=False)):
        if key(name) == "type" and key(cell) in ("directed", "undirected"):
            return place
    return None


def direction_of(source: Source, cells: Iterable[str]) -> bool | None:
    """Whether the edges are directed, given the values in Gephi's column."""
    kinds = set(map(key, cells))
    if kinds >= {"directed", "undirected"}:
        raise source.error(
            "its Type column has both directed and undirected edges; "
            "pass --directed or --undirected to read them all one way"
        )
    return kinds == {"directed"} if kinds in ({"directed"}, {"undirected"}) else None


def listed(names: Sequence[str]) -> str:
    return _shortened([shown(name) for name in names])


def _shortened(items: list[str], most: int = _MOST_LISTED) -> str:
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[: most - 1])}, {len(items) - most:,} more and {items[-1]}"


def _words(request: str) -> list[str]:
    return [word.strip() for word in request.split(",")]


def _is_place(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) < 10
