"""A forecast from the graph's traits alone, with no trial."""

from collections.abc import Iterable, Mapping

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.graph.traits import Traits
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.model import BLIND, Model
from eegraph_tune.model.query_kind import QueryKind, subject_of
from eegraph_tune.space.config import Config


def covers(model: Model, problem: Problem, configs: Iterable[Config]) -> bool:
    learnt = model.rates.get(subject_of(problem.algorithm.name, bool(problem.ends)), {})
    return not learnt.keys().isdisjoint(configs)


def blind_input(
    problem: Problem,
    traits: Traits,
    needs: Mapping[Config, MemoryPlan],
    device: str,
    kernel_hash: str,
    placements: Mapping[Config, str] | None = None,
) -> ModelInput:
    """Without `placements`, each configuration's setup is predicted by itself."""
    return ModelInput(
        query=QueryKind.of(problem),
        traits=traits,
        needs=needs,
        placements=placements or {config: config.name for config in needs},
        device=device,
        kernel_hash=kernel_hash,
        sampler=BLIND,
        sample_traits=traits,
    )
