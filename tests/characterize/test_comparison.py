import json
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from eegraph_tune.characterize.comparison import compare
from eegraph_tune.characterize.workloads import merged, tuned_in
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.structure import GraphEntry, structure
from eegraph_tune.graph.traits import examine
from eegraph_tune.report import workloads as shown

GRAPHS = [("kron", 8), ("kron", 9), ("grid", 8), ("grid", 9), ("urand", 9)]


@cache
def entry(kind, scale):
    graph, name = generate(kind, scale), f"{kind}{scale}"
    shape = structure(graph, examine(graph, [graph.max_degree_vertex]))
    return GraphEntry(f"data/{name}", graph.vertices, graph.edges, False, False, name, shape)


def tuned(graph, algorithm="bfs", config="a", day=1, device="card", basis="model", rounds=5):
    choice = {"algorithm": algorithm, "config": {"name": config}, "basis": basis}
    profile = {
        "graph": json.loads(json.dumps(asdict(entry(*graph)))),
        "created": f"2026-01-0{day}",
        "objective": "time",
        "device": {"backend": "cpu" if device == "cpu" else "cuda", "name": device},
        "recommendations": [choice | {"rounds": rounds, "peak_active_share": 0.5}],
    }
    return tuned_in(profile)[0]


def test_the_components_are_the_correlation_matrix_s_eigenvectors():
    found = compare(merged(tuned(graph, name) for graph in GRAPHS for name in ("bfs", "cc")))
    values = np.array([member.features for member in found.workloads])
    correlations, standard = np.corrcoef(values.T), (values - values.mean(0)) / values.std(0)
    for component in found.components:
        size, loadings = component.explained_variance * len(found.features), component.loadings
        assert correlations @ loadings == pytest.approx(size * np.array(loadings), abs=1e-9)
    assert sum(one.explained_variance for one in found.components) == pytest.approx(1)
    assert pdist([member.scores for member in found.workloads]) == pytest.approx(pdist(standard))
    heights = hierarchy.average(standard)[:, 2]
    assert [merge.distance for merge in found.merges] == pytest.approx(heights)


def test_the_nearest_are_by_distance_and_include_those_of_the_same_algorithm():
    own = tuned(("grid", 9))
    past = [tuned(graph, "cc") for graph in GRAPHS] + [tuned(("kron", 8), config="far")]
    found = compare(merged([*past, tuned(("grid", 8), config="near")], [own]), [own.key])
    named = [found.workloads[neighbour.workload] for neighbour in found.nearest]
    assert [one.winner.config for one in named if one.algorithm == "bfs"] == ["near", "far"]
    assert {one.label for one in named[:3]} == {"BFS on grid8", "CC on grid8", "CC on grid9"}
    distances = squareform(pdist([member.scores for member in found.workloads]))[-1]
    assert [one.distance for one in found.nearest[:3]] == pytest.approx(sorted(distances)[1:4])


def test_repeats_count_once_with_the_latest_winner_on_the_same_backend():
    graph = GRAPHS[0]
    past = [tuned(graph, config="new", day=2), tuned(graph, config="old")]
    past.append(tuned(graph, config="on cpu", day=3, device="cpu"))
    assert [one.winner.config for one in merged(past)] == ["on cpu"]
    untuned = replace(tuned(graph), winner=None)
    assert [one.winner.config for one in merged(past, [untuned])] == ["new"]


@pytest.mark.parametrize("odd", [{"basis": "sample"}, {"basis": "model"}, {"device": "cpu"}])
def test_figures_from_a_sample_or_another_device_are_left_out_and_named(odd):
    same = [tuned(graph, basis="measured", rounds=graph[1]) for graph in GRAPHS[1:]]
    assert "log winner's rounds" in compare(merged(same)).features
    mixed = compare(merged([*same, tuned(GRAPHS[0], **{"basis": "measured"} | odd)]))
    assert "log winner's rounds" not in mixed.features
    assert ["log winner's rounds" in why for why in mixed.left_out] == [True]


def test_too_few_or_identical_workloads_get_a_sentence():
    own, other = tuned(GRAPHS[0]), tuned(GRAPHS[1])
    found = compare(merged([other], [own]), [own.key])
    assert ("there are 2" in found.obstacle, found.components, found.merges) == (True, [], [])
    assert [(one.workload, one.distance) for one in found.nearest] == [(0, None)]
    assert (
        "no feature" in compare(merged(tuned(GRAPHS[0], a) for a in ("cc", "bc", "mis"))).obstacle
    )
    assert "there are 0" in compare([]).obstacle


def dendrogram(comparison):
    return next(shown.sections(comparison)).panels[-1]


def test_the_dendrogram_joins_branches_at_their_distances():
    found = compare(merged(tuned(graph) for graph in GRAPHS[:3]))
    merges = [replace(one, distance=at) for one, at in zip(found.merges, (1, 4), strict=True)]
    panel = dendrogram(replace(found, merges=merges))
    assert panel.table[1:] == [
        ["+", "4.00"],
        ["| BFS on grid8", ""],
        ["| +", "1.00"],
        ["| | BFS on kron8", ""],
        ["| | BFS on kron9", ""],
    ]
    assert panel.chart.marks[-1].points == [(0, 0), (4, 0), (4, 1.5), (1, 1.5)]


def test_a_large_dendrogram_is_cut_down_and_still_names_this_workload(monkeypatch):
    monkeypatch.setattr(shown, "MOST_LEAVES", 2)
    own = tuned(("grid", 9))
    leaves = dendrogram(compare(merged(map(tuned, GRAPHS), [own]), [own.key])).chart.y.rows
    assert (min(leaves), max(leaves)[-10:]) == ("* BFS on grid9 and 1 more", "and 2 more")
