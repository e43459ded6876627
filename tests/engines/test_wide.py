import random
from dataclasses import replace

import pytest

from contract.graphs import graph_named, problem_of, sources_of
from contract.oracles import assert_solves
from contract.sweep import PATIENCE_SECONDS, Subject, every_core_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.engines import open_engine, space, wide
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import AXES, GRIDS, NUMBERS, Config
from emulator import emulated_engine

every_backend = pytest.mark.parametrize("backend", ("cuda", "cpu"))

LISTED_ONLY = {"batch", "tile", "pinned", "single", "lead", "hot", "strips", "light", "cache"}
"""Numbers of the algorithms that list their own configurations, of CPU+GPU schedules, of some
cards only, and of the layouts that need a setup of their own."""


def undirected(algorithm, **options):
    return problem_of(graph_named("skewed-undirected"), algorithm, **options)


def test_every_number_has_a_grid_whose_values_are_all_used():
    configs = [c for one in PLAIN.values() for c in wide.configs("cuda", undirected(one))]
    for key in set(NUMBERS) - LISTED_ONLY:
        assert set(GRIDS[key]) <= {getattr(config, key) for config in configs}


@every_core_algorithm
@every_backend
def test_it_opens_with_the_standard_list_and_each_name_finds_its_own_entry(backend, algorithm):
    configs = wide.configs(backend, undirected(algorithm))
    standard = space.candidates(backend, undirected(algorithm), AXES["memory"])
    standard = [config for config in standard if not (config.builds_schedule or config.rearranges)]
    assert configs[: len(standard)] == standard
    assert len({config.name for config in configs}) == len(configs)
    for config in random.Random(0).sample(configs, min(200, len(configs))):
        assert space.resolve(backend, algorithm, config.name) == config


@every_core_algorithm
def test_no_entry_spells_out_its_default_block_size(algorithm):
    configs = wide.configs("cuda", undirected(algorithm))
    assert all(config.threads != wide.default_threads(config) for config in configs)


@every_core_algorithm
def test_a_valid_change_of_one_axis_or_number_stays_in_the_space(algorithm):
    configs = wide.configs("cuda", undirected(algorithm))
    on_grid = [c for c in configs if all(n in GRIDS[key] for key, n in c.numbers.items())]
    choices = AXES | {"order": ()} | {key: (0, *GRIDS[key]) for key in GRIDS if key != "threads"}
    members = set(configs)
    for config in random.Random(0).sample(on_grid, 60):
        for key, values in choices.items():
            for changed in (replace(config, threads=0, **{key: value}) for value in values):
                assert changed in members or space.refusal("cuda", algorithm, changed)


@every_core_algorithm
def test_the_device_part_is_small_enough_to_record_whole(algorithm):
    configs = wide.configs("cuda", undirected(algorithm), ("device",))
    assert {config.memory for config in configs} == {"device"}
    assert 400 <= len(configs) <= 900


def test_what_does_not_suit_the_problem_is_left_out():
    stepped = wide.configs("cuda", undirected(PLAIN["pr"], iterations=5))
    assert {(config.method, config.update) for config in stepped} == {("power", "sync")}
    pulled = Config.parse("zero-copy-sync-topology-warp-host-pull")
    assert pulled in wide.configs("cuda", undirected(PLAIN["bfs"]))
    directed = Problem(graph_named("skewed-directed"), PLAIN["bfs"])
    assert pulled not in wide.configs("cuda", directed)


class BeyondTheStandardList(Subject):
    def configs(self, problem):
        standard, modes = super().configs(problem), self.engine.info().memory_modes
        others = [c for c in wide.configs("cuda", problem, modes) if c not in standard]
        return random.Random(0).sample(others, 40)


@every_core_algorithm
@pytest.mark.parametrize(
    "opener", [emulated_engine, pytest.param(open_engine, marks=pytest.mark.gpu)]
)
def test_entries_beyond_the_standard_list_give_right_answers(opener, algorithm):
    problem = undirected(algorithm)
    source = sources_of(problem.graph, algorithm)[0]

    def check(runner, _):
        runner.query(source, PATIENCE_SECONDS)
        assert_solves(problem, source, runner.download())

    with opener(EngineOptions("cuda")) as engine:
        BeyondTheStandardList(engine).sweep(problem, check)
