"""Which combinations of axes and numbers the CUDA kernels can run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.engines.config import NEEDED_BY, NUMBERS, Config
from eegraph_tune.engines.proposals import has_rules, own_proposals, unproposed

Rule = tuple[bool, str]
"""Whether a requirement holds, and the requirement in words."""

_GROUPS = ("thread", "lanes", "warp")
_SWITCHES = ("momentum", "warm", "prefetch", "single", "lead", "cache")


@lru_cache(maxsize=1024)  # it is asked again in every setup
def refusal(algorithm: Algorithm, config: Config) -> str | None:
    if config in own_proposals("cuda", algorithm):
        return None
    if config.single == 1 and has_single(config):
        return refusal(algorithm, replace(config, single=0))
    if not has_rules(algorithm, config):
        return unproposed(algorithm)
    if config.method not in algorithm.methods:
        return f"its methods are {' and '.join(algorithm.methods)}"
    rules = (*_structure(config), *_method(algorithm, config), *_numbers(config))
    return next((words for holds, words in rules if not holds), None)


def has_single(c: Config) -> bool:
    """Whether its kernel has a twin that adds up in float32, for `single`."""
    if c.layout != "csr" or c.hot or c.builds_schedule:
        return False
    by_method = {
        "power": c.direction == "pull",
        "brandes": c.balance in (*_GROUPS, "degree"),
        "product": c.balance in (*_GROUPS, "edge"),
    }
    return by_method.get(c.method, False)


def is_cooperative(config: Config) -> bool:
    """Whether the kernel's blocks wait for each other within a launch."""
    return config.driver == "persistent" or config.memory == "staged"


def default_threads(config: Config) -> int:
    """The block size when `threads` is 0. A barrier among few, large blocks is cheapest."""
    return 1024 if is_cooperative(config) and config.balance != "block" else 256


def _is_tiled(c: Config) -> bool:
    return (c.method, c.direction, c.update, c.balance) == ("power", "pull", "sync", "edge")


def _structure(c: Config) -> Iterator[Rule]:
    if c.layout == "packed":
        yield _is_tiled(c) and bool(c.cache), "packed arcs are for tiled PageRank with cache1"
    elif c.layout != "csr":
        balance = "edge" if c.layout == "coo" else "thread"
        yield c.balance == balance, f"the {c.layout} layout needs the {balance} balance"
        yield c.direction == "push", f"the {c.layout} layout only pushes"
        yield c.memory in ("device", "unified"), f"the {c.layout} layout is built on the device"
    if c.layout in ("coo", "hyb") or c.balance == "split":
        yield c.activation != "queue", "a queue holds whole vertices, not their parts"
    if c.balance == "edge" and c.layout == "csr":
        yield (
            _is_tiled(c),
            "the edge balance needs the coo layout, or synchronous power iteration by pull",
        )
    if c.direction == "pull":
        yield c.activation == "topology", "pull visits every vertex: its activation is topology"
        yield c.balance in (*_GROUPS, "edge"), f"pull has no {c.balance} balance"
    if c.memory == "staged":
        yield c.order == "given", "staged memory keeps the given order"
        shape = (c.balance, c.driver, c.direction)
        yield shape == ("split", "host", "push"), "staged memory is split, host-driven and pushes"


def _method(algorithm: Algorithm, c: Config) -> Iterator[Rule]:
    if c.direction == "switch":
        yield algorithm.levelled, "only BFS switches direction"
        shape = (c.update, c.activation, c.balance)
        yield shape == ("sync", "queue", "degree"), "switching is sync, by queue and by degree"
    if c.method == "near-far":
        yield (c.update, c.activation) == ("async", "queue"), "near-far is async, by queue"
        yield not c.light or algorithm.name == "sssp", "only SSSP takes light arcs first"
    if c.method == "union-find":
        shape = (c.update, c.activation, c.direction)
        yield shape == ("async", "topology", "push"), "union-find is async, topology and push"
        yield c.layout == "csr", "union-find reads CSR"
        yield c.balance in (*_GROUPS, "degree"), f"union-find has no {c.balance} balance"
    if c.method == "power":
        yield c.activation == "topology", "power iteration visits every vertex"
        yield c.update == "sync" or c.direction == "pull", "power iteration in place must pull"
    if c.method == "residual":
        yield c.direction == "push", "the residual method pushes"
        yield c.activation != "queue", "residuals are tested, not queued: use flags"
        yield (c.update, c.activation) != ("sync", "topology"), "that is power iteration"
        yield c.update == "sync" or c.layout not in ("coo", "hyb"), "single arcs keep no residual"


def _numbers(c: Config) -> Iterator[Rule]:
    required = {key: getattr(c, axis) == value for key, (axis, value) in NEEDED_BY.items()}
    allowed = required | {
        "local": (c.update, c.activation, c.balance) == ("async", "queue", "degree"),
        "sample": c.method == "union-find",
        "momentum": (c.method, c.update, c.direction) == ("power", "sync", "pull"),
        "warm": (c.method, c.direction) == ("power", "pull"),
        "prefetch": c.memory == "unified",
        "single": has_single(c),
        "threads": True,
        "lead": c.direction == "switch" or c.method == "union-find",
        "hot": _is_tiled(c) and c.layout == "csr" and not c.single,
        "strips": bool(c.hot) and c.memory == "device",
        "light": (c.method, c.balance) == ("near-far", "degree") and c.light > 1,
        "cache": c.memory == "zero-copy",
    }
    for key in NUMBERS:
        yield allowed.get(key) or not getattr(c, key), f"{key} has no meaning here"
        yield not required.get(key) or getattr(c, key) > 0, f"{key} needs a number, as in {key}8"
        yield getattr(c, key) <= 65_536, f"{key} is at most 65536"
    yield c.lanes in (0, 2, 4, 8, 16), "lanes is 2, 4, 8 or 16"
    yield c.threads in (0, 64, 128, 256, 512, 1024), "threads is a power of two from 64 to 1024"
    yield c.sample <= 4, "sample is at most 4"
    yield c.strips <= 64, "strips is at most 64"
    yield from ((getattr(c, key) <= 1, f"{key} is 0 or 1") for key in _SWITCHES)
