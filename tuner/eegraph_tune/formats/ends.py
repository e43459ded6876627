"""Finds the two columns that hold the ends of the edges, or tells that a table leaves them open.

Names settle it if they can. Otherwise the ends are the first two columns that could hold ids. The
values never pick other columns in their place: they only make that guess suspect.
"""

from collections.abc import Sequence
from itertools import combinations

from eegraph_tune.formats import column_names as names
from eegraph_tune.formats.cells import Cells
from eegraph_tune.formats.column_names import Pair

_NARROW = 4  # columns: the ends, a weight and a time
_MANY = 8  # rows that make a pattern more than chance
_MANY_VALUES = 64  # more than a count or a category usually takes
_MOST_COMPARED = 24


class OpenEnds(Exception):
    """The table does not settle its ends. `likely` are the columns to suggest."""

    def __init__(self, likely: Pair | None) -> None:
        self.likely = likely


def under_header(header: Sequence[str], cells: Cells, index: Sequence[int]) -> tuple[Pair, bool]:
    """The ends, and whether their names settled it. `index` are the levels of a frame's index."""
    own = [place for place in range(len(header)) if place not in index]
    usable = [p for p in own if _may_hold_ids(header[p], cells.kind(p))]
    while len(usable) > 2 and names.is_quantity(header[usable[0]]) and cells.is_numeric(usable[0]):
        del usable[0]
    if len(usable) > 2 and names.key(header[usable[0]]) == "id":  # the row's own, above two others
        usable = usable[all(names.key(header[place]).endswith("id") for place in usable[1:3]) :]
    for places in (own, range(len(header)))[: 1 + bool(index)]:
        visible = [name if place in places else "" for place, name in enumerate(header)]
        if found := _by_name(visible, cells, usable[:2]):
            return found, True
    if found := _in_index(header, cells, index, usable):
        return found, False
    if len(usable) < 2:
        if len(own) < 2 or (len(own) > 2 and cells.kind(own[0]) != cells.kind(own[1])):
            raise OpenEnds(None)
        dated = own[2:] and cells.kind(own[0]) == "date"
        if dated and not (names.ends_in(header) or cells.are_alike(own[0], own[1])):
            raise OpenEnds(None)
        return (own[0], own[1]), False
    first, second = usable[:2]
    named_as_ids = names.are_people_and_things(header[first], header[second])
    usable[2:] = _without_attributes(cells, first, second, usable[2:], named_as_ids)
    others = [p for p in usable[2:] if not (names.is_quantity(header[p]) and cells.is_numeric(p))]
    if found := _by_twins(header, cells, usable):
        return names.by_number(header, found), False
    if (second > 1 or others) and names.is_quantity(header[second]) and cells.is_numeric(second):
        raise OpenEnds((first, others[0]) if others else None)
    _question(cells, first, second, others, header)
    return (first, second), False


def with_no_header(cells: Cells, first: int, width: int) -> Pair:
    """The columns `first` and the next, unless that is suspect."""
    second, kinds = first + 1, [cells.kind(place) for place in range(first, min(width, first + 3))]
    others = [p for p in range(first + 2, width) if cells.kind(p) in ("integer", "text")]
    others = _without_attributes(cells, first, second, others)
    if len(cells.rows) > 1 and kinds[2:] == ["integer"] and {*kinds[:2]} == {"integer", "text"}:
        likely = (first + kinds.index("integer"), first + 2)
        raise OpenEnds(_rival(cells, [first, second, *others], 2) or likely)
    if kinds == ["integer"] * 3 and _labels_edges(cells, first):
        raise OpenEnds((second, second + 1))
    usual = kinds == ["integer"] * 3 and width - first <= _NARROW
    usual = usual and not (others[1:] and _are_periods(cells, first, second))
    if usual and cells.holds_unix_times(first) == cells.holds_unix_times(second):
        return first, second
    _question(cells, first, second, others, [])
    if width - first > _NARROW and len(others) > 1:
        rival = _rival(cells, [first, second, *others], cells.shared(first, second) + 1)
        unlike = kinds[0] != kinds[1] or not cells.shared(first, second)
        if unlike or (rival and not cells.are_alike(first, second)):
            alike = _are_ids_of_one_length(cells, first, second)
            raise OpenEnds(rival or ((first, second) if alike else None))
    return first, second


def _without_attributes(
    cells: Cells, first: int, second: int, others: list[int], named_as_ids: bool = False
) -> list[int]:
    """`others`, less those with few values, if `first` and `second` look like a large graph's ends.

    Such ends share no value in the first rows, while two counts or categories share most.
    """
    distinct = len(cells.values(second))
    are_ids = named_as_ids or _are_ids_of_one_length(cells, first, second)
    if distinct < _MANY_VALUES or not are_ids:
        return others
    return [place for place in others if 4 * len(cells.values(place)) > distinct]


def _are_ids_of_one_length(cells: Cells, first: int, second: int) -> bool:
    """Whether both hold integers of about one size, and are neither row numbers nor times."""
    if {cells.kind(first), cells.kind(second)} != {"integer"}:
        return False
    sources, targets = cells.integers(first), cells.integers(second)
    least, most = sorted((max(sources), max(targets)))
    rising = all(map(int.__lt__, sources, sources[1:]))
    return 4 * least >= most and not (rising or _are_periods(cells, first, second))


def _are_periods(cells: Cells, first: int, second: int) -> bool:
    """Whether these are Unix times, and every row ends no sooner than it starts."""
    ordered = all(map(int.__le__, cells.integers(first), cells.integers(second)))
    return ordered and len(cells.rows) > _MANY and cells.holds_unix_times(first)


def _labels_edges(cells: Cells, place: int) -> bool:
    """Whether integers are more like the times or numbers of edges in the next two columns.

    Small weights are often equal to some targets by chance, so that alone is not enough.
    """
    pair = place + 1, place + 2
    if not cells.are_alike(*pair) or cells.shared(*pair) < 2:
        return False
    own, sources, targets = (cells.integers(each) for each in (place, *pair))
    least, most = sorted((max(sources), max(targets)))
    if min(own) > 2 * most:
        return True
    if len(cells.rows) <= _MANY or 4 * least < 3 * most:
        return False
    if cells.counts_up(place):  # as do the vertices of a ring, and those of a tree with parents
        return not cells.is_distinct(pair[0]) and not all(map(int.__gt__, own, sources))
    return not cells.shared(place, pair[0]) and cells.shared(*pair) > _MANY + 1


def _may_hold_ids(name: str, kind: str) -> bool:
    return (
        kind not in ("date", "truth") and not names.is_row_label(name) and not names.is_time(name)
    )


def _by_name(header: Sequence[str], cells: Cells, leading: list[int]) -> Pair | None:
    dated = [
        cells.kind(place) == "date" or names.is_time(name) for place, name in enumerate(header)
    ]
    header = ["" if is_date else name for name, is_date in zip(header, dated, strict=True)]
    usual = names.usual_ends(header)
    roles = names.role_pairs(header)
    vague = usual and names.key(header[usual[0]]) in ("start", "row", "i", "u")
    if usual and usual not in roles:  # in `source,from,to`, the source is that of the data
        usual = next((pair for pair in roles if {*pair} & {*usual}), usual)
    if usual and not (vague and roles):
        return usual
    if first := [pair for pair in roles if sorted(pair) == leading]:
        return first[0]
    roles = [pair for pair in roles if _are_ids(header, cells, pair)]
    if len(roles) > 1 and len(ids := [p for p in roles if names.is_id(header[p[0]])]) == 1:
        return ids[0]
    if len(roles) > 1:
        raise OpenEnds(roles[0])
    return roles[0] if roles else usual


def _are_ids(header: Sequence[str], cells: Cells, pair: Pair) -> bool:
    kinds = {cells.kind(place) for place in pair}
    return kinds <= {"integer", "text"} and not names.is_quantity(header[pair[0]])


def _by_twins(header: Sequence[str], cells: Cells, usable: list[int]) -> Pair | None:
    """`match,team1,team2`, but not `user,friend,score1,score2`."""
    first, second = usable[:2]
    pairs = [pair for pair in names.twin_pairs(header) if {*pair} <= {*usable}]
    if (first, second) in pairs:
        return first, second
    pairs = [pair for pair in pairs if _are_ids(header, cells, pair)]
    ids = [pair for pair in pairs if names.is_id(header[pair[0]])]
    if not pairs:
        return None
    likely, alone = (ids or pairs)[0], len(ids or pairs) == 1
    if alone and (likely[0] in (first, second) or (ids and not cells.shared(first, second))):
        return likely
    if cells.shared(first, second) > cells.shared(*likely):
        return None
    raise OpenEnds(likely)


def _in_index(
    header: Sequence[str], cells: Cells, index: Sequence[int], usable: list[int]
) -> Pair | None:
    """As after `groupby` or `set_index`. One level with no name only labels the rows."""
    levels = [p for p in index if _may_hold_ids(header[p], cells.kind(p))]
    if len(index) > 1 and all(names.is_row_label(header[place]) for place in index):
        levels = list(index)
    own = [p for p in usable if cells.kind(p) != "real" and not names.is_quantity(header[p])]
    if len(levels) > 1:
        if len(levels) > 2 or len(own) > 1:
            raise OpenEnds((levels[0], levels[1]))
        return levels[0], levels[1]
    if levels and len(own) == 1:
        return levels[0], own[0]
    if levels and own and cells.shared(levels[0], own[0]) > cells.shared(own[0], own[1]):
        if cells.counts_up(levels[0]) and cells.shared(own[0], own[1]):
            return None
        raise OpenEnds((levels[0], own[0]))
    return None


def _question(
    cells: Cells, first: int, second: int, others: list[int], header: Sequence[str]
) -> None:
    """Raise if other columns look more like the ends than these two do."""
    others = [place for place in others if cells.kind(place) in ("integer", "text")]
    if not others:
        return
    third, apart = others[0], not cells.shared(first, second)
    if others[1:] and len(cells.rows) > _MANY and cells.filled(first) == cells.filled(second):
        raise OpenEnds(_rival(cells, others, 2))  # every edge would be a loop
    kinds = [_kind(cells, place) for place in (first, second)]
    fit = [p for p, kind in zip((first, second), kinds, strict=True) if kind in ("integer", "text")]
    fit += others
    if len(fit) > 1 and fit[:2] != [first, second] and (apart or kinds[0] != kinds[1]):
        rival = _rival(cells, fit, 1)
        if rival or kinds[0] != kinds[1] or kinds[0] in ("date", "truth"):
            raise OpenEnds(rival or (fit[0], fit[1]))
    is_id = bool(header) and names.is_id(header[third])
    may_weigh = cells.kind(third) == "integer" and len(others) == 1 and not is_id
    if may_weigh:  # small weights are often equal to the first sources by chance
        rival = _rival(cells, [second, third], 2 if header else 3)
        if header and (cells.is_distinct(second) or kinds[0] != kinds[1]):  # an id or a label
            rival = rival or _rival(cells, [first, third], 3)
    else:
        rival = _rival(cells, [first, second, *others], 1 if header or "text" in kinds else 3)
    if rival and apart:
        raise OpenEnds(rival)
    numbered = cells.counts_up(first) and not cells.counts_up(second)
    if numbered and header and rival == (second, third):
        raise OpenEnds(rival)
    keyed = len(cells.rows) > _MANY and cells.is_distinct(first) and (apart or numbered)
    if keyed and not may_weigh and cells.kind(second) == cells.kind(third):
        varied = 2 * len(cells.values(third)) >= len(cells.values(second))
        if varied and (numbered or kinds[0] != kinds[1] or not cells.is_distinct(second)):
            raise OpenEnds((second, third))


def _kind(cells: Cells, place: int) -> str:
    return "time" if cells.holds_unix_times(place) else cells.kind(place)


def _rival(cells: Cells, places: list[int], least: int) -> Pair | None:
    """The two columns that have most values in common, if those are at least so many."""
    pairs = [pair for pair in combinations(places[:_MOST_COMPARED], 2) if cells.are_alike(*pair)]
    best = max(pairs, key=lambda pair: cells.shared(*pair), default=None)
    return best if best and cells.shared(*best) >= least else None
