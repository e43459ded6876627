"""The configurations of an algorithm that lists its own."""

from dataclasses import replace
from functools import cache

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.space.config import Config


@cache
def standard(backend: str, algorithm: Algorithm) -> list[Config]:
    """On a GPU, whatever reads its arcs from the host can also read them from unified memory."""
    configs = [Config.parse(name) for name in algorithm.listed[backend]]
    return configs + [replace(c, memory="unified") for c in configs if c.memory == "zero-copy"]


def refusal(backend: str, algorithm: Algorithm, config: Config) -> str | None:
    if config in standard(backend, algorithm):
        return None
    return f"it has only those that `eegraph-tune configs --algorithm {algorithm.name}` lists"
