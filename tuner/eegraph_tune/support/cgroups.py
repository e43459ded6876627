"""The limits that Linux's control groups set on this process, as SLURM and containers do.

A limit may stand on the process's own group or on any above it, in version 1 or version 2.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")

_MEMORY_FILES = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    2: ("memory.max", "memory.current", ""),
}
"""The limit, the usage, and the prefix of the statistics that include the groups below."""
_UNLIMITED = 1 << 62
"""Version 1 writes the lack of a limit as a number above this."""


def memory_left() -> int | None:
    """Bytes that the tightest limit still allows, or None if there is no limit."""
    left = []
    for version, group in _groups("memory"):
        limit_file, usage_file, prefix = _MEMORY_FILES[version]
        with suppress(OSError, ValueError):  # no such file, or "max"
            if (limit := int((group / limit_file).read_text())) < _UNLIMITED:
                left.append(max(0, limit - _held(group, usage_file, prefix)))
    return min(left, default=None)


def cpu_quota() -> float | None:
    """The cores' worth of time that the tightest quota allows, or None if there is no quota."""
    quotas = []
    for version, group in _groups("cpu"):
        files = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
            if quota > 0:
                quotas.append(quota / period)
    return min(quotas, default=None)


def _held(group: Path, usage_file: str, prefix: str) -> int:
    """The group's usage, less the page cache, which the kernel gives up before the limit bites."""
    try:
        usage = int((group / usage_file).read_text())
        stats = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    except OSError:
        return 0
    return usage - sum(int(stats.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))


def _groups(controller: str) -> Iterator[tuple[int, Path]]:
    """Each group's version and folder. In a container, only the topmost folder may exist."""
    try:
        lines = MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            version, top = (1, MOUNT / controller) if controllers else (2, MOUNT)
            own = PurePosixPath(name.lstrip("/"))
            yield from ((version, top / group) for group in (own, *own.parents))
