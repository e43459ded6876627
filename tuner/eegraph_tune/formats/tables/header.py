"""What the names in a table's header say about its columns."""

import re
from collections.abc import Collection, Sequence
from itertools import product
from typing import NamedTuple

from eegraph_tune.formats.source import shown
from eegraph_tune.formats.text.fields import BadLine

PLAIN, ROLES, TWINS, BARE = range(4)
"""The forms of a pair, surest first: `source,target`; `from_x,to_x`; `x1,x2`; `a,b`."""

_ROLES = {
    "from": "to",
    "source": "target destination dest sink",
    "src": "dst dest tgt trg target",
    "origin": "destination dest",
    "orig": "dest",
    "init": "term",
    "sender": "receiver recipient",
    "parent": "child",
    "subject": "object",
    "follower": "followed",
}
_SUFFIXES = {"er": "ee", "ing": "ed"}
_INDICES = {"u": "v", "i": "j", "row": "col column"}
_TWINS = {"0": "1", "1": "2", "2": "3", "a": "b", "o": "d", "start": "end stop", "pre": "post"}
_PEERS = {"head": "tail", "left": "right", "home": "away", "buyer": "seller"}
"""Of these, whichever stands first is the source."""
_VERTEX = re.compile(r"(?:node|vertex|id|name|label|index|idx|address|account|user|n|v)*")
_SIDES = [
    re.compile(f"{_VERTEX.pattern}(?:{roles}){_VERTEX.pattern}")
    for roles in ("from|source|src|origin", "to|target|tgt|dst|dest|destination")
]
_MOST = 200  # columns among which pairs are sought

WEIGHT = re.compile(r"(edge )?(weights?|w|wt)")
COST = re.compile(r"value|val|cost|length|dist|distance")
DOUBTFUL_WEIGHT = re.compile(r"(.* )?(capacity|cap)|time|t")
QUANTITY = re.compile(
    r".*(weights?|value|cost|length|distance|capacity|amount|score|rating|price|duration|time)"
    r"|(.* )?(count|wt|w|val|dist|km|miles|minutes|seconds|sum|total|flow|volume|quantity|size"
    r"|stars|age|n|times|freq|frequency)"
)
MOMENT = re.compile(
    r"(?!.*\bper )(.* )?(date|timestamp|datetime|year|month|day|ts|at|since)( utc| \d)?"
    r"|(start|stop|end|creat\w+|arrival|departure|unix) ?time"
)
NAMELESS = re.compile(r"|unnamed \d+")
ROW_LABEL = re.compile(rf"{NAMELESS.pattern}|index( level \d+)?|(edge|row) ?id")
CATEGORY = re.compile(
    r"(.* )?(type|kind|class|category|label|code|flag|layer|line|key|row|colou?r|relation(ship)?"
    r"|(comment|remark|note)s?|description|lat|lon|lng|latitude|longitude)"
)
ID = re.compile(r"(?!(.* )?(paid|bid)$).*id|id .*")

_ONE_WAY = re.compile(r"(is )?(directed|one ?way|dir flag)")
_TWO_WAY = re.compile(r"(is )?(undirected|two ?way|both ?ways|bi ?directional|mutual|reciprocal)")
_WAY_BACK = re.compile(r"reverse cost")  # as in pgRouting, where a negative one is no way
_WAYS = {
    True: re.compile(r"undirected|mutual|both|two.?way|bi.?directional"),
    False: re.compile(r"directed|one.?way|forward"),
}
_TRUTHS = {True: re.compile(r"1(\.0)?|t(rue)?|y(es)?"), False: re.compile(r"0(\.0)?|f(alse)?|no?")}

_TYPED = re.compile(r"(?<=\w):(?:int|long|float|double)$")
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ID_SPACE = re.compile(r"\w*:(?:START|END)_ID\((.+)\)|([A-Z][A-Za-z]{2,})\.id")
_RELATIVE = re.compile(r"friend|follow|neighbo|parent|manager|other")


class Pair(NamedTuple):
    """Two names that differ only in a mark of the two ends. `stem` is what they have in common."""

    form: int
    stem: str
    source: int
    target: int

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target


def key(name: str) -> str:
    """A name without its case, or the type that Neo4j puts after it."""
    return _TYPED.sub("", name.strip().casefold())


def words(name: str) -> str:
    """A name as the patterns here take it: `StopID (old)` is `stop id`, and `[km]` is `km`."""
    bare = re.sub(r"\(.*\)|\[.*\]", "", _TYPED.sub("", name.strip()[:80]))
    return " ".join(_WORD.findall(bare) or _WORD.findall(name[:80])).lower()


def says(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(words(name)))


def pairs(names: Sequence[str]) -> list[Pair]:
    """The pairs among these names, surest and then shortest first."""
    keys = [words(name).replace(" ", "") for name in names[:_MOST]]
    found = {
        Pair(_form(mark, stem), stem, *(sorted(ends) if mark in _PEERS else ends))
        for mark, others in (_ROLES | _SUFFIXES | _INDICES | _TWINS | _PEERS).items()
        for place, name in enumerate(keys)
        if mark in name
        for at in re.finditer(mark, name)
        for other in others.split()
        if (twin := name[: at.start()] + other + name[at.end() :]) in keys
        for stem, ends in [(name[: at.start()] + name[at.end() :], (place, keys.index(twin)))]
    }
    if not found:  # such as `from_node,target`
        sides = ([p for p, key in enumerate(keys) if side.fullmatch(key)] for side in _SIDES)
        found = {Pair(PLAIN, "", *ends) for ends in product(*sides)}
    return sorted(found, key=lambda pair: (pair.form, len(pair.stem), pair))


def _form(mark: str, stem: str) -> int:
    if _VERTEX.fullmatch(stem) and (stem or mark in _ROLES):
        return PLAIN
    telling = mark in _ROLES | _SUFFIXES or mark in (_PEERS if stem else _INDICES)
    if telling or stem.endswith("id"):
        return ROLES
    return TWINS if stem else BARE


def says_nothing(names: Sequence[str]) -> bool:
    """Whether a program only numbered the columns: `0,1` or `V1,V2,V3`."""
    stem = names[0].rstrip("01") if names else ""
    series = ([f"{stem}{first + n}" for n in range(len(names))] for first in (0, 1))
    return bool(names) and list(names) in series and (len(names) > 2 or not stem)


def describes(name: str, names: Sequence[str]) -> bool:
    """Whether a name is a category's, or is `park_name` beside `park_id`."""
    stem, _, last = words(name).rpartition(" ")
    return says(CATEGORY, name) or (last == "name" and f"{stem} id" in map(words, names))


def is_two_way(name: str, cell: object) -> bool:
    """What a cell says of its row, in a column that `marks_ways`."""
    text, says_one_way = "" if cell is None else str(cell).lower(), says(_ONE_WAY, name)
    if says(_WAY_BACK, name) and text:
        if text.startswith("-"):
            return False
        cause = f"{shown(name)} gives the row a way back with a weight of its own"
        raise BadLine(f"{cause}; list that as a row, or ignore it with --directed or --undirected")
    for way in (True, False):
        if _WAYS[way].fullmatch(text) or _TRUTHS[way != says_one_way].fullmatch(text):
            return way
    if text or says_one_way:
        cause = f"{shown(text)} under {shown(name)} does not say whether the row is two-way"
        raise BadLine(f"{cause}; pass --directed or --undirected to read all rows one way")
    return False


def marks_ways(name: str, values: Collection[str]) -> bool:
    """Whether a column with these first values says which rows are two-way."""
    spelt = all(any(way.fullmatch(value.lower()) for way in _WAYS.values()) for value in values)
    about_ways = spelt and ("dir" in name.lower() or "both" not in map(str.lower, values))
    named = any(says(pattern, name) for pattern in (_ONE_WAY, _TWO_WAY, _WAY_BACK))
    return bool(values) and (named or about_ways)


def id_spaces(source: str, target: str) -> tuple[str, str] | None:
    """The two kinds of vertex that Neo4j's `:START_ID(Reader)` or LDBC's `Tag.id` declare."""
    one, other = (_ID_SPACE.fullmatch(name.strip()) for name in (source, target))
    if not (one and other):
        return None
    first, second = one[1] or one[2], other[1] or other[2]
    related = not one[1] and (first in second or second in first or pairs([source, target]))
    return None if related or first == second else (first, second)


def suggest_two_kinds(source: str, target: str) -> bool:
    """Whether the ends are the ids of different things, or a user and something else."""
    first, second = (
        {*words(name).removesuffix("id").split()} - {"id"} for name in (source, target)
    )
    both = " ".join(first | second)
    if pairs([source, target]) or first & second or _RELATIVE.search(both):
        return False
    spelt_out = all(len("".join(stem)) > 2 for stem in (first, second))
    return spelt_out and ((says(ID, source) and says(ID, target)) or "user" in both)
