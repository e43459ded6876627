from dataclasses import replace

from eegraph_tune.model.cases import input_of
from eegraph_tune.model.replay import ReplayTrialRunner
from eegraph_tune.model.survey import survey
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Rules
from eegraph_tune.search.goal import Goal
from model import invented
from model.invented import DEEP, LAW, ORIGIN, THRIFTY, WIDE

CASE = invented.case(3 * 10**6, 900)
SAMPLE = CASE.samples["fire"]


class Watched(ReplayTrialRunner):
    def __init__(self, timings=SAMPLE, wrong_when_deep=()):
        super().__init__(timings, has_sensor=True)
        self.wrong, self.checked, self.windows = wrong_when_deep, set(), []

    def trials(self):
        faulty = self.checked.intersection(self.wrong)
        return [replace(t, status="wrong") if t.config in faulty else t for t in super().trials()]

    def check(self, config):
        self.checked.add(config)

    def meter(self, config, phase, long):
        self.windows.append((config, phase, long))


def surveyed(runner, objective="time", seconds=None, case=CASE, thorough=True):
    inputs = replace(input_of(case, ORIGIN, None), sampler="fire")
    rules = Rules(Goal(objective, 1000), thorough=thorough)
    return survey(runner, invented.model(), inputs, rules, Budget(seconds), "").outcome


def test_all_are_timed_and_the_winner_is_checked_but_time_needs_no_window():
    runner = Watched()
    outcome = surveyed(runner)
    assert (outcome.ranking.winner.config, outcome.complete) == (DEEP, True)
    assert {trial.config for trial in runner.trials()} == set(LAW)
    assert (runner.checked, runner.windows) == ({DEEP}, [])


def test_a_favourite_that_is_wrong_on_the_deep_graph_gives_way_to_a_checked_one():
    runner = Watched(wrong_when_deep=[DEEP])
    outcome = surveyed(runner)
    assert outcome.ranking.winner.config == WIDE
    assert runner.checked == {DEEP, WIDE}
    assert DEEP not in outcome.ranking.configs()


def test_when_all_are_wrong_there_is_no_winner():
    assert not surveyed(Watched(wrong_when_deep=LAW)).ranking.order


def test_a_winner_that_is_slow_on_the_sample_is_still_run_to_its_end():
    deep_in_part = invented.case(3 * 10**6, 2000)
    slow = {WIDE.name: SAMPLE.runs[WIDE.name]._replace(seconds=1.0)}
    runner = Watched(replace(SAMPLE, runs=SAMPLE.runs | slow), wrong_when_deep=[DEEP, THRIFTY])
    winner = surveyed(runner, case=deep_in_part).ranking.winner.config
    assert (winner, next(t.status for t in runner.trials() if t.config == winner)) == (
        WIDE,
        "ok",
    )


def test_with_no_budget_the_models_favourite_alone_is_verified():
    runner = Watched()
    outcome = surveyed(runner, "energy", seconds=0.0)
    assert not outcome.complete
    assert outcome.ranking.winner.config in runner.checked
    assert (len(runner.trials()), runner.windows) == (1, [])


def test_energy_gives_long_windows_to_the_models_top_two_and_short_ones_to_the_rest():
    runner = Watched()
    outcome = surveyed(runner, "energy")
    queries = {config: long for config, phase, long in runner.windows if phase == "query"}
    assert queries.keys() == set(LAW)
    assert {c for c, long in queries.items() if long} == set(list(outcome.ranking.configs())[:2])


def test_by_default_only_what_could_win_is_timed_and_only_the_choice_is_metered():
    for objective in ("time", "energy"):
        brief, whole = Watched(), Watched()
        outcome = surveyed(brief, objective, thorough=False)
        chosen = surveyed(whole, objective).ranking.winner.config
        assert (outcome.ranking.winner.config, set(outcome.ranking.configs())) == (chosen, set(LAW))
        assert chosen in {trial.config for trial in brief.trials()} < set(LAW)
    assert brief.windows == [(chosen, phase, False) for phase in ("setup", "query", "download")]


def test_one_that_was_left_out_is_tried_when_the_favourites_fail():
    runner = Watched(wrong_when_deep=[DEEP])
    assert surveyed(runner, thorough=False).ranking.winner.config == WIDE
    assert WIDE in runner.checked
