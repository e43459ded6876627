"""The CPU engine's configurations: which are valid, and which make up the standard space."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.space import cuda_rules, listed
from eegraph_tune.space.config import Config

_UPDATES = ("async", "sync")
_NUMBERS = ("width", "sample", "alpha", "beta")


@cache
def standard(algorithm: Algorithm) -> list[Config]:
    """Each proposal below, under each of the algorithm's methods that can run it."""
    if algorithm.listed:
        return listed.standard("cpu", algorithm)
    configs = [replace(config, method=m) for config in _proposals() for m in algorithm.methods]
    return [config for config in configs if not refusal(algorithm, config)]


def aliases(algorithm: Algorithm) -> dict[str, Config]:
    if algorithm.listed:
        return {}
    named = {}
    for update, (suffix, activation) in product(_UPDATES, (("dd", "flags"), ("td", "topology"))):
        options = (Config(update, activation, "thread", method=m) for m in algorithm.methods)
        named[f"{update}-{suffix}"] = next(c for c in options if not refusal(algorithm, c))
    return named


def refusal(algorithm: Algorithm, config: Config) -> str | None:
    if algorithm.listed:
        return listed.refusal("cpu", algorithm, config)
    if (config.memory, config.layout) != ("device", "csr"):
        return "it reads CSR from ordinary memory"
    if (config.balance, config.driver) != ("thread", "host"):
        return "its balance is thread and its driver is host"
    if foreign := [key for key in config.numbers if key not in _NUMBERS]:
        return f"{foreign[0]} has no meaning on a CPU"
    if config.direction == "pull" and config.method != "power":
        return "only power iteration pulls in every round"
    if config.direction == "switch":
        if (config.update, config.activation) != ("sync", "queue"):
            return "switching is sync, by queue"
        config = replace(config, balance="degree")  # a GPU's requirement, and not a CPU's
    return cuda_rules.refusal(algorithm, config)  # what a method means is the same on both


def _proposals() -> Iterator[Config]:
    for alpha, beta in ((16, 32), (4, 32)):
        yield Config("sync", "queue", "thread", direction="switch", alpha=alpha, beta=beta)
    for width in (4, 32, 1, 256):
        yield Config("async", "queue", "thread", width=width)
    for sample in (2, 1):
        yield Config("async", "topology", "thread", sample=sample)
    for update in _UPDATES:
        yield Config(update, "topology", "thread", direction="pull")
    for activation, update in product(("flags", "queue", "topology"), _UPDATES):
        yield Config(update, activation, "thread")
