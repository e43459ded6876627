"""Finds the policy for a demand, confirms it by a replay, and writes it up for the profile."""

import math
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np

from eegraph_tune.profiles.profile import Json
from eegraph_tune.serving.demand import Demand
from eegraph_tune.serving.queueing import Costs, Figures, Model, arrivals, search
from eegraph_tune.support import host

if TYPE_CHECKING:  # what only predicts never imports the sensors
    from eegraph_tune.serving.traffic import Traffic

YEAR_SECONDS, KWH_JOULES = 365 * 86400, 3.6e6

_REPLAYS, _FEWEST_REQUESTS, _LEAST_STEP = 3, 8, 1.2
_CURVE_POINTS, _CURVE_SPAN = 10, 1000


def confirmed(
    traffic: "Traffic", costs: Costs, demand: Demand, objective: str, seed: int, seconds: float
) -> Json:
    """Each replay lasts about `seconds`. If one is too slow, the table is trusted less.

    If that leaves the rate unmet, the trust between the two is tried too.
    """
    too_trusting, passed = 0.0, None
    for _ in range(_REPLAYS):
        model = search(costs, demand, objective, seed)
        most, rate = _rates(model, demand)
        expected = model.at(rate)
        figures, requests = _replayed(traffic, model, rate, expected, seconds)
        allowed = demand.max_latency if demand.max_latency < math.inf else 5 * expected.p99 + 0.05
        if figures.p99 <= allowed or not most:
            passed, factor = (model, figures, requests), math.sqrt(too_trusting / costs.slowdown)
            if rate == demand.rate or not 0 < factor < 1 / _LEAST_STEP:
                break
        elif passed:
            break
        else:
            too_trusting = costs.slowdown
            factor = min(2.0, max(_LEAST_STEP, math.sqrt(figures.p99 / allowed)))
        costs = replace(costs, slowdown=costs.slowdown * factor)
    model, figures, requests = passed or (model, figures, requests)
    entry = described(model, demand, objective, figures) | {"basis": "measured"}
    if costs.host_idle_watts or (costs.idle_watts and not traffic.device.on_gpu):
        entry["host_energy"] = "measured"
    return entry | {"replayed_requests": requests}


def _replayed(
    traffic: "Traffic", model: Model, rate: float, expected: Figures, seconds: float
) -> tuple[Figures, int]:
    costs, longest_gap = model.costs, 3 * expected.p99 + 0.002
    mean_gap = -math.expm1(-rate * longest_gap) / rate
    count = max(_FEWEST_REQUESTS, round(seconds / mean_gap))
    made = traffic.replay(model.policy, arrivals(rate, 2 * count, longest_gap, model.seed + 1))
    joules, count = (costs.core_watts or 0) * made.core_seconds, len(made.latencies)
    if made.power and costs.idle_watts is not None:
        watts = made.power.watts - costs.idle_watts
        if made.power.host_watts is not None:
            joules, watts = 0.0, watts + made.power.host_watts - costs.host_idle_watts
        joules += max(0.0, watts) * made.seconds / count
    p50, p99 = np.percentile(made.latencies, (50, 99)).tolist()
    return Figures(p50, p99, float(made.latencies.mean()), joules, made.core_seconds), count


def _rates(model: Model, demand: Demand) -> tuple[float, float]:
    """The highest rate that the policy meets, and the rate that its figures are for."""
    rate, limit = demand.rate, demand.max_latency
    most = model.max_rate(limit, rate if model.meets(rate, limit) else 0.0)
    return most, min(rate, most or model.ceiling / 2)


def described(model: Model, demand: Demand, objective: str, figures: Figures | None = None) -> Json:
    """A recommendation's `service`. Without `figures` from a replay, all of it is predicted."""
    costs, limit, (most, rate) = model.costs, demand.max_latency, _rates(model, demand)
    figures, in_turn = figures or model.at(rate), Model(costs, costs.cells[0], seed=model.seed)
    joules, waiting = model.joules(rate, figures), (costs.idle_watts or 0) + costs.host_idle_watts
    kwh, grams = joules and joules * rate * YEAR_SECONDS / KWH_JOULES, demand.carbon
    fastest = search(costs, replace(demand, rate=rate), "time", model.seed, trials=0)

    def saving_over(rival: Model) -> float | None:
        own, other = model.joules(rate), rate <= rival.ceiling and rival.joules(rate)
        return 1 - own / other if own and other else None

    return {
        "basis": "predicted",
        "rate": demand.rate,
        "max_latency": limit if limit < math.inf else None,
        "met": most >= demand.rate and figures.p99 <= limit,
        "served_rate": rate,
        "max_rate": most,
        "policy": asdict(model.policy),
        "batch_config": model.cell.config,
        "p50_seconds": figures.p50,
        "p99_seconds": figures.p99,
        "replayed_requests": None,
        "joules_per_query": joules,
        "idle_share": waiting / rate / joules if joules and waiting else None,
        "idle_watts": costs.idle_watts or None,
        "host_energy": None if costs.core_watts is None else "assumed",
        "kwh_per_year": kwh,
        "cost_per_year": None if kwh is None or demand.price is None else kwh * demand.price,
        "currency": demand.currency,
        "co2_kg_per_year": None if kwh is None or grams is None else kwh * grams / 1000,
        "saving_over_fastest": None if objective == "time" else saving_over(fastest),
        "saving_over_in_turn": saving_over(in_turn),
        "in_turn_max_rate": in_turn.max_rate(limit),
        "curve": _curve(model, rate),
        "in_turn_curve": _curve(in_turn, rate),
        "cpu": None,
        "release": None,
    }


def _curve(model: Model, rate: float) -> list[Json]:
    rates = np.geomspace(min(rate, model.ceiling / _CURVE_SPAN), model.ceiling, _CURVE_POINTS)
    points = ((one, model.at(one)) for one in rates.tolist())
    return [
        {"rate": one, "joules_per_query": model.joules(one, at), "p99_seconds": at.p99}
        for one, at in points
    ]


def on_cpu(costs: Costs | None, demand: Demand, objective: str, service: Json) -> Json:
    """How the CPU engine would do in place of a GPU's `service`. With no costs, it is too slow."""
    rate, limit = service["served_rate"], demand.max_latency
    entry: Json = dict.fromkeys(("max_rate", "p99_seconds", "joules_per_query", "wins_under_watts"))
    if costs is None:
        return entry | {"met": False}
    model = search(costs, replace(demand, rate=rate), objective, trials=0)
    met = model.meets(rate, limit)
    entry |= {"met": met, "max_rate": model.max_rate(limit, rate * met)}
    if met:
        figures, rival = model.at(rate), service["joules_per_query"]
        entry |= {"p99_seconds": figures.p99, "joules_per_query": model.joules(rate, figures)}
        if rival and costs.idle_watts is None:
            entry["wins_under_watts"] = rival * host.cores() / figures.core_seconds
    return entry
