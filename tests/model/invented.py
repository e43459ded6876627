"""A corpus from a known law, so that tests can say what a model ought to find."""

from dataclasses import replace
from functools import cache

from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.graph.traits import Stretch, Traits, Walk
from eegraph_tune.model.records import (
    VERSION,
    Case,
    Corpus,
    Energy,
    GraphTimings,
    Origin,
    Run,
    Window,
)
from eegraph_tune.space.config import Config
from eegraph_tune.training.fitting import TrainingCase, fit

ORIGIN = Origin(VERSION, "cuda", "Invented GPU", "1", "kernels", 4, "nvml-counter", 100.0, "today")

DEEP = Config.parse("async-queue-degree-persistent-local16")
WIDE = Config.parse("sync-queue-degree-persistent-switch-alpha16-beta32")
THRIFTY = Config.parse("sync-queue-warp-persistent")
BASELINE = Config.parse("async-flags-split8-host")
HOPELESS = Config.parse("sync-topology-thread-persistent")
MAPPED = Config.parse("zero-copy-async-queue-warp-persistent")

LAW = {  # seconds a level, seconds an arc, watts
    WIDE: (6e-6, 10e-12, 400.0),
    DEEP: (2e-6, 40e-12, 400.0),
    THRIFTY: (8e-6, 14e-12, 200.0),
    BASELINE: (20e-6, 30e-12, 400.0),
    HOPELESS: (100e-6, 900e-12, 400.0),
    MAPPED: (9e-6, 25e-12, 400.0),
}


def traits(edges, levels):
    vertices = edges // 16
    walk = Walk((Stretch(levels, vertices, edges, 16 * levels),), True)
    shares = (1.0, 0.0, 0.0, 0.0)
    return Traits(
        vertices, edges, False, 16, 0.0, 16, 0.0, 0.0, shares, 1.0, 0.5, 9.0, 0.5, 0, 0.0, (walk,)
    )


def query_seconds(config, edges, levels):
    return 2e-5 + LAW[config][0] * levels + LAW[config][1] * edges


def setup_seconds(config, edges):
    return 5e-4 + edges * (2e-9 if config is MAPPED else 1e-10)


def timings(edges, levels, slowdown=1.0):
    """Whatever takes over five times the quickest is only a bound."""
    seconds = {config: slowdown * query_seconds(config, edges, levels) for config in LAW}
    bound = 5 * min(seconds.values())
    runs = {
        config.name: Run("ok", int(config is MAPPED), own, 3, levels, 1)
        if own <= bound
        else Run("cut-off", int(config is MAPPED), bound)
        for config, own in seconds.items()
    }
    setups = [slowdown * setup_seconds(config, edges) for config in (WIDE, MAPPED)]
    return GraphTimings(traits(edges, levels), setups, slowdown * (2e-5 + edges * 2e-12), runs)


def case(edges, levels, slowdown=1.0):
    needs = {config.name: (4 * edges, 0, 1.0) for config in LAW}
    samples = dict.fromkeys(SAMPLERS, timings(edges // 20, 4, slowdown))
    full = timings(edges, levels, slowdown)
    return Case(f"{edges}/{levels}", "bfs", None, f"depth {levels}", None, needs, full, samples)


def energy(one):
    queries = {
        name: Window(LAW[Config.parse(name)][2], 0.2, run.seconds)
        for name, run in one.full.runs.items()
        if run.status == "ok"
    }
    idle = Window(100.0, 0.2, 1e-3)
    return Energy(one.graph, "bfs", queries, {WIDE.name: idle}, idle)


def corpus(depths=(5, 20, 300, 2000), slowdown=1.0, **origin):
    made = Corpus(replace(ORIGIN, **origin))
    for levels in depths:
        for edges in (10**5, 10**6, 10**7, 3 * 10**7, 10**8):
            made.add(one := case(edges, levels, slowdown))
            made.add(energy(one))
    return made


@cache
def model():
    made = corpus()
    examples = [TrainingCase(one, made.energy[key], ORIGIN) for key, one in made.cases.items()]
    spreads = dict.fromkeys(("bfs", "setup", "download", "watts"), 0.1)
    return replace(fit(ORIGIN, examples, ["fire"]), spreads=spreads)


ORDERED = replace(WIDE, order="by-degree", alpha=64, beta=128, lead=1)
ORDERING_SECONDS_AN_ARC = 4e-10


def with_an_order(one):
    """The order quarters the query's time, and is recorded on the full graph alone."""
    full, (edges, levels) = one.full, map(int, one.graph.split("/"))
    setups = [*full.setups, full.setups[0] + ORDERING_SECONDS_AN_ARC * edges]
    run = Run("ok", 2, query_seconds(WIDE, edges, levels) / 4, 3, levels, 1)
    full = replace(full, setups=setups, runs=full.runs | {ORDERED.name: run})
    return replace(one, full=full, needs=one.needs | {ORDERED.name: one.needs[WIDE.name]})


@cache
def model_with_an_order():
    examples = [TrainingCase(with_an_order(one), None, ORIGIN) for one in corpus().cases.values()]
    return fit(ORIGIN, examples, ["fire"])
