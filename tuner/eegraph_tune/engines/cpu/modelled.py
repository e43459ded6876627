"""A digest of the loops that run the algorithms which the model learns, and of no others."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.support.work_digest import work_digest

_HERE = Path(__file__).parent

_PLUMBING = (_HERE / "compiler.py", _HERE / "schedules" / "base.py")


@cache
def digest() -> str:
    return work_digest((), files())


def files() -> list[Path]:
    """Those algorithms' modules, and all of this package that they import."""
    waiting = {_HERE / "algorithms" / f"{name}.py" for name in CORE}
    found: set[Path] = set()
    while waiting:
        found |= waiting
        waiting = {imported for path in waiting for imported in _imported_by(path)} - found
    return sorted(found - {*_PLUMBING})


def _imported_by(path: Path) -> Iterator[Path]:
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(__package__):
            module = _HERE.joinpath(*(node.module or "").removeprefix(__package__).split("."))
            named = [module, *(module / alias.name for alias in node.names)]
            yield from filter(Path.is_file, (stem.with_suffix(".py") for stem in named))
