"""Chooses for someone who gives no profile: by an earlier measurement, the model, or the list.

The model is imported and asked only where that is expected to cost less than it saves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from eegraph_tune import space
from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.base import DeviceInfo, Engine
from eegraph_tune.engines.planning import Plan
from eegraph_tune.graph.csr import Graph
from eegraph_tune.profiles.profile import Json
from eegraph_tune.profiles.store import runs_on
from eegraph_tune.space.config import Config
from eegraph_tune.support import host

if TYPE_CHECKING:
    from eegraph_tune.graph.traits import Traits
    from eegraph_tune.model.forecast import Forecast

MANY_QUERIES = 1000
"""What a prepared graph is taken to be kept for."""
SMALL_ARCS = 50_000

_FEW_QUERIES = 10
_SAVED_SHARE = 0.15
"""Of a setup with one query. In the corpora, the first standard configuration loses more."""
_SECONDS_AN_ARC = {"device": 1e-10, "host": 4e-9, "thread": 2e-8}
"""For that job: on a GPU, by where the arcs lie, and on one thread of a CPU."""
_SECONDS_AN_ARC_A_SEARCH = {"cuda": (1e-13, 3e-12), "cpu": (1e-9, 2e-8)}
"""For sources together: BFS, then any other algorithm. The CPU's are for one thread."""
_ASKING_SECONDS, _ASKING_SECONDS_A_VERTEX = 0.07, 1e-8
_BRIEF_SEARCH = 1 << 18


@dataclass(frozen=True)
class Choice:
    config: Config
    basis: str
    """`stored`, `model` or `default`; or `given`, by a name or a profile."""
    forecast: "Forecast | None" = field(default=None, compare=False)
    """The model's, if it chose."""


def choose(engine: Engine, plan: Plan, graph: Graph, cap: int | None, queries: int) -> Choice:
    """`graph` is the one that the user gave, and `cap` the limit on device memory."""
    stored = next(_measured(engine, plan, graph, cap, queries), None)
    return Choice(stored, "stored") if stored else untuned(plan, engine.info(), queries)


def untuned(plan: Plan, device: DeviceInfo, queries: int, traits: "Traits | None" = None) -> Choice:
    """The choice of someone who has never tuned this graph."""
    queries = MANY_QUERIES if queries > 1 else 1
    if _model_pays(plan, device, queries) and (made := predicted(plan, device, queries, traits)):
        return Choice(made.outcome.ranking.winner.config, "model", made)
    return Choice(plan.candidates[0], "default")


def predicted(
    plan: Plan, device: DeviceInfo, queries: int, traits: "Traits | None" = None
) -> "Forecast | None":
    """For time. None if the model does not cover the problem, or the card's slow float64."""
    from eegraph_tune.graph.sources import typical_sources
    from eegraph_tune.graph.traits import examine
    from eegraph_tune.model import blind, storage
    from eegraph_tune.model.forecast import forecast
    from eegraph_tune.search.contest import Rules
    from eegraph_tune.search.goal import Goal

    problem, first = plan.problem, plan.candidates[0]
    if any(config.single for config in plan.candidates):  # offered only where float64 is slow
        return None
    resident = first.memory == "device"
    worthwhile = (c for c in plan.candidates if c == first or space.may_repay(problem, c, resident))
    needs = {config: plan.needs[config] for config in worthwhile}
    model, _ = storage.find(device.backend)
    # A model that knows no cache of arcs would choose something slower.
    wanted = [first] if first.cache else list(needs)
    if not (model and blind.covers(model, problem, wanted)):
        return None
    graph, budget = problem.graph, _BRIEF_SEARCH if queries == 1 else None
    sources = (
        typical_sources(graph, problem.ends.sources) if problem.ends else [graph.max_degree_vertex]
    )
    traits = traits or examine(graph, sources, quickly=True, budget=budget)
    inputs = blind.blind_input(problem, traits, needs, device.name, model.origin.kernel_hash)
    return forecast(model, inputs, Rules(Goal(queries=queries)), with_energy=False)


def _model_pays(plan: Plan, device: DeviceInfo, queries: int) -> bool:
    graph = plan.problem.graph
    if graph.edges <= SMALL_ARCS:
        return False
    if plan.candidates[0].order != "given":  # it is stored, so its setup is not the model's
        return False
    if plan.candidates[0].cache and queries > 1:  # in the corpus, the model does about as well
        return False
    if plan.problem.ends:
        an_arc = min(queries, _FEW_QUERIES) * _seconds_an_arc_together(plan.problem, device)
    elif queries > 1:
        return True
    elif device.backend == "cpu":
        an_arc = _SECONDS_AN_ARC["thread"] / host.cores()
    else:
        an_arc = _SECONDS_AN_ARC["device" if plan.candidates[0].memory == "device" else "host"]
    asking = _ASKING_SECONDS + _ASKING_SECONDS_A_VERTEX * graph.vertices
    return _SAVED_SHARE * an_arc * graph.edges > asking


def _seconds_an_arc_together(problem: Problem, device: DeviceInfo) -> float:
    """The query's expected time for each arc. It is 0 with a limit, where few arcs are read."""
    query = Query.of(problem)
    of_bfs, of_others = _SECONDS_AN_ARC_A_SEARCH[device.backend]
    each = 0 if query.limited else of_bfs if problem.algorithm.levelled else of_others
    return each * query.searches / (host.cores() if device.backend == "cpu" else 1)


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
    together = workload.get("together")
    if not (together and name in together["by"] and problem.ends):
        return not problem.ends and not (together and name in together["by"])
    alike = 0.5 <= together["sources"] / len(problem.ends.sources) <= 2
    return alike and (together["targets"] is None) == (problem.ends.targets is None)
