"""The CPU engine as a rival to a GPU's, for small queries. It is opened when it is first needed."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.backends import CPU
from eegraph_tune.engines.base import Engine, EngineOptions, MemoryPlan, Placed
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.many.base import host_bytes
from eegraph_tune.support import host


class CpuBeside(Engine[Config]):
    """Runs the configurations of the `cpu` memory mode."""

    @cached_property
    def _engine(self) -> Engine:
        return open_engine(EngineOptions(CPU))

    def runs(self, candidate: Candidate) -> bool:
        return candidate.memory == "cpu"

    def start(self, problem: Problem, configs: Sequence[Config]) -> None:
        self._engine.start(problem, configs)

    def needs(self, problem: Problem, config: Config) -> MemoryPlan:
        """`place` refuses what the host cannot hold."""
        return MemoryPlan(0, host_bytes(problem, config, host.cores()), 1.0, None)

    def placement(self, problem: Problem, config: Config) -> Hashable:
        return config.memory

    def place(self, problem: Problem, config: Config) -> Placed:
        return self._engine.place(problem, replace(config, memory="device"))

    def close(self) -> None:
        if engine := vars(self).pop("_engine", None):
            engine.close()
