"""Algorithms that list their own configurations."""

from dataclasses import replace

import pytest

from contract.graphs import graph_named
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space, wide
from eegraph_tune.engines.config import AXES
from eegraph_tune.errors import InputError

LISTED = {name: algorithm for name, algorithm in ALGORITHMS.items() if algorithm.proposals}
LEAST = {"cuda": 3, "cpu": 2}

every_listed = pytest.mark.parametrize("algorithm", LISTED.values(), ids=LISTED)
every_backend = pytest.mark.parametrize("backend", ("cuda", "cpu"))


@every_listed
@every_backend
def test_the_standard_list_opens_with_the_names_as_they_are_written(backend, algorithm):
    written, configs = algorithm.proposals[backend], space.standard(backend, algorithm)
    assert tuple(config.name for config in configs[: len(written)]) == written
    assert sum(config.memory == "device" for config in configs) >= LEAST[backend]


@every_listed
def test_unified_memory_has_just_what_zero_copy_has(algorithm):
    configs = space.standard("cuda", algorithm)
    moved = {replace(c, memory="unified") for c in configs if c.memory == "zero-copy"}
    assert {config for config in configs if config.memory == "unified"} == moved


@every_listed
@every_backend
def test_the_wide_space_adds_nothing(backend, algorithm):
    problem = Problem(graph_named("chain"), algorithm)
    assert wide.configs(backend, problem) == space.candidates(backend, problem, AXES["memory"])


@every_listed
@every_backend
def test_what_is_not_listed_is_refused(backend, algorithm):
    unlisted = replace(space.standard(backend, algorithm)[0], alpha=3)
    with pytest.raises(InputError, match=f"configs --algorithm {algorithm.name}"):
        space.resolve(backend, algorithm, unlisted.name)
    with pytest.raises(InputError):
        space.resolve(backend, algorithm, space.BASELINE)
    assert not space.thesis_variants(backend, algorithm)


@every_backend
def test_negative_weights_leave_apsp_only_floyd_warshall(backend):
    problem = Problem(graph_named("tilted-int64"), ALGORITHMS["apsp"])
    assert {c.method for c in space.candidates(backend, problem, ("device",))} == {"floyd-warshall"}
