"""Trials that are measured on a device."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import xxhash

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure import timing
from eegraph_tune.measure.bench import Bench, Task, step_timeout
from eegraph_tune.measure.lab import Lab
from eegraph_tune.measure.records import (
    PHASES,
    Activity,
    Measurement,
    Phase,
    PhaseName,
    Readings,
    Trial,
)
from eegraph_tune.measure.trials import Allowance

LONG_WINDOW_SECONDS = 0.6

_BOUND_SLACK = 0.7
"""A known bound stands in for a new try if it reaches this share of the new deadline."""


@dataclass(frozen=True)
class Pace:
    """How much a first measurement takes."""

    query: timing.TimingEffort = timing.QUICK
    window_seconds: float = 0.2
    verified: bool = True
    """False to compare the answers with the first, and run no verifier."""


@dataclass(frozen=True)
class TrialGraph:
    """A problem and the vertices that its queries start from."""

    problem: Problem
    sources: Sequence[int]
    stands_in: bool = False
    """For the full graph, whose resident share it then borrows."""


class MeasuredTrials:
    """Measures on `graph`, and checks on `deep`. `shares` gives each candidate's resident share.

    Those in `known_wrong` get that verdict, and never run.
    """

    def __init__(
        self,
        lab: Lab,
        graph: TrialGraph,
        shares: Mapping[Any, float],
        deep: TrialGraph | None = None,
        known_wrong: Mapping[Candidate, Measurement] | None = None,
        pace: Pace | None = None,
    ) -> None:
        self._lab, self.graph, self._shares, self._pace = lab, graph, shares, pace or Pace()
        self._job = replace(lab.job(graph.problem, graph.sources), verified=self._pace.verified)
        self._deep_job = lab.job(deep.problem, deep.sources) if deep else None
        self._tasks = {
            one: Task(self._job, one.portable(), share) if graph.stands_in else Task(self._job, one)
            for one, share in shares.items()
        }
        names = lab.call(Bench.placements, list(self._tasks.values()))
        self._placements = dict(zip(self._tasks, names, strict=True))
        self._verdicts = dict(known_wrong or {})
        self._phases: dict[tuple[str, PhaseName], Phase] = {}
        self._done: set[str] = set()
        self.windows: list[tuple[Candidate, PhaseName, Readings]] = []
        """Every metered window behind the trials, new or from the store."""

    @property
    def has_sensor(self) -> bool:
        return self._lab.has_sensor

    def tried(self) -> list[Trial]:
        return [trial for candidate in self._verdicts if (trial := self.trial(candidate))]

    def trial(self, candidate: Candidate) -> Trial | None:
        if (verdict := self._verdicts.get(candidate)) is None:
            return None
        setup, query, download = (self._phase(candidate, name) for name in PHASES)
        ran = self._tasks[candidate].candidate
        outcome = ran if ran.schedule else candidate, verdict.status, verdict.reason
        return Trial(*outcome, self._placements[candidate], setup, query, download, verdict.shape)

    def placement(self, candidate: Candidate) -> str:
        return self._placements[candidate]

    def time(self, candidate: Candidate, allowance: Allowance) -> None:
        known = self._verdicts.get(candidate)
        if known and known.status != "cut-off":
            return
        if candidate.builds_schedule and not self._fix_schedule(candidate):
            return
        if not self._time(candidate, "setup", "first", timing.ONCE):
            return
        setup, task = self._phase(candidate, "setup"), self._tasks[candidate]
        timeout = step_timeout(self.graph.problem, candidate)
        deadline = min(allowance(setup.seconds if setup else 0.0), timeout)

        def suffices(found: Measurement) -> bool:
            bound = found.phase.seconds if found.phase and found.status == "cut-off" else math.inf
            return bound >= _BOUND_SLACK * deadline

        if known and suffices(known):
            return
        verdict = self._verdicts[candidate] = self._lab.obtain(
            self._job,
            self._subject(candidate, "query", "first"),
            lambda: self._lab.call(Bench.try_query, task, deadline, self._pace.query),
            suffices,
        )
        self._phases.pop((candidate.name, "query"), None)
        if verdict.phase:
            self._phases[candidate.name, "query"] = verdict.phase
        if verdict.status == "ok":
            self._time(candidate, "download", "first", timing.ONCE)
        elif verdict.status == "wrong" and not self.graph.stands_in:
            self._lab.remember_wrong(self._job, candidate, verdict)

    def retime(self, candidate: Candidate, phase: PhaseName) -> None:
        if self._works(candidate):
            self._time(candidate, phase, "final", timing.FINAL)

    def meter(self, candidate: Candidate, phase: PhaseName, long: bool = False) -> None:
        known, task = self._phase(candidate, phase), self._tasks[candidate]
        if not (known and self.has_sensor and self._works(candidate)):
            return
        # Power varies within one repeat, so a window spans whole repeats as nearly as it can.
        cycle = known.seconds * (len(self._job.sources) if phase == "query" else 1)
        wanted = LONG_WINDOW_SECONDS if long else self._pace.window_seconds
        seconds = max(1, round(wanted / cycle)) * cycle
        subject = self._subject(candidate, phase, "long" if long else "short")
        shared = phase != "query" and not long
        self._refine(
            candidate,
            phase,
            subject,
            lambda: self._lab.window(task, phase, subject, seconds, shared),
        )

    def check(self, candidate: Candidate) -> None:
        subject = self._subject(candidate, "query", "check")
        skipped = subject in self._done or not (candidate.has_setup and self._works(candidate))
        if skipped or self._deep_job is None:
            return
        self._done.add(subject)
        task = Task(self._deep_job, candidate.portable(), self._shares[candidate])
        found = self._lab.obtain(task.job, subject, lambda: self._lab.call(Bench.check, task))
        # The check graph's hub can rule out a layout that suits the user's graph.
        if found.status not in ("ok", "does-not-fit"):
            reason = f"on the deep check graph, {found.reason}"
            self._verdicts[candidate] = Measurement(found.status, reason)

    def trace(self, candidate: Candidate) -> Activity | None:
        """How a query unfolds. It is only for show, so a failure counts against nobody."""
        if self._verdicts[candidate].shape is None:
            return None
        subject, task = self._subject(candidate, "query", "trace"), self._tasks[candidate]
        return self._lab.obtain(
            task.job, subject, lambda: self._lab.call(Bench.trace, task)
        ).activity

    def idle_watts(self) -> float | None:
        power = self._lab.idle()
        return power.watts if power else None

    def _fix_schedule(self, candidate: Candidate) -> bool:
        """Build a schedule once, for all that is measured to follow. False if that goes wrong."""
        task = self._tasks[candidate]
        if task.candidate.schedule:
            return True
        found = self._lab.obtain(
            self._job,
            self._subject(candidate, "query", "schedule"),
            lambda: self._lab.call(Bench.build_schedule, task),
        )
        if found.schedule is None:
            self._verdicts[candidate] = found
            return False
        self._tasks[candidate] = replace(task, candidate=candidate.following(found.schedule))
        return True

    def _works(self, candidate: Candidate) -> bool:
        return candidate in self._verdicts and self._verdicts[candidate].status == "ok"

    def _owner(self, candidate: Candidate, phase: PhaseName) -> str:
        """Whose measurement a phase is. The built-in engines download alike."""
        if phase == "query":
            return candidate.name
        shared = phase == "download" and not candidate.digest
        return "all" if shared else self._placements[candidate]

    def _phase(self, candidate: Candidate, phase: PhaseName) -> Phase | None:
        return self._phases.get((self._owner(candidate, phase), phase))

    def _subject(self, candidate: Candidate, phase: PhaseName, stage: str) -> str:
        """What a measurement is of, within its job."""
        share = self._shares[candidate]
        owner = self._owner(candidate, phase) + candidate.digest
        partly = f" {share:.2g} resident" if 0 < share < 1 and phase == "query" else ""
        if (schedule := self._tasks[candidate].candidate.schedule) and phase != "download":
            partly += f" by schedule {xxhash.xxh3_64_hexdigest(repr(schedule).encode())}"
        return f"{owner}{partly}: {phase}, {stage}"

    def _time(
        self, candidate: Candidate, phase: PhaseName, stage: str, effort: timing.TimingEffort
    ) -> bool:
        if phase != "query" and not candidate.has_setup:
            return True
        subject, task = self._subject(candidate, phase, stage), self._tasks[candidate]

        def measure() -> Measurement:
            return self._lab.call(Bench.time, task, phase, effort)

        return self._refine(
            candidate, phase, subject, lambda: self._lab.obtain(task.job, subject, measure)
        )

    def _refine(
        self,
        candidate: Candidate,
        phase: PhaseName,
        subject: str,
        obtain: Callable[[], Measurement],
    ) -> bool:
        """Measure a subject once. False if that goes wrong, which counts against this candidate."""
        if subject in self._done:
            return True
        found = obtain()
        if (new := found.phase) is None:
            self._verdicts[candidate] = found
            return False
        self._done.add(subject)
        if new.power and new.power.readings:
            self.windows.append((candidate, phase, new.power.readings))
        old = self._phase(candidate, phase) or new
        # Each reading of a GPU's sensor holds up allocations, so a window times only a query.
        distorted = new.power is not None and phase != "query"
        self._phases[self._owner(candidate, phase), phase] = replace(
            old if distorted or new.repeats < old.repeats else new,
            power=new.power or old.power,
            process_seconds=new.process_seconds or old.process_seconds,
        )
        return True
