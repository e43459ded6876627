"""Every candidate's cost on the full graph, as trials that a search can rank like measured ones."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from eegraph_tune.measure.records import PHASES, Phase, PhaseName, Power, Trial
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.model import Model, spread_name
from eegraph_tune.model.out_of_range import (
    UNKNOWN_WIDENING,
    OutOfRange,
    out_of_range,
)
from eegraph_tune.search.contest import Outcome, Rules
from eegraph_tune.search.goal import Goal, rank
from eegraph_tune.space.config import REARRANGED_ARCS, Config

Interval = tuple[float, float]

_BARRED = ("wrong", "failed", "does-not-fit")
_THRIFT_DOUBTED = 0.8


@dataclass(frozen=True)
class Forecast:
    outcome: Outcome
    """Its working trials are predicted. The others are the sample's, which barred them."""
    inputs: ModelInput
    model: Model
    doubts: tuple[OutOfRange, ...]

    def seconds_interval(self, trial: Trial, goal: Goal) -> Interval:
        """Holds the workload's time nine times in ten."""
        return self._interval(trial, goal.seconds, 0.0)

    def joules_interval(self, trial: Trial, goal: Goal) -> Interval | None:
        spread = self.model.spreads.get("watts", UNKNOWN_WIDENING)
        return self._interval(trial, goal.joules, spread) if trial.metered else None

    def _interval(
        self, trial: Trial, cost: Callable[[Trial, Sequence[PhaseName]], float], more: float
    ) -> Interval:
        query, spreads = self.inputs.query, self.model.spreads
        widenings = [more, *(doubt.widening for doubt in self.doubts)]
        widenings += [] if self.model.knows(query, trial.config) else [UNKNOWN_WIDENING]
        low = high = 0.0
        for name in PHASES:
            spread = spreads.get(spread_name(query, name), UNKNOWN_WIDENING)
            factor = math.exp(math.hypot(spread, *widenings))
            low, high = low + cost(trial, [name]) / factor, high + cost(trial, [name]) * factor
        return low, high


def forecast(model: Model, inputs: ModelInput, rules: Rules, with_energy: bool) -> Forecast:
    """The model must know one of the input's configurations at least."""
    found = tuple(out_of_range(model, inputs))
    known = [config for config in inputs.needs if model.knows(inputs.query, config)]
    if inputs.traits.edges < REARRANGED_ARCS:
        known = [config for config in known if not config.rearranges] or known
    factors = _factors(model, inputs, known)
    queries = dict(zip(known, model.query_seconds(inputs, known).tolist(), strict=True))
    queries = _leaning(queries, inputs, max((doubt.lean for doubt in found), default=0.0))
    setups: dict[str, float] = {}
    for config in known:
        if (placement := inputs.placements[config]) not in setups:
            setups[placement] = model.setup_seconds(inputs, config)
    kin = {c: c if c in queries else _nearest(c, known, inputs) for c in inputs.needs}
    watts = _watts(model, inputs, queries, factors["watts"]) if with_energy else {}
    download = model.download_seconds(inputs)

    def phase(config: Config, name: PhaseName, seconds: float) -> Phase:
        """With no model of power, the sample's own stands in."""
        drawn = watts.get((kin[config], name))
        power = Power(drawn, None, 0.0) if drawn else None
        if with_energy and not watts and (sampled := _sampled(inputs, config, name)):
            power = sampled.power and Power(sampled.power.watts, None, 0.0)
        return Phase(seconds * factors[name], None, 0, power)

    trials = []
    for config, twin in kin.items():
        sampled, placement = inputs.sample.get(config), inputs.placements[config]
        if sampled and sampled.status in _BARRED:
            trials.append(sampled)
        elif config is twin or inputs.sample_seconds(config):
            setup = setups[inputs.placements[twin]] * _ratio(inputs, config, twin, "setup")
            query = queries[twin] * _ratio(inputs, config, twin, "query")
            seconds = setups.setdefault(placement, setup), query, download
            first, each, last = (phase(config, *pair) for pair in zip(PHASES, seconds, strict=True))
            shape = sampled.shape if sampled else None
            trials.append(Trial(config, "ok", None, placement, first, each, last, shape))
    eligible = [trial for trial in trials if trial.config not in rules.reference_only]
    rankings = rank(eligible, rules.goal), rank(eligible, rules.goal.on_resident())
    return Forecast(Outcome(tuple(trials), *rankings, complete=True), inputs, model, found)


def _sampled(inputs: ModelInput, config: Config, name: PhaseName) -> Phase | None:
    trial = inputs.sample.get(config)
    return trial.phase(name) if trial else None


def _ratio(inputs: ModelInput, config: Config, twin: Config, name: PhaseName) -> float:
    own, other = _sampled(inputs, config, name), _sampled(inputs, twin, name)
    return own.seconds / other.seconds if own and other else 1.0


def _nearest(config: Config, known: Sequence[Config], inputs: ModelInput) -> Config:
    """The known configuration most like it, from those that finished on the sample if any did."""

    def distance(other: Config) -> tuple[bool, int]:
        trial = inputs.sample.get(other)
        differences = sum(a != b for a, b in zip(astuple(config), astuple(other), strict=True))
        return not (trial and trial.status == "ok" and other.predictable), differences

    return min(known, key=distance)


def _leaning(queries: dict[Config, float], inputs: ModelInput, lean: float) -> dict[Config, float]:
    """Moves the times towards the sample's proportions, and leaves the quickest time as it was."""
    timed = {config: inputs.sample_seconds(config) for config in queries}
    if not lean or not any(timed.values()):
        return queries
    slowest = max(seconds for seconds in timed.values() if seconds)
    scale = min(filter(None, timed.values())) / min(queries[c] for c in queries if timed[c])
    shown = {c: (timed[c] or slowest) if c.predictable else scale * queries[c] for c in queries}
    moved = {c: queries[c] ** (1 - lean) * shown[c] ** lean for c in queries}
    level = min(queries.values()) / min(moved.values())
    return {config: level * seconds for config, seconds in moved.items()}


def _factors(model: Model, inputs: ModelInput, known: Sequence[Config]) -> Mapping[str, float]:
    """How this device compares with the corpus's: by its own runs, or else by the sample."""
    factors = dict.fromkeys((*PHASES, "watts"), 1.0)
    if inputs.device == model.origin.device:
        return factors
    if model.watts and (drawn := _sample_watts(inputs, "download")):
        factors["watts"] = min(drawn) / model.watts["download"]
    if calibration := model.calibration_for(inputs.device):
        return factors | calibration.factors
    finished = [c for c in known if c in inputs.sample and inputs.sample[c].status == "ok"]
    if finished := [config for config in finished if config.predictable]:
        expected = model.parts(inputs.query, inputs.sample_traits, finished).sum(axis=1)
        timed = np.array([inputs.sample_seconds(config) for config in finished])
        factors["query"] = float(np.median(timed / expected))
    return factors


def _sample_watts(inputs: ModelInput, name: PhaseName) -> list[float]:
    phases = (trial.phase(name) for trial in inputs.sample.values())
    return [phase.power.watts for phase in phases if phase and phase.power]


def _query_watts(model: Model, inputs: ModelInput, queries: Mapping[Config, float]) -> np.ndarray:
    """A close rival's power is drawn towards the quickest one's.

    A kernel draws little while it waits, so one that seems as quick and much thriftier has more
    often been given too short a time.
    """
    watts, seconds = model.query_watts(inputs, list(queries)), np.array([*queries.values()])
    doubt = _THRIFT_DOUBTED * (seconds.min() / seconds) ** 2
    return watts * (watts[seconds.argmin()] / watts) ** doubt


def _watts(
    model: Model, inputs: ModelInput, queries: Mapping[Config, float], factor: float
) -> dict[tuple[Config, PhaseName], float]:
    """No query draws less on the full graph than the thriftiest did on the sample, and no phase
    draws more than the card's limit."""
    if not model.watts:
        return {}
    floor = min(_sample_watts(inputs, "query"), default=0.0)
    watts: dict[tuple[Config, PhaseName], float] = {}
    for config, drawn in zip(queries, _query_watts(model, inputs, queries).tolist(), strict=True):
        watts[config, "setup"] = factor * model.watts[config.memory]
        watts[config, "query"] = max(floor, factor * drawn)
        watts[config, "download"] = factor * model.watts["download"]
    limit = inputs.power_limit_watts or math.inf
    return {key: min(drawn, limit) for key, drawn in watts.items()}
