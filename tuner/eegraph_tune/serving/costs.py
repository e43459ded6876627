"""Measures the table that a policy is searched on: sizes of batch by arrangements of lanes.

Every cell is timed, but a window of the energy sensor is slow, so only three are metered. The
others are taken to need the same joules above idle for the same run.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from eegraph_tune.choose.budget import Budget
from eegraph_tune.errors import CutOff, DoesNotFit
from eegraph_tune.serving.batches import Kind
from eegraph_tune.serving.demand import Demand
from eegraph_tune.serving.policy import BATCHES, IN_TURN, Policy
from eegraph_tune.serving.queueing import Cell, Costs, Run
from eegraph_tune.serving.traffic import WINDOW_SECONDS, Load, Traffic
from eegraph_tune.support import host

_LANES = ((4, 0.25), (8, 0.125), (16, 0.0625), (2, 1.0), (2, 0.5))
"""How many, and the share of each; the likeliest to gain come first."""
_PARTLY_FILLED = 4
"""A batch is also timed with this many times fewer requests."""


def costs_of(traffic: Traffic, demand: Demand, seconds: float, patience: float = math.inf) -> Costs:
    """After about `seconds`, no further cell is begun.

    Raises CutOff if one request alone takes longer than `patience`.
    """
    return _Table(traffic, demand, patience).measured(seconds)


class _Table:
    def __init__(self, traffic: Traffic, demand: Demand, patience: float) -> None:
        self._traffic, self._demand, self._longest = traffic, demand, patience
        self._idle = traffic.meter.window(WINDOW_SECONDS)
        self._lone = self._load(IN_TURN, metered=True)
        self._longest = min(demand.max_latency, max(0.1, 10 * self._lone.seconds))

    def measured(self, seconds: float) -> Costs:
        traffic, alone = self._traffic, self._run(self._lone, 1)
        sizes = [n for n in BATCHES if traffic.has_one_source and traffic.kind(n).config]
        budget = Budget(seconds)  # nothing is compiled from here on
        batches = self._batches(alone, sizes, budget.part(0.5))
        cells = [Cell(Policy(1, share=1.0), alone), *batches, *self._lanes(alone, batches, budget)]
        asleep = None
        if traffic.device.on_gpu:
            with suppress(CutOff):
                load = self._load(replace(IN_TURN, sleep=True))
                asleep = Run(max(0.0, load.seconds - alone.seconds), 0.0, load.core_seconds)
        return self._with_power(Costs(cells, traffic.request_seconds(), None, asleep=asleep))

    def _with_power(self, costs: Costs) -> Costs:
        idle, busy = self._idle, self._lone.power
        costs = replace(costs, idle_watts=idle.watts) if idle and busy else costs
        if not (idle and busy) or idle.host_watts is None or busy.host_watts is None:
            return costs.assuming(self._demand.host_watts, self._traffic.device.on_gpu)
        cores = self._lone.core_seconds / self._lone.seconds
        core_watts = max(0.0, busy.host_watts - idle.host_watts) / cores
        return replace(costs, core_watts=core_watts, host_idle_watts=idle.host_watts)

    def _batches(self, alone: Run, sizes: list[int], budget: Budget) -> list[Cell]:
        """On one lane, up to the first size that does not fit or is too slow."""
        timed: list[tuple[Policy, Load, Load]] = []
        with suppress(CutOff, DoesNotFit):
            for size in sizes:
                if timed and not budget.left:
                    break
                policy = Policy(size, share=1.0)
                timed.append((policy, self._load(policy), self._load(policy, partly=True)))
        timed = [one for one in timed if one[1].seconds < one[0].batch * alone.seconds]
        watts = alone.joules / alone.seconds
        if timed and self._idle:
            with suppress(CutOff, DoesNotFit):
                run = self._run(self._load(timed[-1][0], metered=True), 1)
                watts = run.joules / run.seconds
        return [
            Cell(
                policy,
                alone,
                Run(full.seconds, watts * full.seconds, full.core_seconds),
                min(
                    1,
                    max(
                        0, (_PARTLY_FILLED * part.seconds / full.seconds - 1) / (_PARTLY_FILLED - 1)
                    ),
                ),
                getattr(self._traffic.kind(policy.batch).config, "name", None),
            )
            for policy, full, part in timed
        ]

    def _lanes(self, alone: Run, batches: list[Cell], budget: Budget) -> Iterator[Cell]:
        device, joules, lones = self._traffic.device, alone.joules, list[Cell]()
        units = device.multiprocessors or host.cores()
        for lanes, share in _LANES:
            if budget.left and share * units >= 1 and (device.on_gpu or lanes * share <= 1):
                with suppress(CutOff, DoesNotFit):
                    policy = Policy(1, lanes=lanes, share=share)
                    load = self._load(policy, metered=not lones)
                    joules = self._run(load, lanes).joules if load.power else joules
                    own = joules if share <= _LANES[0][1] else alone.joules
                    lones.append(Cell(policy, Run(load.seconds, own, load.core_seconds)))
        yield from lones
        for lone in lones:
            for cell in batches:
                policy = replace(lone.policy, batch=cell.policy.batch)
                if cell.full and budget.left and policy.batch * policy.lanes <= BATCHES[-1]:
                    with suppress(CutOff, DoesNotFit):
                        load = self._load(policy)
                        full = Run(load.seconds, cell.full.joules, load.core_seconds)
                        yield replace(cell, policy=policy, alone=lone.alone, full=full)

    def _load(self, policy: Policy, metered: bool = False, partly: bool = False) -> Load:
        traffic, requests = self._traffic, policy.batch // (_PARTLY_FILLED if partly else 1)
        kind = traffic.kind(policy.batch) if policy.batch > 1 else Kind(traffic.problem, policy)
        with traffic.lanes(policy) as lanes:
            if policy.batch > 1:
                kind.set_up(lanes)
            run = partial(traffic.run, kind, requests, self._longest)
            return traffic.load(lanes, run, metered and self._idle is not None)

    def _run(self, load: Load, lanes: int) -> Run:
        watts = max(0.0, load.power.watts - self._idle.watts) if load.power and self._idle else 0.0
        return Run(load.seconds, watts * load.seconds / lanes, load.core_seconds)
