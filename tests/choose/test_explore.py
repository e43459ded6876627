import math
import random
import subprocess
import sys
from dataclasses import replace
from functools import cache
from statistics import geometric_mean

from choose.recorded import RecordedBench, Truth
from contract.graphs import graph_named
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.explore import explore
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.race import Race, Rules
from eegraph_tune.engines import wide
from eegraph_tune.engines.config import AXES, GRIDS
from eegraph_tune.engines.space import candidates

RULES = Rules(Goal("time", 1000))


def problem():
    return Problem(graph_named("skewed-undirected"), ALGORITHMS["sssp"])


@cache
def spaces():
    standard = [one for one in candidates("cuda", problem(), ("device",)) if not one.rearranges]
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
    race = Race(runner, replace(RULES, seed=seed), budget)
    explore(race, list(runner.truths), favourites, trials)
    return race.outcome().ranking.order


class CountedBudget(Budget):
    """Ends when the bench has made so many trials."""

    def __init__(self, runner, trials):
        self.runner, self.trials = runner, trials

    @property
    def left(self):
        return 1e9 if len(self.runner.timed) < self.trials else 0.0


def test_it_starts_from_the_favourites_repeats_nothing_and_cuts_losers_off():
    runner, favourites = landscape(), spaces()[0][:10]
    search(runner, favourites, trials=40)
    assert runner.timed[:10] == favourites
    assert len(runner.timed) == len(set(runner.timed)) == 40
    assert {trial.status for trial in runner.known.values()} == {"ok", "cut-off"}


def test_it_beats_random_search():
    def regret(seed, shuffled):
        runner = landscape(seed)
        starts = random.Random(seed).sample(list(runner.truths), 50 if shuffled else 12)
        found = search(runner, starts, seed, trials=50)
        return found[0].query.seconds / min(truth.query for truth in runner.truths.values())

    guided, blind = (geometric_mean(regret(s, how) for s in range(4)) for how in (False, True))
    assert guided < blind


def test_a_seed_fixes_the_order_so_a_longer_search_retraces_a_shorter_one():
    short, long, other = landscape(), landscape(), landscape()
    search(short, trials=12)
    search(long, trials=20)
    search(other, trials=12, seed=-1)
    assert long.timed[:12] == short.timed != other.timed


def test_a_budget_ends_the_search():
    runner = landscape()
    search(runner, budget=CountedBudget(runner, 20))
    assert len(runner.timed) == 20


def test_a_small_space_is_tried_whole():
    assert len(search(RecordedBench([Truth(1.0)] * 9))) == 9


def test_the_search_is_silent_and_optuna_is_imported_only_for_it(capfd):
    search(landscape(), trials=3)
    assert capfd.readouterr() == ("", "")
    code = "import sys, eegraph_tune.choose.explore; sys.exit('optuna' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
