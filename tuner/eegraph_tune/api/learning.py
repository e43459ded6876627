"""What a `PreparedGraph` does for `tune=True`. The tuner is imported only to write it up."""

from contextlib import suppress
from typing import Any

from eegraph_tune.errors import TuneError
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.placement import ResidentGraph


class Learning:
    def __init__(
        self, resident: ResidentGraph, name: str, reading: tuple[tuple[str, Any], ...]
    ) -> None:
        self._resident, self._name, self._reading = resident, name, reading
        self._last: Profile | None = None

    @property
    def leader(self) -> str:
        return self._resident.busiest_race()[0].leader.name

    def profile(self) -> Profile:
        from eegraph_tune.tune.learnt import learnt

        return self._last or learnt(self._resident, self._name, self._reading)

    def end(self) -> None:
        """A store that cannot be written is no reason to fail a job that has its answers."""
        from eegraph_tune.profiles.importing import keep_learnt

        with suppress(TuneError, OSError):
            self._last = self.profile()
            if self._last["live"]["settled"]:
                keep_learnt(self._last)
