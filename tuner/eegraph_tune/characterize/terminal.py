"""A characterisation and a comparison as lines of plain text."""

import textwrap
from collections.abc import Iterable, Iterator

from eegraph_tune.characterize import phrases, tree
from eegraph_tune.characterize.comparison import Comparison
from eegraph_tune.characterize.record import Character
from eegraph_tune.support.text import printable

_WIDTH = 98


def of_character(character: Character) -> Iterator[str]:
    yield printable(phrases.what_ran(character))
    yield from _section(
        "Active vertices and their degrees",
        _table(phrases.rounds_table(character)),
        [
            phrases.on_replay(character),
            "Spread is the degrees' standard deviation.",
            phrases.on_measured(character),
            phrases.on_thinning(character),
        ],
    )
    marked = "* is the configuration's." if character.lanes.chosen else ""
    yield from _section(
        "Lanes doing useful work",
        _table(phrases.lanes_table(character)),
        [phrases.on_lanes(character), marked],
    )
    yield from _section("Time", _table(phrases.time_table(character)), phrases.on_time(character))


def of_comparison(comparison: Comparison) -> Iterator[str]:
    members = comparison.workloads
    if comparison.obstacle:
        yield from _section("Workloads", [], [comparison.obstacle])
    else:
        loadings = _table(phrases.loadings_table(comparison))
        yield from _section("Principal components", loadings, phrases.on_features(comparison))
        yield from _section("Dendrogram, by average linkage", tree.lines(tree.tree(comparison)))
    for place in dict.fromkeys(neighbour.of for neighbour in comparison.nearest):
        nearest = _table(phrases.nearest_table(comparison, place), texts=(0, 2, 3))
        yield from _section(f"Past workloads nearest to {members[place].label}", nearest)
    if 0 < len(members) <= tree.MOST_LEAVES and not any(member.own for member in members):
        rows = [[member.label, *phrases.winner_cells(member.winner)] for member in members]
        yield from _section("Winners", _table([["Workload", "Winner", "For"], *rows], (0, 1, 2)))


def _section(title: str, lines: Iterable[str], sentences: Iterable[str] = ()) -> Iterator[str]:
    yield from ("", title)
    remarks = printable(" ".join(filter(None, sentences)))
    for line in (*lines, *textwrap.wrap(remarks, _WIDTH, break_on_hyphens=False)):
        yield f"  {line}"


def _table(table: phrases.Table, texts: tuple[int, ...] = (0,)) -> Iterator[str]:
    """The columns in `texts` are set to the left, and the others to the right."""
    rows = [[printable(cell) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(
            cell.ljust(widths[place]) if place in texts else cell.rjust(widths[place])
            for place, cell in enumerate(row)
        ).rstrip()
