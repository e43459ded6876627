"""The CPU engine's configurations: which are valid, and which make up the standard space."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import rules as cuda_rules
from eegraph_tune.engines.proposals import has_rules, own_proposals, runnable, unproposed

TOGETHER_NUMBERS: dict[str, dict[str, Sequence[int]]] = {}

_UPDATES = ("async", "sync")
_NUMBERS = ("width", "sample", "alpha", "beta")


@cache
def standard(algorithm: Algorithm) -> list[Config]:
    return [*runnable(algorithm, _proposals(), refusal), *own_proposals("cpu", algorithm)]


def together(algorithm: Algorithm) -> Iterator[Config]:
    if algorithm.levelled:
        yield Config("sync", "queue", "thread", method="bitwise", batch=64)
    yield Config("async", "queue", "thread", method="threadwise")
    if not isinstance(algorithm, PathAlgorithm):
        for batch in (8, 1):
            yield Config("sync", "topology", "thread", method="lanewise", batch=batch)
    elif not algorithm.widest:
        yield Config("async", "queue", "thread", method="bidirectional")


def adapted(problem: Problem, configs: list[Config], slow_float64: bool) -> Iterator[Config]:
    return iter(configs)


def aliases(algorithm: Algorithm) -> dict[str, Config]:
    named = {}
    for update, (suffix, activation) in product(_UPDATES, (("dd", "flags"), ("td", "topology"))):
        for config in runnable(algorithm, [Config(update, activation, "thread")], refusal)[:1]:
            named[f"{update}-{suffix}"] = config
    return named


def refusal(algorithm: Algorithm, config: Config) -> str | None:
    if config in own_proposals("cpu", algorithm):
        return None
    if not has_rules(algorithm, config):
        return unproposed(algorithm)
    if (config.memory, config.layout, config.order) != ("device", "csr", "given"):
        return "it reads CSR from ordinary memory, in the given order"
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
