"""A user's program: its command, and the settings to try."""

import math
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import xxhash
from msgspec import Meta, Struct

from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.support.files import file_digest

Argument = Annotated[str, Meta(pattern=r"^[^\x00]*$")]
Value = Argument | int | Annotated[float, Meta(ge=-1e300, le=1e300)] | bool
Values = Annotated[list[Value], Meta(min_length=1)]

GIVEN = ("graph", "source")
"""The placeholders that the tuner fills."""
UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


@dataclass(frozen=True)
class Setting(Candidate):
    """A value for each parameter."""

    values: tuple[tuple[str, Value], ...]
    digest: str = field(default="", compare=False)
    overrun_seconds: float = field(default=0.0, compare=False)
    has_setup = False

    @property
    def texts(self) -> dict[str, str]:
        return {key: as_text(value) for key, value in self.values}

    @property
    def name(self) -> str:
        return " ".join(f"{k}={shlex.quote(text)}" for k, text in self.texts.items()) or "default"

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "parameters": dict(self.values)}


class Capture(Struct, frozen=True, forbid_unknown_fields=True):
    """A figure to find in the program's output."""

    pattern: str

    def __post_init__(self) -> None:
        try:
            groups = re.compile(self.pattern).groups
        except (re.error, OverflowError) as error:
            raise ValueError(f"`pattern` is not a regular expression: {error}") from error
        if groups != 1:
            raise ValueError("`pattern` must have exactly one group")


class Timing(Capture, frozen=True):
    unit: Literal["s", "ms", "us", "ns"]


class AnswerCheck(Capture, frozen=True):
    tolerance: Annotated[float, Meta(ge=0, lt=1)] | None = None
    """The share by which two numbers may differ. With None, answers are compared as text."""

    def agrees(self, answer: str, expected: str) -> bool:
        if answer == expected or self.tolerance is None:
            return answer == expected
        try:
            return math.isclose(float(answer), float(expected), rel_tol=self.tolerance)
        except ValueError:
            return False


class ProgramFile(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """The keys that docs/reference/programs.md describes."""

    version: Annotated[int, Meta(ge=1)]
    command: Annotated[list[Argument], Meta(min_length=1)]
    format: str
    time_limit: Annotated[float, Meta(gt=0, lt=1e9)] = 600.0
    parameters: dict[str, Values] = {}
    exclude: list[Annotated[dict[str, Value | Values], Meta(min_length=1)]] = []
    time: Timing | None = None
    answer: AnswerCheck | None = None
    algorithm: str | None = None
    """What it computes. The built-in configurations of that algorithm then race it."""


class Program(ProgramFile, kw_only=True, frozen=True, dict=True):
    path: Path
    text: str

    @cached_property
    def folder(self) -> Path:
        """Where the program runs."""
        return self.path.absolute().parent

    @cached_property
    def settings(self) -> list[Setting]:
        """Every combination that is not excluded. The first values make the first: the baseline."""
        digest = self.digest()
        return [Setting(values, digest, 2 * self.time_limit) for values in self.combinations]

    @cached_property
    def combinations(self) -> list[tuple[tuple[str, Value], ...]]:
        combinations = product(*self.parameters.values())
        every = (tuple(zip(self.parameters, one, strict=True)) for one in combinations)
        return [one for one in every if not self.excludes(dict(one))]

    @cached_property
    def exclusions(self) -> list[dict[str, list[Value]]]:
        """The rules of `exclude`, with a list of values for each parameter."""
        return [
            {name: one if isinstance(one, list) else [one] for name, one in rule.items()}
            for rule in self.exclude
        ]

    def excludes(self, values: Mapping[str, Value]) -> bool:
        return any(all(values[name] in rule[name] for name in rule) for rule in self.exclusions)

    @property
    def takes_source(self) -> bool:
        return any("source" in placeholders(word) for word in self.command)

    def arguments(self, setting: Setting, graph: str, source: str) -> list[str]:
        """The command, filled in one pass, so that a value is never read as a placeholder.

        An argument that an empty value leaves empty is dropped, which makes a flag optional.
        """
        texts = setting.texts | {"graph": graph, "source": source}
        filled = [(word, fill(word, texts)) for word in self.command]
        return [text for word, text in filled if text or not word]

    def describe(self) -> dict[str, Any]:
        """A profile's `program`."""
        return {
            "file": str(self.path),
            "command": self.command,
            "parameters": self.parameters,
            "format": self.format,
            "time_limit_seconds": self.time_limit,
            "time_pattern": self.time and self.time.pattern,
            "time_unit": self.time and self.time.unit,
            "answer_pattern": self.answer and self.answer.pattern,
            "answer_tolerance": self.answer and self.answer.tolerance,
            "exclude": self.exclusions,
        }

    def digest(self) -> str:
        """A hash of the program file, and of each file or command that an argument names.

        An interpreter says little of a program, so the script after it has to count too.
        """
        words = {word for one in self.combinations for word in self.arguments(Setting(one), "", "")}
        parts = [self.text, str(self.folder)]
        parts += (file_digest(path) or "" for word in sorted(words) for path in self._named(word))
        return xxhash.xxh3_64_hexdigest(os.fsencode("\0".join(parts)))

    def _named(self, word: str) -> Iterator[Path]:
        if os.path.isfile(self.folder / word):  # noqa: PTH113 (Path raises for a long word)
            yield self.folder / word
        if os.sep not in word and (command := shutil.which(word)):
            yield Path(command)


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def placeholders(word: str) -> list[str]:
    return [found[1] for found in _BRACES.finditer(word) if found[1] is not None]


def fill(word: str, texts: Mapping[str, str]) -> str:
    return _BRACES.sub(lambda found: found[0][0] if found[1] is None else texts[found[1]], word)
