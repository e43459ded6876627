from dataclasses import replace

import numpy as np
import pytest

from choose.recorded import CONFIGS, trial
from eegraph_tune.choose.goal import Goal, break_even, rank


def winner(trials, goal):
    return CONFIGS.index(rank(trials, goal).winner.config)


def test_the_number_of_queries_decides_between_setup_and_query():
    trials = [trial(0, query=0.5, setup=1.0), trial(1, query=0.1, setup=5.0)]
    assert winner(trials, Goal(queries=1)) == 0
    assert winner(trials, Goal(queries=100)) == 1
    assert winner(trials, Goal().on_resident()) == 1
    assert break_even(Goal(), *trials) == 11
    assert break_even(Goal(queries=100), *trials[::-1]) is None


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        (Goal("time", 1000), 0),
        (Goal("edp", 1000), 1),
        (Goal("energy", 1000), 2),
        (Goal("energy", 1000, max_slowdown=1.2), 1),
        (Goal("energy", 1000, max_slowdown=1.0), 0),
    ],
)
def test_each_objective_has_its_own_winner(goal, expected):
    trials = [trial(0, 1.0, watts=430), trial(1, 1.1, watts=280), trial(2, 2.0, watts=130)]
    assert winner(trials, goal) == expected


def test_noise_in_setup_makes_a_tie_that_the_quicker_query_wins():
    trials = [trial(0, 0.02, setup=1.0, spread=0.1), trial(1, 0.01, setup=1.05, spread=0.1)]
    ranking = rank(trials, Goal())
    assert (ranking.winner.config, ranking.ties) == (CONFIGS[1], (CONFIGS[0],))


def test_noise_in_a_shared_setup_hides_no_difference_between_kernels():
    trials = [trial(0, 0.01, watts=400, spread=0.5), trial(1, 0.012, watts=200, spread=0.5)]
    ranking = rank(trials, Goal("energy"))
    assert (ranking.winner.config, ranking.ties) == (CONFIGS[1], ())


@pytest.mark.parametrize("status", ["wrong", "cut-off", "failed", "does-not-fit"])
def test_only_a_working_trial_is_ranked(status):
    faulty = replace(trial(0, 0.001), status=status)
    assert list(rank([faulty, trial(1, 9.0)], Goal()).configs()) == [CONFIGS[1]]
    assert not rank([faulty], Goal()).order


def test_energy_ranks_only_the_metered_and_falls_back_on_time_without_any():
    trials = [trial(0, 1.0), trial(1, 2.0)]
    assert rank(trials, Goal("energy")).goal.objective == "time"
    assert winner([*trials, trial(2, 3.0, watts=200)], Goal("energy")) == 2


@pytest.mark.parametrize(("objective", "setup"), [("time", 1.0), ("time", 1.5), ("energy", 1.5)])
def test_the_spread_of_a_ratio_is_that_of_simulated_repeats(objective, setup):
    def timed(index, query, setup):
        made = trial(index, query, setup, watts=100, spread=0.3)
        return replace(made, query=replace(made.query, spread=0.1 * query))

    found = Goal(objective).ratio_spread(timed(0, 4.0, setup), timed(1, 1.0, 1.0))
    own, other, slow, quick = np.random.default_rng(0).normal(0, 0.5, (4, 20_000))
    own = other if setup == 1 else own  # one placement has one measurement
    ratios = (setup + 0.3 * own + 4 + 0.4 * slow) / (1 + 0.3 * other + 1 + 0.1 * quick)
    assert found == pytest.approx(2 * ratios.std(), rel=0.05)


def test_a_tie_never_goes_to_one_that_is_both_slower_and_hungrier():
    nimble = trial(0, 0.0010, setup=1.010, watts=300)
    leaner = trial(1, 0.0011, setup=1.000, watts=300)
    for objective in ("time", "energy", "edp"):
        ranking = rank([nimble, leaner], Goal(objective))
        assert (ranking.winner, ranking.ties) == (leaner, (nimble.config,))
