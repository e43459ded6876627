"""Puts every standard configuration of an engine through one check, as the tuner would run it."""

import os
from collections import defaultdict
from dataclasses import dataclass, field

import pytest

from contract.time_limit import NoLimit, TimeLimit
from eegraph_tune.algorithms.registry import CORE, PLAIN
from eegraph_tune.engines import space
from eegraph_tune.engines.base import Engine
from eegraph_tune.errors import CutOff, DoesNotFit

NATIVE_ENGINES = [
    "cpu",
    pytest.param("gpu", marks=pytest.mark.gpu),
    pytest.param("gpu-managed", marks=[pytest.mark.gpu, pytest.mark.managed]),
]
ENGINES = [*NATIVE_ENGINES, "emulated"]

PATIENCE_SECONDS = float(os.environ.get("EEGRAPH_TUNE_TEST_PATIENCE", 60))
"""A query that never converges fails its test instead of hanging the suite."""

every_algorithm = pytest.mark.parametrize("algorithm", PLAIN.values(), ids=PLAIN)
every_core_algorithm = pytest.mark.parametrize("algorithm", CORE.values(), ids=CORE)


@dataclass(frozen=True)
class Subject:
    """An engine, and the memory modes to try on it: None means all that it offers."""

    engine: Engine
    modes: tuple[str, ...] | None = None
    limit: NoLimit | TimeLimit = field(default_factory=NoLimit)

    def configs(self, problem):
        info = self.engine.info()
        modes = self.modes or info.memory_modes
        found = space.candidates(info.backend, problem, modes, slow_float64=info.backend == "cuda")
        # Each layout costs the emulator a compilation, so there `test_layouts.py` alone tries them.
        return [config for config in found if not (config.rearranges and self.is_emulated)]

    @property
    def is_emulated(self):
        return self.engine.info().name.startswith("Emulated")

    def sweep(self, problem, check, only=lambda config: True, configs=None):
        """Call `check(runner, config)` for each configuration; fail naming all that it faults.

        Returns whether all ran to their end, which only a time limit prevents.
        """
        configs = list(filter(only, configs or self.configs(problem)))
        assert configs, "no configuration applies"
        self.engine.start(problem, configs)
        groups, faults, ended = defaultdict(list), {}, 0
        for config in configs:
            if self.engine.needs(problem, config).shortfall:
                self._expect_refusal(problem, config)
            else:
                groups[self.engine.placement(problem, config)].append(config)
        for group in self.limit.groups(problem, groups.values()):
            with self.engine.place(problem, group[0]) as placed:
                for config in self.limit.configs(group):
                    try:
                        with self.limit.one_run(), placed.bind(config) as runner:
                            check(runner, config)
                            ended += 1
                    except (AssertionError, CutOff, DoesNotFit) as fault:
                        faults[config.name] = f"{type(fault).__name__}: {fault}".splitlines()[0]
        if faults:
            lines = [f"{name}: {fault}" for name, fault in faults.items()]
            pytest.fail("\n".join([f"{len(faults)} of {len(configs)} fail", *lines]), pytrace=False)
        fit = sum(map(len, groups.values()))
        assert fit >= 0.75 * len(configs), f"only {fit} of {len(configs)} configurations fit"
        return ended == fit

    def _expect_refusal(self, problem, config):
        with pytest.raises(DoesNotFit), self.engine.place(problem, config) as placed:
            placed.bind(config).close()
