"""What every container of a table provides, and what its first rows show about its columns."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from eegraph_tune.errors import InputError
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields

SURVEYED = 400
"""The rows that decide how a table is read."""
MANY = 8
"""More rows or values than this make a pattern more than chance."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_DATE = re.compile(
    r"(?:[12]\d{3}[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.][12]\d{3}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[T ,]+\d.*)?"
    rf"|(?:19|20)\d\d-(?:0\d|1[0-2])|{_CLOCK}|(?:\w{{3}},? )[\w ]{{5,12}} {_CLOCK}.*",
    re.IGNORECASE,
)
_TYPED_FROM = 60  # cells that tell a column's kind


@dataclass(frozen=True)
class Columns:
    """Which columns to read, counting from 0, and how their text is meant."""

    source: int = 0
    target: int = 1
    weight: int | None = None
    direction: int | None = None
    """The column that says which rows are two-way."""
    ends_flag: str = ""
    """The option that reads only the ends, for messages."""
    named: bool = False
    """Whether the ids are names, rather than integers."""
    missing: tuple[str, ...] = ()
    """Words that stand for no id, unless they are in quotes."""
    decimal: str = "."
    decimal_is_sure: bool = True

    @property
    def places(self) -> list[int]:
        chosen = (self.source, self.target, self.weight, self.direction)
        return [place for place in chosen if place is not None]


RowError = Callable[[str, int], InputError]
"""The refusal of a batch's row, given the cause and the row's place in the batch."""
Take = Callable[[list[Any], RowError], None]
"""Takes a batch of rows, as an array for each of `Columns.places`. Any thread may call it.

The arrays are NumPy's, with any gaps masked. Names with no gap may be in Arrow's.
"""


@dataclass(eq=False)
class Table:
    source: Source
    names: list[str]
    """Empty if there is no header."""
    rows: list[list[str]]
    """The first rows as text, with "" for a gap. They may differ in length."""
    scan: Callable[[Columns, Take], None]
    records: Callable[[], Iterator[tuple[int, list[str]]]] = lambda: iter(())
    """Every row as text, in order, after the number of its line or row. This is slow."""
    numeric: Sequence[bool] | None = None
    """Which columns are declared to hold numbers. None if all the cells are text."""
    index: Sequence[int] = ()
    """The columns that are a frame's index, and so count as its first."""
    ends: tuple[int, int] | None = None
    """The source and the target, if the format fixes them."""
    decimal: str = "."
    """The likelier decimal mark."""
    whole: Callable[[int], Any] = lambda _: None
    """A column as one array of NumPy's or CuPy's, if it is held so and has no gaps."""

    def __post_init__(self) -> None:
        self.width = max(len(self.names), usual_width(self.rows))
        self.cells = Cells(self.rows)

    def name(self, place: int) -> str:
        return self.names[place] if place < len(self.names) else ""

    def title(self, place: int) -> str:
        """What messages call a column."""
        return shown(self.name(place)) if self.name(place) else f"column {place + 1}"


class Cells:
    """Some rows of text, by column. Gaps are left out."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = rows
        self.filled, self.kind = cache(self._filled), cache(self._kind)
        self.values = cache(lambda place: {cell.removesuffix(".0") for cell in self.filled(place)})

    def _filled(self, place: int) -> list[str]:
        cells = (row[place] for row in self.rows if place < len(row))
        return [cell for cell in cells if cell and cell not in fields.MISSING]

    def _kind(self, place: int) -> str:
        """The `kind_of` most cells, or `time` for Unix times. Among reals, integers are reals."""
        tally = Counter(map(kind_of, self.filled(place)[:_TYPED_FROM]))
        if 4 * tally["real"] > tally["integer"]:
            tally["real"] += tally.pop("integer", 0)
        kind = tally.most_common(1)[0][0] if tally.total() else "empty"
        from_1989_to_2039 = (self.lie_within(place, 6e8 * unit, 22e8 * unit) for unit in (1, 1000))
        return "time" if kind == "integer" and any(from_1989_to_2039) else kind

    def lie_within(self, place: int, low: float, high: float) -> bool:
        numbers = (fields.whole_number(cell) or 0 for cell in self.filled(place) or [""])
        return all(low <= number <= high for number in numbers)

    def is_numeric(self, place: int) -> bool:
        return self.kind(place) in ("integer", "time", "real")

    def is_binary(self, place: int) -> bool:
        return all(fields.whole_number(cell) in (0, 1) for cell in self.values(place))

    def variety(self, place: int) -> int:
        return len(self.values(place))

    def is_key(self, place: int) -> bool:
        return self.variety(place) == len(self.rows) > 0

    def counts_rows(self, place: int) -> bool:
        """Whether each of three or more rows has one more here than the last."""
        numbers = [fields.whole_number(cell) or 0 for cell in self.filled(place)]
        return len(numbers) > 2 and numbers == [*range(numbers[0], numbers[0] + len(self.rows))]

    def step(self, place: int) -> int:
        """The largest number that divides every difference between a column's integers."""
        numbers = [fields.whole_number(cell) or 0 for cell in self.filled(place)]
        return math.gcd(*(number - numbers[0] for number in numbers))

    def shared(self, one: int, other: int) -> int:
        """How many values two columns have in common."""
        return len(self.values(one) & self.values(other))

    def are_alike(self, one: int, other: int) -> bool:
        """Whether two columns draw on one set of values, as the ends of edges do."""
        most = max(self.variety(one), self.variety(other))
        return self.kind(one) == self.kind(other) and 4 * self.shared(one, other) >= most > 1

    def are_linked(self, one: int, other: int) -> bool:
        """Whether two columns share more than by chance, which for integers takes many values."""
        if self.kind(one) == self.kind(other) == "text":
            return self.shared(one, other) > 0 and self.variety(one) + self.variety(other) > 2
        return self.are_alike(one, other) and self.shared(one, other) > MANY

    def name_the_same(self, one: Sequence[int], other: Sequence[int]) -> bool:
        """Whether two pairs of columns call the same vertices by different names."""
        places = list(zip(one, other, strict=True))
        links = [(row[a], row[b]) for row in self.rows for a, b in places if len(row) > max(a, b)]
        return len(links) > len({*links}) == len(dict(links)) == len({b for _, b in links})


def kind_of(cell: str) -> str:
    """`integer`, `real`, `date`, `truth`, `empty` or `text`."""
    if fields.whole_number(cell) is not None:
        return "integer"
    if not cell or cell in fields.MISSING:
        return "empty"
    if _DATE.fullmatch(cell):
        return "date"
    if fields.is_number(cell):
        return "real"
    return "truth" if cell.lower() in ("true", "false", "yes", "no") else "text"


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of fields. A tie goes to the earliest row that has two or more."""
    tally = Counter(map(len, rows))
    return max(tally, key=lambda width: (width > 1, tally[width]), default=0)
