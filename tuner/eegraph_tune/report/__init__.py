"""HTML pages that need no other file, no network and no script."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from eegraph_tune.errors import TuneError
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.report.shareable import file_name, shareable, shareable_character

if TYPE_CHECKING:
    from eegraph_tune.characterize.comparison import Comparison
    from eegraph_tune.characterize.record import Character
    from eegraph_tune.report.compare.figures import ComparedSides

_EXTRA = ("matplotlib", "jinja2")


def check_extra() -> None:
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise TuneError(
            f"the report needs {' and '.join(missing)}; install eegraph-tune with its report "
            "extra, as in: pip install '.[report]'"
        )


def render(
    profile: Profile, path: str, others: bool = False, note: Callable[[str], None] = lambda _: None
) -> str:
    """`path` is the profile's file, which the page's commands name.

    With `others` it shows this machine's past workloads. `note` hears of any that are damaged.
    """
    check_extra()
    from eegraph_tune.characterize.archive import around_profile
    from eegraph_tune.report.page import profile_page

    characters, comparison = around_profile(profile, others, note)
    shown = {name: shareable_character(one) for name, one in characters.items()}
    return profile_page(shareable(profile), file_name(path), shown, comparison)


def render_comparison(made: "ComparedSides") -> str:
    check_extra()
    from eegraph_tune.report.page import comparison_page

    return comparison_page(made)


def render_workloads(character: "Character | None", comparison: "Comparison") -> str:
    """The sections that need no profile."""
    check_extra()
    from eegraph_tune.report.page import workloads_page

    return workloads_page(character and shareable_character(character), comparison)
