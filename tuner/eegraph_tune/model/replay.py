"""A trial runner that answers from a corpus, so that search and prediction run with no device."""

from dataclasses import replace

from eegraph_tune.measure.records import PHASES, Phase, PhaseName, Power, Shape, Trial
from eegraph_tune.measure.trial_runner import Allowance
from eegraph_tune.model.records import Energy, GraphTimings, Run, Window, parsed
from eegraph_tune.space.config import Config

BOUND_FACTOR = 2.0
"""A query that was recorded only as a lower bound is replayed as this multiple of the bound."""


class ReplayTrialRunner:
    """A configuration that the timings lack is replayed as its slowest, with its slowest setup.

    Only what `energy` holds can be metered. With `has_sensor` alone, windows yield nothing.
    """

    def __init__(
        self, timings: GraphTimings, energy: Energy | None = None, has_sensor: bool = False
    ):
        self.has_sensor = has_sensor or energy is not None
        self._timings, self._energy = timings, energy
        self._trials: dict[Config, Trial] = {}
        self._absent = Run(
            "cut-off",
            max(range(len(timings.setups)), key=timings.setups.__getitem__),
            max(run.seconds for run in timings.runs.values()),
        )

    def _run(self, config: Config) -> Run:
        return self._timings.by_config.get(config, self._absent)

    def trials(self) -> list[Trial]:
        return list(self._trials.values())

    def placement(self, config: Config) -> str:
        return str(self._run(config).placement)

    def time(self, config: Config, allowance: Allowance) -> None:
        if config in self._trials and self._trials[config].status != "cut-off":
            return
        timings, run = self._timings, self._run(config)
        setup, download = Phase(timings.setups[run.placement], None, 1), timings.download
        status, seconds = run.status, run.seconds
        if status == "cut-off":
            status, seconds = "ok", BOUND_FACTOR * seconds
        query, shape = Phase(seconds, None, max(1, run.repeats)), None
        if seconds > (deadline := allowance(setup.seconds)):
            status, query = "cut-off", Phase(deadline, None, 0)
        elif run.rounds is not None and run.peak_active is not None:
            shape = Shape(run.rounds, run.peak_active / timings.traits.vertices, None)
        phases = setup, query, None if download is None else Phase(download, None, 1)
        self._trials[config] = Trial(config, status, None, str(run.placement), *phases, shape)

    def retime(self, config: Config, phase: PhaseName, long: bool = True) -> None:
        """A recording has one figure a phase."""

    def meter(self, config: Config, phase: PhaseName, long: bool) -> None:
        trial, window = self._trials.get(config), self._window(config, phase)
        if not (trial and window and trial.status == "ok" and (known := trial.phase(phase))):
            return
        seconds = window.seconds if phase == "query" else known.seconds
        metered = Phase(seconds, None, 1, Power(window.watts, None, window.window_seconds))
        setup, query, download = (metered if n == phase else trial.phase(n) for n in PHASES)
        self._trials[config] = replace(trial, setup=setup, query=query, download=download)

    def _window(self, config: Config, phase: PhaseName) -> Window | None:
        """A setup with no window of its own borrows the power of the nearest that has one."""
        if self._energy is None:
            return None
        if phase != "setup":
            return (
                self._energy.queries.get(config.name) if phase == "query" else self._energy.download
            )
        setups = {parsed(name): window for name, window in self._energy.setups.items()}

        def distance(other: Config) -> tuple[bool, bool]:
            return self.placement(other) != self.placement(config), other.memory != config.memory

        return setups[min(setups, key=distance)] if setups else None

    def check(self, config: Config) -> None:
        """The recorder compared the answers."""

    def idle_watts(self) -> float | None:
        return None
