"""Tunes one algorithm: race on the samples, forecast, and race on the full graph if asked."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice, takewhile

from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import oriented
from eegraph_tune.choose import validation
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.explore import STARTS, explore
from eegraph_tune.choose.forecast import Forecast, Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Prior, Situation
from eegraph_tune.choose.race import Outcome, Race, Rules
from eegraph_tune.choose.survey import survey
from eegraph_tune.engines import space, wide
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.planning import Plan
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.graph import checkgraph
from eegraph_tune.graph.sources import draw_sources
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.measured_trials import MeasuredTrials, Pace, TrialGraph
from eegraph_tune.measure.trials import Averaged, Trials, until
from eegraph_tune.profiles.profile import Json
from eegraph_tune.running.choice import untuned
from eegraph_tune.tune.findings import Findings, Saving
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples
from eegraph_tune.tune.scope import Workload, usable

_SAMPLE_SHARE = 0.4
"""The sample's share of the time budget, where a race on the full graph follows."""
_SEARCH_SHARE = 0.6
_DISCOVERIES = 4
"""So many of Optuna's finds on the sample join the forecast."""
_TOGETHER_SECONDS, _FEWEST_TOGETHER = 1.0, 8
"""Asking together is tried with as many sources as would take this long apart."""
_UNPLANNED = MemoryPlan(0, 0, 1.0, None)


@dataclass(frozen=True)
class Stage:
    """The graphs on which one algorithm will run."""

    plan: Plan
    samples: list[TrialGraph]
    full: TrialGraph | None
    deep: TrialGraph
    traits: tuple[Traits, Traits] | None
    """The full graph's traits, and the first sample's."""
    goal: Goal

    @staticmethod
    def of(plan: Plan, workload: Workload, samples: Samples, request: Request) -> "Stage":
        problem = plan.problem
        scaled = replace(problem, device_share=samples.device_share)
        parts = [
            TrialGraph(replace(scaled, graph=oriented(part, problem.parameters)), starts, True)
            for part, starts in (samples.drawn if plan.is_sampled else ())
        ]
        deep = problem.algorithm.rehearsal(problem, checkgraph.like(problem.graph))
        full = TrialGraph(problem, workload.sources) if request.validates or not parts else None
        goal = workload.goal_of(problem, request)
        return Stage(plan, parts, full, TrialGraph(deep, [checkgraph.SOURCE]), samples.traits, goal)

    @property
    def graphs(self) -> list[TrialGraph]:
        return [*self.samples, *filter(None, [self.full])]

    @property
    def work(self) -> list[tuple[Problem, Sequence[Config]]]:
        """Each problem, with the configurations to compile for it ahead of the trials."""
        candidates = [one for one in self.plan.candidates if not one.builds_schedule]
        return [
            *((graph.problem, [one.portable() for one in candidates]) for graph in self.graphs),
            (self.deep.problem, candidates[:1]),
        ]


class Tuning:
    """One stage's tuning. `guests` are candidates that run the user's own code."""

    def __init__(
        self,
        session: DeviceSession,
        stage: Stage,
        prior: Prior | None,
        request: Request,
        guests: Sequence[Candidate] = (),
    ) -> None:
        self._session, self._stage, self._prior, self._request = session, stage, prior, request
        self._guests, self._problem = guests, stage.plan.problem
        self._name = request.label(self._problem.algorithm.name)
        self._plan, self._in_use, self._obstacle = self._with_config_in_use()
        self._untuned = None
        if self._plan.candidates and not request.configs:
            queries, traits = request.goal_for(self._name).queries, stage.traits and stage.traits[0]
            self._untuned = untuned(stage.plan, session.device, queries, traits).config
        self._rules = self._rules_with_baseline()
        outsiders, self._wide = self._rules.outsiders, {}
        if request.search == "optuna" and not self._problem.ends:
            configs = wide.configs(session.device.backend, self._problem, self._plan.modes)
            self._wide = self._fitting(self._problem, configs)
        self._needs: dict[Candidate, MemoryPlan] = dict.fromkeys(guests, _UNPLANNED)
        self._needs |= zip(outsiders, session.needs(self._problem, outsiders), strict=True)
        self._needs |= (self._plan.needs | self._wide).items()
        self._shares = {c: n.resident_share for c, n in self._needs.items() if not n.shortfall}
        self._wrong = session.known_wrong(session.job(self._problem), self._shares)

    def findings(self, budget: Budget) -> Findings:
        stage, request = self._stage, self._request
        samples = [self._trials(graph) for graph in stage.samples]
        full = self._trials(stage.full) if stage.full else None
        predicted, forecast = None, None
        if samples:
            allowed = budget.part(_SAMPLE_SHARE if full else 1)
            predicted, forecast = self._predict(Averaged(samples), allowed)
            _check_winner(predicted, self._title("sample"))
        outcome = self._measure(full, predicted, budget) if full else predicted
        assert outcome
        decided_on = full or samples[0]
        predicted_on = samples[0] if samples else decided_on
        favourite, everyone = (predicted or outcome).ranking.winner.config, not predicted
        judged = validation.judge(favourite, outcome, everyone or request.validate_all)
        suggests = self._untuned and not request.in_use
        return Findings(
            self._name,
            self._needs | self._needs_of_schedules(outcome),
            self._rules,
            "measured" if full else "model" if forecast else "sample",
            outcome,
            forecast,
            [trials.tried() for trials in samples],
            judged if request.validates else None,
            decided_on.trace(outcome.ranking.winner.config),
            [*_windows(self._name, "sample", samples), *_windows(self._name, "full", [full])],
            self._saving(predicted or outcome, predicted_on) if suggests else None,
            self._standing(outcome),
            self._untuned,
            request.goal_for(self._name).queries,
        )

    def _trials(self, graph: TrialGraph) -> MeasuredTrials:
        return MeasuredTrials(self._session, graph, self._shares, self._stage.deep, self._wrong)

    def _title(self, where: str) -> str:
        subject = self._problem.algorithm.title if self._plan.candidates else "The program"
        return f"{subject} on the {where}"

    def _with_config_in_use(self) -> tuple[Plan, Candidate | None, str | None]:
        """The plan with the candidate that `check` asks about, or else why that cannot run."""
        plan, session = self._stage.plan, self._session
        if (name := dict(self._request.in_use).get(self._name)) is None:
            return plan, None, None
        if guest := next((one for one in self._guests if one.name == name), None):
            return plan, guest, None
        try:
            config = usable(name, plan.problem, session.device, self._request.memory_modes)
        except InputError as error:
            return plan, None, str(error)
        (needs,) = session.needs(plan.problem, [config])
        if needs.shortfall:
            return plan, None, f"it does not fit: {needs.shortfall}"
        return replace(plan, needs=plan.needs | {config: needs}), config, None

    def _rules_with_baseline(self) -> Rules:
        """The baseline is the thesis's, even where `--memory` excludes it; or a program's own."""
        plan, request = self._plan, self._request
        goal, session = self._stage.goal, self._session
        if goal.objective != "time" and session.meter.host_sensor and (idle := session.idle()):
            goal = replace(goal, host_watts=idle.host_watts)
        rules = Rules(goal, request.seed, exhaustive=request.search == "exhaustive")
        if not plan.candidates:  # a program's start-up is too noisy to cut it off by a rival
            return replace(rules, references=(self._guests[0],), margin=math.inf)
        baseline = space.baseline(self._session.device.backend, self._problem)
        if baseline in plan.candidates:
            return replace(rules, references=(baseline,))
        if baseline and baseline in plan.on_device and not request.configs:
            return replace(rules, references=(baseline,), outsiders=(baseline,))
        return rules

    def _fitting(self, problem: Problem, configs: Sequence[Config]) -> dict[Config, MemoryPlan]:
        planned = zip(configs, self._session.needs(problem, configs), strict=True)
        return {config: needs for config, needs in planned if not needs.shortfall}

    def _predict(self, trials: Trials, budget: Budget) -> tuple[Outcome, Forecast | None]:
        """By the prior and the sample, or by the sample alone if the prior knows no candidate."""
        configs = [one for one in self._plan.candidates if not one.builds_schedule]
        title, rules = self._title("sample"), self._rules
        if self._wide and not self._stage.full:
            expected = self._forecaster(configs, trials)
            favourites = expected.forecast(rules).outcome.ranking.configs() if expected else configs
            found = self._explore(trials, [*favourites], budget, title).ranking.configs()
            better = takewhile(lambda one: one not in self._plan.needs, found)
            configs += [one for one in islice(better, _DISCOVERIES) if isinstance(one, Config)]
        if not (forecaster := self._forecaster(configs, trials)):
            return Race(trials, rules, budget, title).run(configs or self._guests), None
        assert self._stage.traits
        sample, share = self._stage.traits[1], self._stage.samples[0].problem.device_share
        forecast = survey(trials, forecaster, sample, share, rules, budget, title)
        return forecast.outcome, forecast

    def _forecaster(self, configs: Sequence[Config], trials: Trials) -> Forecaster | None:
        if not (configs and self._prior and self._stage.traits):
            return None
        listed = [*configs, *(one for one in self._rules.outsiders if isinstance(one, Config))]
        shares, session = {config: self._shares[config] for config in listed}, self._session
        card = session.device.name, session.key.power_limit_watts
        traits = self._stage.traits[0]
        situation = Situation.of(self._problem, traits, shares, trials.placement, *card)
        return Forecaster(self._prior, situation) if self._prior.covers(situation) else None

    def _explore(
        self, trials: Trials, favourites: Sequence[Candidate], budget: Budget, title: str
    ) -> Outcome:
        """Optuna searches by time, since an energy window takes far longer than a trial."""
        rules = replace(self._rules, goal=self._rules.goal.for_time(), references=())
        race = Race(trials, rules, budget.part(_SEARCH_SHARE), f"{title}, searching")
        explore(race, list(self._wide), favourites[:STARTS])
        return race.outcome()

    def _measure(self, trials: Trials, predicted: Outcome | None, budget: Budget) -> Outcome:
        """Race the predicted best on the full graph, or everyone where nothing was predicted."""
        request, title = self._request, self._title("full graph")
        everyone: list[Candidate] = [*self._plan.candidates, *self._guests]
        compared = everyone if request.configs else [self._in_use, self._untuned]
        compared += [one for one in self._guests if one.has_setup]
        references = tuple(dict.fromkeys([*self._rules.references, *filter(None, compared)]))
        field, ranked = everyone, everyone
        if predicted:
            barred = {t.config for t in predicted.trials if t.status in ("wrong", "failed")}
            everyone = [one for one in everyone if one not in barred]
            ranked, judged = [*predicted.ranking.configs()], {t.config for t in predicted.trials}
            field = validation.shortlist(predicted)
            field += [one for one in everyone if one in references or one not in judged]
            references = (field[0], *references)
        if self._wide:
            found = self._explore(trials, ranked, budget, title)
            field = [*field, *(trial.config for trial in found.trials)]
        thorough = request.validate_all or (request.validates and not predicted)
        rules = replace(self._rules, references=references, thorough=thorough)
        outcome = validation.validate(Race(trials, rules, budget, title), field, everyone)
        _check_winner(outcome, title)
        return outcome

    def _saving(self, outcome: Outcome, trials: MeasuredTrials) -> Saving | None:
        """What asking sources together would gain, on the graph where `trials` timed the winner.

        That is a sample if there is one: a batch on the full graph would take as long as its race.
        """
        problem, backend = trials.graph.problem, self._session.device.backend
        winner, queries = trials.trial(outcome.ranking.winner.config), outcome.ranking.goal.queries
        count = min(Saving.sources_for(problem, queries), BACKENDS[backend].widest_batch)
        if not (count and winner and winner.status == "ok"):
            return None
        alone = Goal(resident=True).seconds(winner)
        count = min(count, max(_FEWEST_TOGETHER, int(_TOGETHER_SECONDS / alone)))
        targets = problem.ends.targets if problem.ends else None
        ends = Ends.of(draw_sources(problem.graph, count, self._request.seed), targets)
        whole = replace(self._problem, ends=ends)
        likeliest = (c for c in space.candidates(backend, whole, self._plan.modes) if c.together)
        if not (config := next(iter(self._fitting(whole, list(likeliest))), None)):
            return None
        many = TrialGraph(replace(problem, ends=ends), ())
        rival = MeasuredTrials(self._session, many, {config: 1.0}, pace=Pace(verified=False))
        rival.time(config, until(apart := count * alone))
        trial, on = rival.trial(config), "sample" if trials.graph.stands_in else "full"
        if trial is None or trial.status not in ("ok", "cut-off"):
            return None
        speed_up = apart / Goal(resident=True).seconds(trial) if trial.status == "ok" else 1.0
        return Saving(config.name if speed_up > 1 else None, count, on, max(1.0, speed_up))

    def _standing(self, outcome: Outcome) -> validation.Standing | None:
        if self._obstacle:
            name, best = dict(self._request.in_use)[self._name], outcome.ranking.winner.config.name
            return validation.Standing(name, False, best, reason=self._obstacle)
        if not (self._in_use and (full := self._stage.full)):
            return None

        def anew() -> Trials:
            self._session.forget()
            return self._trials(full)

        limit, title = self._request.max_error, self._title("full graph, again")
        return validation.standing(self._in_use, outcome, limit, anew, self._rules, title)

    def _needs_of_schedules(self, outcome: Outcome) -> dict[Candidate, MemoryPlan]:
        """A schedule's memory is known once it is built. Its trial says whether it fitted."""
        scheduled = [trial.config for trial in outcome.trials if trial.config.schedule]
        planned = zip(scheduled, self._session.needs(self._problem, scheduled), strict=True)
        return {config: replace(needs, shortfall=None) for config, needs in planned}


def _windows(algorithm: str, on: str, graphs: Sequence[MeasuredTrials | None]) -> Iterator[Json]:
    for config, phase, readings in (one for trials in graphs if trials for one in trials.windows):
        where = {"algorithm": algorithm, "config": config.name, "on": on, "phase": phase}
        yield where | asdict(readings)


def _check_winner(outcome: Outcome, title: str) -> None:
    """Raises TuneError, with the commonest reason, if no candidate worked."""
    if not outcome.ranking.order:
        reasons = Counter(f"{trial.status}: {trial.reason}" for trial in outcome.trials)
        (reason, count), total = reasons.most_common(1)[0], len(outcome.trials)
        raise TuneError(f"{title}: no candidate worked; {count} of {total} ended as {reason}")
