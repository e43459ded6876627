"""The CPU+GPU schedules that there are."""

from dataclasses import replace

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.engines.config import Config

_SEGMENTED = Config("async", "topology", "degree", direction="pull", memory="hybrid")
_COPYING = {"pr": replace(_SEGMENTED, method="power", update="sync"), "sssp": _SEGMENTED}


def owns(config: Config) -> bool:
    return config.builds_schedule


def standard(algorithm: Algorithm) -> list[Config]:
    """With values exchanged by copies, and through pinned memory."""
    copying = _COPYING.get(algorithm.name)
    return [copying, replace(copying, pinned=1)] if copying else []


def refusal(algorithm: Algorithm, config: Config) -> str | None:
    if not (known := standard(algorithm)):
        return "only PageRank and SSSP have CPU+GPU schedules"
    names = " and ".join(one.name for one in known)
    return None if config in known else f"its CPU+GPU schedules are {names}"
