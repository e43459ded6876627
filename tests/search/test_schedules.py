"""How CPU+GPU schedules take part in a race."""

from dataclasses import replace

import pytest

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules, select_best
from eegraph_tune.search.goal import Goal, front, rank
from eegraph_tune.search.race import race
from eegraph_tune.space.cuda_rules import hybrids
from eegraph_tune.space.hybrid import HybridSchedule, Segment
from search.recorded import CONFIGS, RecordedBench, Truth, trial, trial_of

COPIES, PINNED = hybrids(ALGORITHMS["sssp"])
SHARING = replace(COPIES, schedule=HybridSchedule((Segment(0, 9, 9, "cpu"),)))
ALL_GPU = replace(PINNED, schedule=HybridSchedule((Segment(0, 9, 9, "gpu", "warp"),)))


@pytest.mark.parametrize("goal", [Goal("energy"), Goal("edp"), Goal("energy", 1, 1.1)], ids=str)
def test_work_moved_to_the_cpu_wins_on_time_alone(goal):
    trials = [trial(0, 9, watts=300), trial_of(SHARING, 1, watts=50)]
    assert rank(trials, goal).winner.config == CONFIGS[0]
    assert rank(trials, goal.for_time()).winner.config == SHARING
    assert front(trials, goal) == trials[:1]


def test_a_schedule_all_on_the_gpu_may_win_on_energy():
    trials = [trial(0, 9, watts=300), trial_of(ALL_GPU, 1, watts=50)]
    assert rank(trials, Goal("energy")).winner.config == ALL_GPU


def test_as_a_last_resort_it_is_ranked_by_time():
    ranking = rank([trial_of(SHARING, 1, watts=50)], Goal("energy"))
    assert (ranking.winner.config, ranking.goal.objective) == (SHARING, "time")


def test_it_is_metered_but_cuts_off_nobody_who_can_win():
    configs = [CONFIGS[0], SHARING, CONFIGS[1]]
    runner = RecordedBench([Truth(100), Truth(1, 50), Truth(90)], configs=configs)
    outcome = select_best(runner, configs, Rules(Goal("energy", 100)), Budget(), "")
    assert outcome.ranking.winner.config == CONFIGS[1]
    assert SHARING in runner.metered()


@pytest.mark.parametrize(
    ("memory", "everyone"),
    [("device", False), ("device", True), ("zero-copy", False)],
)
def test_those_asked_for_race_however_long_the_shortlist(memory, everyone):
    others, goal = [replace(config, memory=memory) for config in CONFIGS[:30]], Goal()
    trials = tuple(trial_of(config, 1 + place) for place, config in enumerate(others))
    predicted = Outcome(trials, rank(trials, goal), rank(trials, goal.on_resident()), True)
    standard = [*others, COPIES, PINNED]
    runner = RecordedBench([Truth(1)] * len(standard), configs=standard)
    race(runner, standard, predicted, everyone, Rules(goal), Budget(), "")
    assert {COPIES, PINNED} <= set(runner.timed)
