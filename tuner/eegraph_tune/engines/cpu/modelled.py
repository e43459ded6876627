"""A digest of the source that runs the algorithms which the model learns, and of no other."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import xxhash

from eegraph_tune.algorithms.pr import DAMPING
from eegraph_tune.algorithms.registry import CORE

_HERE = Path(__file__).parent

_SAME_WORK = {"3c28111314c2779e": "d4e18979f31d43b0"}
"""A digest, and an earlier one whose source runs the same loops, so that its models still hold."""


@cache
def digest() -> str:
    texts = [path.read_text("utf-8") for path in files()]
    found = xxhash.xxh3_64_hexdigest(repr([DAMPING, *texts]).encode())
    return _SAME_WORK.get(found, found)


def files() -> list[Path]:
    """The engine, those algorithms' modules, and all of this package that they import."""
    waiting = {_HERE / "engine.py", *(_HERE / "algorithms" / f"{name}.py" for name in CORE)}
    found: set[Path] = set()
    while waiting:
        found |= waiting
        waiting = {imported for path in waiting for imported in _imported_by(path)} - found
    return sorted(found - {Path(__file__)})


def _imported_by(path: Path) -> Iterator[Path]:
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(__package__):
            module = _HERE.joinpath(*(node.module or "").removeprefix(__package__).split("."))
            named = [module, *(module / alias.name for alias in node.names)]
            yield from filter(Path.is_file, (stem.with_suffix(".py") for stem in named))
