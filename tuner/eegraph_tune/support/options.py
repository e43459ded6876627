"""Options, each declared once. Its flag, its keyword, its help and its type check all follow.

This module imports nothing heavy, since `--help` reads it.
"""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from eegraph_tune.errors import InputError

Values = Mapping[str, Any]
"""What the user chose for each option, by its keyword."""


@dataclass(frozen=True)
class Option:
    name: str
    """The keyword in Python."""
    kind: type
    help: str
    metavar: str | None = None
    default: Any = None
    spelling: str | None = None
    """The flag, where it is not the keyword with dashes."""
    repeatable: bool = False
    takes_objects: bool = False
    """In Python it takes more than `kind`, and the code that uses the value checks it."""
    exact: bool = False
    """It takes any real number, and keeps as an integer one that a float would round."""
    if_none: Any = None
    """What a keyword given as None stands for, where that is not the default."""

    @property
    def unset(self) -> Any:
        """The value when the user gives none."""
        return self.default

    @property
    def flag(self) -> str:
        return self.spelling or f"--{self.name.replace('_', '-')}"

    def plain(self, value: Any) -> Any:
        """The value as this option's plain kind."""
        made = plain(self.name, value, self.kind)
        rounded = self.exact and isinstance(value, numbers.Integral) and made != int(value)
        return int(value) if rounded else made

    def as_words(self, value: Any) -> list[str]:
        """The words that give this value on the command line. The default needs none."""
        if value in (None, self.default):
            return []
        if self.kind is bool:
            return [self.flag.split("/")[not value]]
        return [self.flag, str(value)]


DEVICE = (
    Option(
        "backend", str, "The engine; auto takes a GPU if there is one.", "auto|cuda|cpu", "auto"),
    Option("device", int, "The GPU, as CUDA numbers them.", "N", 0),
    Option("device_memory", str, "Use at most this much GPU memory, such as 8GB.", "SIZE",
        takes_objects=True),
    Option("memory", str, "Consider only device, zero-copy, staged, unified, hybrid or cpu.",
        "MODE", repeatable=True),
    Option("managed", bool, "Allow managed memory, and so the unified mode.", default=False),
    Option("oversubscribe", bool, "Allow more managed memory than is free. This can hang a GPU.",
        default=False),
)  # fmt: skip
"""Where to run."""
BUILDING = DEVICE[:3]
"""Where a graph may be built."""

ORDERS = ("degree", "community", "level")
"""The vertex orders. graph.bin stores one by its place here."""

ALGORITHM_NAMES = (
    "bfs, cc, pr, sssp, sswp, bc, coloring, mis, msf, spmv, apsp, friends, triangles or ppr"
)

ENDS = (
    Option("source_file", Path, "Answer each of these sources, listed an id a line.", "FILE",
        spelling="--sources"),
    Option("targets", Path, "Give only these vertices' values, listed an id a line.", "FILE",
        takes_objects=True),
    Option("skip_unknown", bool, "Pass over a listed id that is no vertex.", default=False),
)  # fmt: skip
"""The vertices that a search is asked about."""

STRICT = Option(
    "strict", bool, "Refuse a profile that does not suit this graph and device.", default=False
)

WITHOUT = Option(
    "without", str, "Set aside this option of the profile, such as max-depth.", "OPTION",
    repeatable=True,
)  # fmt: skip
"""The command line's way to give None."""

TUNE = Option(
    "tune", bool, "Race the likeliest configurations on this query, and keep the winner.",
    default=False,
)  # fmt: skip

SERVING = (
    Option("batch", int, "Answer at most this many waiting sources together; 64 by default."),
    Option("min_batch", int, "Answer fewer than this in turn. By default their times decide."),
    Option("max_wait", float, "The seconds that a queued request may wait for a fuller batch."),
    Option("lanes", int, "Run this many queries or batches side by side; 1 by default."),
    Option("share", float, "The part of the device that a lane may fill; 1 / lanes by default."),
    Option("sleep", bool, "Sleep while the GPU works, instead of spinning a core."),
    Option("max_queue", int, "Refuse a request when this many are waiting; 4096 by default."),
)
"""How a prepared graph serves concurrent callers."""

TUNING = (
    Option("algorithms", str, f"{ALGORITHM_NAMES}. The first five by default.", "NAME",
        spelling="--algorithm", repeatable=True),
    Option("objective", str, "What to minimise; edp is their product.", "time|energy|edp", "time"),
    Option(
        "max_slowdown", float, "Choose among those at most X times as slow as the fastest.", "X"),
    Option("queries", str, "Queries that share one setup; 1 by default. bfs=N sets one's own.",
        "N", repeatable=True, takes_objects=True),
    Option("sources", str, "A vertex to start from; seeded by default.", "ID", spelling="--source",
        repeatable=True, takes_objects=True),
    Option("together", bool, "Tune for asking all the sources at once; 1,024 seeded by default.",
        default=False),
    Option("configs", str, "Measure just this configuration, on the full graph.", "NAME",
        spelling="--config", repeatable=True),
    Option("sampler", str, "How to draw a sample; fire by default.", "fire|degree|thesis"),
    Option(
        "sample_fraction", float, "The share of vertices: 0.05, or 0.01 if too large to fit.", "F"),
    Option("samples", int, "Average over N samples.", "N", 1),
    Option("search", str,
        "exhaustive cuts none off and meters all; optuna explores the wide space.",
        "auto|exhaustive|optuna", "auto"),
    Option("budget", float, "Stop measuring a graph after this, with the best so far.", "SECONDS"),
    Option("validate", bool, "Race the likeliest on the full graph.", default=False),
    Option("validate_all", bool, "Race every candidate on the full graph.", default=False),
    Option("seed", int, "Seeds the sources and samples.", "N", 0),
    Option("fresh", bool, "Measure again what has been measured before.", default=False),
)  # fmt: skip
"""What to tune for, and how hard to look."""

SERVICE = (
    Option("rate", str, "Tune a service for R requests a second, or such as 5/min or 1/day.", "R",
        takes_objects=True),
    Option("max_latency", str, "The limit on its 99th percentile, such as 20ms.", "TIME",
        takes_objects=True),
    Option("price", str, "The price of energy, such as 0.15/kWh or 0.15EUR/kWh.", "PRICE",
        takes_objects=True),
    Option("carbon", float, "The grams of CO2 that a kWh emits.", "G"),
    Option("host_watts", float, "Assume that all cores draw W when busy, if RAPL is absent.", "W"),
)  # fmt: skip
"""The service that a graph is tuned for."""

INSTANT = (
    Option("instant", bool, "Run no trial: predict from the graph's traits alone.", default=False),
    Option("card", str, "Predict instantly for this card, with no need of a GPU.", "h100|h200",
        spelling="--for"),
)  # fmt: skip

_KINDS: dict[type, tuple[str, type]] = {
    bool: ("True or False", bool),
    int: ("an integer", numbers.Integral),
    float: ("a number", numbers.Real),
    str: ("a string", str),
}


def checked(keywords: Values, declared: Sequence[Option]) -> dict[str, Any]:
    """A Python caller's keywords as a value for each option. `None` stands for the default."""
    names = [option.name for option in declared]
    if unknown := sorted(keywords.keys() - names):
        near = get_close_matches(unknown[0], names, 1, 0.7)
        hint = f"; did you mean {near[0]!r}?" if near else ""
        raise InputError(f"unknown option {unknown[0]!r}{hint}")
    return {option.name: _value(option, keywords) for option in declared}


def _value(option: Option, keywords: Values) -> Any:
    if (value := keywords.get(option.name)) is None:
        explicit = option.name in keywords and option.if_none is not None
        return option.if_none if explicit else option.unset
    if option.repeatable:
        return (several if option.takes_objects else words)(option.name, value)
    return value if option.takes_objects else option.plain(value)


def plain(name: str, value: Any, kind: type) -> Any:
    """The value as a plain `kind`, which JSON can hold. A truth value is no number."""
    wanted, accepted = _KINDS[kind]
    if type(value).__module__ == "numpy" and type(value).__name__ == "bool":
        value = bool(value)
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{name} must be {wanted}, not {type(value).__name__}")
    try:
        return kind(value)
    except OverflowError:
        raise InputError(f"{name} is too large") from None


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


def check_choice(what: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise InputError(f"unknown {what} {given!r}; choose from {', '.join(choices)}")
