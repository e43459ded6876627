"""Trials that are answered from a table."""

from dataclasses import dataclass, replace
from itertools import product

from eegraph_tune.engines.config import AXES, Config
from eegraph_tune.measure.records import Phase, Power, Trial

CONFIGS = [
    Config(*values)
    for values in product(AXES["update"], AXES["activation"], AXES["balance"], AXES["driver"])
]


@dataclass(frozen=True)
class Truth:
    query: float
    watts: float = 300.0
    setup: float = 1.0
    wrong_when_deep: bool = False
    lucky: float = 1.0
    """The factor by which its first timing is off."""


def trial(index, query, setup=1.0, watts=None, spread=0.0):
    return trial_of(CONFIGS[index], query, setup, watts, spread)


def trial_of(config, query, setup=1.0, watts=None, spread=0.0):
    """Equal setups are one shared measurement, whose spread is `spread`."""
    power = watts and Power(watts, 0.0, 1.0)
    shared = watts and Power(100.0, 0.0, 1.0)
    phases = (
        Phase(setup, spread, 9, shared),
        Phase(query, 0.0, 9, power),
        Phase(1e-12, 0.0, 9, shared),
    )
    return Trial(config, "ok", None, str(setup), *phases)


class RecordedBench:
    def __init__(self, truths, has_sensor=True, configs=CONFIGS):
        self.truths = dict(zip(configs, truths, strict=False))
        self.has_sensor = has_sensor
        self.known, self.timed, self.windows, self.retimed = {}, [], set(), []

    def trial(self, config):
        return self.known.get(config)

    def placement(self, config):
        return str(self.truths[config].setup)

    def time(self, config, allowance):
        if config in self.known and self.known[config].status != "cut-off":
            return
        truth = self.truths[config]
        self.timed.append(config)
        found = trial_of(config, truth.query * truth.lucky, truth.setup)
        if (deadline := allowance(truth.setup)) < truth.query:
            found = replace(found, status="cut-off", query=Phase(deadline, None, 0))
        self.known[config] = found

    def retime(self, config, phase):
        self.retimed.append((config, phase))
        if phase == "query":
            query = replace(self.known[config].query, seconds=self.truths[config].query)
            self.known[config] = replace(self.known[config], query=query)

    def meter(self, config, phase, long=False):
        if config in self.known and self.known[config].status == "ok":
            self.windows.add((config, long))
            truth = self.truths[config]
            self.known[config] = trial_of(config, truth.query, truth.setup, truth.watts)

    def check(self, config):
        if self.truths[config].wrong_when_deep:
            self.known[config] = replace(self.known[config], status="wrong")

    def idle_watts(self):
        return 100.0

    def metered(self, long=False):
        return {config for config, was_long in self.windows if was_long == long}

    def requeried(self):
        return [config for config, phase in self.retimed if phase == "query"]
