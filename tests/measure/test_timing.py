import random

import pytest

from eegraph_tune.measure import timing


@pytest.fixture
def work(monkeypatch):
    """Makes work whose repeats take these times, on a clock that nothing else moves."""
    spent = []
    monkeypatch.setattr(timing, "perf_counter", lambda: sum(spent))

    def make(draw):
        def once():
            spent.append(draw())
            return spent[-1]

        return once

    return make


def test_an_outlier_moves_neither_the_median_nor_the_spread():
    phase = timing.summarise([1.0, 1.01, 0.99, 1.0, 50.0])
    assert (phase.seconds, phase.repeats) == (1.0, 5)
    assert phase.spread < 0.02


def test_one_repeat_has_no_spread():
    assert timing.summarise([2.0]).spread is None


def test_the_spread_covers_the_true_time_most_of_the_time():
    rng = random.Random(0)
    phases = [timing.summarise([rng.gauss(1, 0.1) for _ in range(200)]) for _ in range(200)]
    assert 0.85 < sum(abs(phase.seconds - 1) <= phase.spread for phase in phases) / 200 < 1


def test_steady_work_stops_early_and_noisy_work_goes_on(work):
    rng = random.Random(0)
    effort = timing.TimingEffort(0, 1.0, 0.02)
    assert timing.repeat(work(lambda: 0.001), effort).repeats == 5
    assert timing.repeat(work(lambda: rng.uniform(0.0005, 0.0015)), effort).repeats > 50


@pytest.mark.parametrize(("seconds", "repeats"), [(1.0, 3), (10.0, 1)])
def test_slow_work_is_repeated_little(work, seconds, repeats):
    assert (
        timing.repeat(work(lambda: seconds), timing.TimingEffort(0, 1.0, 0.02)).repeats == repeats
    )
