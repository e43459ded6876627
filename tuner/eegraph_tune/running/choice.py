"""Chooses for someone who gives no profile: by an earlier measurement, the prior, or the list.

The prior is imported and asked only where that is expected to cost less than it saves.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines import space, together
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.base import DeviceInfo, Engine
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.planning import Plan
from eegraph_tune.graph.csr import Graph
from eegraph_tune.profiles.profile import Json
from eegraph_tune.profiles.store import runs_on

if TYPE_CHECKING:
    from eegraph_tune.choose.forecast import Forecast
    from eegraph_tune.graph.traits import Traits

MANY_QUERIES = 1000
"""What a prepared graph is taken to be kept for."""
SMALL_ARCS = 50_000

_FEW_QUERIES = 10
_SAVED_SHARE = 0.15
"""Of a setup with one query. In the corpora, the first standard configuration loses more."""
_ASKING_SECONDS, _ASKING_SECONDS_A_VERTEX = 0.07, 1e-8
_BRIEF_SEARCH = 1 << 18


@dataclass(frozen=True)
class Choice:
    config: Candidate
    basis: str
    """`stored`, `model` or `default`; or `given`, by a name or a profile."""
    forecast: "Forecast | None" = field(default=None, compare=False)
    """The prior's, if it chose."""


def choose(engine: Engine, plan: Plan, graph: Graph, cap: int | None, queries: int) -> Choice:
    """`graph` is the one that the user gave, and `cap` the limit on device memory."""
    stored = next(_measured(engine, plan, graph, cap, queries), None)
    return Choice(stored, "stored") if stored else untuned(plan, engine.info(), queries)


def untuned(plan: Plan, device: DeviceInfo, queries: int, traits: "Traits | None" = None) -> Choice:
    """The choice of someone who has never tuned this graph."""
    queries = MANY_QUERIES if queries > 1 else 1
    if prior_pays(plan, device, queries) and (made := predicted(plan, device, queries, traits)):
        return Choice(made.outcome.ranking.winner.config, "model", made)
    suited = (one for one in plan.candidates if queries > 1 or suits_one_query(plan, device, one))
    return Choice(next(suited, plan.candidates[0]), "default")


def suits_one_query(plan: Plan, device: DeviceInfo, config: Config) -> bool:
    """Not if it starts the CPU engine beside a GPU, or has a CPU turn the arcs for one search.

    In place of such a search, it is one that keeps a queue, whose time is linear at any depth.
    """
    problem = plan.problem
    if device.on_gpu or not (
        problem.graph.directed and isinstance(problem.algorithm, PathAlgorithm)
    ):
        return config.memory != "cpu"
    return not config.pulls and config.activation == "queue"


def predicted(
    plan: Plan, device: DeviceInfo, queries: int, traits: "Traits | None" = None
) -> "Forecast | None":
    """For time. None if the prior does not cover the problem, or the card's slow float64."""
    from eegraph_tune.choose import storage
    from eegraph_tune.choose.forecast import Forecaster
    from eegraph_tune.choose.goal import Goal
    from eegraph_tune.choose.prior import Situation
    from eegraph_tune.choose.race import Rules
    from eegraph_tune.graph.sources import typical_sources
    from eegraph_tune.graph.traits import examine

    problem, graph, first = plan.problem, plan.problem.graph, plan.candidates[0]
    prior, _ = storage.find(device.backend)
    if prior is None or any(config.single for config in plan.candidates):
        return None
    resident = first.memory == "device"
    worthwhile = (c for c in plan.candidates if c == first or space.may_repay(problem, c, resident))
    known = (one for one in worthwhile if not (one.builds_schedule or one.memory == "cpu"))
    shares = {config: plan.needs[config].resident_share for config in known}
    sources = (
        typical_sources(graph, problem.ends.sources) if problem.ends else [graph.max_degree_vertex]
    )
    budget = _BRIEF_SEARCH if queries == 1 else None
    traits = traits or examine(graph, sources, quickly=True, budget=budget)
    situation = Situation.of(problem, traits, shares, _setup_key, device.name)
    if not prior.covers(situation):
        return None
    return Forecaster(prior, situation).forecast(Rules(Goal(queries=queries)))


def _setup_key(config: Config) -> Hashable:
    """Equal at least for configurations that are set up alike. It needs no engine."""
    return config.placed, config.split, config.pulls, config.balance == "edge"


def prior_pays(plan: Plan, device: DeviceInfo, queries: int) -> bool:
    problem, backend, first = plan.problem, BACKENDS[device.backend], plan.candidates[0]
    graph = problem.graph
    if graph.edges <= SMALL_ARCS or first.order != "given":  # a stored order comes first
        return False
    if problem.ends and together.is_settled(problem, device.on_gpu):
        return False
    if problem.ends:
        query = Query.of(problem)
        searches = 0 if query.limited else query.searches * min(queries, _FEW_QUERIES)
        an_arc = searches * backend.seconds_an_arc(
            "levels" if problem.algorithm.levelled else "weights"
        )
    elif queries > 1:
        return not first.cache  # with a cache of arcs, the prior does about as well
    else:
        an_arc = backend.seconds_an_arc("setup" if first.memory == "device" else "host")
    asking = _ASKING_SECONDS + _ASKING_SECONDS_A_VERTEX * graph.vertices
    return _SAVED_SHARE * an_arc * graph.edges > asking


def _measured(
    engine: Engine, plan: Plan, graph: Graph, cap: int | None, queries: int
) -> Iterator[Config]:
    """Winners on time in open races on this graph and device, latest first."""
    problem, fitting = plan.problem, {config.name: config for config in plan.candidates}
    for run in runs_on(graph, engine.info().name):
        if not (_was_open(run) and run["device"]["memory_limit"] == cap and _asked(run, problem)):
            continue
        for entry in run["recommendations"]:
            kind = entry["algorithm"], entry["basis"], entry["ranked_by"]
            if kind != (problem.algorithm.name, "measured", "time"):
                continue
            few = entry.get("queries", run["queries"]) <= _FEW_QUERIES
            chosen = fitting.get(entry["config"]["name"])
            resident = fitting.get(entry["resident"]["config"])
            if queries == 1 and (few or problem.ends):
                found = chosen
            elif queries == 1:  # a setup of its own might cost more than one query saves
                usual = engine.placement(problem, plan.candidates[0])
                found = (
                    resident if resident and engine.placement(problem, resident) == usual else None
                )
            else:  # a live race for a single run kept to one placement
                found = None if few and run.get("live") and not problem.ends else resident
            if found:
                yield found


def _was_open(run: Json) -> bool:
    limited = run["workload"].get("memory") or run["workload"].get("configs")
    return not (limited or run["device"]["shared"])


def _asked(run: Json, problem: Problem) -> bool:
    """Whether a run was of this kind of query, with about as many sources."""
    name, workload = problem.algorithm.name, run["workload"]
    tuned = parameters.own(name, parameters.from_stored(workload))
    if parameters.changed(tuned) != parameters.changed(problem.parameters):
        return False
    asked = workload.get("together")
    if not (asked and name in asked["by"] and problem.ends):
        return not problem.ends and not (asked and name in asked["by"])
    alike = 0.5 <= asked["sources"] / len(problem.ends.sources) <= 2
    return alike and (asked["targets"] is None) == (problem.ends.targets is None)
