"""The data that comes with the package: `kernels`, `models` and `profiles`."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def folder(name: str) -> Path:
    """Inside the package once it is installed, and at the top of a checkout before."""
    installed = _PACKAGE / "data" / name
    return installed if installed.is_dir() else _PACKAGE.parents[1] / name
