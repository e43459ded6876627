"""Turns declared options into flags, and has the flags that only commands share."""

import inspect
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.support.options import ALGORITHM_NAMES, Option

Command = TypeVar("Command", bound=Callable[..., None])

PARAMETERS = tuple(DECLARED.values())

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
