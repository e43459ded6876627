"""The backends that a user can name, and what the rest of the package may know of each."""

from dataclasses import dataclass

from eegraph_tune.support import host


@dataclass(frozen=True)
class Backend:
    """Its package under `engines` has a `space` module, and an `opening` one."""

    on_gpu: bool
    sources_at_once: int
    """The sources that fill the device, however they are answered."""
    arc_seconds: dict[str, float]
    """Roughly, for each arc: a `setup` with one query, the same where the arcs stay on the `host`,
    and a search among many, by `levels` or by `weights`."""
    by_core: bool = False
    """Those figures are for each of the host's cores."""

    @property
    def widest_batch(self) -> int:
        return self.sources_at_once * self._units

    def seconds_an_arc(self, job: str) -> float:
        return self.arc_seconds[job] / self._units

    @property
    def _units(self) -> int:
        return host.cores() if self.by_core else 1


BACKENDS = {
    "cuda": Backend(True, 1024, {"setup": 1e-10, "host": 4e-9, "levels": 1e-13, "weights": 3e-12}),
    "cpu": Backend(False, 64, {"setup": 2e-8, "levels": 1e-9, "weights": 2e-8}, by_core=True),
}
GPU, CPU = BACKENDS
"""The backends between which `auto` chooses."""
