"""The part of a trial that touches an engine. It runs in the worker, or beside live queries."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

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
from eegraph_tune.engines import import_engine, open_engine
from eegraph_tune.engines.base import (
    DeviceInfo,
    Engine,
    EngineOptions,
    MemoryPlan,
    Placed,
    QueryStats,
    Runner,
)
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.combined import Combined
from eegraph_tune.errors import CutOff
from eegraph_tune.formats import native
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.traversal import traverse
from eegraph_tune.measure import timing
from eegraph_tune.measure.records import Activity, Measurement, Phase, PhaseName, Shape
from eegraph_tune.measure.timing import timed
from eegraph_tune.measure.whole_query import WholeQuery, verifier_of
from eegraph_tune.support import host

Opener = Callable[[EngineOptions], Engine]

_COMPILE_SECONDS = 1800.0
_WARM_UP_SECONDS = 0.02
_HICCUP_SECONDS = 0.03
"""A stall of the host can last this long, so a shorter allowance gets a second try."""


@dataclass(frozen=True)
class Job:
    """An algorithm on a graph that the bench knows by its fingerprint."""

    graph: str
    algorithm: str
    sources: tuple[int | None, ...]
    parameters: Parameters = ()
    verified: bool = True
    """False to check each answer only against the first."""
    ends: Ends | None = None
    stored_order: str | None = None
    """It changes the setup of some configurations, and nothing of the graph's fingerprint."""
    device_share: float = 1.0
    code: str = ""
    """The digest of the engine's code for this algorithm."""


@dataclass(frozen=True)
class Task:
    job: Job
    candidate: Candidate
    resident_share: float | None = None


class Loan(NamedTuple):
    """A placement that stays its owner's, with the seconds that its setup took."""

    placement: Hashable
    placed: Placed
    seconds: float


class Link:
    """What a bench tells its parent process during a request. Without one, nobody listens."""

    def expect(self, seconds: float) -> None:
        """Say how long the next step may take before it counts as a hang."""

    def loop(self) -> Callable[[], bool]:
        """Say that a loop begins. The result tells whether the parent has asked it to end."""
        return lambda: True


def step_timeout(problem: Problem, candidate: Candidate) -> float:
    """Seconds after which one step is given up, however little else is known."""
    searches = len(problem.ends.sources) if problem.ends else 1
    usual = 60 + problem.graph.edges * (1e-4 + 1e-7 * (searches - 1))
    return max(min(LONGEST_QUERY_SECONDS, usual), candidate.overrun_seconds)


class Bench:
    """Holds one engine, and one placed graph at a time."""

    def __init__(self, link: Link) -> None:
        self.engine: Engine
        self.graphs: dict[str, Graph] = {}
        self.loan: Loan | None = None
        self._link = link
        self._held: tuple[Hashable, Placed] | None = None
        self._touched: set[Job] = set()
        self._verifiers: dict[Job, list[Verifier]] = {}
        self._threads = ThreadPoolExecutor(host.cores())
        self._warming: Future[None] | None = None

    def warm_up(self, opener: Opener, options: EngineOptions) -> None:
        """Import what the engine needs. Numba, for the verifiers, loads in the background."""
        if opener is open_engine:
            import_engine(options)
            import numba  # noqa: F401 (two threads must not import its many modules at once)

            self._warming = self._threads.submit(_load_numba)

    def open(self, opener: Opener, options: EngineOptions) -> None:
        self.engine = opener(options)

    def reopen(self, opener: Opener, options: EngineOptions) -> None:
        self.release()
        self.engine.close()
        self.open(opener, options)

    def admit(self, guests: Sequence[Engine]) -> None:
        """Add the engines that run the user's own code."""
        self.engine = Combined([self.engine, *guests])

    def release(self) -> None:
        """Free the placed graph."""
        held, self._held = self._held, None
        if held:
            held[1].close()

    def identify(self) -> tuple[DeviceInfo, dict[str | None, str]]:
        """The device, and the digest of each algorithm's code and, under None, of all."""
        names = (None, *ALGORITHMS)
        return self.engine.info(), {name: self.engine.kernel_hash(name) for name in names}

    def load(self, fingerprint: str, path: Path) -> None:
        self.graphs[fingerprint] = native.read(path, verify=False)

    def plan(self, job: Job, candidates: Sequence[Candidate]) -> list[MemoryPlan]:
        problem = self._problem(job)
        self._link.expect(_COMPILE_SECONDS)
        return [self.engine.needs(problem, candidate) for candidate in candidates]

    def placements(self, tasks: Sequence[Task]) -> list[str]:
        """Name each task's placement after the first candidate that has it."""
        names: dict[Hashable, str] = {}
        return [names.setdefault(self._placement(task), task.candidate.name) for task in tasks]

    def precompile(self, jobs: Sequence[Job]) -> None:
        self._link.expect(_COMPILE_SECONDS)
        if self._warming:  # it must neither disturb a trial nor be at work during a fork
            self._warming.exception()
        self.engine.precompile([self._problem(job) for job in jobs])

    def start(self, work: Sequence[tuple[Job, Sequence[Candidate]]]) -> None:
        self.precompile([job for job, _ in work])
        for job, candidates in work:
            self.engine.start(self._problem(job), candidates)

    def build_schedule(self, task: Task) -> Measurement:
        problem = self._started(task)
        self.release()
        with self.engine.place(problem, task.candidate) as placed:
            return Measurement("ok", schedule=placed.schedule)

    def check(self, task: Task) -> Measurement:
        """Run once from each source, and verify the answers."""
        with self._bound(task) as runner:
            _, shape, answers = self._answer(runner, task, self._timeout(task))
        fault = self._fault(task.job, answers)
        return Measurement("wrong" if fault else "ok", fault, shape=shape)

    def try_query(self, task: Task, deadline: float, effort: timing.TimingEffort) -> Measurement:
        """Verify the query and time it, unless its mean time is over `deadline`."""
        sources, tried = task.job.sources, None
        with self._bound(task) as runner:
            self._expect(task, 2 * deadline + _WARM_UP_SECONDS)
            with suppress(CutOff):
                runner.query(sources[0], min(deadline, _WARM_UP_SECONDS))
            for _ in range(2 if deadline * len(sources) < _HICCUP_SECONDS else 1):
                seconds, tried = timed(lambda: self._answer_in_time(runner, task, deadline))
                if not isinstance(tried, CutOff):
                    break
            if tried is None or isinstance(tried, CutOff):
                bound = min(deadline, seconds / len(sources))  # a round cap can end it sooner
                reason = f"a query takes over {bound:.3g} s"
                return Measurement("cut-off", reason, Phase(bound, None, 0))
            first, shape, answers = tried
            if fault := self._fault(task.job, answers):
                return Measurement("wrong", fault, shape=shape)
            limit = 1 + 10 * first * len(sources)
            self._expect(task, 4 * limit)
            sweep = partial(_sweep, runner, sources, limit)
            phase = timing.repeat(sweep, effort, [first], len(sources))
        return Measurement("ok", phase=phase, shape=shape)

    def trace(self, task: Task) -> Measurement:
        """Count the active vertices of each round, from the first source."""
        with self._bound(task) as runner:
            return Measurement("ok", activity=Activity.thinned(runner.trace(task.job.sources[0])))

    def time(self, task: Task, phase: PhaseName, effort: timing.TimingEffort) -> Measurement:
        if phase == "setup" and (loan := self._loan_for(task)):
            return Measurement("ok", phase=Phase(loan.seconds, None, 1))
        if phase == "download" and task.job.ends:  # the query has done that, so this is no work
            return Measurement("ok", phase=timing.repeat(lambda: timed(lambda: None)[0], effort))
        with self._warmed(task, phase) as work:
            return Measurement("ok", phase=timing.repeat(work, effort))

    def loop(self, task: Task, phase: PhaseName) -> Measurement:
        """Repeat a phase without pause while the parent reads the power."""
        with self._warmed(task, phase) as work:
            ended = self._link.loop()
            repeats = [timed(work)]
            while not ended():
                repeats.append(timed(work))
        wholes, counted = zip(*repeats, strict=True)
        whole = None if task.candidate.has_setup else median(wholes) / len(task.job.sources)
        return Measurement("ok", phase=replace(timing.summarise(counted), process_seconds=whole))

    def lend(self, job: Job, work: Callable[[Problem], timing.Result]) -> timing.Result:
        """Leave the device to other work on this job, which opens engines of its own."""
        self.release()
        self._link.expect(LONGEST_QUERY_SECONDS)
        return work(self._problem(job))

    def _problem(self, job: Job, resident_share: float | None = None) -> Problem:
        graph, algorithm = self.graphs[job.graph], ALGORITHMS[job.algorithm]
        share, ends = job.device_share, job.ends
        return Problem(
            graph, algorithm, job.parameters, resident_share, ends=ends, device_share=share
        )

    def _timeout(self, task: Task) -> float:
        return step_timeout(self._problem(task.job), task.candidate)

    def _expect(self, task: Task, seconds: float) -> None:
        self._link.expect(seconds + task.candidate.overrun_seconds * (1 + len(task.job.sources)))

    def _placement(self, task: Task) -> Hashable:
        return self.engine.placement(self._problem(task.job, task.resident_share), task.candidate)

    def _loan_for(self, task: Task) -> Loan | None:
        return self.loan if self.loan and self.loan.placement == self._placement(task) else None

    def _started(self, task: Task) -> Problem:
        """Compile outside any clock."""
        problem = self._problem(task.job, task.resident_share)
        self._link.expect(_COMPILE_SECONDS)
        self.engine.start(problem, [task.candidate])
        self._expect(task, self._timeout(task))
        return problem

    def _placed(self, task: Task, problem: Problem) -> Placed:
        if loan := self._loan_for(task):
            return loan.placed
        key = task.job, task.resident_share, self._placement(task)
        if self._held is None or self._held[0] != key:
            self.release()
            self._held = key, self.engine.place(problem, task.candidate)
        return self._held[1]

    def _bound(self, task: Task) -> Runner:
        problem = self._started(task)
        runner = self._placed(task, problem).bind(task.candidate, problem)
        return WholeQuery(runner, problem) if problem.ends else runner

    def _set_up(self, task: Task, problem: Problem) -> float:
        """Time a setup, and keep the placement for the trials that follow."""
        self.release()
        seconds, runner = timed(lambda: self._placed(task, problem).bind(task.candidate, problem))
        runner.close()
        return seconds

    @contextmanager
    def _warmed(self, task: Task, phase: PhaseName) -> Iterator[timing.Timed]:
        """One repeat of a phase. A job's first setup maps the graph's pages, and is not counted."""
        limit, sources = self._timeout(task), task.job.sources
        if phase == "setup":
            problem = self._started(task)
            if task.job not in self._touched and not self.loan:
                self._set_up(task, problem)
                self._touched.add(task.job)
            yield partial(self._set_up, task, problem)
            return
        with self._bound(task) as runner:
            self._expect(task, limit * (1 + len(sources)))
            runner.query(sources[0], limit)
            if phase == "query":
                yield partial(_sweep, runner, sources, limit)
            else:
                runner.download_narrow()
                yield lambda: timed(runner.download_narrow)[0]

    def _answer_in_time(
        self, runner: Runner, task: Task, deadline: float
    ) -> tuple[float, Shape | None, list[Any]] | CutOff:
        try:
            return self._answer(runner, task, deadline)
        except CutOff as late:
            return late

    def _answer(
        self, runner: Runner, task: Task, deadline: float
    ) -> tuple[float, Shape | None, list[Any]]:
        """Query each source once. Sources differ in cost, so they draw on one common allowance."""
        problem, sources = self._problem(task.job), task.job.sources
        allowed, spent, stats, answers = deadline * len(sources), 0.0, [], []
        for source in sources:
            if spent >= allowed:
                raise CutOff("the deadline has passed")
            self._expect(task, 2 * allowed + 1e-8 * result_bytes(problem) + 1)
            seconds, counted = _query(runner, source, allowed - spent)
            spent += seconds
            stats.append(counted)
            answers.append(runner.download())
        return spent / len(sources), _shape(stats, problem.graph), answers

    def _fault(self, job: Job, answers: Sequence[Any]) -> str | None:
        """A runner that gives no answer has checked its own."""
        self._link.expect(LONGEST_QUERY_SECONDS)
        if answers[0] is None or (job.ends and not job.verified):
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


def _query(runner: Runner, source: int | None, limit: float) -> tuple[float, QueryStats]:
    seconds, stats = timed(lambda: runner.query(source, min(limit, LONGEST_QUERY_SECONDS)))
    return stats.reported_seconds or seconds, stats


def _sweep(runner: Runner, sources: Sequence[int | None], limit: float) -> float:
    """The mean time of a query over the sources."""
    return sum(_query(runner, source, limit)[0] for source in sources) / len(sources)


def _shape(stats: Sequence[QueryStats], graph: Graph) -> Shape | None:
    """None for users' own code, which counts no rounds."""
    if not all(one.counted for one in stats):
        return None
    over_link = [one.link_bytes for one in stats if one.link_bytes is not None]
    peak_share = max(one.peak_active for one in stats) / graph.vertices
    return Shape(max(one.rounds for one in stats), peak_share, max(over_link, default=None))
