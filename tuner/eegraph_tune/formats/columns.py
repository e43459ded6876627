"""Decides which columns of a table are source, target and weight."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from eegraph_tune.formats.source import Source, shown

_DRESSING = r"(?:node|vertex|n)?(?:id|name|label|index|idx|address|account|user)?(?:id)?"
_FIRST = r"(?:node|vertex|id|user|protein|gene|v|n|u)(?:id)?"
_SOURCE = re.compile(
    rf"(?:source|src|from|start|origin|u|i|row|follower|parent|sender|subject){_DRESSING}"
    rf"|{_FIRST}(?:[1a]|from)"
)
_TARGET = re.compile(
    r"(?:target|tgt|dst|dest|destination|to|end|v|j|col|followe[ed]|child|receiver|recipient"
    rf"|object){_DRESSING}|{_FIRST}(?:[2b]|to)"
)
_WEIGHT = re.compile(r"(?:edge)?weights?|w|wt|value|val|cost|length|dist|distance|capacity")
_NO_END = re.compile(r"|unnamed:? \d+|__index_level_\d+__|index|edge.?id|date|time|timestamp")
_NO_WEIGHT = re.compile(
    rf"{_NO_END.pattern}|.*(?:time|timestamp|date|year|id|_at)|ts|t|since|type|label|key|line|row"
)
_TYPED = re.compile(r"(?<=\w):(?:int|long|float|double)$")


class Columns(NamedTuple):
    """Places from 0."""

    source: int
    target: int
    weight: int | None = None


def ends_in(header: Sequence[str]) -> Columns | None:
    """The columns whose names are usual ones for the two ends of an edge."""
    source, target = _find(header, _SOURCE), _find(header, _TARGET)
    return None if source is None or target is None else Columns(source, target)


def ends_under(source: Source, header: Sequence[str]) -> Columns:
    """The columns with the usual names, or else the first two that could be vertices."""
    if ends := ends_in(header):
        return ends
    keys = [_key(name) for name in header]
    places = [place for place, key in enumerate(keys) if not _NO_END.fullmatch(key)]
    if len(places) > 2 and keys[places[0]] == "id":  # the row's own, if two others follow
        places = places[all(keys[place].endswith("id") for place in places[1:3]) :]
    ends = Columns(*places[:2]) if len(places) > 1 else Columns(0, 1)
    if len(header) > 2:
        picked = listed([header[ends.source], header[ends.target]])
        source.notes.append(f"columns {picked} were read as source and target")
    return ends


def requested_names(request: str | None) -> list[str]:
    """The entries of `--columns` that are not numbers."""
    return [_key(word) for word in _words(request) if not _is_place(word)] if request else []


def numbered(request: str | None) -> Columns | None:
    """The columns that `--columns` asks for, if it gives them all by number."""
    words = _words(request or "")
    if len(words) in (2, 3) and all(_is_place(word) and int(word) for word in words):
        return Columns(*(int(word) - 1 for word in words))
    return None


def has_names(header: Sequence[str], names: Sequence[str]) -> bool:
    return bool(names) and set(names) <= set(map(_key, header))


def requested(source: Source, request: str, header: Sequence[str], width: int) -> Columns:
    """The columns that `--columns` asks for."""
    keys = [_key(name) for name in header]
    places = []
    for word in _words(request):
        if _is_place(word):
            if not 1 <= int(word) <= width:
                raise source.error(f"--columns asks for column {word}, but they are 1 to {width}")
            places.append(int(word) - 1)
        elif word in header or _key(word) in keys:
            places.append(header.index(word) if word in header else keys.index(_key(word)))
        else:
            known = f"they are {listed(header)}" if header else "there is no such header row"
            raise source.error(f"--columns asks for a column named {shown(word)}, but {known}")
    if len(places) not in (2, 3) or len(set(places)) < len(places):
        raise source.error(
            "--columns takes two or three different columns: source, target and optionally "
            f"weight, as in 1,2,3; it was given {shown(request)}"
        )
    return Columns(*places)


def with_weight(
    source: Source,
    ends: Columns,
    header: Sequence[str],
    numeric: Sequence[bool],
    direction: int | None = None,
) -> Columns:
    """Add the weight column, if the table has one, and say which columns are left out."""
    others = [place for place in range(len(numeric)) if place not in ends]
    if header:
        names = [*header, *[""] * len(numeric)]
        weight = _find([names[p] if p in others else "" for p in range(len(numeric))], _WEIGHT)
        likely = [p for p in others if numeric[p] and not _NO_WEIGHT.fullmatch(_key(names[p]))]
        if weight is None and len(likely) == 1:
            weight = likely[0]
            source.notes.append(f"column {shown(names[weight])} was read as the weight")
        left = [p for p in others if p != weight and p != direction]
        ignored = ", ".join(shown(names[p]) if names[p] else f"column {p + 1}" for p in left[:8])
    else:
        after = ends.target + 1
        weight = after if after in others and numeric[after] else None
        ignored = ", ".join([f"column {p + 1}" for p in others if p != weight][:8])
    if ignored:
        source.notes.append(f"ignored {ignored}; --columns chooses source, target and weight")
    return ends._replace(weight=weight)


def direction_in(header: Sequence[str], row: Sequence[str]) -> int | None:
    """The place of Gephi's column, which says `Directed` or `Undirected` in every row."""
    for place, (name, cell) in enumerate(zip(header, row, strict=False)):
        if _key(name) == "type" and _key(cell) in ("directed", "undirected"):
            return place
    return None


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:8])) + (", ..." if len(names) > 8 else "")


def _find(header: Sequence[str], pattern: re.Pattern[str]) -> int | None:
    """The first match, but a word before a letter: `source` before `row` or `u`."""
    keys = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", _key(name)) for name in header]
    matches = [place for place, key in enumerate(keys) if pattern.fullmatch(key)]
    plainest = ("source", "target", "weight", "src", "dst", "from", "to")
    return min(matches, key=lambda place: keys[place] not in plainest, default=None)


def _words(request: str) -> list[str]:
    return [word.strip() for word in request.split(",")]


def _is_place(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) < 10


def _key(name: str) -> str:
    """A name without its case, or the type that Neo4j puts after it."""
    return _TYPED.sub("", name.strip().casefold())
