from itertools import product

import pytest

from contract.graphs import graph_named
from contract.sweep import every_algorithm, every_core_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import BACKENDS, space
from eegraph_tune.engines.config import AXES

MODES = {"cuda": ("device", "zero-copy", "staged", "unified"), "cpu": ("device",)}
LONGEST = {"cuda": 110, "cpu": 12}

every_backend = pytest.mark.parametrize("backend", ("cuda", "cpu"))


@every_algorithm
@every_backend
def test_the_list_is_short_and_each_name_finds_its_own_entry(backend, algorithm):
    configs = space.standard(backend, algorithm)
    assert len({config.name for config in configs}) == len(configs) <= LONGEST[backend]
    assert [space.resolve(backend, algorithm, config.name) for config in configs] == configs
    assert {config.memory for config in configs} <= set(
        AXES["memory"] if backend == "cuda" else MODES[backend]
    )


@every_algorithm
def test_every_method_is_in_some_list(algorithm):
    configs = [config for one in BACKENDS for config in space.standard(one, algorithm)]
    assert {config.method for config in configs} == set(algorithm.methods)


@every_core_algorithm
@every_backend
def test_the_thesis_algorithms_have_every_method_and_mode(backend, algorithm):
    configs = space.standard(backend, algorithm)
    assert {config.method for config in configs} == set(algorithm.methods)
    assert {config.memory for config in configs} - {"hybrid"} == set(MODES[backend])


@every_core_algorithm
@every_backend
def test_the_thesis_four_variants_are_there_in_every_mode(backend, algorithm):
    aliases = space.aliases(backend, algorithm)
    assert set(aliases.values()) <= set(space.standard(backend, algorithm))
    variants = {(c.memory, c.update, c.activation) for c in aliases.values()}
    assert variants == set(product(MODES[backend], AXES["update"], ("flags", "topology")))
    assert {(c.driver, c.direction, c.layout) for c in aliases.values()} == {
        ("host", "push", "csr")
    }
    baseline = aliases[space.BASELINE]
    assert (baseline.memory, baseline.update, baseline.activation) == ("device", "async", "flags")


@every_core_algorithm
def test_candidates_keep_the_order_and_only_the_modes_asked_for(algorithm):
    problem = Problem(graph_named("skewed-undirected"), algorithm)
    standard = space.standard("cuda", algorithm)
    assert space.candidates("cuda", problem, AXES["memory"]) == standard
    assert {c.memory for c in space.candidates("cuda", problem, ("staged",))} == {"staged"}


@every_backend
def test_fixed_iterations_narrow_pagerank_alone(backend):
    def candidates(name, iterations):
        problem = Problem(
            graph_named("chain"), ALGORITHMS[name], parameters=(("iterations", iterations),)
        )
        return space.candidates(backend, problem, MODES[backend])

    assert {(c.method, c.update) for c in candidates("pr", 5)} == {("power", "sync")}
    assert candidates("bfs", 5) == candidates("bfs", None)


@pytest.mark.parametrize(
    ("algorithm", "axis", "value"),
    [
        ("bfs", "direction", "switch"),
        ("cc", "method", "union-find"),
        ("pr", "direction", "pull"),
        ("sssp", "method", "near-far"),
        ("sswp", "method", "near-far"),
    ],
)
def test_the_cpu_tries_its_fast_path_first(algorithm, axis, value):
    assert getattr(space.standard("cpu", ALGORITHMS[algorithm])[0], axis) == value
