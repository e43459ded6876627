"""The interface through which a search measures, and one that averages over samples."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Protocol

from eegraph_tune.measure.records import PHASES, Phase, PhaseName, Power, Trial
from eegraph_tune.space.config import Config

Allowance = Callable[[float], float]
"""The seconds that a candidate's query may take, given the seconds that its setup took."""


def until(seconds: float) -> Allowance:
    """The same deadline whatever the setup took."""
    return lambda _: seconds


class TrialRunner(Protocol):
    """One algorithm on one graph. A repeated request costs nothing.

    A request that goes wrong raises nothing: it shows in the configuration's trial.
    """

    @property
    def has_sensor(self) -> bool: ...

    def trials(self) -> list[Trial]:
        """The present knowledge of every configuration that has been tried."""

    def placement(self, config: Config) -> str:
        """Equal for configurations that are cheap to try one after the other."""

    def time(self, config: Config, allowance: Allowance) -> None:
        """Verify and time a configuration. One that was cut off much sooner is tried again."""

    def retime(self, config: Config, phase: PhaseName, long: bool = True) -> None:
        """Time one phase of a working configuration with more care, briefly or at length."""

    def meter(self, config: Config, phase: PhaseName, long: bool) -> None:
        """Measure the power and time of one phase of a working configuration, in a window."""

    def check(self, config: Config) -> None:
        """Verify a working configuration on a small deep graph."""

    def idle_watts(self) -> float | None:
        """What the device draws when it does nothing."""


class Averaged:
    """Several samples as one graph. A configuration works only if it works on all of them."""

    def __init__(self, runners: Sequence[TrialRunner]) -> None:
        self._runners = runners

    @property
    def has_sensor(self) -> bool:
        return self._runners[0].has_sensor

    def trials(self) -> list[Trial]:
        by_config: dict[Config, list[Trial]] = {}
        for runner in self._runners:
            for trial in runner.trials():
                by_config.setdefault(trial.config, []).append(trial)
        return [_mean_trial(trials) for trials in by_config.values()]

    def placement(self, config: Config) -> str:
        return self._runners[0].placement(config)

    def time(self, config: Config, allowance: Allowance) -> None:
        for runner in self._runners:  # one sample alone must take this long to spoil the mean
            runner.time(config, lambda setup: allowance(setup) * len(self._runners))

    def retime(self, config: Config, phase: PhaseName, long: bool = True) -> None:
        for runner in self._runners:
            runner.retime(config, phase, long)

    def meter(self, config: Config, phase: PhaseName, long: bool) -> None:
        for runner in self._runners:
            runner.meter(config, phase, long)

    def check(self, config: Config) -> None:
        self._runners[0].check(config)

    def idle_watts(self) -> float | None:
        return self._runners[0].idle_watts()


def _mean_trial(trials: Sequence[Trial]) -> Trial:
    worst = max(trials, key=lambda trial: (trial.status != "ok", trial.status != "cut-off"))
    setup, query, download = (_mean_phase([t.phase(name) for t in trials]) for name in PHASES)
    placement = "+".join(dict.fromkeys(trial.placement or "" for trial in trials))
    return Trial(
        worst.config, worst.status, worst.reason, placement, setup, query, download, worst.shape
    )


def _mean_phase(found: Sequence[Phase | None]) -> Phase | None:
    phases = [phase for phase in found if phase]
    if len(phases) < len(found):
        return None
    seconds = [phase.seconds for phase in phases]
    powers = [phase.power for phase in phases if phase.power]
    power = None
    if len(powers) == len(phases):
        hosts = [one.host_watts for one in powers if one.host_watts is not None]
        power = Power(
            fmean([one.watts for one in powers], seconds),
            _mean_spread([one.spread for one in powers]),
            sum(one.window_seconds for one in powers),
            fmean(hosts, seconds) if len(hosts) == len(powers) else None,
        )
    spread = _mean_spread([phase.spread for phase in phases])
    return Phase(fmean(seconds), spread, min(phase.repeats for phase in phases), power)


def _mean_spread(spreads: Sequence[float | None]) -> float | None:
    known = [spread for spread in spreads if spread is not None]
    return math.hypot(*known) / len(known) if len(known) == len(spreads) else None
