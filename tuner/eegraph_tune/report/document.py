"""What a report says, as plain data that becomes text, Markdown or HTML."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from eegraph_tune import __version__
from eegraph_tune.errors import TuneError
from eegraph_tune.report.charts import UNKNOWN, Chart
from eegraph_tune.support.tables import Table, aligned
from eegraph_tune.support.text import printable

Fact = tuple[str, str]
"""A label and its text. With an empty label it continues the fact before."""


_FIGURE = re.compile(r"(over )?[-+<\d,.%xe]*( \w{1,3})?")
_LINE_WIDTH = 98
_EXTRA = ("matplotlib", "jinja2")


@dataclass(frozen=True)
class Panel:
    """Facts, a table or a chart. Only HTML draws a chart, and then in place of the table."""

    title: str = ""
    obtained: str = ""
    """`measured`, `predicted`, `replayed` or `computed`."""
    caption: str = ""
    chart: Chart | None = None
    table: Table = ()
    """With its header first."""
    facts: Sequence[Fact] = ()
    columns: int = 1
    """Its width, of the page's three."""
    style: str = ""
    """A class in page.css."""

    @property
    def figure_columns(self) -> list[int]:
        """The table's columns of numbers, which are set to the right."""
        columns = enumerate(zip(*self.table[1:], strict=True))
        return [place for place, cells in columns if place and all(map(_FIGURE.fullmatch, cells))]


@dataclass(frozen=True)
class Section:
    """With no panel it is left out."""

    key: str
    title: str
    lead: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Document:
    heading: str
    summary: str
    sections: Sequence[Section]


def filled(rows: Table) -> Table:
    """The table without the columns in which nothing is known."""
    kept = [column for column in zip(*rows, strict=True) if set(column[1:]) != {UNKNOWN}]
    return list(zip(*kept, strict=True))


def as_text(document: Document) -> str:
    blocks = [[printable(f"{document.heading}: {document.summary}")]]
    for section in document.sections:
        for panel in (panel for panel in section.panels if panel.table):
            cells = [[printable(cell) for cell in row] for row in panel.table]
            remarks = textwrap.wrap(printable(panel.caption), _LINE_WIDTH, break_on_hyphens=False)
            lines = (f"  {line}" for line in (*aligned(cells, panel.figure_columns), *remarks))
            blocks.append([printable(panel.title or section.title), *lines])
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def as_markdown(document: Document) -> str:
    blocks = [f"# {_inline(document.heading)}", _inline(document.summary)]
    for section in (section for section in document.sections if section.panels):
        blocks += [f"## {_inline(section.title)}", _inline(section.lead)]
        blocks += (block for panel in section.panels for block in _markdown_blocks(panel))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_blocks(panel: Panel) -> Iterator[str]:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(_inline, cells))} |"

    yield panel.title and f"### {_inline(panel.title)}"
    if panel.table:
        header, *body = panel.table
        yield "\n".join(map(row, [header, ["---"] * len(header), *body]))
    yield "\n".join(f"- {label}: {_inline(text)}" for label, text in panel.facts)
    yield _inline(panel.caption)


def _inline(text: str) -> str:
    """Markdown text with no markup, mathematics, emoji or link in it."""
    return re.sub(r"[\\`*_\[\]<>|&~$#!@]|:(?! )|(?<=www)\.", r"\\\g<0>", printable(text))


def check_extra() -> None:
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise TuneError(
            f"the report needs {' and '.join(missing)}; install eegraph-tune with its report "
            "extra, as in: pip install '.[report]'"
        )


def as_html(document: Document) -> str:
    check_extra()
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    from eegraph_tune.report import canvas

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html")
    return page.render(vars(document), canvas=canvas, version=__version__)
