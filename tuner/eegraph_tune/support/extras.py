"""Imports the libraries that an ordinary install leaves out."""

from importlib import import_module
from typing import Any

from eegraph_tune.errors import InputError

_INSTALLED_BY = {
    "networkx": "'eegraph-tune[gml]'",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "python_calamine": "'eegraph-tune[excel]'",
    "zstandard": "'eegraph-tune[zstd]'",
}


def require(module: str, purpose: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError:
        library = module.partition(".")[0]
        advice = f"pip install {_INSTALLED_BY[library]}"
        raise InputError(f"{purpose} needs {library}: {advice}") from None
