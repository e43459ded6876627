"""A digest of the work that this engine's loops do, which is what the model learns."""

from functools import cache
from pathlib import Path

from eegraph_tune.support.work_digest import work_digest

_HERE = Path(__file__).parent

_PLUMBING = ("compiler", "engine", "kernels", "modelled", "base", "runner", "__init__")


@cache
def digest() -> str:
    return work_digest((), sorted(p for p in _HERE.rglob("*.py") if p.stem not in _PLUMBING))
