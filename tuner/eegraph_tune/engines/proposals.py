"""An algorithm's standard configurations are the proposals that its methods can run.

The engine proposes ideas that suit several methods, and an algorithm adds those of its own kernels.
A method with no general rules in `cuda_rules` runs only what is proposed for it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.engines.config import Config

GENERAL_METHODS = ("relax", "near-far", "union-find", "power", "residual")
"""Those that run any combination of the axes that their rules allow."""

Refusal = Callable[[Algorithm, Config], str | None]


@cache
def own_proposals(backend: str, algorithm: Algorithm) -> list[Config]:
    """On a GPU, whatever reads its arcs from the host can also read them from unified memory."""
    configs = [Config.parse(name) for name in algorithm.proposals.get(backend, ())]
    return configs + [replace(c, memory="unified") for c in configs if c.memory == "zero-copy"]


def runnable(algorithm: Algorithm, ideas: Iterable[Config], refusal: Refusal) -> list[Config]:
    """Each idea under each of the algorithm's methods that has general rules and can run it."""
    methods = [method for method in algorithm.methods if method in GENERAL_METHODS]
    configs = (replace(idea, method=method) for idea in ideas for method in methods)
    return [config for config in configs if not refusal(algorithm, config)]


def unproposed(algorithm: Algorithm) -> str:
    return f"it has only those that `eegraph-tune configs --algorithm {algorithm.name}` lists"


def has_rules(algorithm: Algorithm, config: Config) -> bool:
    """Whether the general rules decide if the configuration can run."""
    return config.method in GENERAL_METHODS and not {*algorithm.methods}.isdisjoint(GENERAL_METHODS)
