"""All that a prediction is made from. A tuning run and a recorded case both come down to this."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eegraph_tune.algorithms.parameters import Parameters, changed
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import Trial
from eegraph_tune.space.config import Config


@dataclass(frozen=True)
class ModelInput:
    algorithm: str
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
    parameters: Parameters = ()

    @property
    def usual_parameters(self) -> bool:
        """Whether every parameter is at its default, as in the corpus."""
        return not changed(self.parameters)

    def sample_seconds(self, config: Config) -> float | None:
        """The query's time on the sample, or the bound at which it was cut off."""
        trial = self.sample.get(config)
        timed = trial and trial.status in ("ok", "cut-off") and trial.query
        return timed.seconds if timed else None
