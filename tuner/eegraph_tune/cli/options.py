"""Turns declared options into a command's arguments and flags."""

import inspect
from collections.abc import Container
from pathlib import Path
from typing import Annotated, Any

import typer

from eegraph_tune.errors import InputError
from eegraph_tune.support.options import Option, Values, check_choice

REQUIRED = inspect.Parameter.empty
"""The default of an option that must be given."""


class Argument(Option):
    """An option that is given by its place, with no flag."""


def parameter(option: Option) -> inspect.Parameter:
    """The option as Typer reads it from a function's signature."""
    kind: Any = option.kind
    kind = list[kind] if option.repeatable else kind
    if isinstance(option, Argument):
        declared = typer.Argument(metavar=option.metavar, help=option.help, show_default=False)
    else:
        declared = typer.Option(
            *option.flag.split(),
            metavar=option.metavar,
            help=option.help + " Repeatable." * option.repeatable,
            show_default=bool(option.unset),
            parser=_number if option.exact else None,
        )
    annotation = Annotated[kind | None, declared]
    place = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, place, default=option.unset, annotation=annotation)


def given_in(context: typer.Context, supplied: Container[str]) -> dict[str, str]:
    """The flags, by option, that the user gave, or of those `supplied` set aside by `--without`."""
    given, by_word = {}, dict[str, str]()
    for option in context.command.params:
        name, flags = str(option.name), (*option.opts, *option.secondary_opts)
        if (origin := context.get_parameter_source(name)) and origin.name == "COMMANDLINE":
            given[name] = "/".join(flags)
        by_word |= {flag.lstrip("-"): name for flag in flags if name in supplied}
    for word in (word.lstrip("-").replace("_", "-") for word in context.params["without"] or ()):
        check_choice("option for --without", word, list(by_word))
        given[by_word[word]] = f"--without {word}"
    return given


def vertex_lists(words: list[str] | None, options: Values) -> list[Path]:
    """The files of sources and of targets that were given. `words` are those of `--source`."""
    if words and options["source_file"]:
        raise InputError("give --source or --sources, not both")
    return [path for path in (options["source_file"], options["targets"]) if path]


def _number(text: str) -> int | float:
    """Digits alone are an integer, however many they are."""
    return int(text) if text.strip().isdecimal() else float(text)
