"""The CPU engine's configurations: which are valid, and which make up the standard space."""

from dataclasses import replace

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.space.config import Config


def standard(algorithm: Algorithm) -> list[Config]:
    return list(aliases(algorithm).values())


def aliases(algorithm: Algorithm) -> dict[str, Config]:
    named = {
        f"{update}-{suffix}": Config(update, activation, "thread")
        for update in ("async", "sync")
        for suffix, activation in (("dd", "flags"), ("td", "topology"))
    }
    if "power" not in algorithm.methods:
        return named
    return {
        alias: replace(config, method="power" if alias == "sync-td" else "residual")
        for alias, config in named.items()
    }


def refusal(algorithm: Algorithm, config: Config) -> str | None:
    return None if config in standard(algorithm) else "the CPU engine has no such configuration"
