"""What the first rows of a table show about its columns, whatever holds the table."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from eegraph_tune.formats.text import fields

SURVEYED = 400
"""The rows that decide how a table is read."""

UNIX_TIMES = (6 * 10**8, 22 * 10**8)  # 1989 to 2039, in seconds

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_DATE = re.compile(
    r"(?:[12]\d{3}[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.][12]\d{3}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[T ,]+\d.*)?"
    rf"|(?:19|20)\d\d-(?:0\d|1[0-2])|{_CLOCK}|(?:\w{{3}},? )[\w ]{{5,12}} {_CLOCK}.*",
    re.IGNORECASE,
)
_TYPED_FROM = 60  # cells that tell a column's kind


def kind_of(cell: str) -> str:
    """`integer`, `real`, `date`, `truth` or `text`."""
    if fields.whole_number(cell) is not None:
        return "integer"
    if _DATE.fullmatch(cell):
        return "date"
    if fields.is_number(cell):
        return "real"
    return "truth" if cell.lower() in ("true", "false") else "text"


def are_unix_times(low: float, high: float) -> bool:
    earliest, latest = UNIX_TIMES
    return any(earliest * unit < low <= high < latest * unit for unit in (1, 1000))


class Cells:
    """The first rows as text, by column. Rows may differ in length, and gaps are left out."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = rows
        self.filled, self.kind = cache(self._filled), cache(self._kind)
        self.values = cache(self._values)

    def _filled(self, place: int) -> list[str]:
        cells = (row[place] for row in self.rows if place < len(row))
        return [cell for cell in cells if cell and cell not in fields.MISSING]

    def _kind(self, place: int) -> str:
        """That of most cells, or `empty`. Integers with some reals among them are reals."""
        tally = Counter(map(kind_of, self.filled(place)[:_TYPED_FROM]))
        if 4 * tally["real"] > tally["integer"]:
            tally["real"] += tally.pop("integer", 0)
        return tally.most_common(1)[0][0] if tally.total() else "empty"

    def _values(self, place: int) -> set[str]:
        return {cell.removesuffix(".0") for cell in self.filled(place)}

    def is_numeric(self, place: int) -> bool:
        cells = self.filled(place)
        return bool(cells) and 2 * sum(map(fields.is_number, cells)) >= len(cells)

    def has_units(self, place: int) -> bool:
        """Whether most cells are text around a number, such as `$1,250` or `3 km`."""
        cells = self.filled(place)
        with_digits = sum(any(map(str.isdigit, cell)) for cell in cells)
        return self.kind(place) == "text" and 2 * with_digits > len(cells)

    def shared(self, one: int, other: int) -> int:
        """How many values two columns have in common."""
        return len(self.values(one) & self.values(other))

    def are_alike(self, one: int, other: int) -> bool:
        """Whether two columns draw on one set of values, as the ends of edges do."""
        most = max(len(self.values(one)), len(self.values(other)))
        return self.kind(one) == self.kind(other) and 4 * self.shared(one, other) >= most > 1

    def is_distinct(self, place: int) -> bool:
        return len(self.values(place)) == len(self.rows)

    def counts_up(self, place: int) -> bool:
        """Whether each of three or more rows has one more here than the last."""
        numbers = [fields.whole_number(cell) for cell in self.filled(place)]
        if len(numbers) < 3 or (first := numbers[0]) is None:
            return False
        return numbers == list(range(first, first + len(self.rows)))

    def integers(self, place: int) -> list[int]:
        """With 0 for a cell that is none."""
        return [fields.whole_number(cell) or 0 for cell in self.filled(place)]

    def holds_unix_times(self, place: int) -> bool:
        numbers = self.integers(place)
        return bool(numbers) and are_unix_times(min(numbers), max(numbers))
