"""The rules that choose a table's columns, whatever holds it. What they leave open is asked.

docs/reference/formats.md states them. Values never pick ends that the names or the order do not.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from eegraph_tune.errors import InputError, LacksColumns
from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.source import shown
from eegraph_tune.formats.tables import header
from eegraph_tune.formats.tables.header import BARE, PLAIN, ROLES, TWINS, Pair, says
from eegraph_tune.formats.tables.table import MANY, Columns, Table
from eegraph_tune.formats.text.fields import is_count

Ends = tuple[int, int]

_NARROW = 4  # columns: the ends, a weight and a time
_MOST_COMPARED = 24
_LEAST_TICK = 10


def choose(table: Table, options: ReadOptions) -> tuple[Columns, str | None]:
    """The columns to read, and the question that leaves the weights open if there is one."""
    places, doubt = _requested(table, options.columns) if options.columns else [], None
    labels = [place for place, name in enumerate(table.names) if says(header.ROW_LABEL, name)]
    own = [name for place, name in enumerate(table.names) if place not in (*labels, *table.index)]
    if header.says_nothing(own):
        table = replace(table, names=[], index=[*labels, *table.index])
    values = table.cells.values
    marks = [p for p, name in enumerate(table.names) if header.marks_ways(name, values(p))][:1]
    if not places:
        ends = table.ends or _ends(table, [*labels, *marks])
        labels = [p for p in labels if p < max(ends) or not says(header.NAMELESS, table.name(p))]
        others = [p for p in range(table.width) if p not in (*ends, *labels, *marks)]
        weight, doubt = _weight(table, ends, [p for p in others if p not in table.index])
        places = [*ends, *weight]
        if unused := [
            table.title(place) for place in others if place not in weight and values(place)
        ]:
            table.source.notes.append(f"ignored {_listed(unused, MANY)}")
    direction = next((p for p in marks if p not in places and options.directed is None), None)
    chosen = Columns(places[0], places[1], next(iter(places[2:]), None), direction)
    return replace(chosen, ends_flag=_flag(table, places[:2])), doubt


def _requested(table: Table, request: str) -> list[int]:
    """The columns that `--columns` asks for."""
    names, keys = table.names, list(map(header.key, table.names))
    width, places = max([table.width, *map(len, table.rows)]), []
    for word in (word.strip() for word in request.split(",")):
        if is_count(word) and 1 <= int(word) <= width:
            places.append(int(word) - 1)
        elif not is_count(word) and header.key(word) in keys:
            places.append(names.index(word) if word in names else keys.index(header.key(word)))
        else:
            cause = f"--columns asks for column {shown(word)}, but {_described(table)}"
            raise LacksColumns(table.source.error(cause))
    if len(places) not in (2, 3) or len(set(places)) < len(places):
        raise table.source.error(
            "--columns takes two or three different columns: source, target and optionally "
            f"weight, as in 1,2,3; it was given {shown(request)}"
        )
    return places


def _ends(table: Table, excluded: list[int]) -> Ends:
    """The pair that the header names, or else the only two candidates, or else a refusal."""
    cells, pairs = table.cells, header.pairs(table.names)
    if table.width < 2:
        raise table.source.error(f"edges need two or more columns, and {_described(table)}")
    if not any(pair.form == PLAIN for pair in pairs) and _resembles_matrix(table):
        raise table.source.error(
            "this looks like an adjacency matrix or another array whose rows and columns lack the "
            "same labels; save it as Matrix Market, or if it lists edges, choose with --columns"
        )
    order = sorted(range(table.width), key=lambda place: place not in table.index)
    own = [p for p in order if p not in excluded and (table.names or p not in table.index)]
    candidates = [place for place in own if _may_hold_ids(table, place)][:_MOST_COMPARED]
    if pairs := sorted(filter(None, (_judged(table, p, candidates) for p in pairs)), key=_form):
        best, weakest = pairs[0], TWINS if pairs[0].form == ROLES else pairs[0].form
        rivals = [p for p in pairs[1:] if p.form <= weakest and not _is_alias(table, best, p)]
        if rivals or _is_rivalled(table, best.ends, best.form, candidates):
            raise _open_ends(table)
        return best.ends
    if len(candidates) < 2:  # the ids may look like something else, such as 1.10 and 1.2
        own = [p for p in (own if len(own) > 1 else order) if cells.filled(p) or table.width == 2]
        reals = own[2:] and cells.kind(own[0]) == "real" and cells.shared(*own[:2])
        if len(own) == 2 or reals or (own[2:] and table.index[1:]):
            return own[0], own[1]
        raise _open_ends(table)
    linked = [pair for pair in combinations(candidates, 2) if cells.are_linked(*pair)]
    if _first_two_stand_out(table, candidates, linked):
        return candidates[0], candidates[1]
    likely = [pair for pair in linked if cells.kind(pair[0]) == "text" and cells.are_alike(*pair)]
    sure = likely and all(cells.name_the_same(likely[0], pair) for pair in linked)
    sure = sure and not _is_rivalled(table, likely[0], TWINS, candidates)
    raise _open_ends(table, likely[0] if sure else None)


def _may_hold_ids(table: Table, place: int) -> bool:
    name, kind = table.name(place), table.cells.kind(place)
    if header.words(name) == "id" and sum(says(header.ID, other) for other in table.names) > 2:
        return False  # the row's own
    measures = says(header.QUANTITY, name) or says(header.MOMENT, name)
    return kind in ("integer", "time", "text") and not measures


def _form(pair: Pair) -> int:
    return pair.form


def _judged(table: Table, pair: Pair, candidates: list[int]) -> Pair | None:
    """The pair, if its columns may hold ids. A `from,to` of dates or years is no plain pair."""
    cells = table.cells
    if pair.form != PLAIN:
        return pair if {*pair.ends} <= {*candidates} else None
    if cells.kind(pair.source) == "date" and candidates[1:]:
        return None
    times = all(cells.kind(p) == "time" or cells.lie_within(p, 1800, 2100) for p in pair.ends)
    is_period = times and header.words(table.name(pair.source)) == "from"
    return pair._replace(form=BARE) if is_period else pair


def _is_alias(table: Table, pair: Pair, other: Pair) -> bool:
    """Whether the other pair only says more of the same ends, as `x_name` does beside `x_id`."""
    stem = pair.stem.removesuffix("id")
    extends = (stem or pair.form == PLAIN) and stem in other.stem != pair.stem
    return bool(extends) or table.cells.name_the_same(pair.ends, other.ends)


def _is_rivalled(table: Table, ends: Ends, form: int, candidates: list[int]) -> bool:
    """Whether two other candidates may as well be the ends. The surer the form, the fewer may."""
    cells, variety = table.cells, max(map(table.cells.variety, ends))
    for pair in combinations((place for place in candidates if place not in ends), 2):
        least, same_kind = min(map(cells.variety, pair)), cells.kind(pair[0]) == cells.kind(pair[1])
        alike, varied = cells.are_alike(*pair) and 2 * least > variety, least > variety
        rivals = {ROLES: alike and varied, TWINS: alike or (varied and same_kind), BARE: True}
        all_loops = cells.filled(pair[0]) == cells.filled(pair[1])
        if rivals.get(form) and not (all_loops or cells.name_the_same(ends, pair)):
            return True
    return False


def _first_two_stand_out(table: Table, candidates: list[int], linked: list[Ends]) -> bool:
    """Whether the other candidates only describe the edge between the first two."""
    cells, (first, second, *others) = table.cells, candidates
    flags = [] if cells.is_binary(second) else list(filter(cells.is_binary, others))
    others = [p for p in others if not (p in flags or header.describes(table.name(p), table.names))]
    rivals = [pair for pair in linked if pair[1] in others]
    if not others or (not table.names and _is_customary(table, first, second, rivals)):
        return True
    named_ids = [place for place in candidates if says(header.ID, table.name(place))]
    if named_ids == [first, second] and not cells.is_key(first):
        return not any(cells.are_alike(second, place) for place in others)
    return (first, second) in linked and not (rivals or cells.counts_rows(first))


def _is_customary(table: Table, first: int, second: int, rivals: list[Ends]) -> bool:
    """Whether columns with no names are `u v w t` or `u v label ...`, rather than `t u v`."""
    cells = table.cells
    kind, third = cells.kind(first), cells.kind(second + 1)
    if kind != cells.kind(second) or any(cells.kind(pair[0]) == "text" for pair in rivals):
        return False
    if kind == third and (kind == "text" or table.width - first > _NARROW):
        return False
    is_clock = cells.variety(first) > 3 and cells.step(first) >= _LEAST_TICK > cells.step(second)
    if is_clock and cells.shared(second, second + 1):
        return False
    numbered = cells.counts_rows(first) and len(table.rows) > MANY and not cells.is_key(second)
    later_meet = rivals or (kind == "time" and cells.shared(second + 1, second + 2))
    return not ((numbered and kind == third) or (later_meet and not cells.shared(first, second)))


def _resembles_matrix(table: Table) -> bool:
    labels = table.index or [0] * bool(table.names and not table.cells.is_numeric(0))
    own, rows = [place for place in range(table.width) if place not in labels], table.rows
    if len(own) < 3 or len(rows) < 2 or not all(map(table.cells.is_numeric, own[:_MOST_COMPARED])):
        return False
    binary = len(rows) > 2 and all(map(table.cells.is_binary, own[:_MOST_COMPARED]))
    diagonal = (row[place] for row, place in zip(rows, own, strict=False) if place < len(row))
    hollow = len(rows) == len(own) and not any(cell.strip("0.e+") for cell in diagonal)
    wide = not table.names and MANY < len(own) >= len(rows)
    labelled = any(len(table.cells.values(place) & {*table.names}) > 2 for place in labels)
    return labelled or wide or ((binary or hollow) if len(own) > 3 else (binary and hollow))


def _weight(table: Table, ends: Ends, others: list[int]) -> tuple[list[int], str | None]:
    """The weight's column if one is named so or is the only one, or else what to ask."""
    cells, possible = table.cells, [place for place in others if _may_be_weight(table, place)]
    possible = (
        [place for place in others if says(header.WEIGHT, table.name(place))]
        or [place for place in possible if says(header.COST, table.name(place))]
        or [p for p in possible if cells.kind(p) in ("integer", "real") and not is_flag(table, p)]
        or [place for place in possible if not is_flag(table, place)]
        or possible[: len(possible) == 1]  # which may stop being a flag after the first rows
    )
    name = table.name(possible[0]) if possible else "weight"
    is_time = not says(header.QUANTITY, name) and cells.kind(possible[0]) == "time"
    unnamed = table.names and says(header.NAMELESS, name)
    if len(possible) < 2 and not (is_time or unnamed or says(header.DOUBTFUL_WEIGHT, name)):
        return possible, None
    titles = _listed(list(map(table.title, possible)), MANY)
    cause = f"any of {titles} may be the weight" if possible[1:] else f"{titles} may be no weight"
    ways = f"as in {_flag(table, [*ends, possible[0]])}, or read none with {_flag(table, ends)}"
    return [], str(table.source.error(f"{cause}; name the weight, {ways}"))


def _may_be_weight(table: Table, place: int) -> bool:
    """Text such as `$1,250` under `amount` may be, so that whatever needs weights is refused."""
    name, kind = table.name(place), table.cells.kind(place)
    if any(says(pattern, name) for pattern in (header.ID, header.MOMENT, header.CATEGORY)):
        return False
    if (kind == "text" or "duration" in name.lower()) and says(header.QUANTITY, name):
        return any(map(str.isdigit, "".join(table.cells.filled(place)[:1])))
    is_moment = kind == "time" and (name.lower().endswith("time") or len(name) == 1)
    return table.cells.is_numeric(place) and not is_moment


def is_flag(table: Table, place: int) -> bool:
    """Whether a column starts with only 0 and 1, under a name that is no quantity's."""
    name = header.words(table.name(place)).strip("0123456789")
    return bool(name) and not says(header.QUANTITY, name) and table.cells.is_binary(place)


def _flag(table: Table, places: Sequence[int]) -> str:
    """The option that chooses these columns: by name, where a shell would leave the names alone."""
    names, keys = [table.name(place) for place in places], list(map(header.key, table.names))
    if all(re.fullmatch(r"[A-Za-z_][\w.]*", n) and keys.count(header.key(n)) == 1 for n in names):
        return f"--columns {','.join(names)}"
    return f"--columns {','.join(str(place + 1) for place in places)}"


def _open_ends(table: Table, likely: Ends | None = None) -> InputError:
    example = f"as in {_flag(table, likely)}" if likely else "with --columns"
    cause = f"it is not clear which columns are the ends of an edge: {_described(table)}"
    return table.source.error(f"{cause}. Name the two, and then any weight, {example}")


def _described(table: Table) -> str:
    """The numbered columns, each with its name and its first cells."""

    def column(place: int) -> str:
        firsts = ", ".join(shown(row[place], 20) for row in table.rows[:2] if place < len(row))
        return f"{place + 1} {shown(table.name(place)) + ' ' if table.names else ''}({firsts})"

    listed = _listed(list(map(column, range(table.width))), _MOST_COMPARED)
    return f"{'' if table.names else 'there is no header, and '}the columns are {listed}"


def _listed(items: list[str], most: int) -> str:
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[: most - 1])}, {len(items) - most:,} more and {items[-1]}"
