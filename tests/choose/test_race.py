from dataclasses import replace

import pytest

from choose.recorded import CONFIGS, RecordedBench, Truth
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.race import METERED, Race, Rules
from eegraph_tune.choose.validation import SHORTLIST, judge, shortlist, validate
from eegraph_tune.measure.trials import Averaged

TIME, ENERGY = Rules(Goal("time", 1000)), Rules(Goal("energy", 1000))


def contest(truths, rules=TIME, budget=None, **options):
    runner = RecordedBench(truths, **options)
    return runner, Race(runner, rules, Budget(budget)).run(list(runner.truths))


def best(outcome):
    return CONFIGS.index(outcome.ranking.winner.config)


def statuses(outcome):
    return [t.status for t in sorted(outcome.trials, key=lambda t: CONFIGS.index(t.config))]


def test_the_hopeless_are_cut_off_unless_protected():
    truths = [Truth(1.0), Truth(50.0), Truth(0.8), Truth(1.5), Truth(15.0)]
    runner, outcome = contest(truths, replace(TIME, references=(CONFIGS[4],)))
    assert statuses(outcome) == ["ok", "cut-off", "ok", "ok", "ok"]
    assert best(outcome) == 2
    assert not runner.windows


@pytest.mark.parametrize("place", range(3))
def test_a_quadratic_baseline_is_only_bounded_even_if_it_goes_first(place):
    truths = [Truth(3000.0 if index == place else 0.1 + index, setup=0.0) for index in range(3)]
    runner, outcome = contest(truths, replace(TIME, references=(CONFIGS[place],)))
    slow, best = runner.known[CONFIGS[place]], outcome.ranking.winner
    assert slow.status == "cut-off"
    assert 10 <= slow.query.seconds / best.query.seconds <= 26


def test_where_all_are_slow_the_deadline_grows_until_the_best_is_found():
    _, outcome = contest([Truth(seconds, setup=0.0) for seconds in (9000, 900, 500)], budget=0)
    assert outcome.ranking.order
    _, outcome = contest([Truth(seconds, setup=0.0) for seconds in (90, 15, 8)])
    assert (best(outcome), statuses(outcome)) == (2, ["cut-off", "ok", "ok"])


def test_a_slow_query_is_spared_if_its_setup_could_win_and_so_is_the_resident_winner():
    truths = [Truth(0.1, setup=5.0), Truth(3.0, setup=0.1), Truth(0.05, setup=60.0)]
    _, outcome = contest(truths, Rules(Goal()))
    assert best(outcome) == 1
    assert outcome.resident.winner.config == CONFIGS[2]


def test_very_quick_queries_are_never_cut_off():
    assert statuses(contest([Truth(20e-6), Truth(400e-6)])[1]) == ["ok", "ok"]


def test_a_slower_thriftier_kernel_survives_to_win_on_energy():
    assert best(contest([Truth(1.0, watts=430), Truth(2.4, watts=130)], ENERGY)[1]) == 1


def test_candidates_are_tried_one_placement_after_another():
    runner, _ = contest([Truth(1.0, setup=setup) for setup in (1, 2, 1, 3, 2, 1)])
    assert [runner.placement(config) for config in runner.timed] == list("111223")


def test_those_cut_off_by_a_wrong_leader_get_another_chance():
    _, outcome = contest([Truth(0.01, wrong_when_deep=True), Truth(2.0), Truth(1.0)])
    assert statuses(outcome) == ["wrong", "ok", "ok"]
    assert best(outcome) == 2


def test_the_winner_is_checked_however_many_fall_before_it():
    truths = [Truth(1 + index / 10, wrong_when_deep=index < 7) for index in range(9)]
    assert best(contest(truths)[1]) == 7


def test_a_lucky_first_timing_does_not_survive_the_finals():
    assert best(contest([Truth(1.0), Truth(1.3, lucky=0.5), Truth(1.2)])[1]) == 0


def test_the_best_three_are_timed_again_in_a_shuffled_order():
    runner, outcome = contest([Truth(1 + index / 100) for index in range(12)])
    assert (set(runner.requeried()), best(outcome)) == (set(CONFIGS[:3]), 0)
    orders = {
        tuple(contest([Truth(1.0)] * 3, replace(TIME, seed=seed))[0].requeried())
        for seed in range(6)
    }
    assert len(orders) > 1


def test_a_clear_winner_has_no_rival_in_the_finals():
    assert contest([Truth(1.0), *[Truth(1.5)] * 11])[0].requeried() == CONFIGS[:1]


def test_a_reference_is_metered_even_if_many_are_quicker():
    truths = [Truth(2.0, watts=110)] + [Truth(1 + index / 100) for index in range(40)]
    assert best(contest(truths, replace(ENERGY, references=(CONFIGS[0],)))[1]) == 0


def test_a_race_can_pause_after_every_measurement():
    runner = RecordedBench([Truth(3.0), Truth(2.0), Truth(1.0)])
    steps = Race(runner, TIME).steps(CONFIGS[:3])
    assert [len(runner.timed) for _ in zip(range(3), steps, strict=False)] == [1, 2, 3]


def test_auto_meters_the_likeliest_briefly_and_the_top_two_at_length():
    runner, outcome = contest([Truth(1 + index / 20) for index in range(30)], ENERGY)
    assert len(runner.metered()) == METERED
    assert runner.metered(long=True) == set(CONFIGS[:2])
    assert outcome.ranking.goal.objective == "energy"


def test_exhaustive_meters_everything_even_for_time():
    runner, outcome = contest([Truth(1 + 9 * i) for i in range(20)], replace(TIME, exhaustive=True))
    assert runner.metered() == set(CONFIGS[:20])
    assert outcome.ranking.goal.objective == "time"


def test_thorough_meters_all_that_idle_power_does_not_rule_out():
    truths = [Truth(1 + i / 100) for i in range(30)] + [Truth(2.6, watts=105), Truth(4.0)]
    assert best(contest(truths, ENERGY)[1]) == 0
    runner, outcome = contest(truths, replace(ENERGY, thorough=True))
    assert best(outcome) == 30
    assert runner.metered() == set(CONFIGS[:31])


def test_without_a_sensor_energy_is_ranked_by_time():
    runner, outcome = contest([Truth(2.0, watts=100), Truth(1.0)], ENERGY, has_sensor=False)
    assert (best(outcome), outcome.ranking.goal.objective, runner.windows) == (
        1,
        "time",
        set(),
    )


def test_a_spent_budget_still_gives_a_checked_answer():
    truths = [Truth(1.0, wrong_when_deep=True), Truth(3.0), Truth(2.0)]
    _, outcome = contest(truths, budget=0)
    assert (best(outcome), outcome.complete) == (1, False)


def test_an_outsider_is_measured_but_cannot_win():
    runner = RecordedBench([Truth(1.0), Truth(0.01)])
    rules = replace(ENERGY, references=(CONFIGS[1],), outsiders=(CONFIGS[1],))
    outcome = Race(runner, rules).run(CONFIGS[:1])
    assert list(outcome.ranking.configs()) == CONFIGS[:1]
    assert runner.metered() == set(CONFIGS[:2])


def test_samples_are_averaged_and_one_wrong_answer_is_enough():
    first = RecordedBench([Truth(1.0), Truth(0.5), Truth(1.2), Truth(0.9, wrong_when_deep=True)])
    second = RecordedBench([Truth(3.0), Truth(4.0), Truth(2.0), Truth(0.9)])
    outcome = Race(Averaged([first, second]), ENERGY).run(CONFIGS[:4])
    assert best(outcome) == 2
    assert outcome.ranking.winner.query.joules == pytest.approx(1.6 * 300)


def raced(full, everyone, budget=None):
    """The sample likes number 30 best."""
    _, predicted = contest([Truth(1 + abs(30 - i) / 10) for i in range(len(full))])
    runner, rules = RecordedBench(full), replace(TIME, references=(CONFIGS[30],), thorough=everyone)
    outcome = validate(Race(runner, rules, Budget(budget)), shortlist(predicted), runner.truths)
    return runner, judge(CONFIGS[30], outcome, everyone)


def test_a_race_is_short_and_measures_the_prediction_in_full():
    full = [Truth({29: 1.0, 1: 0.1, 30: 20.0}.get(i, 5.0), setup=0.0) for i in range(50)]
    runner, validation = raced(full, everyone=False)
    assert len(set(runner.timed)) == SHORTLIST
    assert (validation.scope, validation.best) == ("top", CONFIGS[29].name)
    assert validation.selection_error == pytest.approx(19.0)


def test_a_quadratic_prediction_gives_a_bound_on_the_error():
    full = [Truth(3000.0 if i == 30 else 0.1, setup=0.0) for i in range(50)]
    _, validation = raced(full, everyone=True)
    assert (validation.scope, validation.cut_off) == ("top", True)
    assert validation.selection_error == pytest.approx(24)


def test_racing_everyone_covers_all_unless_the_budget_ends():
    full = [Truth(1.0 if i == 49 else 2.0, setup=0.0) for i in range(50)]
    _, validation = raced(full, everyone=True)
    assert (validation.scope, validation.selection_error) == ("all", pytest.approx(1.0))
    assert raced(full, everyone=True, budget=0)[1].scope == "top"


def test_a_prediction_that_is_wrong_on_the_full_graph_has_no_error_figure():
    _, validation = raced([Truth(1.0, wrong_when_deep=i == 30) for i in range(50)], False)
    assert validation.selection_error is None
    assert validation.best != validation.predicted


def test_if_the_whole_shortlist_falls_the_rest_are_raced():
    _, validation = raced([Truth(1.0, wrong_when_deep=i != 49) for i in range(50)], False)
    assert validation.best == CONFIGS[49].name
