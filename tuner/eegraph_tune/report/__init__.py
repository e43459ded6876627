"""A profile as one HTML page that needs no other file, no network and no script."""

from importlib.util import find_spec

from eegraph_tune.errors import TuneError
from eegraph_tune.profiles.loading import Document

_EXTRA = ("matplotlib", "jinja2")


def render(profile: Document, path: str) -> str:
    """`path` is the profile's file, which the page's commands name."""
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise TuneError(
            f"the report needs {' and '.join(missing)}; install eegraph-tune with its report "
            "extra, as in: pip install '.[report]'"
        )
    from eegraph_tune.report.page import page

    return page(profile, path)
