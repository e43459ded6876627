"""What the prior expects of batches and of a service, for `recommend --instant`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.choose import storage
from eegraph_tune.choose.forecast import Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Prior, Situation
from eegraph_tune.choose.race import Rules
from eegraph_tune.engines import planning, planning_engine
from eegraph_tune.engines.backends import CPU
from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.graph.sources import draw_sources
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import Trial
from eegraph_tune.profiles.profile import Json
from eegraph_tune.serving import study
from eegraph_tune.serving.batches import Kind
from eegraph_tune.serving.demand import Demand
from eegraph_tune.serving.policy import BATCHES, Policy
from eegraph_tune.serving.queueing import Cell, Costs, Run, search
from eegraph_tune.support import host
from eegraph_tune.tune.findings import Saving

HELD_WATTS, RELEASED_WATTS = 121.0, 74.0
"""What the prior's card, an H100, draws when idle: with a process, and with none."""

_REQUEST_SECONDS = 5e-5
_RESIDENT = Goal(resident=True)


@dataclass(frozen=True)
class Expecter:
    engine: Engine
    prior: Prior
    traits: Traits
    problem: Problem

    def saving(self, alone: Trial, queries: int) -> Saving | None:
        """What asking sources together would gain."""
        count = Saving.sources_for(self.problem, queries)
        if not (count and (batch := self._batch(count))):
            return None
        speed_up = count * _RESIDENT.seconds(alone) / _RESIDENT.seconds(batch)
        return Saving(batch.config.name if speed_up > 1 else None, count, "full", max(1, speed_up))

    def service(self, alone: Trial, demand: Demand, objective: str, seed: int) -> Json:
        model = search(self._costs(alone, demand), demand, objective, seed)
        service = study.described(model, demand, objective)
        if self.engine.info().on_gpu and (prior := storage.find(CPU)[0]):
            with planning_engine(EngineOptions(CPU)) as engine:
                cpu = replace(self, engine=engine, prior=prior)
                if trials := cpu._trials(self.problem):
                    costs = cpu._costs(min(trials, key=_RESIDENT.seconds), demand)
                    service["cpu"] = study.on_cpu(costs, demand, objective, service)
        return service

    def _costs(self, alone: Trial, demand: Demand) -> Costs:
        """The prior knows nothing of lanes, so there is one."""
        on_gpu = self.engine.info().on_gpu
        idle = HELD_WATTS if on_gpu and alone.metered else None

        def run(trial: Trial) -> Run:
            seconds = _RESIDENT.seconds(trial)
            joules = max(0.0, _RESIDENT.joules(trial) - idle * seconds) if idle else 0.0
            return Run(seconds, joules, seconds * (1 if on_gpu else host.cores()))

        cells = [Cell(Policy(1, share=1.0), run(alone))]
        for size in BATCHES if Kind.admits(self.problem) else ():
            if batch := self._batch(size):
                cells += [
                    Cell(Policy(size, share=1.0), run(alone), run(batch), 1, batch.config.name)
                ]
        cells = [cell for cell in cells if cell.min_batch or not cell.full]
        return Costs(cells, _REQUEST_SECONDS, idle).assuming(demand.host_watts, on_gpu)

    def _batch(self, size: int) -> Trial | None:
        """By the likeliest configuration, which is the one that a prepared graph takes."""
        targets = self.problem.ends.targets if self.problem.ends else None
        many = replace(self.problem, ends=Ends.of(draw_sources(self.problem.graph, size), targets))
        return next((trial for trial in self._trials(many) if trial.config.together), None)

    def _trials(self, problem: Problem) -> Sequence[Trial]:
        """For the configurations that fit in device memory, likeliest first."""
        device, placement = self.engine.info(), partial(self.engine.placement, problem)
        plan = planning.plan(problem, device.backend, ("device",), planning.planner_of(self.engine))
        shares = dict.fromkeys(plan.candidates, 1.0)
        situation = Situation.of(problem, self.traits, shares, placement, device.name)
        if not (shares and self.prior.covers(situation)):
            return ()
        made = Forecaster(self.prior, situation).forecast(Rules(_RESIDENT), with_energy=True)
        return made.outcome.trials
