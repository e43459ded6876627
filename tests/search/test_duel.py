from eegraph_tune.model.records import GraphTimings, Run
from eegraph_tune.model.replay import ReplayTrialRunner
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Rules, select_best
from eegraph_tune.search.duel import standing
from eegraph_tune.search.goal import Goal
from eegraph_tune.space.config import Config

KEPT, RIVAL = Config(), Config("async")
RULES = Rules(Goal(queries=1000), always_measure=(KEPT,))


def judged(*seconds):
    """The rival always takes 1 s. Also gives how many of the timings were not needed."""
    runs = ({KEPT.name: Run("ok", 0, one), RIVAL.name: Run("ok", 0, 1.0)} for one in seconds)
    runners = (ReplayTrialRunner(GraphTimings(None, [0.0], 0.0, one)) for one in runs)
    raced = select_best(next(runners), [KEPT, RIVAL], RULES, Budget(), "")
    found = standing(KEPT, raced, 0.1, lambda: next(runners), RULES, "")
    return found.holds, round(found.error, 2), len(list(runners))


def test_one_that_is_close_enough_in_the_race_is_not_measured_again():
    assert judged(1.09, 9) == (True, 0.09, 1)


def test_a_loss_that_does_not_repeat_is_noise():
    assert judged(2, 1.5, 1.02, 1.04, 9) == (True, 0.04, 1)


def test_one_lucky_duel_does_not_save_a_loser():
    assert judged(2, 1.3, 0.9, 1.4, 1.5, 1.6, 9) == (False, 0.5, 1)
