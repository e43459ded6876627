"""Where trials are measured."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import CannotMeasure, DoesNotFit, OutOfTime, TuneError, WrongAnswer
from eegraph_tune.graph import orders
from eegraph_tune.graph.csr import Graph
from eegraph_tune.measure.bench import Bench, Job, Task
from eegraph_tune.measure.records import Measurement, PhaseName, Power, Status

Result = TypeVar("Result")

_STATUSES: dict[type, Status] = {
    DoesNotFit: "does-not-fit",
    OutOfTime: "cut-off",
    WrongAnswer: "wrong",
}


class Lab:
    """Runs a bench in this process, with no store and no sensor. `DeviceSession` adds those."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench

    def call(self, method: Callable[..., Result], *arguments: object) -> Result:
        """Call a method of the bench."""
        return method(self._bench, *arguments)

    def share(self, graph: Graph) -> str:
        """Make a graph known to the bench, and give its key there."""
        self._bench.graphs[key := str(id(graph))] = graph
        return key

    def job(self, problem: Problem, sources: Sequence[int] = ()) -> Job:
        """The problem in a form that can be sent to another process."""
        algorithm, stored = problem.algorithm, orders.stored(problem.graph)
        return Job(
            self.share(problem.graph),
            algorithm.name,
            tuple(sources) if sources and algorithm.takes_source and not problem.ends else (None,),
            problem.parameters,
            ends=problem.ends,
            stored_order=stored.name if stored else None,
            device_share=problem.device_share,
        )

    def obtain(
        self,
        job: Job,
        subject: str,
        measure: Callable[[], Measurement],
        suffices: Callable[[Measurement], bool] = lambda _: True,
    ) -> Measurement:
        """Measure, and turn what goes wrong into the candidate's status."""
        try:
            return measure()
        except CannotMeasure:
            raise
        except TuneError as error:
            return Measurement(_STATUSES.get(type(error), "failed"), str(error))

    def remember_wrong(self, job: Job, candidate: Candidate, verdict: Measurement) -> None:
        """Bar a candidate from later runs on this graph."""

    @property
    def has_sensor(self) -> bool:
        return False

    def window(
        self, task: Task, phase: PhaseName, subject: str, seconds: float, shared: bool
    ) -> Measurement:
        """Meter a phase. A `shared` window may be that of another task in the same memory mode."""
        return Measurement("failed", "there is no energy sensor")

    def idle(self) -> Power | None:
        """What the device draws when it does nothing."""
        return None
