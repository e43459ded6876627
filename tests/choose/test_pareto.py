import random
from dataclasses import replace

import pytest

from choose.recorded import trial
from eegraph_tune.choose.goal import Goal, front


@pytest.mark.parametrize("seed", range(10))
def test_the_front_is_exactly_what_nothing_dominates(seed):
    draw, goal = random.Random(seed), Goal(queries=3)
    trials = [
        trial(i, draw.randint(3, 8), draw.randint(1, 3), watts=50 * draw.randint(1, 8))
        for i in range(25)
    ]
    points = {(goal.seconds(t), goal.joules(t)) for t in trials}
    kept = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)]
    assert [(goal.seconds(t), goal.joules(t)) for t in front(trials, goal)] == sorted(kept)


def test_only_working_metered_trials_count():
    others = [trial(0, 0.1), replace(trial(1, 0.1, watts=100), status="wrong")]
    metered = trial(2, 1.0, watts=300)
    assert front([*others, metered], Goal()) == [metered]
    assert front(others, Goal()) == []
