"""`weighted` and `edges` from the keyword and the flag to the table, and through tuning."""

import networkx as nx
import pytest

import eegraph_tune
from cli.invoking import invoke

CPU = {"backend": "cpu"}


def network(kind=nx.Graph, weights=(1, 1, 2, 5)):
    edges = ("ba", "ac", "bc", "cd")
    return kind((*ends, {"weight": weight}) for ends, weight in zip(edges, weights, strict=False))


@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize(
    "graph", [network(), network(nx.DiGraph), network(nx.DiGraph, (1, 1, 2)), nx.empty_graph(2)]
)
def test_each_edge_has_one_row(graph, weight):
    result = eegraph_tune.run(graph, "bc", edges=True, weighted=bool(weight), verify=True, **CPU)
    ends = tuple if graph.is_directed() else sorted
    theirs = nx.edge_betweenness_centrality(graph, normalized=False, weight=weight)
    expected = sorted((*ends(edge), value) for edge, value in theirs.items())
    assert list(zip(*result.pairs, strict=True)) == expected
    assert list(result.to_pandas().itertuples(index=False, name=None)) == expected


def test_the_flags_write_a_table_of_edges(capsys, tmp_path):
    (path := tmp_path / "g.csv").write_text("source,target,weight\na,b,1\nb,c,1\na,c,2\n")
    words = "run", path, "--algorithm", "bc", "--backend", "cpu", "--output", "-", "--verify"
    rows = invoke(capsys, *words, "--weighted", "--edges").out.splitlines()
    found = {row[:3]: float(row[4:]) for row in rows[1:]}
    assert (rows[0], found) == ("vertex,other,value", {"a,b": 1.5, "a,c": 0.5, "b,c": 1.5})


@pytest.mark.parametrize(
    ("weights", "reason"),
    [
        ((1, 0), "above 0, and this graph has 0"),
        ((1, -2), "above 0, and this graph has -2"),
        ((1e20, 0.5), "lose one of 0.5 to rounding"),
        ((2**53, 3), "lose one of 3 to rounding"),
    ],
)
def test_a_weight_that_adds_nothing_is_refused(weights, reason):
    graph = network(weights=weights)
    with pytest.raises(eegraph_tune.InputError, match=reason):
        eegraph_tune.run(graph, "bc", weighted=True, **CPU)
    assert eegraph_tune.run(graph, "bc", **CPU).value_of("a") == 1


def test_a_configuration_that_counts_hops_does_not_answer_for_weights():
    with pytest.raises(eegraph_tune.InputError, match="counts hops"):
        config = "brandes-async-queue-thread-host"
        eegraph_tune.run(network(), "bc", weighted=True, config=config, **CPU)


def test_a_stored_profile_whose_weights_were_for_pagerank_still_counts_hops():
    graph = network(weights=(1, 1, 5, 1))
    data = eegraph_tune.recommend(graph, algorithms=["pr", "bc"], instant=True, **CPU).to_dict()
    data["workload"]["parameters"] = {"weighted": True}  # as the release before stored it
    result = eegraph_tune.run(graph, "bc", profile=eegraph_tune.Profile(data))
    assert result.to_dict() == nx.betweenness_centrality(graph, normalized=False)


@pytest.mark.parametrize(
    ("algorithm", "keywords", "methods"),
    [
        ("bc", {"weighted": True, "edges": True, "pivots": 8}, {"dijkstra", "dial"}),
        ("triangles", {}, {"marks", "merge", "bisect"}),
    ],
)
def test_what_the_prior_has_not_seen_is_tuned_by_the_sample(algorithm, keywords, methods):
    graph = nx.gnm_random_graph(200, 1500, seed=1)
    nx.set_edge_attributes(graph, {edge: 1 + sum(edge) % 9 for edge in graph.edges}, "weight")
    profile = eegraph_tune.recommend(
        graph, algorithms=algorithm, sample_fraction=0.5, validate=True, **keywords, **CPU
    )
    assert {trial["config"].partition("-")[0] for trial in profile["trials"]} == methods
    tuned = eegraph_tune.run(graph, algorithm, profile=profile, verify=True)
    assert tuned.config == profile.choices[algorithm]
    untuned = eegraph_tune.run(graph, algorithm, **keywords, **CPU)
    assert tuned.values == pytest.approx(untuned.values)
