"""A profile in the formats that other programs read: one module each."""

from collections.abc import Callable

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.report.exports import markdown, pin, shell, t4, table
from eegraph_tune.report.shareable import shareable

FORMATS: dict[str, Callable[[Profile], str]] = {
    "csv": table.render,
    "markdown": markdown.render,
    "t4": t4.render,
    "shell": shell.render,
    "pin": pin.render,
}


def export(profile: Profile, format: str) -> bytes:
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    # A shell's variables are for running on this machine, so they need the path and the source.
    return encoded(FORMATS[format](profile if format == "shell" else shareable(profile)))


def encoded(text: str) -> bytes:
    """UTF-8, but for a file name that was not: that gets its own bytes back."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError("the profile is damaged: a name in it is not Unicode text") from error
