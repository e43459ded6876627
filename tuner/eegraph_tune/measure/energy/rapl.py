"""The energy of the CPU packages and their memory, from Linux's powercap files."""

from pathlib import Path

from eegraph_tune.measure.energy.window import SensorError

POWERCAP = Path("/sys/class/powercap")


class Rapl:
    """Raises SensorError where the counters are absent or unreadable."""

    name = "rapl"
    stepped = False

    def __init__(self) -> None:
        # `psys` contains the packages, `core` and `uncore` are parts of one, and the
        # `intel-rapl-mmio` zones repeat the others.
        self._zones: list[Path] = []
        for zone in sorted(POWERCAP.glob("intel-rapl:*")):
            counts = _text(zone / "name").startswith(("package", "dram"))
            if counts and not any(_mirrors(zone, other) for other in self._zones):
                self._zones.append(zone)
        if not self._zones:
            raise SensorError(f"this machine has no RAPL counters under {POWERCAP}")
        self._ranges = [int(_text(zone / "max_energy_range_uj")) for zone in self._zones]
        self._last = self._counts()
        self._microjoules = 0

    def joules(self) -> float:
        counts = self._counts()
        for now, before, wrap in zip(counts, self._last, self._ranges, strict=True):
            self._microjoules += now - before + (wrap if now < before else 0)
        self._last = counts
        return self._microjoules / 1e6

    def _counts(self) -> list[int]:
        return [int(_text(zone / "energy_uj")) for zone in self._zones]


def _mirrors(zone: Path, other: Path) -> bool:
    """Whether two dies of a package show one counter, as AMD's do. Intel's have one each."""
    (package, die, _), name = _text(zone / "name").partition("-die-"), _text(other / "name")
    if not (die and name.startswith(package + die)):
        return False
    before, between, after = (int(_text(one / "energy_uj")) for one in (other, zone, other))
    return before <= between <= after


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except PermissionError as error:
        raise SensorError(f"only root may read {path}; ask for read access to it") from error
    except OSError as error:
        raise SensorError(f"cannot read {path}: {error.strerror}") from error
