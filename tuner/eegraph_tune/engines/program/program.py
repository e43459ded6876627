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
from typing import Any

import xxhash

from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import InputError
from eegraph_tune.support.files import file_digest

Value = str | int | float | bool
Exclusion = dict[str, list[Value]]
"""Rules out a setting in which each of these parameters has one of the listed values."""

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


@dataclass(frozen=True)
class AnswerCheck:
    pattern: re.Pattern[str]
    tolerance: float | None
    """The share by which two numbers may differ. With None, answers are compared as text."""

    def agrees(self, answer: str, expected: str) -> bool:
        if answer == expected or self.tolerance is None:
            return answer == expected
        try:
            return math.isclose(float(answer), float(expected), rel_tol=self.tolerance)
        except ValueError:
            return False


@dataclass(frozen=True)
class Program:
    path: Path
    text: str
    command: list[str]
    parameters: dict[str, list[Value]]
    format: str
    time_limit: float
    pattern: re.Pattern[str] | None
    unit: str | None
    answer: AnswerCheck | None
    exclusions: list[Exclusion]
    algorithm: str | None = None
    """What it computes. The built-in configurations of that algorithm then race it."""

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
        return [one for one in every if not any(excludes(r, dict(one)) for r in self.exclusions)]

    @property
    def takes_source(self) -> bool:
        return any("source" in placeholders(word) for word in self.command)

    @property
    def on_answers(self) -> str:
        """How far its answers are checked, to follow "its"."""
        if self.answer:
            return "answers are checked only against the baseline's"
        return "answers are not verified; `answer.pattern` in the program file would check them"

    def arguments(self, setting: Setting, graph: str, source: str) -> list[str]:
        """The command, filled in one pass, so that a value is never read as a placeholder.

        An argument that an empty value leaves empty is dropped, which makes a flag optional.
        """
        texts = setting.texts | {"graph": graph, "source": source}
        filled = [(word, _fill(word, texts)) for word in self.command]
        return [text for word, text in filled if text or not word]

    def describe(self) -> dict[str, Any]:
        """A profile's `program`."""
        return {
            "file": str(self.path),
            "command": self.command,
            "parameters": self.parameters,
            "format": self.format,
            "time_limit_seconds": self.time_limit,
            "time_pattern": self.pattern.pattern if self.pattern else None,
            "time_unit": self.unit,
            "answer_pattern": self.answer.pattern.pattern if self.answer else None,
            "answer_tolerance": self.answer.tolerance if self.answer else None,
            "exclude": self.exclusions,
        }

    def check_executables(self) -> None:
        for name in {_fill(self.command[0], Setting(one).texts) for one in self.combinations}:
            if not shutil.which(self.folder / name if os.sep in name else name):
                place = f"from {self.folder}" if os.sep in name else "on PATH"
                if os.sep not in name and _is_file(self.folder / name):
                    place += f"; write ./{name} for the one beside this file"
                raise InputError(f"{self.path}: no executable {name!r} is found {place}")

    def digest(self) -> str:
        """Of the program file, and of each file or command that an argument names.

        An interpreter says little of a program, so the script after it has to count too.
        """
        words = {word for one in self.combinations for word in self.arguments(Setting(one), "", "")}
        parts = [self.text, str(self.folder)]
        parts += (file_digest(path) or "" for word in sorted(words) for path in self._named(word))
        return xxhash.xxh3_64_hexdigest(os.fsencode("\0".join(parts)))

    def _named(self, word: str) -> Iterator[Path]:
        if _is_file(self.folder / word):
            yield self.folder / word
        if os.sep not in word and (command := shutil.which(word)):
            yield Path(command)


def excludes(rule: Exclusion, values: Mapping[str, Value]) -> bool:
    return all(values[name] in listed for name, listed in rule.items())


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def placeholders(word: str) -> list[str]:
    return [found[1] for found in _BRACES.finditer(word) if found[1] is not None]


def _fill(word: str, texts: Mapping[str, str]) -> str:
    return _BRACES.sub(lambda found: found[0][0] if found[1] is None else texts[found[1]], word)


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)
