"""Reads a program file, which docs/reference/programs.md describes, and refuses any mistake."""

import math
import re
import tomllib
from pathlib import Path
from typing import Any

from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.engines.program.program import (
    GIVEN,
    UNITS,
    AnswerCheck,
    Exclusion,
    Program,
    Value,
    as_text,
    excludes,
    placeholders,
)
from eegraph_tune.errors import InputError
from eegraph_tune.formats import registry

FILE_VERSION = 1
MOST_SETTINGS = 1000

_MOST_COMBINATIONS = 100_000
_MOST_BYTES = 1 << 20
_DEFAULT_TIME_LIMIT = 600
_KEYS = (
    "version",
    "command",
    "format",
    "time_limit",
    "parameters",
    "exclude",
    "time",
    "answer",
    "algorithm",
)
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")


def read_program(path: Path) -> Program:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        if len(content) > _MOST_BYTES:
            raise InputError("it is too large to be a program file")
        text = content.decode("utf-8-sig")
        program = _program(path, text, tomllib.loads(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a program file: it is not TOML text") from error
    except ValueError as error:
        raise InputError(f"{path} is not a program file: {error}") from error
    program.check_executables()
    return program


def _program(path: Path, text: str, table: dict[str, Any]) -> Program:
    version = table.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"a program file starts with `version = {FILE_VERSION}`")
    if version > FILE_VERSION:
        raise InputError(
            f"it is of version {version}, and this eegraph-tune reads up to {FILE_VERSION}; "
            "upgrade it"
        )
    _check_keys(table, _KEYS)
    parameters = _parameters(table.get("parameters", {}))
    command = _command(table.get("command"), parameters)
    format = table.get("format")
    if not isinstance(format, str):
        raise InputError('`format` must name the format that the program reads, such as "mtx"')
    registry.named(format, writing=True)
    limit = table.get("time_limit", _DEFAULT_TIME_LIMIT)
    if type(limit) not in (int, float) or not 0 < limit < 1e9:
        raise InputError("`time_limit` must be a number of seconds above 0")
    pattern, unit = _time(table["time"]) if "time" in table else (None, None)
    answer = _answer(table["answer"]) if "answer" in table else None
    rules = _exclusions(table.get("exclude", []), parameters)
    algorithm = algorithm_named(str(table["algorithm"])).name if "algorithm" in table else None
    how = command, parameters, format.lower(), float(limit)
    program = Program(path, text, *how, pattern, unit, answer, rules, algorithm)
    _check_count(program)
    return program


def _check_count(program: Program) -> None:
    count = math.prod(map(len, program.parameters.values()))
    if program.exclusions:
        if count > _MOST_COMBINATIONS:
            most = f"the most before `exclude` is {_MOST_COMBINATIONS:,}"
            raise InputError(f"the parameters make {count:,} combinations; {most}")
        count = len(program.combinations)
    if count > MOST_SETTINGS:
        raise InputError(f"the parameters make {count:,} settings; the most is {MOST_SETTINGS:,}")


def _check_keys(table: dict[str, Any], known: tuple[str, ...], prefix: str = "") -> None:
    for key in table:
        if key not in known:
            raise InputError(f"unknown key {prefix + key!r}; choose from {', '.join(known)}")


def _parameters(table: Any) -> dict[str, list[Value]]:
    if not isinstance(table, dict):
        raise InputError("`parameters` must be a table, with a list of values for each name")
    for name, values in table.items():
        if name in GIVEN or not _NAME.fullmatch(name):
            raise InputError(
                f"a parameter cannot be called {name!r}; use letters, digits, - and _, "
                "and neither graph nor source"
            )
        if not isinstance(values, list) or not values or not all(map(_is_value, values)):
            raise InputError(
                f"parameter {name!r} must be a list of one or more strings, numbers or booleans"
            )
        if len(set(values)) < len(values) or len(set(map(as_text, values))) < len(values):
            raise InputError(f"parameter {name!r} lists a value twice")
    return table


def _exclusions(tables: Any, parameters: dict[str, list[Value]]) -> list[Exclusion]:
    if not isinstance(tables, list) or not all(isinstance(one, dict) and one for one in tables):
        raise InputError("each `[[exclude]]` must give a value, or a list, for some parameters")
    baseline, rules = {name: values[0] for name, values in parameters.items()}, []
    for number, table in enumerate(tables, 1):
        rule = {name: one if isinstance(one, list) else [one] for name, one in table.items()}
        where = f"rule {number} of `exclude`"
        for name, values in rule.items():
            if name not in parameters:
                raise InputError(f"{where} names {name!r}, which is not a parameter")
            if not values:
                raise InputError(f"{where} lists no value for {name!r}")
            for value in values:
                if value not in parameters[name]:
                    raise InputError(f"{where} has {value!r}, which is not a value of {name!r}")
        if excludes(rule, baseline):
            raise InputError(f"{where} excludes the baseline; list first the values that may run")
        rules.append(rule)
    return rules


def _is_value(value: Any) -> bool:
    if isinstance(value, str):
        return "\0" not in value
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _command(words: Any, parameters: dict[str, list[Value]]) -> list[str]:
    listed = isinstance(words, list) and all(isinstance(w, str) and _is_value(w) for w in words)
    if not listed or not words:
        raise InputError(
            '`command` must be a list of strings, such as ["./bfs", "{graph}"]: no shell splits it'
        )
    used = [name for word in words for name in placeholders(word)]
    for name in used:
        if name not in GIVEN and name not in parameters:
            raise InputError(
                f"`command` has {{{name}}}, which is not a parameter; write {{{{ for a plain brace"
            )
    for name in ("graph", *parameters):
        if name not in used:
            raise InputError(f"`command` never uses {{{name}}}")
    if set(placeholders(words[0])) & set(GIVEN):
        raise InputError("`command` must start with the executable")
    return words


def _time(table: Any) -> tuple[re.Pattern[str], str]:
    if not isinstance(table, dict) or not isinstance(table.get("pattern"), str):
        raise InputError("`time` must be a table with a `pattern` and a `unit`")
    _check_keys(table, ("pattern", "unit"), "time.")
    if table.get("unit") not in tuple(UNITS):
        raise InputError(f"`time.unit` must be one of {', '.join(UNITS)}")
    return _pattern(table["pattern"], "time.pattern", "number"), table["unit"]


def _answer(table: Any) -> AnswerCheck:
    if not isinstance(table, dict) or not isinstance(table.get("pattern"), str):
        raise InputError("`answer` must be a table with a `pattern`")
    _check_keys(table, ("pattern", "tolerance"), "answer.")
    tolerance = table.get("tolerance")
    if tolerance is not None and (type(tolerance) not in (int, float) or not 0 <= tolerance < 1):
        raise InputError("`answer.tolerance` must be a share from 0 to below 1, such as 1e-6")
    return AnswerCheck(_pattern(table["pattern"], "answer.pattern", "answer"), tolerance)


def _pattern(text: str, key: str, sought: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text)
    except (re.error, OverflowError) as error:
        raise InputError(f"`{key}` is not a regular expression: {error}") from error
    if pattern.groups != 1:
        raise InputError(f"`{key}` must have exactly one group, around the {sought}")
    return pattern
