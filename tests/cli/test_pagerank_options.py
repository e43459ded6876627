"""PageRank's parameters, from the flags and keywords to the profile and back."""

import json
from pathlib import Path

import networkx as nx
import pytest

import eegraph_tune
from cli.invoking import invoke, result_rows

EDGES = [("a", "b", 3), ("a", "c", 1), ("b", "c", 2), ("c", "a", 1), ("c", "d", 5)]
RUN = "run", "g.csv", "--algorithm", "pr", "--backend", "cpu", "--output", "r.csv"
ALL = "--damping", "0.6", "--weighted", "--personalize", "p.csv"


@pytest.fixture(autouse=True)
def wanted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text("from,to,weight\n" + "".join(f"{a},{b},{w}\n" for a, b, w in EDGES))
    Path("p.csv").write_text("vertex,value\na,1\nd,3\n")
    network = nx.DiGraph([(a, b, {"weight": weight}) for a, b, weight in EDGES])
    return pytest.approx(nx.pagerank(network, 0.6, {"a": 1, "d": 3}, tol=1e-12), abs=1e-4)


def ranks():
    return {name: float(value) for name, value in result_rows(Path("r.csv")).items()}


def test_flags_and_keywords_agree_with_networkx(capsys, wanted):
    assert invoke(capsys, *RUN, *ALL, "--verify").status == 0
    assert ranks() == wanted
    for jumps in ({"a": 1, "d": 3}, [1, 0, 0, 3], "p.csv"):
        options = {"damping": 0.6, "weighted": True, "personalize": jumps, "backend": "cpu"}
        assert eegraph_tune.run(EDGES, "pr", **options).to_dict() == wanted


def test_a_profile_hands_on_all_but_the_vector(capsys, wanted):
    tuned = invoke(
        capsys, "recommend", *RUN[1:6], *ALL, "--budget", 0.1, "--output", "p.json", "--verbose"
    )
    assert " ".join(ALL) in tuned.out
    stored = json.loads(Path("p.json").read_text())["workload"]["parameters"]
    assert stored == {"damping": 0.6, "personalize": 2, "weighted": True}
    assert "damping 0.6" in invoke(capsys, "export", "p.json", "--format", "markdown").out
    assert "tuned with --personalize" in invoke(capsys, *RUN, "--profile", "p.json").err
    assert invoke(capsys, *RUN, "--profile", "p.json", *ALL[3:]).status == 0
    assert ranks() == wanted


@pytest.mark.parametrize(
    ("flags", "file", "text", "message"),
    [
        (("--damping", "1"), "p.csv", "", "at least 0 and under 1"),
        (("--damping", "nan"), "p.csv", "", "at least 0 and under 1"),
        (("--damping", "0.9999999999"), "p.csv", "", "needs a --tolerance"),
        (("--weighted",), "g.csv", "from,to,weight\na,b,-2\n", "weights of 0 or more"),
        (ALL, "p.csv", "a,1\nz,2\n", "no vertex 'z'"),
        (ALL, "p.csv", "a,0\n", "all of these are 0"),
        (ALL, "p.csv", "a,-1\nb,2\n", "'a' has -1"),
    ],
)
def test_a_mistake_names_its_cause(capsys, flags, file, text, message):
    Path(file).write_text(text)
    status, _, err = invoke(capsys, *RUN, *flags)
    assert (status, message in err) == (2, True), err


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [("pr", {}, True), ("bc", {}, True), ("pr", {"weighted": True}, False)],
)
def test_ignored_weights_draw_a_note(name, options, said):
    notes = eegraph_tune.run(EDGES, name, backend="cpu", **options).notes
    assert any("ignores the graph's weights" in note for note in notes) == said
