"""A corpus from a known law, so that tests can say what a prior ought to find."""

from dataclasses import replace
from functools import cache

from eegraph_tune.choose.corpus import VERSION, Case, Corpus, Origin, Run, Timings
from eegraph_tune.choose.train import fit
from eegraph_tune.engines.config import Config
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.graph.traits import Stretch, Traits, Walk
from eegraph_tune.measure.records import PHASES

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


def timings(edges, levels, slowdown=1.0, share=1.0):
    """Whatever takes over five times the quickest is only a bound."""
    seconds = {config: slowdown * query_seconds(config, edges / share, levels) for config in LAW}
    bound = 5 * min(seconds.values())
    runs = {
        config.name: Run("ok", int(config is MAPPED), own, 3, levels, 1, LAW[config][2] * share)
        if own <= bound
        else Run("cut-off", int(config is MAPPED), bound)
        for config, own in seconds.items()
    }
    setups = [slowdown * setup_seconds(config, edges) for config in (WIDE, MAPPED)]
    download, watts = slowdown * (2e-5 + edges * 2e-12), {"device": 100.0, "download": 100.0}
    return Timings(traits(edges, levels), setups, download, runs, share, watts)


def case(edges, levels, slowdown=1.0):
    """Its sample, on a twentieth of the device, is a fifth as deep."""
    needs = {config.name: (4 * edges, 0, float(config is not MAPPED)) for config in LAW}
    samples = dict.fromkeys(SAMPLERS, timings(edges // 20, max(4, levels // 5), slowdown, 0.05))
    full = timings(edges, levels, slowdown)
    return Case(f"{edges}/{levels}", "bfs", None, f"depth {levels}", None, needs, full, samples)


def corpus(depths=(5, 20, 300, 2000), slowdown=1.0, **origin):
    made = Corpus(replace(ORIGIN, **origin))
    for levels in depths:
        for edges in (10**5, 10**6, 10**7, 3 * 10**7, 10**8):
            made.add(case(edges, levels, slowdown))
    return made


@cache
def prior():
    spreads = {f"default {phase}{s}": 0.1 for phase in PHASES for s in ("", " sampled")}
    return replace(fit(ORIGIN, [(one, 1.0) for one in corpus().cases.values()]), spreads=spreads)
