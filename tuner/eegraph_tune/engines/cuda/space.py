"""The CUDA engine's configurations: which are valid, and which make up the standard space."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import product

from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.algorithms.pr import needs_float64
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.rules import has_single, refusal
from eegraph_tune.engines.cuda.space_together import TOGETHER_NUMBERS, together
from eegraph_tune.engines.proposals import own_proposals, runnable
from eegraph_tune.graph import orders

__all__ = ["TOGETHER_NUMBERS", "adapted", "aliases", "refusal", "standard", "together"]

_STORED_ORDER_TWINS = 3
_UPDATES = ("async", "sync")
_ALIAS_PREFIXES = {"device": "", "zero-copy": "zc-", "staged": "subway-", "unified": "um-"}


@cache
def standard(algorithm: Algorithm) -> list[Config]:
    ideas = [*_specialists(), *_on_device(), *_rearranged(), *_cached(), *_off_device()]
    configs = [*runnable(algorithm, ideas, refusal), *own_proposals("cuda", algorithm)]
    configs = [config for config in configs if _is_promising(algorithm, config)]
    configs.sort(key=lambda config: config.method != "union-find")  # it has no close rival
    return list(dict.fromkeys([*configs, *aliases(algorithm).values()]))


def adapted(problem: Problem, configs: list[Config], slow_float64: bool) -> Iterator[Config]:
    """With twins in the graph's stored order, and in float32 where float64 is slow."""
    if stored := orders.stored(problem.graph):
        configs = _in_stored_order(problem, configs, f"by-{stored.name}")
    return with_singles(problem, configs) if slow_float64 else iter(configs)


def _in_stored_order(problem: Problem, configs: list[Config], order: str) -> list[Config]:
    """That order costs no setup, so each mode's likeliest come first in it."""
    listed = []
    for mode in dict.fromkeys(config.memory for config in configs):
        own = [config for config in configs if config.memory == mode]
        twins = [replace(config, order=order) for config in own[:_STORED_ORDER_TWINS]]
        listed += [*(twin for twin in twins if not refusal(problem.algorithm, twin)), *own]
    return list(dict.fromkeys(listed))


def with_singles(problem: Problem, configs: Iterable[Config]) -> Iterator[Config]:
    """Each configuration, and then its twin that adds up in float32 if that would differ."""
    for config in configs:
        yield config
        if has_single(config) and not (config.method == "power" and needs_float64(problem)):
            yield replace(config, single=1)


def aliases(algorithm: Algorithm) -> dict[str, Config]:
    named = {}
    for (memory, prefix), update in product(_ALIAS_PREFIXES.items(), _UPDATES):
        for suffix, activation in (("dd", "flags"), ("td", "topology")):
            variant = Config(update, activation, "split", split=8, memory=memory)
            for config in runnable(algorithm, [variant], refusal)[:1]:
                named[f"{prefix}{update}-{suffix}"] = config
    short = {f"subway-{update}": named.get(f"subway-{update}-dd") for update in _UPDATES}
    return named | {alias: config for alias, config in short.items() if config}


def _specialists() -> Iterator[Config]:
    """The fast paths, most of which suit one method only. Each idea's best guess comes first."""
    queued = Config("async", "queue", "degree", "persistent")
    swept = replace(queued, activation="topology")
    switching = replace(queued, update="sync", direction="switch", alpha=16, beta=32)
    tiled = Config("sync", "topology", "edge", "persistent", direction="pull")
    pulls = [tiled, replace(tiled, balance="thread"), replace(tiled, balance="lanes", lanes=8)]
    split = Config("async", "flags", "split", "persistent", split=8)
    yield from (switching, replace(queued, width=4), replace(swept, sample=1))
    yield from (replace(pull, momentum=1) for pull in pulls[:2])
    yield from (replace(pull, momentum=1, warm=1) for pull in pulls[::2])
    yield from (tiled, split, replace(queued, local=16))
    for width, local in product((16, 1, 4, 256), (0, 16)):
        yield replace(queued, width=width, local=local)
    for alpha, beta in ((4, 32), (2, 4)):
        yield replace(switching, alpha=alpha, beta=beta)
    yield from (replace(swept, sample=1, threads=256), replace(swept, sample=2))
    yield from (replace(swept, balance="thread", sample=1), replace(swept, driver="host", sample=1))
    yield from (replace(switching, driver="host"), replace(tiled, driver="host"))
    yield from (replace(split, split=arcs) for arcs in (4, 16))
    yield from (replace(queued, local=local) for local in (4, 8, 32))


def _on_device() -> Iterator[Config]:
    balances = [
        Config("async", "queue", "degree"),
        Config("async", "queue", "lanes", lanes=8),
        Config("async", "queue", "warp"),
        Config("async", "queue", "thread"),
        Config("async", "queue", "split", split=8),
    ]
    for activation, base, update in product(("queue", "flags", "topology"), balances, _UPDATES):
        yield replace(base, update=update, activation=activation, driver="persistent")
    for activation, base in product(("queue", "flags"), balances[:4]):
        yield replace(base, activation=activation)
    for activation in ("queue", "flags"):
        yield Config("async", activation, "block", "persistent")
    for update, activation in (("async", "flags"), ("async", "topology"), ("sync", "topology")):
        yield Config(update, activation, "edge", "persistent", layout="coo")
        yield Config(update, activation, "thread", "persistent", layout="ell")
        yield Config(update, activation, "thread", "persistent", layout="hyb")
    for base, update in product(balances[1:4], _UPDATES):
        pulled = replace(base, update=update, activation="topology", direction="pull")
        yield replace(pulled, driver="persistent")


def _rearranged() -> Iterator[Config]:
    """The fast paths again, on a graph that is laid out for them."""
    queued = Config("async", "queue", "degree", "persistent")
    switching = replace(queued, update="sync", direction="switch", alpha=64, beta=128, lead=1)
    united = replace(queued, activation="topology", sample=1, lead=1)
    tiled = Config("sync", "topology", "edge", "persistent", direction="pull")
    light = [replace(queued, width=4, light=8), replace(queued, width=8, light=5)]
    yield from (switching, replace(switching, alpha=1), united, *light)
    yield replace(switching, alpha=1, threads=512)
    yield from (replace(united, sample=sample) for sample in (0, 4))
    for idea in (switching, united, *light, replace(queued, width=4), tiled):
        yield from (replace(idea, order=order) for order in ("by-degree", "by-community"))
    yield replace(tiled, momentum=1, warm=1, order="by-community")
    # These sizes just fit two of an H100's divisions of its cache. What is left still matters.
    for momentum, hot in ((1, 39), (1, 23), (0, 39)):
        yield replace(tiled, momentum=momentum, order="by-degree", hot=hot)
    yield from (replace(tiled, momentum=n, order="by-degree", hot=39, strips=16) for n in (1, 0))
    deep = [replace(queued, local=16), replace(queued, width=16, local=16)]
    deep += [replace(united, sample=0), united]
    deep.append(replace(tiled, balance="thread", momentum=1))
    yield from (replace(idea, order="by-level") for idea in deep)


def _is_promising(algorithm: Algorithm, config: Config) -> bool:
    """A rearranged graph costs a setup of its own, so only each algorithm's best method has one."""
    best = "near-far" if algorithm.uses_weights else algorithm.methods[0]
    best = "union-find" if "union-find" in algorithm.methods else best
    return not config.rearranges or config.method == best


def _cached() -> Iterator[Config]:
    merged = Config("async", "queue", "degree", "persistent", memory="zero-copy", cache=1)
    tiled = replace(merged, update="sync", activation="topology", balance="edge", direction="pull")
    yield replace(merged, update="sync", direction="switch", alpha=16, beta=32)
    yield replace(merged, width=4, light=8)
    yield from (replace(merged, width=4), replace(merged, activation="topology", sample=1))
    for layout in ("packed", "csr"):
        yield from (replace(tiled, layout=layout, momentum=n) for n in (1, 0))


def _off_device() -> Iterator[Config]:
    mapped = Config("async", "queue", "warp", "persistent", memory="zero-copy")
    merged = replace(mapped, balance="degree")
    yield replace(merged, update="sync", direction="switch", alpha=16, beta=32)
    yield replace(merged, width=4)
    yield replace(merged, activation="topology", sample=1)
    tiled = replace(merged, update="sync", activation="topology", balance="edge", direction="pull")
    yield from (replace(tiled, momentum=1), tiled)
    yield replace(merged, local=16)
    yield merged
    yield mapped
    for update, activation in product(_UPDATES, ("flags", "topology")):
        yield replace(mapped, update=update, activation=activation)
    for update, activation in product(_UPDATES, ("flags", "topology")):
        yield Config(update, activation, "split", split=8, memory="unified", prefetch=1)
