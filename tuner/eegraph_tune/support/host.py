"""What this machine offers: cores, memory, and the folders that the product writes to."""

import os
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from eegraph_tune.support import cgroups

CPUINFO = Path("/proc/cpuinfo")

_APP = "eegraph-tune"
_cpu_quota = cache(cgroups.cpu_quota)


def cores() -> int:
    """The number of cores that this process may use, and that its quota lets it keep busy."""
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0))
    return max(1, min(allowed, int(_cpu_quota() or allowed)))


def available_memory() -> int | None:
    """Bytes of host memory that can be had without swapping, or None where that is unknown."""
    try:
        fields = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())
        available = int(fields["MemAvailable"].split()[0]) * 1024
    except (OSError, KeyError, ValueError):
        return None
    left = cgroups.memory_left()
    return available if left is None else min(available, max(1, left))


def child_environment() -> dict[str, str]:
    """For a Python child that must import what this process can. Imports ignore all but strings."""
    folders = (entry for entry in sys.path if isinstance(entry, str))
    return os.environ | {"PYTHONPATH": os.pathsep.join(folders)}


def data_folder() -> Path:
    """Where the store lives."""
    return Path(os.environ.get("EEGRAPH_TUNE_HOME") or platformdirs.user_data_dir(_APP))


def cache_folder() -> Path:
    """Where compiled kernels live. Deleting it costs only time."""
    return Path(os.environ.get("EEGRAPH_TUNE_CACHE") or platformdirs.user_cache_dir(_APP))


def on_host(data: Any) -> Any:
    """A CuPy array or sparse matrix as its NumPy or SciPy counterpart; anything else as it is."""
    kind = type(data)
    cupy_like = hasattr(kind, "__cuda_array_interface__") or hasattr(kind, "nnz")
    keyed = hasattr(kind, "keys")  # then `get` looks a key up
    return data.get() if cupy_like and hasattr(kind, "get") and not keyed else data


_PACKAGE = Path(__file__).parents[1]


def shipped_folder(name: str) -> Path:
    """`kernels`, `models` or `profiles`: in the installed package, or at the top of a checkout."""
    installed = _PACKAGE / "data" / name
    return installed if installed.is_dir() else _PACKAGE.parents[1] / name


def processor_name() -> str:
    """ARM's processors have no name there, or one for all, so their part numbers stand for it."""
    values: dict[str, list[str]] = {}
    with suppress(OSError):
        for line in CPUINFO.read_text().splitlines():
            key, _, value = line.partition(":")
            values.setdefault(key.strip(), []).append(value.strip())
    cores = zip(values.get("CPU implementer", ()), values.get("CPU part", ()), strict=False)
    if parts := sorted({f"{implementer}:{part}" for implementer, part in cores}):
        return f"ARM {' + '.join(parts)}"
    return values.get("model name", [""])[0] or platform.processor() or platform.machine()
