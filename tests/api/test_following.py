"""A profile reproduces the job that was tuned, and whatever is given wins over it."""

import math

import networkx as nx
import pandas as pd
import pytest

from cli.invoking import invoke, result_rows
from eegraph_tune import InputError, TuneWarning, load, prepare, recommend, run

PATH = [(vertex, vertex + 1) for vertex in range(5)]


def tuned(graph, algorithm, **options):
    return recommend(graph, algorithms=algorithm, instant=True, backend="cpu", **options)


def test_options_for_reading_and_asking_are_applied_and_named():
    profile = tuned(PATH, "bfs", directed=False, max_depth=2)
    with pytest.warns(TuneWarning, match="applied the profile's directed=False and max_depth=2"):
        found = run(PATH, "bfs", source=3, profile=profile)
    assert found.values.tolist() == [math.inf, 2, 1, 0, 1, 2]
    assert run(PATH, "bfs", source=3, profile=profile, max_depth=None).value_of(0) == 3
    assert run(PATH, "bfs", source=3, profile=profile, directed=None).value_of(2) == math.inf
    assert run(load(PATH, directed=True), "bfs", source=3, profile=profile).value_of(2) == math.inf
    with prepare(PATH, "bfs", profile=profile) as graph:
        assert graph.query(0, max_depth=None).value_of(5) == 5
        assert len(graph.query_many([0], max_depth=None).to_pandas()) == 6
        assert graph.query(0).value_of(5) == math.inf


def test_what_load_was_given_is_recorded():
    profile = tuned(load(PATH, directed=False), "bfs")
    assert run(PATH, "bfs", source=5, profile=profile).value_of(0) == 5


@pytest.mark.parametrize(("weight", "distance"), [("km", 7), (None, 1)])
def test_a_networkx_attribute_is_recorded(weight, distance):
    roads = nx.Graph([(0, 1, {"weight": 3, "km": 7})])
    profile = tuned(roads, "sssp", weight=weight)
    assert run(roads, "sssp", source=0, profile=profile).value_of(1) == distance


def test_a_frames_numbered_titles_are_recorded():
    frame = pd.DataFrame([(9, 1, 2), (9, 2, 3)])
    profile = tuned(frame, "bfs", columns=[1, 2])
    assert run(frame, "bfs", source=1, profile=profile).to_dict() == {1: 0, 2: 1, 3: 2}


def test_only_a_source_that_the_user_named_is_the_default(capsys, tmp_path):
    named, chosen = tuned(PATH, "bfs", sources=[3]), tuned(PATH[2:], "bfs")
    assert [run(PATH, "bfs", profile=one).source for one in (named, chosen)] == [3, 0]
    with prepare(PATH, "bfs", profile=named) as graph:
        assert (graph.query().source, graph.query(None).source) == (3, 0)
    with pytest.raises(InputError, match="tuned from 3, which is not a vertex"):
        run(PATH[:2], "bfs", profile=named)
    file, saved, out = (tmp_path / name for name in ("path.el", "p.json", "out.csv"))
    load(PATH).save(file), named.save(saved)
    for more, start in (((), "3"), (("--without", "source"), "0")):
        invoke(capsys, "run", file, "--algorithm=bfs", "--profile", saved, "--output", out, *more)
        assert result_rows(out)[start] == "0"


@pytest.mark.parametrize(
    ("algorithm", "options", "name", "value"),
    [
        ("pr", {"personalize": {2: 1}}, "personalize", {4: 1}),
        ("bfs", {"targets": [4], "sources": [0]}, "targets", [2]),
        ("bfs", {"together": True, "sources": [0, 1]}, "source", 2),
    ],
)
def test_what_a_profile_does_not_hold_must_be_given_or_set_aside(
    capsys, tmp_path, algorithm, options, name, value
):
    profile = tuned(PATH, algorithm, **options)
    with pytest.raises(InputError, match=f"does not hold.*{name}=None"):
        run(PATH, algorithm, profile=profile)
    with prepare(PATH, algorithm, profile=profile) as graph, pytest.raises(InputError, match=name):
        graph.query()
    for given in ({name: value}, {name: None}):
        followed = run(PATH, algorithm, profile=profile, **given).values
        assert followed == pytest.approx(run(PATH, algorithm, **given).values, abs=2e-4)
    load(PATH).save(file := tmp_path / "path.el"), profile.save(saved := tmp_path / "p.json")
    command = "run", file, "--algorithm", algorithm, "--profile", saved, "--output", "-"
    assert invoke(capsys, *command).status == 2
    assert invoke(capsys, *command, "--without", name).status == 0
    assert "unknown option for --without" in invoke(capsys, *command, "--without", "verify").err
