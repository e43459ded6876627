"""Reads a program file, which docs/reference/programs.md describes, and refuses any mistake."""

import math
import os
import re
import shutil
import tomllib
from pathlib import Path

import msgspec

from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.engines.program.program import (
    GIVEN,
    Program,
    ProgramFile,
    Setting,
    as_text,
    fill,
    placeholders,
)
from eegraph_tune.errors import InputError
from eegraph_tune.formats import registry

FILE_VERSION = 1
MOST_SETTINGS = 1000

_MOST_COMBINATIONS = 100_000
_MOST_BYTES = 1 << 20
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")


def read_program(path: Path) -> Program:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError("it is too large to be a program file")
        program = _parsed(path, content.decode("utf-8-sig"))
        for check in (_check_parameters, _check_exclusions, _check_command):
            check(program)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a program file: it is not TOML text") from error
    except ValueError as error:
        raise InputError(f"{path} is not a program file: {error}") from error
    return program


def _parsed(path: Path, text: str) -> Program:
    table = tomllib.loads(text)
    if isinstance(version := table.get("version"), int) and version > FILE_VERSION:
        raise InputError(f"it is of version {version}, which needs a newer eegraph-tune; upgrade")
    keys = msgspec.structs.asdict(msgspec.convert(table, ProgramFile))
    registry.named(keys["format"], writing=True)
    keys["format"] = keys["format"].lower()
    keys["algorithm"] = keys["algorithm"] and algorithm_named(keys["algorithm"]).name
    return Program(path=path, text=text, **keys)


def _check_parameters(program: Program) -> None:
    for name, values in program.parameters.items():
        if name in GIVEN or not _NAME.fullmatch(name):
            remedy = "use letters, digits, - and _, and neither graph nor source"
            raise InputError(f"a parameter cannot be called {name!r}; {remedy}")
        if len(set(values)) < len(values) or len(set(map(as_text, values))) < len(values):
            raise InputError(f"parameter {name!r} lists a value twice")
    if (count := math.prod(map(len, program.parameters.values()))) > _MOST_COMBINATIONS:
        most = f"the most before `exclude` is {_MOST_COMBINATIONS:,}"
        raise InputError(f"the parameters make {count:,} combinations; {most}")


def _check_exclusions(program: Program) -> None:
    for name, values in (pair for rule in program.exclusions for pair in rule.items()):
        if name not in program.parameters:
            raise InputError(f"`exclude` names {name!r}, which is not a parameter")
        if unlisted := [value for value in values if value not in program.parameters[name]]:
            raise InputError(f"`exclude` has {unlisted[0]!r}, which is not a value of {name!r}")
    if program.excludes({name: values[0] for name, values in program.parameters.items()}):
        raise InputError("a rule excludes the baseline; list first the values that may run")
    if (count := len(program.combinations)) > MOST_SETTINGS:
        raise InputError(f"the parameters make {count:,} settings; the most is {MOST_SETTINGS:,}")


def _check_command(program: Program) -> None:
    used = {name for word in program.command for name in placeholders(word)}
    if unknown := used - {*GIVEN, *program.parameters}:
        remedy = "write {{ for a plain brace"
        raise InputError(f"`command` has {{{min(unknown)}}}, which is not a parameter; {remedy}")
    if unused := {"graph", *program.parameters} - used:
        raise InputError(f"`command` never uses {{{min(unused)}}}")
    if set(placeholders(program.command[0])) & set(GIVEN):
        raise InputError("`command` must start with the executable")
    for name in {fill(program.command[0], Setting(one).texts) for one in program.combinations}:
        if os.sep in name and not shutil.which(program.folder / name):
            raise InputError(f"no executable {name!r} is found from {program.folder}")
        if os.sep not in name and not shutil.which(name):
            remedy = f"write ./{name} for one beside this file"
            raise InputError(f"no executable {name!r} is found on PATH; {remedy}")
