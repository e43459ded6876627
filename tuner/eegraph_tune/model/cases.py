"""All that a prediction is made from, and its conversion from and to recorded cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from eegraph_tune.algorithms.parameters import changed
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import Phase, PhaseName, Trial
from eegraph_tune.measure.trial_runner import until
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.records import Case, Energy, GraphTimings, Origin, Run, Window, parsed
from eegraph_tune.model.replay import ReplayTrialRunner
from eegraph_tune.space.config import Config


@dataclass(frozen=True)
class ModelInput:
    query: QueryKind
    traits: Traits
    needs: Mapping[Config, MemoryPlan]
    """Of every configuration to predict, on the full graph."""
    placements: Mapping[Config, str]
    device: str
    kernel_hash: str
    sampler: str
    sample_traits: Traits
    sample: Mapping[Config, Trial] = field(default_factory=dict)
    """The trials on the sample so far."""
    power_limit_watts: float | None = None
    skipped: frozenset[Config] = frozenset()
    """Those that were too far behind to be worth a trial on the sample."""

    def sample_seconds(self, config: Config) -> float | None:
        """The query's time on the sample, or the bound at which it was cut off, if that tells."""
        trial = self.sample.get(config) if config.predictable else None
        timed = trial and trial.status in ("ok", "cut-off") and trial.query
        return timed.seconds if timed else None


def input_of(case: Case, origin: Origin, sampler: str | None) -> ModelInput:
    """With a sampler, it holds all that was recorded on that sample."""
    needs = {parsed(name): MemoryPlan(*row, None) for name, row in case.needs.items()}
    name = sampler or next(iter(case.samples), "")
    timings = case.samples.get(name, case.full)
    runner = ReplayTrialRunner(timings)
    for config in needs if sampler else ():
        if run := timings.by_config.get(config):
            runner.time(config, until(run.seconds))
    on_full = ReplayTrialRunner(case.full).placement  # no sample has the other layouts
    return ModelInput(
        case.query,
        case.full.traits,
        needs,
        {c: runner.placement(c) if c.predictable else f"full {on_full(c)}" for c in needs},
        origin.device,
        origin.kernel_hash,
        name,
        timings.traits,
        {trial.config: trial for trial in runner.trials()},
    )


def case_of(
    inputs: ModelInput, fingerprint: str, memory_limit: int | None, trials: Sequence[Trial]
) -> tuple[Case, Energy]:
    """What a race on the full graph measured. Each graph is a family of its own."""
    needs = {
        config.name: (one.device_bytes, one.host_bytes, one.resident_share)
        for config, one in inputs.needs.items()
    }
    trials = [trial for trial in trials if trial.config in inputs.needs]
    full = timings_of(inputs.traits, trials)
    samples = {inputs.sampler: timings_of(inputs.sample_traits, list(inputs.sample.values()))}
    samples = samples if inputs.sample else {}
    algorithm, values = inputs.query.algorithm, changed(inputs.query.parameters)
    case = Case(fingerprint, algorithm, memory_limit, fingerprint, "", needs, full, samples, values)

    def windows(name: PhaseName) -> dict[str, Window]:
        found = {trial.config.name: window_of(trial.phase(name)) for trial in trials}
        return {config: window for config, window in found.items() if window}

    download = next(iter(windows("download").values()), None)
    return case, Energy(fingerprint, case.algorithm, windows("query"), windows("setup"), download)


def window_of(phase: Phase | None) -> Window | None:
    if phase is None or phase.power is None:
        return None
    return Window(phase.power.watts, phase.power.window_seconds, phase.seconds)


def timings_of(traits: Traits, trials: Sequence[Trial]) -> GraphTimings:
    setups: dict[str | None, float] = {}
    runs, download = {}, None
    for trial in trials:
        if trial.status in ("ok", "cut-off") and trial.setup and trial.query:
            setups.setdefault(trial.placement, trial.setup.seconds)
            shape, place = trial.shape, list(setups).index(trial.placement)
            runs[trial.config.name] = Run(
                trial.status,
                place,
                trial.query.seconds,
                trial.query.repeats,
                shape.rounds if shape else None,
                round(shape.peak_active_share * traits.vertices) if shape else None,
            )
            download = trial.download.seconds if trial.download else download
    return GraphTimings(traits, list(setups.values()), download, runs)
