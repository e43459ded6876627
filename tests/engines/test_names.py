"""Names are kept in stores and profiles, so they must never change their meaning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.config import AXES, NUMBERS, Config
from eegraph_tune.errors import InputError

PINNED = {
    "async-flags-thread-host": Config("async", "flags", "thread"),
    "async-flags-split8-host": Config("async", "flags", "split", split=8),
    "zero-copy-sync-flags-warp-host": Config("sync", "flags", "warp", memory="zero-copy"),
    "sync-topology-edge-persistent-coo": Config(
        "sync", "topology", "edge", "persistent", layout="coo"
    ),
    "near-far-async-queue-degree-persistent-width16-local4": Config(
        "async", "queue", "degree", "persistent", method="near-far", width=16, local=4
    ),
    "union-find-async-topology-thread-host-sample2": Config(
        "async", "topology", "thread", method="union-find", sample=2
    ),
    "sync-queue-degree-host-switch-alpha16-beta32": Config(
        "sync", "queue", "degree", direction="switch", alpha=16, beta=32
    ),
    "unified-power-sync-topology-lanes4-host-pull-threads512-prefetch1": Config(
        "sync", "topology", "lanes", "host", method="power", direction="pull", memory="unified",
        lanes=4, threads=512, prefetch=1,
    ),
}  # fmt: skip


@st.composite
def configs(draw):
    axes = {axis: draw(st.sampled_from(values)) for axis, values in AXES.items()}
    numbers = {key: draw(st.integers(0, 1024)) for key in NUMBERS if key not in AXES["balance"]}
    if axes["balance"] in NUMBERS:
        numbers[axes["balance"]] = draw(st.integers(1, 1024))
    return Config(**axes, **numbers)


@pytest.mark.parametrize(("name", "config"), PINNED.items(), ids=PINNED)
def test_pinned_names(name, config):
    assert config.name == name
    assert Config.parse(name) == config


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(configs())
def test_any_name_reads_back(config):
    assert Config.parse(config.name) == config


def test_a_description_has_the_name_every_axis_and_the_numbers_that_are_set():
    described = PINNED["async-flags-split8-host"].describe()
    assert described.keys() == {"name", *AXES, "split"}
    assert (described["memory"], described["split"]) == ("device", 8)


@pytest.mark.parametrize(
    ("backend", "algorithm", "alias", "name"),
    [
        ("cuda", "bfs", "async-dd", "async-flags-split8-host"),
        ("cuda", "sssp", "UM-Sync-TD", "unified-sync-topology-split8-host"),
        ("cuda", "sswp", "zc-sync-dd", "zero-copy-sync-flags-split8-host"),
        ("cuda", "cc", "subway-async", "staged-async-flags-split8-host"),
        ("cuda", "pr", "sync-td", "power-sync-topology-split8-host"),
        ("cuda", "pr", "async-td", "residual-async-topology-split8-host"),
        ("cpu", "cc", "async-td", "async-topology-thread-host"),
        ("cpu", "pr", "sync-td", "power-sync-topology-thread-host"),
        ("cpu", "pr", "sync-dd", "residual-sync-flags-thread-host"),
    ],
)
def test_the_thesis_names(backend, algorithm, alias, name):
    assert space.resolve(backend, ALGORITHMS[algorithm], alias).name == name


@pytest.mark.parametrize(
    ("backend", "algorithm", "name", "message"),
    [
        ("cuda", "bfs", "", "names no update"),
        ("cuda", "bfs", "fastest", "'fastest' has no place"),
        ("cuda", "bfs", "async-flags-warp", "names no driver"),
        ("cuda", "bfs", "async-sync-flags-warp-host", "'sync' has no place"),
        ("cuda", "bfs", "async-flags-warp8-host", "'warp8' has no place"),
        ("cuda", "bfs", "async-flags-warp-host-width", "'width' has no place"),
        ("cuda", "bfs", "async-flags-split-host", "split needs a number"),
        ("cuda", "bfs", "async-flags-lanes3-host", "lanes is 2, 4, 8 or 16"),
        ("cuda", "bfs", "async-flags-warp-host-width4", "width has no meaning"),
        ("cuda", "pr", "async-flags-warp-host", "PageRank .* its methods are power and residual"),
        ("cpu", "bfs", "async-flags-warp-host", "cpu engine: its balance is thread"),
        ("cpu", "bfs", "zero-copy-async-flags-thread-host", "ordinary memory"),
        ("cpu", "bfs", "async-flags-thread-host-threads64", "threads has no meaning on a CPU"),
        ("cpu", "bfs", "sync-topology-thread-host-pull", "only power iteration pulls"),
        ("cpu", "bfs", "async-queue-thread-host-switch-alpha1-beta1", "switching is sync"),
        ("cpu", "bfs", "sync-queue-thread-host-switch", "alpha needs a number"),
        ("cpu", "cc", "sync-queue-thread-host-switch-alpha1-beta1", "only BFS switches"),
        ("cpu", "sssp", "near-far-sync-queue-thread-host-width4", "near-far is async"),
        ("cpu", "sssp", "near-far-async-queue-thread-host", "width needs a number"),
    ],
)
def test_a_bad_name_says_what_is_wrong(backend, algorithm, name, message):
    with pytest.raises(InputError, match=message):
        space.resolve(backend, ALGORITHMS[algorithm], name)
