"""What is said of a graph, of its sample and of the parameters before anything runs."""

import numpy as np
import pytest

from eegraph_tune.algorithms import apsp, parameters
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.engines import planning
from eegraph_tune.engines.base import DeviceInfo, EngineOptions, MemoryPlan
from eegraph_tune.errors import InputError
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.tune import samples
from eegraph_tune.tune.notes import on_problems, on_samples
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.scope import plans_of, problems_of, workload_of

BC = PLAIN["bc"]


def graph_of(arcs, directed=True, vertices=None):
    sources, targets, *weights = np.array(arcs).T
    ids = VertexIds(vertices or int(max(*sources, *targets)) + 1)
    return from_edges(sources, targets, weights[0] if weights else None, ids, directed).graph


def path(vertices):
    return graph_of([(v, v + 1) for v in range(vertices - 1)])


DEVICE = DeviceInfo("cuda", "card", "", ("device",), {})


def planner(_, configs):
    return [MemoryPlan(0, 0, 1.0, None)] * len(configs)


def scoped(graph, *names, **changes):
    """The plans, the notes on them, and the request."""
    request, notes = Request(EngineOptions("cuda"), algorithms=names, **changes), []
    problems = problems_of(graph, request, workload_of(graph, request, notes.append), notes.append)
    notes += on_problems(graph, problems, request)
    return plans_of(problems, request, DEVICE, planner, notes.append), notes, request


def notes_on(graph, *names, **changes):
    return scoped(graph, *names, **changes)[1]


def plan_of(graph, name, modes=("device",)):
    return planning.plan(Problem(graph, PLAIN[name]), "cuda", modes, planner)


def drawn(graph, names, source, fraction=0.5):
    plans, _, request = scoped(graph, *names, sampler="thesis", sample_fraction=fraction)
    found = samples.draw(graph, plans, [source], request, DEVICE)
    return found, list(on_samples(graph, plans, found, request))


def test_algorithms_that_ignore_the_same_share_a_note():
    graph = graph_of([(0, 1, 5), (0, 1, 6), (1, 2, 1), (2, 2, 1), (2, 2, 3)])
    assert notes_on(graph, "bfs", "bc", "coloring", "mis", "msf", "spmv") == [
        "BC ignores the graph's weights and counts hops; --weighted follows them",
        "BC ignores the graph's 2 self-loops and 1 parallel arc",
        "Colouring and MIS ignore the graph's directions, 2 self-loops and 1 parallel arc",
        "MSF ignores the graph's directions, 2 self-loops and 1 parallel arc "
        "(the lightest between two vertices counts)",
    ]


def test_nothing_is_said_where_nothing_is_lost():
    assert (
        notes_on(graph_of([(0, 1, 2), (1, 2, 2)], directed=False), *PLAIN.keys() - {"pr", "bc"})
        == []
    )
    assert notes_on(graph_of([(0, 1), (1, 0)]), "mis", "bc") == []


def test_the_weights_note_is_a_sentence():
    (note,) = notes_on(graph_of([(0, 1)], directed=False), *PLAIN)
    assert "weighs 1 in SSSP, SSWP, MSF, SpMV and APSP;" in note


def test_a_memory_mode_that_an_algorithm_lacks_is_refused_with_those_it_has():
    with pytest.raises(InputError, match="APSP runs in device memory, not in staged"):
        plan_of(path(3), "apsp", ("staged",))


def test_the_sample_is_of_the_users_graph_and_its_sources_matter_only_to_searches():
    graph = path(400)
    found, (note,) = drawn(graph, ["mis", "bfs"], source=399)
    assert (found.drawn[0][0].directed, not found.idle) == (True, False)
    assert "uninformative for BFS, as its sources reach" in note
    found, notes = drawn(graph, ["mis"], source=399)
    assert (not found.idle, notes) == (True, [])


def test_a_sample_without_arcs_is_uninformative_for_all():
    found, (note,) = drawn(graph_of([(0, 1)], vertices=400), ["mis"], source=0)
    assert (not found.idle, "almost no arcs" in note) == (False, True)


def test_apsp_alone_is_kept_from_the_sample_while_that_is_affordable(monkeypatch):
    graph = path(4000)
    plans, _, request = scoped(graph, "bfs", "apsp")
    bfs, all_pairs = plans
    assert (bfs.is_sampled, all_pairs.is_sampled) == (True, False)
    notes = on_samples(graph, plans, samples.Samples(), request)
    assert next(notes) == "a sample misleads about APSP, so that is profiled whole"
    monkeypatch.setattr(apsp, "_MOST_WHOLE_WORK", 4000 * 3998)
    assert scoped(graph, "apsp")[0][0].is_sampled


def test_a_long_exact_run_is_announced_and_an_estimate_is_called_one():
    def said(vertices, **values):
        problem = Problem(path(vertices), BC, parameters=parameters.given(values))
        return " ".join(BC.remarks(problem))

    assert said(50) == said(50, pivots=50) == ""
    assert "estimate from 49 of the 50" in said(50, pivots=49)
    assert "--pivots 64 gives an estimate for about 1/200" in said(12_800)
    assert said(12_800, pivots=10**6) == said(12_800)
    assert "searches" not in said(12_800, pivots=5)


def test_tuning_assumes_only_what_was_not_asked_for():
    graph, top, pivots = (
        path(12_800),
        {"parameters": (("top", 3),)},
        {"parameters": (("pivots", 9),)},
    )
    assert scoped(graph, "bc", **top)[0][0].problem.parameters == (("pivots", 64),)
    unused, assumed = notes_on(graph, "bc", **top)
    assert "--top applies only to Friends" in unused
    assert "estimate from 64 sources; `run` is still exact" in assumed
    assert scoped(graph, "bc", **pivots)[0][0].problem.parameters == (("pivots", 9),)
    assert notes_on(graph, "bc", **pivots) == [
        "BC's figures are for an estimate from 9 sources, by --pivots"
    ]


def test_another_parameter_with_no_default_is_not_announced_as_pivots():
    steps = (("iterations", 3),)
    assert parameters.DECLARED["iterations"].default is None
    assert notes_on(path(50), "pr", parameters=steps) == []
    assert list(PLAIN["pr"].remarks(Problem(path(50), PLAIN["pr"], steps))) == []
