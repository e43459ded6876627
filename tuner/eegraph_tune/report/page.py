"""A document as an HTML page that needs no other file, no network and no script."""

from importlib.util import find_spec
from pathlib import Path

from eegraph_tune import __version__
from eegraph_tune.errors import TuneError
from eegraph_tune.report.document import Document
from eegraph_tune.support.text import printable

_EXTRA = ("matplotlib", "jinja2")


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
