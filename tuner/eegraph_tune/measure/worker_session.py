"""The worker's side of a trial: everything that touches an engine."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import Protocol

import numpy as np

from eegraph_tune.algorithms.base import (
    LONGEST_QUERY_SECONDS,
    Ends,
    Problem,
    Verifier,
    result_bytes,
)
from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import DeviceInfo, Engine, EngineOptions, MemoryPlan, Placed, Runner
from eegraph_tune.errors import CutOff
from eegraph_tune.formats import native
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.traversal import traverse
from eegraph_tune.measure import timing
from eegraph_tune.measure.records import Activity, Measurement, Phase, PhaseName, Shape
from eegraph_tune.measure.whole_query import WholeQuery, verifier_of
from eegraph_tune.space.config import Config
from eegraph_tune.support import host

Opener = Callable[[EngineOptions], Engine]

_HEAVIEST = {"cuda": "cuda.cupy_device", "cpu": "cpu.engine"}
_COMPILE_SECONDS = 1800.0
_WARM_UP_SECONDS = 0.02
_HICCUP_SECONDS = 0.03
"""A stall of the host can last this long, so a shorter allowance gets a second try."""


@dataclass(frozen=True)
class Job:
    """An algorithm on a graph that the worker knows by its fingerprint."""

    graph: str
    algorithm: str
    sources: tuple[int | None, ...]
    parameters: Parameters = ()
    verified: bool = True
    """False to check each answer only against the first, as a recording of large graphs does."""
    ends: Ends | None = None
    stored_order: str | None = None
    """It changes the setup of some configurations, and nothing of the graph's fingerprint."""


@dataclass(frozen=True)
class Task:
    job: Job
    config: Config
    resident_share: float | None = None


class Link(Protocol):
    """What a session tells and asks its parent in the middle of a request."""

    def expect(self, seconds: float) -> None:
        """Say how long the next step may take before it counts as a hang."""

    def loop(self) -> Callable[[], bool]:
        """Say that a loop begins. The result tells whether the parent has asked it to end."""


def step_timeout(problem: Problem) -> float:
    """Seconds after which one step of this problem is given up, however little else is known."""
    searches = len(problem.ends.sources) if problem.ends else 1
    return min(LONGEST_QUERY_SECONDS, 60 + problem.graph.edges * (1e-4 + 1e-7 * (searches - 1)))


class WorkerSession:
    """Holds one engine, and one placed graph at a time."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._engine: Engine
        self._graphs: dict[str, Graph] = {}
        self._held: tuple[Hashable, Placed] | None = None
        self._verifiers: dict[Job, list[Verifier]] = {}
        self._threads = ThreadPoolExecutor(host.cores())
        self._warming: Future[None] | None = None

    def warm_up(self, opener: Opener, options: EngineOptions) -> None:
        """Import what the engine needs. Numba, for the verifiers, loads in the background."""
        if opener is open_engine:
            with suppress(ImportError):  # opening the engine says why
                import_module(f"eegraph_tune.engines.{_HEAVIEST[options.backend]}")
            import_module("numba")  # two threads must not import its many modules at once
            self._warming = self._threads.submit(_load_numba)

    def open(self, opener: Opener, options: EngineOptions) -> None:
        self._engine = opener(options)

    def reopen(self, opener: Opener, options: EngineOptions) -> None:
        self._release()
        self._engine.close()
        self.open(opener, options)

    def identify(self) -> tuple[DeviceInfo, str, str]:
        return self._engine.info(), self._engine.kernel_hash(), self._engine.modelled_hash()

    def load(self, fingerprint: str, path: Path) -> None:
        self._graphs[fingerprint] = native.read(path, verify=False)

    def plan(self, job: Job, configs: Sequence[Config]) -> list[MemoryPlan]:
        problem = self._problem(job)
        self._link.expect(step_timeout(problem))
        return [self._engine.needs(problem, config) for config in configs]

    def placements(self, tasks: Sequence[Task]) -> list[str]:
        """Name each task's placement after the first configuration that has it."""
        names: dict[Hashable, str] = {}
        return [names.setdefault(self._placement(task), task.config.name) for task in tasks]

    def precompile(self, jobs: Sequence[Job]) -> None:
        self._link.expect(_COMPILE_SECONDS)
        if self._warming:  # it must neither disturb a trial nor be at work during a fork
            self._warming.exception()
        self._engine.precompile([self._problem(job) for job in jobs])

    def start(self, work: Sequence[tuple[Job, Sequence[Config]]]) -> None:
        self.precompile([job for job, _ in work])
        for job, configs in work:
            self._engine.start(self._problem(job), configs)

    def build_schedule(self, task: Task) -> Measurement:
        problem = self._started(task)
        self._release()
        with self._engine.place(problem, task.config) as placed:
            return Measurement("ok", schedule=placed.schedule)

    def check(self, task: Task) -> Measurement:
        """Run once from each source, and verify the answers."""
        with self._bound(task) as runner:
            _, shape, answers = self._answer(runner, task.job, self._timeout(task))
        fault = self._fault(task.job, answers)
        return Measurement("wrong" if fault else "ok", fault, shape=shape)

    def try_query(self, task: Task, deadline: float, effort: timing.TimingEffort) -> Measurement:
        """Verify the query and time it, unless its mean time is over `deadline`."""
        job = task.job
        with self._bound(task) as runner:
            self._link.expect(2 * deadline + _WARM_UP_SECONDS)
            with suppress(CutOff):
                runner.query(job.sources[0], min(deadline, _WARM_UP_SECONDS))
            for _ in range(2 if deadline * len(job.sources) < _HICCUP_SECONDS else 1):
                with suppress(CutOff):
                    began = perf_counter()
                    first, shape, answers = self._answer(runner, job, deadline)
                    break
            else:  # the round cap can end a query before its deadline
                bound = min(deadline, (perf_counter() - began) / len(job.sources))
                reason = f"a query takes over {bound:.3g} s"
                return Measurement("cut-off", reason, Phase(bound, None, 0))
            if fault := self._fault(job, answers):
                return Measurement("wrong", fault, shape=shape)
            limit = 1 + 10 * first * len(job.sources)
            self._link.expect(4 * limit)
            phase = timing.repeat(lambda: _sweep(runner, job, limit), effort, [first])
        return Measurement("ok", phase=phase, shape=shape)

    def trace(self, task: Task) -> Measurement:
        """Count the active vertices of each round, from the first source."""
        with self._bound(task) as runner:
            return Measurement("ok", activity=Activity.thinned(runner.trace(task.job.sources[0])))

    def time(self, task: Task, phase: PhaseName, effort: timing.TimingEffort) -> Measurement:
        with self._warmed(task, phase) as work:
            if phase == "download" and task.job.ends:  # the query has done that, so this is no work
                return Measurement("ok", phase=timing.summarise([work(), work()]))
            return Measurement("ok", phase=timing.repeat(work, effort))

    def loop(self, task: Task, phase: PhaseName) -> Measurement:
        """Repeat a phase without pause while the parent reads the power."""
        with self._warmed(task, phase) as work:
            ended = self._link.loop()
            times = [work()]
            while not ended():
                times.append(work())
        return Measurement("ok", phase=timing.summarise(times))

    def _problem(self, job: Job, resident_share: float | None = None) -> Problem:
        graph, algorithm = self._graphs[job.graph], ALGORITHMS[job.algorithm]
        return Problem(graph, algorithm, job.parameters, resident_share, ends=job.ends)

    def _timeout(self, task: Task) -> float:
        return step_timeout(self._problem(task.job))

    def _placement(self, task: Task) -> Hashable:
        problem = self._problem(task.job, task.resident_share)
        return task.job, self._engine.placement(problem, task.config)

    def _started(self, task: Task) -> Problem:
        """Compile outside any clock. Only a restarted worker has work to do here."""
        problem = self._problem(task.job, task.resident_share)
        self._link.expect(_COMPILE_SECONDS)
        self._engine.start(problem, [task.config])
        self._link.expect(self._timeout(task))
        return problem

    def _release(self) -> None:
        held, self._held = self._held, None
        if held:
            held[1].close()

    def _bound(self, task: Task) -> Runner:
        problem, placement = self._started(task), (self._placement(task), task.resident_share)
        if self._held is None or self._held[0] != placement:
            self._release()
            self._held = placement, self._engine.place(problem, task.config)
        runner = self._held[1].bind(task.config)
        return WholeQuery(runner, problem) if problem.ends else runner

    @contextmanager
    def _warmed(self, task: Task, phase: PhaseName) -> Iterator[timing.Timed]:
        """One repeat of a phase, after a first one that is not counted."""
        limit = self._timeout(task)
        if phase == "setup":
            problem = self._started(task)
            self._release()
            _set_up(self._engine, problem, task.config)
            yield lambda: _set_up(self._engine, problem, task.config)
            return
        with self._bound(task) as runner:
            self._link.expect(limit * (1 + len(task.job.sources)))
            runner.query(task.job.sources[0], limit)
            if phase == "query":
                yield lambda: _sweep(runner, task.job, limit)
            else:
                runner.download_narrow()
                yield lambda: _download(runner)

    def _answer(
        self, runner: Runner, job: Job, deadline: float
    ) -> tuple[float, Shape, list[np.ndarray]]:
        """Query each source once. Sources differ in cost, so they draw on one common allowance."""
        allowed, spent, stats, answers = deadline * len(job.sources), 0.0, [], []
        graph = self._graphs[job.graph]
        for source in job.sources:
            if spent >= allowed:
                raise CutOff("the deadline has passed")
            self._link.expect(2 * allowed + 1e-8 * result_bytes(self._problem(job)) + 1)
            began = perf_counter()
            stats.append(runner.query(source, min(allowed - spent, LONGEST_QUERY_SECONDS)))
            spent += perf_counter() - began
            answers.append(runner.download())
        counted = [one.link_bytes for one in stats if one.link_bytes is not None]
        peak_share = max(one.peak_active for one in stats) / graph.vertices
        shape = Shape(max(one.rounds for one in stats), peak_share, max(counted, default=None))
        return spent / len(job.sources), shape, answers

    def _fault(self, job: Job, answers: Sequence[np.ndarray]) -> str | None:
        self._link.expect(LONGEST_QUERY_SECONDS)
        if job.ends and not job.verified:
            return None
        if job not in self._verifiers:
            kept = self._verifiers.items()  # algorithms are tuned one after the other
            self._verifiers = {old: made for old, made in kept if old.algorithm == job.algorithm}
            problem = self._problem(job)
            algorithm = problem.algorithm
            self._verifiers[job] = [
                verifier_of(problem, source) if job.verified else algorithm.agreeing(problem, first)
                for source, first in zip(job.sources, answers, strict=True)
            ]
        faults = self._threads.map(lambda check, one: check(one), self._verifiers[job], answers)
        return next((fault for fault in list(faults) if fault), None)


def _load_numba() -> None:
    loop = Graph(np.arange(2, dtype=np.uint32), np.zeros(1, np.uint32), None, True, VertexIds(1))
    traverse(loop, 0)


def _set_up(engine: Engine, problem: Problem, config: Config) -> float:
    began = perf_counter()
    with engine.place(problem, config) as placed, placed.bind(config):
        return perf_counter() - began


def _sweep(runner: Runner, job: Job, limit: float) -> float:
    """The mean time of a query over the sources."""
    began = perf_counter()
    for source in job.sources:
        runner.query(source, min(limit, LONGEST_QUERY_SECONDS))
    return (perf_counter() - began) / len(job.sources)


def _download(runner: Runner) -> float:
    began = perf_counter()
    _values = runner.download_narrow()  # freed after the clock is read
    return perf_counter() - began
