from types import SimpleNamespace

import pytest

from eegraph_tune.choose.goal import Goal, rank
from eegraph_tune.choose.race import Outcome
from eegraph_tune.engines.config import Config
from eegraph_tune.measure.records import Phase, Power, Spent, Trial
from eegraph_tune.report import phrases
from eegraph_tune.tune.findings import worth

CHOSEN, UNTUNED = Config(), Config("async")


def trial(config, seconds, watts=None, status="ok"):
    power = watts and Power(watts, None, 1.0)
    nothing = Phase(0.0, None, 1, power)
    return Trial(config, status, None, "", nothing, Phase(seconds, None, 1, power), nothing)


def judged(chosen, untuned, objective="time", joules=None):
    ranking = rank([chosen, untuned], Goal(objective, 50))
    found = worth(Spent(8, joules), UNTUNED, Outcome((chosen, untuned), ranking, ranking, True), 50)
    entry = {"worth": found, "basis": "measured", "ranked_by": objective}
    return SimpleNamespace(**found), "; ".join(
        phrases.worth(entry | {"config": ranking.winner.config.describe()})
    )


def test_time_is_repaid_by_the_time_that_each_query_saves():
    found, text = judged(trial(CHOSEN, 0.25), trial(UNTUNED, 0.75))
    assert (found.gain, found.saved_seconds, found.repaid_after_queries) == (3, 0.5, 16)
    assert (
        "3.00x the time; a query saves 500 ms, which repays the 8 s of tuning after about 16"
        in text
    )


def test_energy_is_repaid_by_energy_even_if_the_choice_is_slower():
    pair = trial(CHOSEN, 2, watts=100), trial(UNTUNED, 1, watts=400)
    found, _ = judged(*pair, "energy", joules=1000)
    assert (found.gain, found.saved_joules, found.repaid_after_queries) == (2, 200, 5)
    found, text = judged(*pair, "energy")
    assert (found.repays, found.repaid_after_queries, "unknown" in text) == (True, None, True)


@pytest.mark.parametrize("seconds", [0.5, 1.01])
def test_the_same_choice_or_a_tie_is_never_repaid(seconds):
    found, text = judged(trial(CHOSEN, 1), trial(UNTUNED, seconds))
    assert (found.repays, found.repaid_after_queries, "never" in text) == (False, None, True)


def test_an_untuned_query_that_was_cut_off_gives_a_bound():
    found, text = judged(trial(CHOSEN, 1), trial(UNTUNED, 5, status="cut-off"))
    assert (found.is_bound, "over 5.0x" in text, "within about 2 queries" in text) == (1, 1, 1)
