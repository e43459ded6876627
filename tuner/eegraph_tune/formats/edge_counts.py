"""Checks an edge list against its own counts: in a comment, or on lines above the edges."""

import re
from dataclasses import replace
from functools import partial

from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.source import shown
from eegraph_tune.formats.tables import collecting
from eegraph_tune.formats.tables.table import MANY, usual_width
from eegraph_tune.formats.text import rows as text_rows
from eegraph_tune.formats.text.fields import is_count
from eegraph_tune.formats.text.rows import BadRow, Row
from eegraph_tune.formats.text.survey import Survey
from eegraph_tune.support.text import counted

_IN_COMMENT = re.compile(r"#\s*Nodes:\s*\d+\s+Edges:\s*(\d{1,19})\b|%\s*(\d{1,19})\s+\d+\s+\d+$")
"""As SNAP and KONECT count their edges."""
_MOST_ODD = 6


def checked_rows(found: Survey, options: ReadOptions) -> collecting.Rows:
    """Every edge, and not the lines of counts if there are any."""
    table, top, width = found.table, found.top, usual_width(found.table.rows[::-1])
    comments = ((n, _IN_COMMENT.match(text)) for n, text in found.comments)
    declared = [(n + 1, int(m[1] or m[2])) for n, m in comments if m and (m[1] or n == 1)][:1]
    odd = max((at for at, row in enumerate(top, 1) if len(row.cells) != width), default=0)
    odd *= odd <= min(_MOST_ODD, len(top) / 2, len(top) - 2) and not (
        table.names and top and top[0].cells[1:]
    )
    bare = top[1:] and not (table.names or declared) and width <= 3
    doubtful = top[: odd or bool(bare and all(map(is_count, top[0].cells)))]
    if options.variant == "plain" or not doubtful:
        rows = collecting.collect(table, options)
    else:
        scan = partial(text_rows.read, table.source, found.layout, top[len(doubtful)].line)
        table = replace(table, rows=table.rows[odd:], scan=scan)
        rows = collecting.collect(table, options, partial(_skip_or_take, found, doubtful, odd > 0))
    for line, count in declared:  # publishers count an undirected edge once or twice
        said = f"declares {counted(count, 'edge')}, and {rows.count:,} follow"
        if count > rows.count and not (count == 2 * rows.count and rows.edges.ascending):
            cause = f"the file is cut short: this line {said}; if that is meant, delete the line"
            raise table.source.error(cause, line)
        if count not in (rows.count, rows.count / 2, 2 * rows.count):
            table.source.notes.append(f"line {line} {said}; all were read")
    return rows


def note_isolated(found: Survey, vertices: int) -> None:
    for _, text in found.comments:
        if (match := re.match(r"#\s*Nodes:\s*(\d{1,19})\b", text)) and int(match[1]) > vertices:
            known = f"only the {vertices:,} that occur in an edge are known"
            found.table.source.notes.append(f"it counts {int(match[1]):,} vertices, but {known}")


def _skip_or_take(found: Survey, doubtful: list[Row], odd: bool, rows: collecting.Rows) -> None:
    """Skip the first lines if they count the rows after them. Otherwise they are rows too."""
    source, (line, text, _), last = rows.table.source, doubtful[0], doubtful[-1].line + 1
    numbers = [int(cell) for row in doubtful for cell in row.cells[:4] if is_count(cell)]
    verdict = _are_counts(rows, numbers, odd) or rows.options.variant == "counted"
    if verdict == "either" and rows.options.variant != "counted":
        cause = f"{shown(text.strip())} may be an edge or the counts of vertices and edges"
        advice = "--format edges:plain for an edge, or --format edges:counted for counts"
        raise source.error(f"{cause} ({rows.count:,} follow); pass {advice}", line + 1)
    if verdict:
        other = "; --format edges:plain makes it an edge" * (not odd)
        source.notes.append(f"line {line + 1} ({shown(text.strip())}) was read as counts{other}")
        return
    try:
        lines = "".join(row.text + "\n" for row in doubtful)
        cells = found.layout.cells(lines, replace(rows.columns, ends_flag=""))
    except BadRow as fault:
        advice = f"if the table starts at line {last + 1}, pass --skip-lines {last}"
        cause = f"{fault}, and does not count the {counted(rows.count, 'row')} after it; {advice}"
        raise source.error(cause, line + fault.line + 1) from None
    rows.take(cells, lambda cause, row: source.error(cause, doubtful[row].line + 1))


def _are_counts(rows: collecting.Rows, numbers: list[int], odd: bool) -> bool | str:
    """Whether one number counts the rows and another the vertices; or "either" if it may be."""
    edges, source = rows.edges, rows.table.source
    place = next((at for at, n in enumerate(numbers) if rows.count in (n, 2 * n)), None)
    others = [n for at, n in enumerate(numbers) if at != place]
    roomy = any(edges.high <= vertices - (edges.low == 0) for vertices in others)
    if odd and not (place is not None and others):
        return len(numbers) == 1 and (place is not None or roomy or rows.columns.named)
    if rows.columns.named or (not odd and rows.count < 3):  # so few agree by chance
        return rows.columns.named and place is not None
    if place is None or (not odd and numbers[place] not in numbers[1:]):
        cut_short = rows.count > MANY and edges.high <= numbers[0] < max(numbers) > rows.count
        return cut_short and "either"
    exact = edges.vertices(source)[0].count in (others if odd else numbers[:1])
    if not (exact or (roomy and (odd or rows.count > MANY))):
        return False
    return odd or numbers[1] > edges.high or numbers[0] == numbers[1] or "either"
