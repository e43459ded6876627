"""Turns declared options into flags, and has the flags that only commands share."""

import inspect
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.support.options import ALGORITHM_NAMES, Option, check_choice
from eegraph_tune.support.reading_options import READING

Command = TypeVar("Command", bound=Callable[..., None])

PARAMETERS = tuple(DECLARED.values())
OF_READING = tuple(option.name for option in READING)
OF_JOB = (*OF_READING, *DECLARED, "device_memory", "source", "targets")
"""The options that a profile can supply, or ask for."""

Algorithm = Annotated[str, typer.Option(metavar="NAME", help=f"{ALGORITHM_NAMES}.")]
ListedAlgorithms = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help=f"{ALGORITHM_NAMES}. Repeatable; all by default."),
]
Backend = Annotated[
    str, typer.Option(metavar="auto|cuda|cpu", help="The engine; auto takes a GPU if there is one.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
ProfileFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Follow a profile from `recommend`.")
]
ConfigName = Annotated[
    str | None, typer.Option(metavar="NAME", help="A name or alias from `configs`.")
]
Source = Annotated[
    str | None,
    typer.Option(metavar="ID", help="The vertex to start from; of largest degree by default."),
]


def taking(
    *groups: Iterable[Option], without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command a flag for each declared option. Their values arrive in its `**options`."""

    def decorate(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        flags = [
            _flag(option) for group in groups for option in group if option.name not in without
        ]
        command.__signature__ = inspect.Signature([*own, *flags])
        command.__annotations__ = {one.name: one.annotation for one in (*own, *flags)}
        return command

    return decorate


def given_in(context: typer.Context, supplied: Iterable[str]) -> set[str]:
    """The options that the user set by their flags, and those of `supplied` under `--without`."""
    names, typed = set(supplied), set()
    by_flag: dict[str, str] = {}
    for option in context.command.params:
        name = str(option.name)
        if (origin := context.get_parameter_source(name)) and origin.name == "COMMANDLINE":
            typed.add(name)
        if name in names:
            by_flag |= {flag.lstrip("-"): name for flag in (*option.opts, *option.secondary_opts)}
    words = [word.lstrip("-").replace("_", "-") for word in context.params["without"] or ()]
    for word in words:
        check_choice("option for --without", word, list(by_flag))
    return typed | {by_flag[word] for word in words}


def _flag(option: Option) -> inspect.Parameter:
    kind: Any = option.kind
    kind = list[kind] if option.repeatable else kind
    help = option.help + " Repeatable." * option.repeatable
    declared = typer.Option(
        option.flag,
        metavar=option.metavar,
        help=help,
        show_default=bool(option.unset),
        parser=_number if option.exact else None,
    )
    annotation = Annotated[kind | None, declared]
    place = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, place, default=option.unset, annotation=annotation)


def _number(text: str) -> int | float:
    """Digits alone are an integer, however many they are."""
    return int(text) if text.strip().isdecimal() else float(text)
