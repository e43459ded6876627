"""Reads a profile file as plain data, and checks it against the schema. Runs no code from it."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

from eegraph_tune.errors import InputError
from eegraph_tune.support import shipped
from eegraph_tune.support.text import printable

Document = dict[str, Any]
"""A profile's JSON, or an object in it."""

_LONGEST_MESSAGE = 120


@cache
def schema() -> Document:
    return json.loads((shipped.folder("profiles") / "profile.schema.json").read_bytes())


def load(path: Path) -> Document:
    """A profile in which every key is there and of the right type."""
    from jsonschema import Draft202012Validator

    document = parse(path)
    fault = next(Draft202012Validator(schema()).iter_errors(document), None)
    if fault is None:
        return document
    place = fault.json_path.removeprefix("$").removeprefix(".")
    message = fault.message
    if len(message) > _LONGEST_MESSAGE:  # it quotes the whole of the wrong value
        message = f"{message[:40]} ... {message[-60:]}"
    raise InputError(f"{path} is damaged: {place}{': ' if place else ''}{printable(message)}")


def parse(path: Path) -> Document:
    """A JSON object that claims to be a profile of a version that we read."""
    try:
        document = json.loads(
            path.read_bytes(), parse_float=_finite, parse_int=_whole, parse_constant=_finite
        )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not a profile: line {error.lineno}: {error.msg}") from error
    except OverflowError as error:
        raise InputError(f"{path} is damaged: it holds the number {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a profile: it is not JSON text") from error
    version = document.get("schema_version") if isinstance(document, dict) else None
    if type(version) is not int:
        raise InputError(f"{path} is not a profile: it has no schema_version")
    if version > (known := schema()["properties"]["schema_version"]["const"]):
        raise InputError(
            f"{path} is a profile of version {version}, and this eegraph-tune reads up to "
            f"version {known}; upgrade it"
        )
    return document


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise OverflowError(text[:40])
    return value


def _whole(text: str) -> int:
    _finite(text)
    return int(text)
