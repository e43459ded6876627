"""The prior, the sample's say in it, and the survey that gathers that."""

from dataclasses import replace

import pytest

from choose import invented
from choose.invented import BASELINE, DEEP, HOPELESS, MAPPED, ORIGIN, THRIFTY, WIDE
from choose.recorded import RecordedBench, Truth
from eegraph_tune.choose import explain
from eegraph_tune.choose import survey as surveying
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.forecast import Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Situation
from eegraph_tune.choose.race import Rules
from eegraph_tune.choose.scoring import ReplayedTrials
from eegraph_tune.graph.traits import Walk

MANY = Goal(queries=1000)


def situation(edges=5 * 10**7, levels=8, **changes):
    return replace(Situation.recorded(invented.case(edges, levels), ORIGIN.device), **changes)


def expected(given, goal=MANY):
    return Forecaster(invented.prior(), given).forecast(Rules(goal), None, goal.objective != "time")


def surveyed(given, trials=None, goal=MANY, budget=None, slowdown=1.0, traits=None, share=0.05):
    sample = invented.case(given.traits.edges, 8, slowdown).samples["fire"]
    trials, forecaster = trials or ReplayedTrials(sample, True), Forecaster(invented.prior(), given)
    traits = traits or sample.traits
    return surveying.survey(trials, forecaster, traits, share, Rules(goal), Budget(budget))


def scripted(**changed):
    """A sample on which each takes its time by the law, except those that are changed."""
    names = {"wide": WIDE, "deep": DEEP, "thrifty": THRIFTY}
    truths = {c: Truth(invented.query_seconds(c, 5e7, 8), setup=1e-3) for c in invented.LAW}
    for name, changes in changed.items():
        truths[names[name]] = replace(truths[names[name]], **changes)
    return RecordedBench(truths.values(), configs=truths)


def trial_of(made, config):
    return next(trial for trial in made.outcome.trials if trial.config == config)


def winner(made):
    return made.outcome.ranking.winner.config


def width(made, config=WIDE):
    low, high = made.interval(trial_of(made, config), MANY, "seconds")
    return high / low


@pytest.mark.parametrize(("edges", "levels", "best"), [(5e7, 8, WIDE), (3e6, 900, DEEP)])
def test_the_prior_alone_finds_the_winner_and_its_time(edges, levels, best):
    made = expected(situation(int(edges), levels))
    assert (winner(made), made.doubts) == (best, ())
    truth = invented.query_seconds(best, edges, levels)
    assert trial_of(made, best).query.seconds == pytest.approx(truth, rel=0.25)
    assert trial_of(made, HOPELESS).query.seconds > 4 * truth


def test_time_extrapolates_to_twenty_times_the_largest_graph_and_says_so():
    made = expected(situation(2 * 10**9))
    for config in (WIDE, MAPPED):
        trial = trial_of(made, config)
        assert trial.setup.seconds == pytest.approx(invented.setup_seconds(config, 2e9), rel=0.4)
        assert trial.query.seconds == pytest.approx(invented.query_seconds(config, 2e9, 8), rel=0.4)
    assert "unlike any that the model has seen in its number of arcs" in made.doubts[0].text


def test_a_search_that_was_cut_short_is_taken_to_reach_the_whole_graph():
    part = invented.traits(10**6, 100)
    whole = replace(invented.traits(10**8, 1), walks=(Walk(part.walks[0].stretches, False),))
    assert (whole.search.arcs, whole.search.levels) == (10**8, pytest.approx(1000, rel=0.01))
    assert "depth is a guess" in expected(situation(traits=whole)).doubts[-1].text


def test_the_sample_overrules_the_prior_unless_it_has_lost_the_graphs_density():
    changes = {"wide": {"query": 12e-4}}
    assert winner(surveyed(situation(), scripted())) == WIDE
    assert winner(surveyed(situation(), scripted(**changes))) == THRIFTY
    sparse = replace(invented.traits(25 * 10**5, 4), edges=10**5)
    assert winner(surveyed(situation(), scripted(**changes), traits=sparse)) == WIDE


def test_on_an_unknown_device_the_sample_sets_the_scale():
    usual = surveyed(situation())
    slower = surveyed(situation(device="Small GPU"), slowdown=4.0)
    ratio = trial_of(slower, WIDE).query.seconds / trial_of(usual, WIDE).query.seconds
    assert (winner(slower), ratio) == (WIDE, pytest.approx(4, rel=0.15))
    assert ORIGIN.device in slower.doubts[0].text
    assert width(slower) > 2 * width(usual)


def test_a_configuration_that_the_prior_has_not_seen_wins_by_the_sample_alone():
    given, unified, trials = situation(), replace(WIDE, memory="unified"), scripted()
    given = replace(
        given,
        shares={**given.shares, unified: 1.0},
        placements={**given.placements, unified: "unified"},
    )
    trials.truths[unified] = replace(trials.truths[WIDE], query=trials.truths[WIDE].query / 2)
    made = surveyed(given, trials)
    assert (winner(expected(given)), winner(made)) == (WIDE, unified)
    assert width(made, unified) > 2 * width(made)


def test_only_the_priors_favourites_are_timed_and_time_needs_no_window(monkeypatch):
    monkeypatch.setattr(surveying, "_SAMPLED", 2)
    surveyed(situation(), trials := scripted())
    assert ({*trials.timed}, trials.windows) == ({WIDE, THRIFTY}, set())


@pytest.mark.parametrize(("share", "is_timed"), [(0.05, True), (1, False)])
def test_a_sample_on_the_whole_device_leaves_out_those_far_behind(share, is_timed):
    surveyed(situation(), trials := scripted(), share=share)
    assert (WIDE in trials.timed, HOPELESS in trials.timed) == (True, is_timed)


def test_a_favourite_that_is_wrong_gives_way_to_one_that_had_not_been_tried(monkeypatch):
    monkeypatch.setattr(surveying, "_SAMPLED", 2)
    wrong = {"wrong_when_deep": True}
    made = surveyed(situation(), trials := scripted(wide=wrong, thrifty=wrong))
    assert trials.known[winner(made)].status == "ok"
    assert trial_of(made, WIDE).status == "wrong"


def test_with_no_budget_the_priors_favourite_alone_is_verified():
    made = surveyed(situation(), trials := scripted(), budget=0)
    assert (trials.timed, made.outcome.complete) == ([WIDE], False)


def test_a_close_rival_is_metered_and_may_win_on_energy():
    close = {"query": 1.0 * invented.query_seconds(WIDE, 5e7, 8), "watts": 101.0}
    trials = scripted(wide={"watts": 125.0}, thrifty=close)
    made = surveyed(situation(), trials, Goal("energy", 1000))
    assert (winner(made), BASELINE in trials.metered()) == (THRIFTY, False)
    assert "draws less power" in explain.reason(made)
    assert not any(trial.metered for trial in expected(situation()).outcome.trials)


def test_no_phase_draws_more_than_the_cards_limit():
    made = expected(situation(power_limit_watts=150.0), Goal("energy"))
    assert max(trial.query.power.watts for trial in made.outcome.trials) == 150


def test_the_reason_names_what_decides():
    assert "900 levels deep" in explain.reason(expected(situation(3 * 10**6, 900)))
    assert "holds 20% of the arcs" in explain.reason(expected(situation(10**8, 5)))


def test_validating_a_larger_graph_costs_more():
    small, large = (expected(situation(edges)) for edges in (10**6, 10**9))
    assert 0 < 3 * explain.validation_seconds(small) < explain.validation_seconds(large)
