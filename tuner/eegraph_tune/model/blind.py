"""A forecast from the graph's traits alone, with no trial."""

from collections.abc import Mapping

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.graph.traits import Traits
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.model import BLIND, Model
from eegraph_tune.space.config import Config


def covers(model: Model, problem: Problem, configs: Mapping[Config, MemoryPlan]) -> bool:
    """It learnt on plain queries only."""
    return not problem.ends and any(model.knows(problem.algorithm.name, c) for c in configs)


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
        algorithm=problem.algorithm.name,
        traits=traits,
        needs=needs,
        placements=placements or {config: config.name for config in needs},
        device=device,
        kernel_hash=kernel_hash,
        sampler=BLIND,
        sample_traits=traits,
        parameters=problem.parameters,
    )
