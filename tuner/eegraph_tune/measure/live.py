"""The trial runner that measures on a real device."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import xxhash

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.measure import timing
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.records import (
    PHASES,
    Activity,
    Measurement,
    Phase,
    PhaseName,
    Readings,
    Trial,
)
from eegraph_tune.measure.trial_runner import Allowance
from eegraph_tune.measure.worker_session import Task, WorkerSession, step_timeout
from eegraph_tune.space.config import Config

SHORT_WINDOW_SECONDS = 0.3
SAMPLE_WINDOW_SECONDS = 0.2
"""A short window on a sample, whose power says little of the full graph's."""
LONG_WINDOW_SECONDS = 0.8

_BOUND_SLACK = 0.7
"""A known bound stands in for a new try if it reaches this share of the new deadline."""

_SHORT_SETUP_SECONDS = 0.025
"""Each reading of a GPU's sensor holds allocations up for milliseconds, which distorts the time of
a setup under this length. Such a setup is timed briefly between the windows instead."""
_MOST_SHORT_TIMINGS = 13


@dataclass(frozen=True)
class Pace:
    """How long a first measurement of each kind takes."""

    query: timing.TimingEffort
    shared: timing.TimingEffort
    """Of a setup or a download."""
    window_seconds: float
    short_timings: int = _MOST_SHORT_TIMINGS
    verified: bool = True
    """False to compare the answers with each other, and run no verifier."""
    shares_windows: bool = False
    """Every setup in one memory mode takes the power of the first, as does every download."""


ON_SAMPLE = Pace(timing.QUICK, timing.QUICK, SAMPLE_WINDOW_SECONDS)
BRIEFLY_ON_SAMPLE = replace(ON_SAMPLE, shares_windows=True)
ON_FULL_GRAPH = Pace(timing.QUICK, timing.SHARED, SHORT_WINDOW_SECONDS)


@dataclass(frozen=True)
class TrialGraph:
    """A problem and the vertices that its queries start from."""

    problem: Problem
    sources: Sequence[int]
    stands_in: bool = True
    """For the full graph, whose resident share it then borrows."""


class LiveTrialRunner:
    """Measures `case`, and checks on `deep`. `shares` gives each candidate's resident share.

    Those in `known_wrong` get that verdict, and never run.
    """

    def __init__(
        self,
        session: DeviceSession,
        case: TrialGraph,
        deep: TrialGraph,
        shares: Mapping[Config, float],
        pace: Pace | None = None,
        known_wrong: Mapping[Config, Measurement] | None = None,
    ) -> None:
        self._session, self.case = session, case
        self._timeout = step_timeout(case.problem)
        self._pace = pace or (ON_SAMPLE if case.stands_in else ON_FULL_GRAPH)
        self._job = replace(session.job(case.problem, case.sources), verified=self._pace.verified)
        self._deep_job = session.job(deep.problem, deep.sources)
        self._shares = shares
        self._tasks = {
            config: Task(self._job, config, share if case.stands_in else None)
            for config, share in shares.items()
        }
        names = session.worker.call(WorkerSession.placements, list(self._tasks.values()))
        self._placements = dict(zip(self._tasks, names, strict=True))
        self._on_full_graph = not case.stands_in
        self._verdicts = dict(known_wrong or {})
        self._phases: dict[tuple[str, PhaseName], Phase] = {}
        self._done: set[str] = set()
        self._short_timings: dict[str, tuple[Config, list[Phase]]] = {}
        self.windows: list[tuple[Config, PhaseName, Readings]] = []
        """Every metered window behind the trials, new or from the store."""

    @property
    def has_sensor(self) -> bool:
        return self._session.meter.obstacle is None

    def trials(self) -> list[Trial]:
        return [trial for config in self._verdicts if (trial := self.trial(config))]

    def trial(self, config: Config) -> Trial | None:
        if (verdict := self._verdicts.get(config)) is None:
            return None
        setup, query, download = (self._phase(config, name) for name in PHASES)
        outcome = self._tasks[config].config, verdict.status, verdict.reason
        return Trial(*outcome, self._placements[config], setup, query, download, verdict.shape)

    def placement(self, config: Config) -> str:
        return self._placements[config]

    def time(self, config: Config, allowance: Allowance) -> None:
        known = self._verdicts.get(config)
        if known and known.status != "cut-off":
            return
        if config.builds_schedule and not self._fix_schedule(config):
            return
        self._time(config, "setup", "first", self._pace.shared)
        if (setup := self._phase(config, "setup")) is None:
            return
        deadline = min(allowance(setup.seconds), self._timeout)

        def suffices(found: Measurement) -> bool:
            bound = found.phase.seconds if found.phase and found.status == "cut-off" else math.inf
            return bound >= _BOUND_SLACK * deadline

        if known and suffices(known):
            return
        verdict = self._verdicts[config] = self._session.obtain(
            self._job,
            self._subject(config, "query", "first"),
            lambda: self._session.worker.call(
                WorkerSession.try_query, self._tasks[config], deadline, self._pace.query
            ),
            suffices,
        )
        self._phases.pop((config.name, "query"), None)
        if verdict.phase:
            self._phases[config.name, "query"] = verdict.phase
        if verdict.status == "ok":
            self._time(config, "download", "first", self._pace.shared)
        elif verdict.status == "wrong" and self._on_full_graph:
            self._session.remember_wrong(self._job, config, verdict)

    def retime(self, config: Config, phase: PhaseName, long: bool = True) -> None:
        if self._works(config):
            stage, effort = ("final", timing.FINAL) if long else ("heat", timing.SECOND_ROUND)
            self._time(config, phase, stage, effort)

    def meter(self, config: Config, phase: PhaseName, long: bool) -> None:
        known, sensor = self._phase(config, phase), self._session.meter.checked_sensor()
        if not (known and sensor and self.has_sensor and self._works(config)):
            return
        shares = self._pace.shares_windows and phase != "query" and not long
        kind = self._job.graph, phase, config.memory if phase == "setup" else ""
        if shares and (power := self._session.powers.get(kind)):
            key = self._owner(config, phase), phase
            self._phases[key] = replace(self._phases[key], power=known.power or power)
            return
        # Power varies within one repeat, so a window spans whole repeats as nearly as it can.
        cycle = known.seconds * (len(self._job.sources) if phase == "query" else 1)
        wanted = LONG_WINDOW_SECONDS if long else self._pace.window_seconds
        seconds = max(1, round(wanted / cycle)) * cycle
        stage = f"{sensor.name} {'long' if long else 'short'}"
        if self._subject(config, phase, stage) in self._done:
            return
        self._refine(
            config,
            phase,
            stage,
            lambda: self._session.window(self._tasks[config], phase, seconds),
            lambda found: bool(found.phase and found.phase.power),
        )
        if shares and (metered := self._phase(config, phase)) and metered.power:
            self._session.powers[kind] = metered.power
        if phase == "setup" and known.seconds < _SHORT_SETUP_SECONDS:
            self._short_timings.setdefault(self._placements[config], (config, []))
        for owner, short_timings in self._short_timings.values():
            if len(short_timings) < self._pace.short_timings:
                self._time_briefly(owner, short_timings)

    def _time_briefly(self, config: Config, short_timings: list[Phase]) -> None:
        """The host's speed drifts from second to second, so short timings spread out agree best."""
        if not self._works(config):
            return
        found = self._session.obtain(
            self._job,
            self._subject(config, "setup", f"glance {len(short_timings)}"),
            lambda: self._session.worker.call(
                WorkerSession.time, self._tasks[config], "setup", timing.SHORT
            ),
        )
        if found.phase:
            short_timings.append(found.phase)
        else:
            self._verdicts[config] = found

    def check(self, config: Config) -> None:
        subject = self._subject(config, "query", "check")
        if subject in self._done or not self._works(config):
            return
        self._done.add(subject)
        order = config.order if config.memory == "device" else "given"  # it has none stored
        checked = replace(config, schedule=None, order=order)
        task = Task(self._deep_job, checked, self._shares[config])
        found = self._session.obtain(
            self._deep_job, subject, lambda: self._session.worker.call(WorkerSession.check, task)
        )
        # The check graph's hub can rule out a layout that suits the user's graph.
        if found.status not in ("ok", "does-not-fit"):
            reason = f"on the deep check graph, {found.reason}"
            self._verdicts[config] = Measurement(found.status, reason)

    def trace(self, config: Config) -> Activity | None:
        """How a query unfolds. It is only for show, so a failure counts against nobody."""
        return self._session.obtain(
            self._job,
            self._subject(config, "query", "trace"),
            lambda: self._session.worker.call(WorkerSession.trace, self._tasks[config]),
        ).activity

    def idle_watts(self) -> float | None:
        power = self._session.meter.window(SHORT_WINDOW_SECONDS)
        return power.watts if power else None

    def _fix_schedule(self, config: Config) -> bool:
        """Build a schedule once, for all that is measured to follow. False if that goes wrong."""
        task = self._tasks[config]
        if task.config.schedule:
            return True
        found = self._session.obtain(
            self._job,
            self._subject(config, "query", "schedule"),
            lambda: self._session.worker.call(WorkerSession.build_schedule, task),
        )
        if found.schedule is None:
            self._verdicts[config] = found
            return False
        self._tasks[config] = replace(task, config=replace(config, schedule=found.schedule))
        return True

    def _works(self, config: Config) -> bool:
        return config in self._verdicts and self._verdicts[config].status == "ok"

    def _owner(self, config: Config, phase: PhaseName) -> str:
        """Whose measurement a phase is. The result is the same array whoever computed it."""
        if phase == "query":
            return config.name
        return self._placements[config] if phase == "setup" else "all"

    def _phase(self, config: Config, phase: PhaseName) -> Phase | None:
        owner = self._owner(config, phase)
        known = self._phases.get((owner, phase))
        short_timings = (
            self._short_timings[owner][1]
            if phase == "setup" and owner in self._short_timings
            else ()
        )
        return (
            replace(timing.pooled(short_timings), power=known.power)
            if known and short_timings
            else known
        )

    def _subject(self, config: Config, phase: PhaseName, stage: str) -> str:
        """What a measurement is of, within its job."""
        share = self._shares[config]
        partly = f" {share:.2g} resident" if 0 < share < 1 and phase == "query" else ""
        if (schedule := self._tasks[config].config.schedule) and phase != "download":
            partly += f" by schedule {xxhash.xxh3_64_hexdigest(repr(schedule).encode())}"
        return f"{self._owner(config, phase)}{partly}: {phase}, {stage}"

    def _time(
        self, config: Config, phase: PhaseName, stage: str, effort: timing.TimingEffort
    ) -> None:
        task = self._tasks[config]
        self._refine(
            config,
            phase,
            stage,
            lambda: self._session.worker.call(WorkerSession.time, task, phase, effort),
        )

    def _refine(
        self,
        config: Config,
        phase: PhaseName,
        stage: str,
        measure: Callable[[], Measurement],
        suffices: Callable[[Measurement], bool] = lambda _: True,
    ) -> None:
        """Measure a phase once a stage. If that goes wrong, it counts against `config` alone."""
        subject = self._subject(config, phase, stage)
        if subject in self._done:
            return
        found = self._session.obtain(self._job, subject, measure, suffices)
        if found.phase is None:
            self._verdicts[config] = found
            return
        self._done.add(subject)
        if found.phase.power and found.phase.power.readings:
            self.windows.append((config, phase, found.phase.power.readings))
        earlier = self._phase(config, phase) or found.phase
        timed = found.phase if found.phase.repeats >= earlier.repeats else earlier
        power = found.phase.power or earlier.power
        self._phases[self._owner(config, phase), phase] = replace(timed, power=power)
