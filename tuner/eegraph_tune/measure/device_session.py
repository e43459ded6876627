"""One device with its worker, its meter and its memory of earlier measurements."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Protocol

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import as_stored
from eegraph_tune.engines.base import EngineOptions, MemoryPlan
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.measure.bench import Bench, Job, Opener, Task
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.energy.nvml import Clocks
from eegraph_tune.measure.interference import CardWatch, CpuWatch
from eegraph_tune.measure.lab import Lab, Result
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.measure.records import Measurement, PhaseName, Power, Spent
from eegraph_tune.measure.worker import Worker
from eegraph_tune.support import host, progress

METHOD_VERSION = 2
"""Raise this when a change to measuring makes stored figures incomparable with new ones."""

_LOOK_EVERY_SECONDS = 1.0
_IDLE_WINDOW_SECONDS = 0.2


class MeasurementCache(Protocol):
    """Keeps measurements between runs."""

    def find(self, scope: str, subject: str) -> Measurement | None:
        """The latest reusable measurement."""

    def save(self, scope: str, subject: str, measurement: Measurement, reusable: bool) -> None:
        """Keep a measurement."""

    def withdraw(self, scope: str, subject: str) -> None:
        """The measurement that was last saved is not reusable after all."""


@dataclass(frozen=True)
class DeviceKey:
    """All but the job that a measurement depends on."""

    backend: str
    name: str
    driver: str
    card: str | None
    power_limit_watts: float | None
    memory_limit: int | None
    cores: int
    kernel_hash: str
    clocks: Clocks | None = None


def scope_of(job: Job, device: DeviceKey) -> str:
    """The store's key for a job's measurements. It is a stored format: rename nothing in it."""
    values = as_stored(job.parameters)
    clocks = device.clocks
    others = sorted(values.pop("parameters").items())
    facts = {
        "graph": job.graph,
        "algorithm": job.algorithm,
        "sources": job.sources,
        **values,
        **({"parameters": others} if others else {}),
        **({"ends": job.ends.digest} if job.ends else {}),
        **({"stored_order": job.stored_order} if job.stored_order else {}),
        **({"device_share": job.device_share} if job.device_share < 1 else {}),
        "backend": device.backend,
        "name": device.name,
        "driver": device.driver,
        "card": device.card,
        "power_limit_watts": device.power_limit_watts,
        **({"clocks": [clocks.cores, clocks.memory]} if clocks and clocks.held else {}),
        "memory_limit": device.memory_limit,
        "cores": device.cores,
        "kernel_hash": job.code,
        "method_version": METHOD_VERSION,
    }
    return json.dumps(facts, sort_keys=True)


def _wrong_answers_scope(job: Job, device: DeviceKey) -> str:
    """The store's key for the configurations that were wrong on a graph. It is a stored format.

    They stay wrong from other sources, on another card and under another cap.
    """
    facts = {
        "wrong_on": job.graph,
        "algorithm": job.algorithm,
        "tolerance": as_stored(job.parameters)["tolerance"],
        "backend": device.backend,
        "kernel_hash": job.code,
    }
    return json.dumps(facts, sort_keys=True)


class DeviceSession(Lab):
    """A lab whose bench is in a worker. With `fresh`, no measurement is taken from the cache."""

    def __init__(
        self, worker: Worker, options: EngineOptions, cache: MeasurementCache, fresh: bool
    ) -> None:
        began = self._began = perf_counter()
        self.worker = worker
        self.device, self.digests = worker.call(Bench.identify)
        self.meter = Meter(self.device)
        card, self._first_count = self.meter.card, self.meter.count()
        self.key = DeviceKey(
            self.device.backend,
            self.device.name,
            self.meter.driver,
            (card.uuid() if card else None) or self.device.pci_bus_id,
            card.power_limit_watts() if card else None,
            options.memory_limit,
            host.cores(),
            self.digests[None],
            card.clocks() if card else None,
        )
        self.startup_seconds = perf_counter() - began
        self.made = self.reused = 0
        self._cache, self._fresh = cache, fresh
        self._watches: list[CardWatch | CpuWatch] = [CardWatch(card, worker)] if card else []
        self._watches.append(CpuWatch(self.device.on_gpu, worker))
        self._unconfirmed: dict[str, list[tuple[str, str]]] = {w.name: [] for w in self._watches}
        """For each watch, the timings since it last answered."""
        self._spoilt: set[tuple[str, str]] = set()
        self._busy: set[str] = set()
        self._looked = perf_counter()
        self._own: dict[tuple[str, str], Measurement] = {}
        self._fingerprints: dict[Graph, str] = {}
        self._shared_windows: dict[tuple[str, PhaseName, str], Measurement] = {}
        self._idle: Power | None = None

    def spent(self) -> Spent:
        """The time since measuring began, and the energy since the engine opened."""
        first, now = self._first_count, self.meter.count()
        joules = None if first is None or now is None else now - first
        return Spent(perf_counter() - self._began, joules)

    def forget(self) -> None:
        """Drop the measurements made so far, so that asking again measures again."""
        self._own.clear()

    def fingerprint(self, graph: Graph) -> str:
        if graph not in self._fingerprints:
            self._fingerprints[graph] = fingerprint(graph)
        return self._fingerprints[graph]

    def call(self, method: Callable[..., Result], *arguments: object) -> Result:
        return self.worker.call(method, *arguments)

    def job(self, problem: Problem, sources: Sequence[int] = ()) -> Job:
        return replace(super().job(problem, sources), code=self.digests[problem.algorithm.name])

    def share(self, graph: Graph) -> str:
        self.worker.share(key := self.fingerprint(graph), graph)
        return key

    def needs(self, problem: Problem, configs: Sequence[Candidate]) -> list[MemoryPlan]:
        return self.worker.call(Bench.plan, self.job(problem), configs)

    def precompile(self, problems: Sequence[Problem]) -> None:
        """Have the worker begin to compile, while the caller does something else."""
        self.worker.post(Bench.precompile, [self.job(problem) for problem in problems])

    def start(self, work: Sequence[tuple[Problem, Sequence[Candidate]]]) -> None:
        """Compile and load the kernels for all that will run."""
        jobs = [(self.job(problem), configs) for problem, configs in work]
        began = perf_counter()
        with progress.step("Preparing kernels"):
            self.worker.call(Bench.start, jobs)
        self.startup_seconds += perf_counter() - began

    def obtain(
        self,
        job: Job,
        subject: str,
        measure: Callable[[], Measurement],
        suffices: Callable[[Measurement], bool] = lambda _: True,
    ) -> Measurement:
        """The stored measurement if it suffices; else a new one, which is stored at once."""
        scope = scope_of(job, self.key)
        if (own := self._own.get((scope, subject))) and suffices(own):
            return own
        stored = None if self._fresh else self._cache.find(scope, subject)
        if stored and suffices(stored):
            self.reused += 1
            return stored
        self._look_if_due()  # so that a long wait before it is not judged with it
        measurement = super().obtain(job, subject, measure)
        # A failure or a lack of memory may be the machine's doing, and may not recur.
        lasting = measurement.status in ("ok", "cut-off", "wrong")
        timed = lasting and bool(measurement.phase or measurement.schedule)
        busy = {watch.name for watch in self._watches if timed and watch.busy}
        self._cache.save(scope, subject, measurement, lasting and not busy)
        self.made += 1
        if lasting:
            self._own[scope, subject] = measurement
        if busy:
            self._busy |= busy
            self._spoilt.add((scope, subject))
        elif timed:
            for timings in self._unconfirmed.values():
                timings.append((scope, subject))
        self._look_if_due()
        return measurement

    def interference(self) -> list[str]:
        """Which of `CPU` and `GPU` other processes kept busy during some timing."""
        if any(self._unconfirmed.values()):
            self._look(last=True)
        return sorted(self._busy)

    @property
    def spoilt(self) -> int:
        """How many timings interference has kept from reuse."""
        return len(self._spoilt)

    def _look_if_due(self) -> None:
        if perf_counter() - self._looked >= _LOOK_EVERY_SECONDS:
            self._look(last=False)

    def _look(self, last: bool) -> None:
        """Timings are stored at once, and withdrawn here if others turn out to have been busy."""
        for watch in self._watches:
            timings = self._unconfirmed[watch.name]
            busy = watch.look(must_answer=last and bool(timings))
            if busy and timings:
                self._busy.add(watch.name)
                for timing in set(timings) - self._spoilt:
                    self._cache.withdraw(*timing)
                self._spoilt.update(timings)
            if busy is not None:
                timings.clear()
        self._looked = perf_counter()

    def remember_wrong(self, job: Job, config: Candidate, verdict: Measurement) -> None:
        self._cache.save(_wrong_answers_scope(job, self.key), _identity(config), verdict, True)

    def known_wrong(self, job: Job, configs: Iterable[Candidate]) -> dict[Candidate, Measurement]:
        """Those that an earlier run found wrong on this graph. `fresh` does not pardon them."""
        scope = _wrong_answers_scope(job, self.key)
        return {
            config: Measurement("wrong", f"on the full graph in an earlier run, {found.reason}")
            for config in configs
            if (found := self._cache.find(scope, _identity(config)))
        }

    @property
    def has_sensor(self) -> bool:
        return self.meter.obstacle is None

    def window(
        self, task: Task, phase: PhaseName, subject: str, seconds: float, shared: bool
    ) -> Measurement:
        def measure() -> Measurement:
            looped, power = self.worker.watch(
                lambda: self.meter.window(seconds), Bench.loop, task, phase
            )
            return replace(looped, phase=looped.phase and replace(looped.phase, power=power))

        def is_metered(found: Measurement) -> bool:
            return bool(found.phase and found.phase.power)

        candidate, sensor = task.candidate, self.meter.checked_sensor()
        kind = task.job.graph, phase, candidate.digest + candidate.memory * (phase == "setup")
        if shared and kind in self._shared_windows:
            return self._shared_windows[kind]
        found = self.obtain(task.job, f"{subject} by {sensor and sensor.name}", measure, is_metered)
        if shared and found.phase and found.phase.power:
            unlisted = replace(found.phase.power, readings=None)
            self._shared_windows[kind] = replace(found, phase=replace(found.phase, power=unlisted))
        return found

    def idle(self) -> Power | None:
        self._idle = self._idle or self.meter.window(_IDLE_WINDOW_SECONDS)
        return self._idle


def _identity(candidate: Candidate) -> str:
    return candidate.name + candidate.digest


@contextmanager
def open_session(
    opener: Opener, options: EngineOptions, cache: MeasurementCache, fresh: bool
) -> Iterator[DeviceSession]:
    with session_of(Worker(opener, options), options, cache, fresh) as session:
        yield session


@contextmanager
def session_of(
    worker: Worker, options: EngineOptions, cache: MeasurementCache, fresh: bool
) -> Iterator[DeviceSession]:
    """Wait for our turn on the device, and open the worker's engine. It ends with our turn."""
    with device_lock(options), worker:
        with progress.step("Starting the engine"):
            session = DeviceSession(worker, options, cache, fresh)
        with session.meter:
            yield session
