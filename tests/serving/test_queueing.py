"""The simulation against queueing theory, and the search on invented tables."""

from dataclasses import replace

import pytest

from eegraph_tune import InputError
from eegraph_tune.choose.goal import Goal, rank
from eegraph_tune.engines.function import Function
from eegraph_tune.measure.records import Phase, Power, Trial
from eegraph_tune.serving import queueing, study
from eegraph_tune.serving.demand import Demand
from eegraph_tune.serving.policy import Policy
from eegraph_tune.serving.queueing import Cell, Costs, Model, Run, search
from eegraph_tune.support import host
from eegraph_tune.support.options import SERVICE, checked

ALONE = Run(0.004, 0.4, 0.004)
IN_TURN = Cell(Policy(1, share=1.0), ALONE)
LANES = Cell(Policy(1, lanes=4, share=0.25), Run(0.005, 0.3, 0.005))
BATCHED = Cell(Policy(128, share=1.0), ALONE, Run(0.016, 3.2, 0.016), fixed_share=0.6)
COSTS = Costs([IN_TURN, LANES, BATCHED], 1e-7, idle_watts=100.0)


def test_one_lane_waits_as_pollaczek_and_khinchine_say(monkeypatch):
    monkeypatch.setattr(queueing, "_LEAST_REQUESTS", 50_000)
    utilisation = 0.6
    waiting = utilisation * ALONE.seconds / (2 * (1 - utilisation))
    figures = Model(COSTS, IN_TURN).at(utilisation / ALONE.seconds)
    assert figures.mean - ALONE.seconds == pytest.approx(waiting, rel=0.05)


def test_a_lone_request_never_waits_and_a_queued_one_no_longer_than_allowed():
    model = Model(COSTS, BATCHED, max_wait=0.01)
    sizes, ends = model._dispatch([0.0, 0.001, 0.002, 0.003, 0.009, 0.5, 0.501, 9.0])
    assert (BATCHED.min_batch, sizes) == (3, [1, 4, 1, 1, 1])
    assert ends == pytest.approx(
        [0.004, 0.011 + 0.016 * (0.6 + 0.4 * 4 / 128), 0.504, 0.515, 9.004]
    )


def test_the_yearly_figures_count_the_waiting():
    demand = Demand(10, price=0.2, currency="EUR", carbon=500)
    service = study.described(Model(COSTS, IN_TURN), demand, "energy")
    watts = 100 + 10 * 0.4
    assert service["joules_per_query"] == pytest.approx(watts / 10)
    assert service["idle_share"] == pytest.approx(100 / watts)
    yearly = [service[f"{name}_per_year"] for name in ("kwh", "cost", "co2_kg")]
    assert yearly == pytest.approx([watts * 8.76 * factor for factor in (1, 0.2, 0.5)])


@pytest.mark.parametrize(
    ("objective", "limit", "cell"),
    [("energy", 0.05, BATCHED), ("energy", 0.012, LANES), ("time", 0.05, LANES)],
)
def test_the_objective_and_the_limit_decide(objective, limit, cell):
    model = search(COSTS, Demand(400, limit), objective)
    assert model.cell is cell
    assert model.at(400).p99 <= limit
    assert bool(model.max_wait) == (cell is BATCHED)  # only Optuna tries a wait


def test_a_rate_that_cannot_be_met_gives_the_one_that_can():
    demand = Demand(1e6, 0.03)
    service = study.described(model := search(COSTS, demand, "energy"), demand, "energy")
    most = service["max_rate"]
    assert (service["met"], service["served_rate"], model.cell) == (False, most, BATCHED)
    assert model.meets(most, 0.03) and not model.meets(1.1 * most, 0.03)
    hopeless = replace(demand, max_latency=0.001)
    assert study.described(search(COSTS, hopeless, "time"), hopeless, "time")["max_rate"] == 0


def test_the_host_sleeps_only_where_its_energy_is_known():
    costs, demand = replace(COSTS, asleep=Run(5e-5, 0, 1e-4)), Demand(200, 0.05)
    assert not search(costs, demand, "energy").sleep
    assert search(costs.assuming(30 * host.cores(), on_gpu=True), demand, "energy").sleep
    unmetered = replace(costs, idle_watts=None)
    assert unmetered.assuming(100, on_gpu=True) == unmetered
    assert costs.assuming(100, on_gpu=False) == costs


def test_the_cpu_ties_with_the_gpu_at_the_watts_under_which_it_wins():
    demand, cell = Demand(10), Cell(Policy(1), Run(0.02, 0, 0.02 * host.cores()))
    service = study.described(Model(COSTS, IN_TURN), demand, "energy")
    unmetered = Costs([cell], 1e-7, None)
    found = study.on_cpu(unmetered, demand, "energy", service)
    assert found["joules_per_query"] is None
    assert found["wins_under_watts"] == pytest.approx(10.4 / 0.02, rel=1e-3)
    assumed = unmetered.assuming(found["wins_under_watts"], on_gpu=False)
    assert study.on_cpu(assumed, demand, "energy", service)["joules_per_query"] == pytest.approx(
        10.4
    )


def test_a_hosts_sensor_counts_in_the_energy_objective():
    def trial(name, watts, host_watts):
        phase = Phase(1.0, 0.0, 5, Power(watts, 0.0, 1.0, host_watts))
        return Trial(Function(name), "ok", None, name, phase, phase, phase)

    trials = [trial("moved to the host", 100, 200), trial("unread", 150, None)]
    assert rank(trials, Goal("energy")).winner is trials[0]
    assert rank(trials, Goal("energy", host_watts=60)).winner is trials[1]


def demand_of(**keywords):
    return Demand.of(checked(keywords, SERVICE))


def test_amounts_are_read_with_their_units():
    assert demand_of() is None
    assert demand_of(rate=2, max_latency=0.5, price=0.1) == Demand(2, 0.5, 0.1)
    assert demand_of(rate=2, price="0.1") == Demand(2, price=0.1)
    spelt = demand_of(rate="1/day", max_latency="20 ms", price="$0.15/kWh")
    assert spelt == Demand(1 / 86400, 0.02, 0.15, "$")
    assert demand_of(rate="1e3", price="0.3 EUR/kwh") == Demand(1000, price=0.3, currency="EUR")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"carbon": 300}, "--carbon describes a service"),
        ({"rate": "0"}, "--rate must be from"),
        ({"rate": float("nan")}, "--rate must be from"),
        ({"rate": "-5"}, "like 100"),
        ({"rate": "1,000"}, "like 100"),
        ({"rate": 1, "max_latency": "20"}, "like 20ms"),
        ({"rate": 1, "price": "2.5/h"}, "like 0.15/kWh"),
        ({"rate": 1, "price": "0,15/kWh"}, "like 0.15/kWh"),
        ({"rate": 1, "price": -1}, "like 0.15/kWh"),
        ({"rate": 1, "host_watts": -1}, "--host-watts must be"),
    ],
)
def test_a_bad_amount_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        demand_of(**keywords)
