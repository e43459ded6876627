"""The interface through which a race measures, and one that averages over samples."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Protocol

from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure.records import PHASES, Phase, PhaseName, Power, Trial

Allowance = Callable[[float], float]
"""The seconds that a candidate's query may take, given the seconds that its setup took."""


def until(seconds: float) -> Allowance:
    """The same deadline whatever the setup took."""
    return lambda _: seconds


class Trials(Protocol):
    """One problem's trials on one graph. A repeated request costs nothing.

    A request that goes wrong raises nothing: it shows in the candidate's trial.
    """

    @property
    def has_sensor(self) -> bool: ...

    def trial(self, candidate: Candidate) -> Trial | None:
        """All that is known of a candidate. None until it has been tried."""

    def placement(self, candidate: Candidate) -> str:
        """Equal for candidates that are cheap to try one after the other."""

    def time(self, candidate: Candidate, allowance: Allowance) -> None:
        """Verify and time a candidate. One that was cut off much sooner is tried again."""

    def retime(self, candidate: Candidate, phase: PhaseName) -> None:
        """Time one phase of a working candidate with more care."""

    def meter(self, candidate: Candidate, phase: PhaseName, long: bool = False) -> None:
        """Measure the power of one phase of a working candidate."""

    def check(self, candidate: Candidate) -> None:
        """Verify a working candidate on a small deep graph."""

    def idle_watts(self) -> float | None:
        """What the device draws when it does nothing."""


class Averaged:
    """Several samples as one graph. A candidate works only if it works on all of them."""

    def __init__(self, samples: Sequence[Trials]) -> None:
        self._samples, first = samples, samples[0]
        self.placement, self.check, self.idle_watts = first.placement, first.check, first.idle_watts

    @property
    def has_sensor(self) -> bool:
        return self._samples[0].has_sensor

    def trial(self, candidate: Candidate) -> Trial | None:
        found = [trial for sample in self._samples if (trial := sample.trial(candidate))]
        return _mean_trial(found) if len(found) > 1 else next(iter(found), None)

    def time(self, candidate: Candidate, allowance: Allowance) -> None:
        for sample in self._samples:  # one sample alone must take this long to spoil the mean
            sample.time(candidate, lambda setup: allowance(setup) * len(self._samples))

    def retime(self, candidate: Candidate, phase: PhaseName) -> None:
        for sample in self._samples:
            sample.retime(candidate, phase)

    def meter(self, candidate: Candidate, phase: PhaseName, long: bool = False) -> None:
        for sample in self._samples:
            sample.meter(candidate, phase, long)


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
    whole = fmean(phase.process_seconds or 0 for phase in phases) or None
    return Phase(fmean(seconds), spread, min(phase.repeats for phase in phases), power, whole)


def _mean_spread(spreads: Sequence[float | None]) -> float | None:
    known = [spread for spread in spreads if spread is not None]
    return math.hypot(*known) / len(known) if len(known) == len(spreads) else None
