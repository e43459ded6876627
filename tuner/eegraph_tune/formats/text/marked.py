"""Tells a comment from a row whose first name starts like one, such as `% change,GDP,2`."""

from collections.abc import Callable, Sequence

from eegraph_tune.formats import column_names
from eegraph_tune.formats.text import dialect
from eegraph_tune.formats.text.rows import Layout, has_fields_of_edge, is_comment


def is_doubtful(line: str, layout: Layout) -> bool:
    """Whether a line that passes for a comment also has the fields of an edge."""
    if not (layout.delimiter and (layout.named or layout.labelled) and is_comment(line, layout)):
        return False
    row = dialect.row_of(line, layout.delimiter)
    return has_fields_of_edge(row, layout) and any(map(str.isalnum, row[0]))


def edges_among(
    lines: Sequence[tuple[str, bool]], layout: Layout, is_vertex: Callable[[str], bool]
) -> list[str]:
    """The doubtful lines that are edges. Each comes with whether it is above all other rows."""

    def is_edge(line: str, above: bool) -> bool:
        row = dialect.row_of(line, layout.delimiter)
        bare = row[0].lstrip("#%/ ")
        if 0 not in (layout.source, layout.target):
            return layout.labelled and not above and (bare, *row[1:]) != layout.header
        if is_vertex(row[0]):
            return True
        if is_vertex(bare) or column_names.ends_in([bare, *row[1:]]):
            return False  # an edge or a header that was put aside
        if is_vertex(row[max(layout.source, layout.target)]):
            return True
        is_prose = layout.weight is None and f"{layout.delimiter} " in line
        return not (above or is_prose)

    return [line for line, above in lines if is_edge(line, above)]
