"""Several engines behind one contract, and the base of those that run a user's own code."""

from collections.abc import Hashable, Sequence

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import DeviceInfo, Engine, MemoryPlan, Placed
from eegraph_tune.engines.candidate import Candidate


class Combined(Engine):
    """Each candidate goes to the last engine that runs it. The first one describes the device."""

    def __init__(self, engines: Sequence[Engine]) -> None:
        self.engines = engines

    def _of(self, candidate: Candidate) -> Engine:
        return next(engine for engine in reversed(self.engines) if engine.runs(candidate))

    def info(self) -> DeviceInfo:
        return self.engines[0].info()

    def kernel_hash(self, algorithm: str | None = None) -> str:
        return self.engines[0].kernel_hash(algorithm)

    def precompile(self, problems: Sequence[Problem]) -> None:
        for engine in self.engines:
            engine.precompile(problems)

    def start(self, problem: Problem, configs: Sequence[Candidate]) -> None:
        for engine in self.engines:
            if own := [config for config in configs if self._of(config) is engine]:
                engine.start(problem, own)

    def needs(self, problem: Problem, config: Candidate) -> MemoryPlan:
        return self._of(config).needs(problem, config)

    def placement(self, problem: Problem, config: Candidate) -> Hashable:
        return self._of(config).placement(problem, config)

    def place(self, problem: Problem, config: Candidate) -> Placed:
        return self._of(config).place(problem, config)

    def close(self) -> None:
        for engine in reversed(self.engines):
            engine.close()


class Guest(Engine):
    """Runs a user's code beside a built-in engine. Until it is used, it can be pickled."""

    candidates: Sequence[Candidate]

    def runs(self, candidate: Candidate) -> bool:
        return type(candidate) is type(self.candidates[0])

    def start(self, problem: Problem, configs: Sequence[Candidate]) -> None:
        """The user's code prepares itself."""

    def needs(self, problem: Problem, config: Candidate) -> MemoryPlan:
        """Its memory cannot be planned."""
        return MemoryPlan(0, 0, 1.0, None)
