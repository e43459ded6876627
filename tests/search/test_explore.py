import math
import random
import subprocess
import sys
from dataclasses import replace
from functools import cache
from statistics import geometric_mean

import pytest

from contract.graphs import graph_named
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Rules, select_best
from eegraph_tune.search.explore import admitted, default_trials, discoveries, explore
from eegraph_tune.search.goal import Goal
from eegraph_tune.search.race import race
from eegraph_tune.space import candidates, wide
from eegraph_tune.space.config import AXES, GRIDS
from search.recorded import RecordedBench, Truth

RULES = Rules(Goal("time", 1000))


def problem():
    return Problem(graph_named("skewed-undirected"), ALGORITHMS["sssp"])


@cache
def spaces():
    standard = [one for one in candidates("cuda", problem(), ("device",)) if one.predictable]
    return standard, wide.configs("cuda", problem(), ("device",))


def landscape(seed=0):
    """Each value of each axis and number slows a query by a random factor of its own."""
    draw = random.Random(seed)
    factor = cache(lambda key, value: math.exp(draw.uniform(0, 0.6)))
    configs = spaces()[1]
    keys = [key for key in (*AXES, *GRIDS) if key != "order"]  # that one has a single value here
    queries = [math.prod(factor(key, getattr(c, key)) for key in keys) for c in configs]
    return RecordedBench([Truth(query / 1e3, setup=1e-3) for query in queries], configs=configs)


def search(runner, favourites=(), seed=0, budget=None, trials=None):
    rules = replace(RULES, seed=seed)
    return explore(runner, list(runner.truths), favourites, rules, budget or Budget(), "", trials)


class CountedBudget(Budget):
    """Ends when the bench has made so many trials."""

    def __init__(self, runner, trials):
        self.runner, self.trials = runner, trials

    @property
    def left(self):
        return 1e9 if len(self.runner.timed) < self.trials else 0.0


def test_it_starts_from_the_favourites_repeats_nothing_and_cuts_losers_off():
    runner, favourites = landscape(), spaces()[0][:10]
    foreign = replace(favourites[0], memory="unified")
    found = search(runner, [foreign, *favourites, *favourites])
    assert runner.timed[:10] == favourites
    assert len(runner.timed) == len(set(runner.timed)) == len(runner.truths) // 5
    assert {trial.status for trial in runner.trials()} == {"ok", "cut-off"}
    queries = [trial.query.seconds for trial in found]
    assert queries == sorted(t.query.seconds for t in runner.trials() if t.status == "ok")


def test_it_beats_random_search():
    def regret(seed, shuffled):
        runner = landscape(seed)
        starts = random.Random(seed).sample(list(runner.truths), 90) if shuffled else ()
        found = search(runner, starts, seed, trials=90)
        return found[0].query.seconds / min(truth.query for truth in runner.truths.values())

    guided, blind = (geometric_mean(regret(s, how) for s in range(6)) for how in (False, True))
    assert guided < 1.03 < blind


def test_a_seed_fixes_the_order_so_a_longer_search_retraces_a_shorter_one():
    short, long, other = landscape(), landscape(), landscape()
    search(short, trials=31)
    search(long, trials=60)
    search(other, trials=31, seed=-1)
    assert long.timed[:31] == short.timed != other.timed


def test_a_budget_is_used_up_and_ends_the_search_within_a_batch():
    runner = landscape()
    found = search(runner, budget=CountedBudget(runner, 250))
    assert len(runner.timed) == 250
    assert found[0].query.seconds == min(runner.truths[config].query for config in runner.timed)


def test_a_spent_budget_still_finds_one_that_works():
    runner, favourites = landscape(), spaces()[0][:5]
    for config in favourites[:2]:
        runner.known[config] = replace(search(landscape(), [config], trials=1)[0], status="wrong")
    assert [trial.config for trial in search(runner, favourites, budget=Budget(0))] == [
        favourites[2]
    ]


@pytest.mark.parametrize("size", [0, 1, 20])
def test_a_small_space_is_tried_whole(size):
    runner = RecordedBench([Truth(1.0)] * size)
    assert len(search(runner)) == default_trials(size) == size


def test_the_search_is_silent_and_optuna_is_imported_only_for_it(capfd):
    search(landscape(), trials=3)
    assert capfd.readouterr() == ("", "")
    code = "import sys, eegraph_tune.search.race; sys.exit('optuna' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_only_what_fits_in_an_allowed_mode_is_admitted():
    def planner(_, configs):
        return [MemoryPlan(1, 0, 1.0, "too large" if c.layout == "coo" else None) for c in configs]

    found = admitted("cuda", problem(), ("device", "staged"), planner)
    assert {config.memory for config in found} == {"device", "staged"}
    assert {config.layout for config in found} == {"csr", "ell", "hyb"}


def test_discoveries_are_new_and_beat_all_that_is_known():
    standard = spaces()[0]
    found = search(landscape(), standard)
    known = min(trial.query.seconds for trial in found if trial.config in standard)
    new = discoveries(found, standard)
    assert new[0] == found[0]
    assert all(trial.config not in standard and trial.query.seconds <= known for trial in new)
    assert discoveries(found, [found[0].config]) == []


def test_a_race_with_the_wide_space_checks_what_the_search_finds():
    standard, configs = spaces()
    predicted = select_best(landscape(1), standard, RULES, Budget(), "")
    runner = landscape()
    first, second = sorted(configs, key=lambda config: runner.truths[config].query)[:2]
    runner.truths[first] = replace(runner.truths[first], wrong_when_deep=True)
    outcome = race(runner, standard, predicted, False, RULES, Budget(), "", configs)
    assert runner.known[first].status == "wrong"
    assert second not in standard
    assert second in (outcome.ranking.winner.config, *outcome.ranking.ties)
