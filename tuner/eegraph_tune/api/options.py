"""The keywords that every entry point takes, and the check of what Python callers pass."""

import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from eegraph_tune.algorithms import parameters
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.tune.request import engine_options


class Options(TypedDict, total=False):
    """How to read the graph, where to run, and what to compute. `None` is the default."""

    format: str | None
    columns: str | Sequence[str] | None
    weight: str | None
    directed: bool | None
    drop_loops: bool | None
    random_weights: int | None
    backend: str | None
    device: int | None
    device_memory: int | str | None
    memory: str | Sequence[str] | None
    managed: bool | None
    oversubscribe: bool | None
    tolerance: float | None
    iterations: int | None
    pivots: int | None
    top: int | None


_KINDS: dict[type, tuple[str, Any]] = {
    bool: ("True or False", bool | np.bool_),
    int: ("an integer", numbers.Integral),
    float: ("a number", numbers.Real),
    str: ("a string", str),
}


def plain(name: str, value: object, kind: type) -> Any:
    """The value as a plain `kind`, which JSON can hold. A truth value is no number."""
    wanted, accepted = _KINDS[kind]
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{name} must be {wanted}, not {type(value).__name__}")
    try:
        return kind(value)
    except OverflowError:
        raise InputError(f"{name} is too large") from None


def optional(name: str, value: object, kind: type) -> Any:
    return None if value is None else plain(name, value, kind)


def several(name: str, value: object) -> tuple[Any, ...]:
    """A repeatable option's values. One string stands for itself."""
    if value is None or isinstance(value, str):
        return () if value is None else (value,)
    if not isinstance(value, Iterable) or getattr(value, "ndim", 1) != 1:
        raise InputError(f"{name} must be a list, not {type(value).__name__}")
    return tuple(value)


def words(name: str, value: object) -> tuple[str, ...]:
    return tuple(plain(f"each of {name}", word, str) for word in several(name, value))


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {type(value).__name__}")
    try:
        if b"\0" not in os.fsencode(value):
            return Path(os.fsdecode(value))
    except UnicodeError:
        pass
    raise InputError(f"no file can have the name {os.fspath(value)!a}")


class Settings:
    """`Options` whose names and types have been checked. `others` are the caller's own keywords."""

    def __init__(self, options: Mapping[str, object], others: Sequence[str] = ()) -> None:
        if unknown := sorted(
            options.keys() - Options.__optional_keys__ - parameters.DECLARED.keys()
        ):
            near = get_close_matches(unknown[0], [*Options.__optional_keys__, *others], 1, 0.7)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise InputError(f"unknown option {unknown[0]!r}{hint}")

        def given(name: str, kind: type) -> Any:
            return optional(name, options.get(name), kind)

        columns, size = options.get("columns"), options.get("device_memory")
        self.format: str | None = given("format", str)
        self.columns = columns if isinstance(columns, str) else several("columns", columns)
        self.weight: str | None = given("weight", str)
        self.directed: bool | None = given("directed", bool)
        self.drop_loops = bool(given("drop_loops", bool))
        self.weight_seed: int | None = given("random_weights", int)
        self.backend: str = "auto" if options.get("backend") is None else given("backend", str)
        self.modes = words("memory", options.get("memory"))
        self.tolerance: float | None = given("tolerance", float)
        self.iterations: int | None = given("iterations", int)
        self.parameters = parameters.given(**{key: given(key, int) for key in parameters.DECLARED})
        if size is not None and not isinstance(size, str):
            size = str(given("device_memory", int))
        opt_ins = bool(given("managed", bool)), bool(given("oversubscribe", bool))
        self._device = (given("device", int) or 0, size, *opt_ins)

    def engine(self, backend: str) -> EngineOptions:
        return engine_options(backend, *self._device)


@contextmanager
def own_errors() -> Iterator[None]:
    """What the machine refuses becomes one of our errors, as it does on the command line."""
    try:
        yield
    except MemoryError as error:
        raise TuneError("this machine ran out of memory") from error
    except OSError as error:
        raise TuneError(str(error)) from error
