from dataclasses import replace

import pytest

from eegraph_tune.graph.traits import Walk
from eegraph_tune.measure.records import Phase, Power
from eegraph_tune.model import explain
from eegraph_tune.model.cases import input_of
from eegraph_tune.model.forecast import forecast
from eegraph_tune.model.searches import Search
from eegraph_tune.search.contest import Rules
from eegraph_tune.search.goal import Goal
from model import invented
from model.invented import DEEP, HOPELESS, MAPPED, ORIGIN, THRIFTY, WIDE

MANY = Goal(queries=1000)


def inputs(edges=5 * 10**7, levels=8, slowdown=1.0, **changes):
    return replace(input_of(invented.case(edges, levels, slowdown), ORIGIN, "fire"), **changes)


def predicted(given, goal=MANY, model=None):
    return forecast(model or invented.model(), given, Rules(goal), goal.objective != "time")


def trial_of(made, config):
    return next(trial for trial in made.outcome.trials if trial.config == config)


def width(made, config=WIDE):
    low, high = made.seconds_interval(trial_of(made, config), MANY)
    return high / low


@pytest.mark.parametrize(
    ("edges", "levels", "best"), [(5 * 10**7, 8, WIDE), (3 * 10**6, 900, DEEP)]
)
def test_the_full_graphs_winner_is_found_whatever_wins_on_the_sample(edges, levels, best):
    made = predicted(inputs(edges, levels))
    winner = made.outcome.ranking.winner
    assert (winner.config, made.doubts) == (best, ())
    truth = invented.query_seconds(best, edges, levels)
    assert winner.query.seconds == pytest.approx(truth, rel=0.15)
    low, high = made.seconds_interval(winner, MANY)
    assert low < MANY.seconds(winner) < high


def test_time_extrapolates_to_twenty_times_the_largest_graph_and_says_so():
    made = predicted(inputs(2 * 10**9))
    for config in (WIDE, MAPPED):
        trial = trial_of(made, config)
        assert trial.setup.seconds == pytest.approx(invented.setup_seconds(config, 2e9), rel=0.05)
        assert trial.query.seconds == pytest.approx(invented.query_seconds(config, 2e9, 8), rel=0.5)
    assert "unlike any that the model has seen in its number of arcs" in made.doubts[0].text


def test_one_that_was_only_ever_a_bound_is_predicted_beyond_it():
    made = predicted(inputs())
    assert trial_of(made, HOPELESS).query.seconds > 5.5 * trial_of(made, WIDE).query.seconds


def test_energy_can_choose_a_slower_configuration_and_time_has_no_joules():
    made = predicted(inputs(), Goal("energy", 1000))
    assert made.outcome.ranking.winner.config == THRIFTY
    assert invented.model().query_watts(inputs(), [THRIFTY]) == pytest.approx([200], rel=0.05)
    assert "draws less power" in explain.reason(made)
    assert not any(trial.metered for trial in predicted(inputs()).outcome.trials)


def test_a_rivals_thrift_is_believed_more_the_slower_it_is():
    def watts(config, edges, levels):
        made = predicted(inputs(edges, levels), Goal("energy", 1000))
        return trial_of(made, config).query.power.watts

    close, far = (5 * 10**7, 8), (10**5, 2000)  # 1.4 and 4 times as slow as the quickest
    assert watts(WIDE, *close) == pytest.approx(400, rel=0.05)
    assert 240 < watts(THRIFTY, *close) < 300
    assert watts(THRIFTY, *far) == pytest.approx(200, rel=0.07)


def test_no_phase_draws_more_than_the_cards_limit():
    def watts(**changes):
        trials = predicted(inputs(**changes), Goal("energy", 1000)).outcome.trials
        return [phase.power.watts for t in trials for phase in (t.setup, t.query, t.download)]

    assert min(watts()) < 150 < max(watts())
    assert watts(power_limit_watts=150) == [min(150, drawn) for drawn in watts()]


def test_without_a_model_of_power_only_what_the_sample_metered_is_ranked():
    given, power = inputs(), Power(150.0, None, 0.2)
    trial = given.sample[DEEP]
    phases = {n: replace(trial.phase(n), power=power) for n in ("setup", "query", "download")}
    given = replace(given, sample={**given.sample, DEEP: replace(trial, **phases)})
    made = predicted(given, Goal("energy", 1000), replace(invented.model(), watts={}))
    assert list(made.outcome.ranking.configs()) == [DEEP]


def test_other_kernels_widen_the_interval_and_keep_the_ranking():
    usual, changed = predicted(inputs()), predicted(inputs(kernel_hash="edited"))
    assert changed.outcome.ranking == usual.outcome.ranking
    assert "kernels have changed" in changed.doubts[0].text
    assert width(changed) > width(usual)


def test_on_another_device_the_sample_sets_the_scale():
    usual, slower = predicted(inputs()), predicted(inputs(slowdown=4.0, device="Small GPU"))
    assert slower.outcome.ranking.winner.config == WIDE
    ratio = trial_of(slower, WIDE).query.seconds / trial_of(usual, WIDE).query.seconds
    assert ratio == pytest.approx(4, rel=0.15)
    assert ORIGIN.device in slower.doubts[0].text
    assert width(slower) > 3 * width(usual)


def test_an_unknown_mode_follows_its_nearest_relative_as_the_sample_did():
    given, unified = inputs(), replace(WIDE, memory="unified")
    twin = given.sample[WIDE]
    halved = replace(twin, config=unified, query=Phase(twin.query.seconds / 2, None, 3))
    given = replace(
        given,
        needs={**given.needs, unified: given.needs[WIDE]},
        placements={**given.placements, unified: "unified"},
        sample={**given.sample, unified: halved},
    )
    made = predicted(given)
    assert trial_of(made, unified).query.seconds == trial_of(made, WIDE).query.seconds / 2
    assert width(made, unified) > 2 * width(made)


def test_the_reason_names_what_decides():
    assert "900 levels deep" in explain.reason(predicted(inputs(3 * 10**6, 900)))
    assert "holds 20% of the arcs" in explain.reason(predicted(inputs(10**8, 5)))


def test_validating_a_larger_graph_costs_more():
    small, large = (predicted(inputs(edges)) for edges in (10**6, 10**9))
    costs = [explain.validation_seconds(made, Rules(MANY)) for made in (small, large)]
    assert 0 < 3 * costs[0] < costs[1]


def test_a_search_that_was_cut_short_is_taken_to_reach_the_whole_graph():
    part = invented.traits(10**6, 100)
    whole = replace(invented.traits(10**8, 1), walks=(Walk(part.walks[0].stretches, False),))
    search = Search.of(whole)
    assert (search.arcs, search.levels) == (10**8, pytest.approx(1000, rel=0.01))
    assert "depth is a guess" in predicted(inputs(traits=whole)).doubts[-1].text


def test_an_order_is_chosen_once_the_queries_repay_it_and_never_for_a_small_graph():
    def winner(edges, queries):
        given = input_of(invented.with_an_order(invented.case(edges, 5)), ORIGIN, "fire")
        made = predicted(given, Goal(queries=queries), invented.model_with_an_order())
        return made.outcome.ranking.winner

    ordered, once = winner(5 * 10**7, 1000), winner(5 * 10**7, 1)
    assert (ordered.config, once.config) == (invented.ORDERED, WIDE)
    ordering = ordered.setup.seconds - once.setup.seconds
    assert ordering == pytest.approx(5e7 * invented.ORDERING_SECONDS_AN_ARC, rel=0.1)
    assert winner(10**6, 1000).config.order == "given"


def test_work_that_no_case_of_the_corpus_did_costs_nothing():
    given = inputs()
    padded = replace(given.traits, warp_padding=9.0)
    plain, uneven = (invented.model().parts(given.query, t, [WIDE]) for t in (given.traits, padded))
    assert uneven.sum() == plain.sum()
