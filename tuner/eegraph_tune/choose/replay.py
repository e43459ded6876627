"""Trials that are answered from a corpus, so that choosing runs with no device."""

from dataclasses import replace

from eegraph_tune.choose.corpus import Run, Timings
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure.records import Phase, PhaseName, Power, Trial
from eegraph_tune.measure.trials import Allowance

BOUND_FACTOR = 2.0
"""A query that was recorded only as a lower bound is replayed as this multiple of the bound."""


class ReplayedTrials:
    """A configuration that the timings lack is replayed as its slowest, with its slowest setup.

    A window that was not recorded yields nothing.
    """

    def __init__(self, timings: Timings, has_sensor: bool = False) -> None:
        self.has_sensor, self._timings = has_sensor, timings
        self._trials: dict[Candidate, Trial] = {}
        self._absent = Run(
            "cut-off",
            max(range(len(timings.setups)), key=timings.setups.__getitem__),
            max(run.seconds for run in timings.runs.values()),
        )

    def run(self, candidate: Candidate) -> Run:
        return self._timings.runs.get(candidate.name, self._absent)

    def trial(self, candidate: Candidate) -> Trial | None:
        return self._trials.get(candidate)

    def placement(self, candidate: Candidate) -> str:
        return str(self.run(candidate).placement)

    def time(self, candidate: Candidate, allowance: Allowance) -> None:
        if candidate in self._trials and self._trials[candidate].status != "cut-off":
            return
        timings, run = self._timings, self.run(candidate)
        setup, download = timings.setups[run.placement], timings.download or 0.0
        seconds = run.seconds * (BOUND_FACTOR if run.status == "cut-off" else 1)
        late = seconds > (deadline := allowance(setup))
        self._trials[candidate] = Trial(
            *(candidate, "cut-off" if late else "ok", None, str(run.placement)),
            Phase(setup, None, 1),
            Phase(deadline, None, 0) if late else Phase(seconds, None, 1),
            Phase(download, None, 1),
        )

    def retime(self, candidate: Candidate, phase: PhaseName) -> None:
        """A recording has one figure a phase."""

    def meter(self, candidate: Candidate, phase: PhaseName, long: bool = False) -> None:
        others = self._timings.watts
        setup = others.get(candidate.memory) or others.get("device")
        watts = {"setup": setup, "query": self.run(candidate).watts}.get(phase, others.get(phase))
        trial = self._trials.get(candidate)
        if watts and trial and trial.status == "ok" and (known := trial.phase(phase)):
            metered = replace(known, power=Power(watts, None, 0.0))
            self._trials[candidate] = replace(trial, **{phase: metered})  # type: ignore[arg-type]

    def check(self, candidate: Candidate) -> None:
        """The recorder compared the answers."""

    def idle_watts(self) -> float | None:
        return self._timings.watts.get("idle")
