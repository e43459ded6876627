"""How CPU+GPU schedules take part in a race."""

from dataclasses import replace

import pytest

from choose.recorded import CONFIGS, RecordedBench, Truth, trial, trial_of
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose.goal import Goal, front, rank
from eegraph_tune.choose.race import Race, Rules
from eegraph_tune.engines.hybrid.schedule import HybridSchedule, Segment
from eegraph_tune.engines.hybrid.space import standard

COPIES, PINNED = standard(ALGORITHMS["sssp"])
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
    outcome = Race(runner, Rules(Goal("energy", 100))).run(configs)
    assert outcome.ranking.winner.config == CONFIGS[1]
    assert SHARING in runner.metered()
