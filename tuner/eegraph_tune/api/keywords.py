"""Makes a public function speak Python: its help and its messages name keywords, not flags."""

import inspect
import re
import sys
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.engines import current_device
from eegraph_tune.engines.config import AXES
from eegraph_tune.errors import InputError, TuneError, TuneWarning
from eegraph_tune.formats.registry import FORMATS
from eegraph_tune.support import options, progress
from eegraph_tune.support.options import Option
from eegraph_tune.support.progress_bars import ProgressBars
from eegraph_tune.support.reading_options import DUPLICATES, READING

Function = TypeVar("Function", bound=Callable[..., Any])
Progress = bool | Callable[[str, int, int | None], object]

PROGRESS = Option(
    "progress",
    bool,
    "True draws bars on a terminal or in a notebook. A function is called instead with a step's "
    "description, the units that are done, and their total or None.",
    default=False,
)

_OF_RUN = (
    Option("candidates", str, "", "NAME", spelling="--candidate"),
    *(Option(name, str, "") for name in ("profile", "config", "source", "sources", "algorithm")),
    *(Option(name, str, "") for name in ("vector", "targets", "unreached")),
)
_CHOICES = {
    "format": [one.name for one in FORMATS],
    "duplicates": DUPLICATES,
    "memory": AXES["memory"],
}
_PIECE = re.compile(
    r"`[^`]*`|(?<!\w)'[^']*'|(?<!\w)\"[^\"]*\"|"  # a command, or the user's own text
    r"(?<![^\s(])(?P<flag>--[a-z][a-z-]*)(?![\w/=]|\.\w)"
    r"(?P<rest> (?!--|[`\"])(?P<word>'[^']*'|[^\s;]*[^\s;,.)]))?"
)


def _by_flag(*declared: Option) -> dict[str, tuple[Option, bool]]:
    """With whether the flag turns its option on."""
    return {
        flag: (option, not place)
        for option in declared
        for place, flag in enumerate(option.flag.split("/"))
    }


_SHARED = (*READING, *options.DEVICE, *DECLARED.values(), *options.ENDS, options.STRICT)
_TUNING_FLAGS = _by_flag(*_SHARED, *_OF_RUN, *options.TUNING, *options.SERVICE, *options.INSTANT)
_RUNNING_FLAGS = _by_flag(*_SHARED, *_OF_RUN, options.TUNE)


def in_keywords(text: str, tuning: bool = False) -> str:
    """`pass --format edges` becomes `pass format="edges"`. `recommend` has keywords of its own."""
    flags = _TUNING_FLAGS if tuning else _RUNNING_FLAGS

    def spelt(found: re.Match[str]) -> str:
        if found["flag"] == options.WITHOUT.flag and found["word"]:
            return f"{found['word'].replace('-', '_')}=None"
        if found["flag"] not in flags:
            return found[0]
        option, on = flags[found["flag"]]
        if option.kind is not bool and (value := _value(option, found["word"] or "")):
            return f"{option.name}={value}"
        name = f"{option.name}={on}" if option.kind is bool else f"`{option.name}`"
        return name + (found["rest"] or "")

    return _PIECE.sub(spelt, text) if "--" in text else text


def _value(option: Option, word: str) -> str | None:
    """The word after a flag as Python, or None if it is only the next word of the sentence."""
    if re.fullmatch(r"[A-Z]*", word):
        return word
    if option.kind in (int, float):
        return word if re.fullmatch(r"\d[\d.e+-]*", word) else None
    choices = _CHOICES.get(option.name) or (option.metavar or "").split("|")
    listed = option.name == "columns" and "," in word
    return repr(word.strip("'")) if listed or word.partition(":")[0] in choices else None


def public(*declared: Option, tuning: bool = False) -> Callable[[Function], Function]:
    """Lists these keywords in a function's docstring, and words its errors for Python.

    The function leaves the thread's current GPU as it was.
    """

    def decorate(function: Function) -> Function:
        @wraps(function)
        def call(*args: Any, **keywords: Any) -> Any:
            try:
                with current_device.Preserved():
                    return function(*args, **keywords)
            except TuneError as error:
                error.args = (in_keywords(str(error), tuning),)
                raise

        @wraps(function)
        async def await_call(*args: Any, **keywords: Any) -> Any:
            try:
                return await function(*args, **keywords)
            except TuneError as error:
                error.args = (in_keywords(str(error), tuning),)
                raise

        made = await_call if inspect.iscoroutinefunction(function) else call
        made.__doc__ = "\n".join((inspect.getdoc(function) or "", *_listed(declared, tuning)))
        return cast(Function, made)

    return decorate


def _listed(declared: Iterable[Option], tuning: bool) -> Iterator[str]:
    yield "\nKeywords:"
    for option in declared:
        text, metavar = in_keywords(option.help, tuning), option.metavar or ""
        text += f" One of {metavar.replace('|', ', ')}." * ("|" in metavar)
        letter = f" ({metavar})" * (len(metavar) == 1)  # as the help calls it
        default = "" if option.unset is None else f"={option.unset!r}"
        line = f"{option.name}{default}{letter}: {text}"
        yield textwrap.fill(line, 96, initial_indent=" " * 2, subsequent_indent=" " * 6)


def showing(wanted: Progress) -> AbstractContextManager[None]:
    """By the `progress` keyword."""
    if callable(wanted):
        return progress.shown_by(_Callback(wanted))
    if not isinstance(wanted, bool | None):
        raise InputError(f"progress must be True, False or a function, not {type(wanted).__name__}")
    return progress.shown_by(ProgressBars().step) if wanted else nullcontext()


@dataclass(frozen=True, eq=False)
class _Callback:
    """A display that calls the user's function."""

    report: Callable[[str, int, int | None], object]

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        done, lock = 0, threading.Lock()

        def advance(units: int) -> None:
            nonlocal done
            with lock, progress.reporting(self):
                done += units
                self.report(description, done, total)

        advance(0)
        yield advance


def warn(remarks: Iterable[str], tuning: bool = False) -> None:
    """Raise each remark as a TuneWarning, at the line outside this package that led to it."""
    for text in remarks:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("eegraph_tune."):
            level, frame = level + 1, frame.f_back
        warnings.warn(in_keywords(text, tuning), TuneWarning, level)


Candidates = Mapping[str, Callable[[Any], Callable[[Any], Any]]] | None


def functions_of(candidates: Candidates) -> dict[str, Any]:
    if not isinstance(candidates, Mapping | None):
        raise InputError("candidates maps names to functions, as in {'mine': set_up}")
    return dict(candidates or {})
