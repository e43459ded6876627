"""What the names in a table's header say about its columns."""

import re
from collections.abc import Mapping, Sequence

Pair = tuple[int, int]

_DRESSING = r"(?:node|vertex|n)?(?:id|name|label|index|idx|address|account|user)?(?:id)?"
_FIRST = r"(?:node|vertex|id|user|protein|gene|v|n|u)(?:id)?"
_SOURCE = re.compile(
    rf"(?:source|src|from|start|origin|u|i|row|follower|parent|sender|subject){_DRESSING}"
    rf"|{_FIRST}(?:1|(?<=..)a|from)"
)
_TARGET = re.compile(
    r"(?:target|tgt|dst|dest|destination|to|end|v|j|col|followe[ed]|child|receiver|recipient"
    rf"|object){_DRESSING}|{_FIRST}(?:2|(?<=..)b|to)"
)
_ROLES = {
    "from": ("to",),
    "source": ("target", "destination", "dest"),
    "src": ("dst", "dest", "tgt", "trg"),
    "origin": ("destination", "dest"),
    "orig": ("dest",),
    "init": ("term",),
    "sender": ("receiver", "recipient"),
    "payer": ("payee",),
    "caller": ("callee",),
    "citing": ("cited",),
    "subject": ("object",),
}
_OPPOSITES = {"head": ("tail",), "left": ("right",), "home": ("away",), "buyer": ("seller",)}
_COUNTERPARTS = {"1": ("2",), "a": ("b",), "o": ("d",), "start": ("end",), "pre": ("post",)}
_WEIGHT = re.compile(r"(?:edge)?weights?|w|wt|value|val|cost|length|dist|distance|capacity")
_VERTEX = re.compile(
    r"(?:source|target|start|seed|src|dst|from|to|vertex|vertice|node|name|label|user)?s?[ _]?"
    r"(?:id|name)?s?|x"
)
_QUANTITY = re.compile(
    r".*(?:weights?|value|cost|length|distance|capacity|amount|score|rating|price|duration)"
    r"|.*(?<!ac)count|wt|val|dist|km|miles|sum|total|flow|size|stars|n|num|times|freq|frequency"
)
_ROW_LABEL = re.compile(r"|#|unnamed:? \d+|__index_level_\d+__|index|edge.?id")
_TIMES = {"date", "time", "timestamp", "datetime", "year", "month", "day", "hour", "ts", "at"}
_CATEGORIES = {"type", "kind", "class", "category", "label", "code", "flag"}
_NO_WEIGHT = re.compile(
    rf"{_ROW_LABEL.pattern}|.*(?:time|timestamp|date|year|id|_at)|ts|t|since|type|label|_?key|line|row"
)
_TYPED = re.compile(r"(?<=\w):(?:int|long|float|double)$")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_ID_SPACE = re.compile(r"\w*:(?:START|END)_ID\((.+)\)|([A-Z][A-Za-z]{2,})\.id")
_PEOPLE = {"user", "customer", "reader", "author", "actor", "member", "reviewer"}
_THINGS = {"item", "product", "movie", "film", "book", "song", "artist", "paper", "tag", "group"}
_MOST = 200  # columns among which pairs are sought


def key(name: str) -> str:
    """A name without its case, or the type that Neo4j puts after it."""
    return _TYPED.sub("", name.strip().casefold())


def usual_ends(header: Sequence[str]) -> Pair | None:
    """The columns that have usual names for the two ends of an edge."""
    source, target = _find(header, _SOURCE), _find(header, _TARGET)
    return None if source is None or target is None else (source, target)


def role_pairs(header: Sequence[str]) -> list[Pair]:
    """Names that differ only in a role, like `from_stop` and `to_stop`. The source is first."""
    return _pairs(header, _ROLES)


def twin_pairs(header: Sequence[str]) -> list[Pair]:
    """Names like `team1` and `team2`, in their order. They need not be ends: `score1`, `score2`."""
    return sorted({(min(pair), max(pair)) for pair in _pairs(header, _COUNTERPARTS | _OPPOSITES)})


def by_number(header: Sequence[str], twins: Pair) -> Pair:
    """The twins, with `team1` before `team2` wherever they stand."""
    return twins[::-1] if twins[::-1] in _pairs(header, {"1": ("2",)}) else twins


def has_opposites(row: Sequence[str]) -> bool:
    """Whether it has names like `head` and `tail`, which unlike `a` and `b` are seldom ids."""
    return bool(_pairs(row, _OPPOSITES))


def ends_in(row: Sequence[str]) -> Pair | None:
    """The ends that this row would name, if it were a header."""
    return usual_ends(row) or next(iter(role_pairs(row)), None)


def weight_in(header: Sequence[str]) -> int | None:
    return _find(header, _WEIGHT)


def is_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(_squashed(name)))


def is_vertex(name: str) -> bool:
    """Whether this is a usual title for a lone column of ids."""
    return bool(_VERTEX.fullmatch(key(name)))


def is_id(name: str) -> bool:
    return _words(name)[-1:] == ["id"]


def is_quantity(name: str) -> bool:
    return bool(_QUANTITY.fullmatch(_squashed(name)))


def is_row_label(name: str) -> bool:
    return bool(_ROW_LABEL.fullmatch(key(name)))


def is_time(name: str) -> bool:
    roles = {"from", "to", "start", "end", "utc"}
    words = [word for word in _words(name) if word not in roles and not word.isdigit()]
    return bool(words) and words[-1] in _TIMES


def is_category(name: str) -> bool:
    return not _CATEGORIES.isdisjoint(_words(name)[-1:])


def may_be_weight(name: str) -> bool:
    return not _NO_WEIGHT.fullmatch(key(name))


def id_spaces(source: str, target: str) -> tuple[str, str] | None:
    """The two kinds of vertex that Neo4j's `:START_ID(Reader)` or LDBC's `Tag.id` declare."""
    one, other = (_ID_SPACE.fullmatch(name.strip()) for name in (source, target))
    if not (one and other):
        return None
    first, second = one[1] or one[2], other[1] or other[2]
    if one[1]:
        return None if first == second else (first, second)
    related = first in second or second in first or ends_in([source, target])
    return None if related else (first, second)


def suggest_two_kinds(source: str, target: str) -> bool:
    """Whether the ends have names like `userId` and `movieId`."""
    ends = [source, target]
    if ends_in(ends) or twin_pairs(ends) or key(source) == key(target):
        return False
    first, second = ({*_words(name)} - {"id"} for name in ends)
    unlike_ids = all(map(is_id, ends)) and bool(first and second) and first.isdisjoint(second)
    return unlike_ids or are_people_and_things(source, target)


def are_people_and_things(source: str, target: str) -> bool:
    first, second = {*_words(source)}, {*_words(target)}
    return any(a & _PEOPLE and b & _THINGS for a, b in ((first, second), (second, first)))


def _pairs(header: Sequence[str], opposites: Mapping[str, tuple[str, ...]]) -> list[Pair]:
    keys = [_squashed(name) if len(name) < 80 else "" for name in header[:_MOST]]
    found = {
        (place, keys.index(twin))
        for place, name in enumerate(keys)
        for word, others in opposites.items()
        if word in name
        for match in re.finditer(word, name)
        for other in others
        if (twin := name[: match.start()] + other + name[match.end() :]) in keys
    }
    return sorted(found)


def _find(header: Sequence[str], pattern: re.Pattern[str]) -> int | None:
    """The first match, but a word before a letter: `source` before `row` or `u`."""
    keys = [_squashed(name) for name in header]
    matches = [place for place, name in enumerate(keys) if pattern.fullmatch(name)]
    plainest = ("source", "target", "weight", "src", "dst", "from", "to")
    return min(matches, key=lambda place: keys[place] not in plainest, default=None)


def _squashed(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", key(name))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
