from eegraph_tune.choose.corpus import Run, Timings
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.race import Race, Rules
from eegraph_tune.choose.scoring import ReplayedTrials
from eegraph_tune.choose.validation import standing
from eegraph_tune.engines.config import Config

KEPT, RIVAL = Config(), Config("async")
RULES = Rules(Goal(queries=1000), references=(KEPT,))


def judged(*seconds):
    """The rival always takes 1 s. Also gives how many of the timings were not needed."""
    runs = ({KEPT.name: Run("ok", 0, one), RIVAL.name: Run("ok", 0, 1.0)} for one in seconds)
    runners = (ReplayedTrials(Timings(None, [0.0], 0.0, one)) for one in runs)
    raced = Race(next(runners), RULES).run([KEPT, RIVAL])
    found = standing(KEPT, raced, 0.1, lambda: next(runners), RULES, "")
    return found.holds, round(found.error, 2), len(list(runners))


def test_one_that_is_close_enough_in_the_race_is_not_measured_again():
    assert judged(1.09, 9) == (True, 0.09, 1)


def test_a_loss_that_does_not_repeat_is_noise():
    assert judged(2, 1.5, 1.02, 1.04, 9) == (True, 0.04, 1)


def test_one_lucky_duel_does_not_save_a_loser():
    assert judged(2, 1.3, 0.9, 1.4, 1.5, 1.6, 9) == (False, 0.5, 1)
