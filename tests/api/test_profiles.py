import json
import pickle

import networkx as nx
import pytest

from api.answers import hops
from cli.invoking import invoke, result_rows
from eegraph_tune import InputError, Profile, recommend, run
from eegraph_tune.api.keywords import in_keywords


def test_the_keywords_reach_the_profile(profile, network, hub):
    data = profile.to_dict()
    assert list(profile.choices) == ["bfs", "pr"]
    assert (data["queries"], data["graph"]["vertices"]) == (100, len(network))
    assert (data["workload"]["sources"], data["workload"]["tolerance"]) == ([hub], 1e-6)
    assert any("profiled whole" in note for note in profile.notes)


def test_run_follows_a_profile_or_its_file(profile, network, hub, tmp_path):
    profile.save(path := tmp_path / "profile.json")
    for given in (profile, Profile.load(path), path, str(path)):
        result = run(network, "bfs", profile=given, source=hub)
        assert (result.config, result.notes) == (profile.choices["bfs"], ())
        assert result.to_dict() == hops(network, hub)
    ranks = run(network, "pr", profile=profile).to_dict()
    expected = nx.pagerank(network, weight=None, tol=1e-12, max_iter=1000)
    assert sum(abs(ranks[vertex] - expected[vertex]) for vertex in network) <= 1e-6


def test_run_warns_as_the_command_line_does(profile, tmp_path, capsys):
    graph, saved, out = (tmp_path / name for name in ("edges.txt", "profile.json", "out.csv"))
    graph.write_text("1 2\n2 3\n")
    data = profile.to_dict()
    data["workload"]["sources"] = [2]
    elsewhere = Profile(data | {"kernel_hash": "0", "device": data["device"] | {"name": "Other"}})
    elsewhere.save(saved)
    ended = invoke(capsys, "run", graph, "--algorithm", "bfs", "--profile", saved, "--output", out)
    result = run(graph, "bfs", profile=elsewhere)
    printed = [line[6:] for line in ended.err.splitlines() if line.startswith("Note: ")]
    assert sorted(result.notes) == sorted(map(in_keywords, printed))
    for difference in ("another graph", "tuned on Other", "other kernels"):
        assert any(difference in note for note in result.notes)
    assert {str(v): str(value) for v, value in result.to_dict().items()} == result_rows(out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "cc"}, "^the profile has no recommendation for cc"),
        ({"backend": "cuda"}, "^the profile is for the cpu backend"),
        ({"config": "async-dd"}, "not both"),
    ],
)
def test_run_refuses_what_a_profile_does_not_cover(profile, network, options, message):
    with pytest.raises(InputError, match=message):
        run(network, profile=profile, **{"algorithm": "bfs"} | options)


def test_unknown_keys_survive_and_nothing_changes_a_profile(profile, tmp_path):
    data = profile.to_dict() | {"later": {"text": "=1+1 <script> é"}}
    extended = Profile(data)
    extended.save(path := tmp_path / "profile.json")
    assert json.loads(path.read_text()) == data
    for mutable in (data, extended.to_dict(), extended.choices):
        mutable.clear()
    assert profile != extended == Profile.load(path) == pickle.loads(pickle.dumps(extended))
    assert extended.choices == profile.choices


@pytest.mark.parametrize(
    "change",
    [
        {"schema_version": "1"},
        {"recommendations": None},
        {"recommendations": [{"algorithm": "bfs"}]},
        {"recommendations": [{"algorithm": "bfs", "config": {"name": 3}}]},
        {"queries": float("nan")},
        {"later": object()},
    ],
    ids=lambda change: next(iter(change)),
)
def test_bad_data_is_no_profile(profile, change):
    with pytest.raises(InputError, match="not a profile"):
        Profile(profile.to_dict() | change)


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"3", b"[" * 10**5, pickle.dumps(print)])
def test_a_bad_file_is_no_profile(tmp_path, content):
    (path := tmp_path / "profile.json").write_bytes(content)
    with pytest.raises(InputError, match="not a profile"):
        Profile.load(path)


def test_a_newer_version_and_a_missing_place_are_refused(profile, tmp_path):
    (path := tmp_path / "profile.json").write_text('{"schema_version": 2}')
    with pytest.raises(InputError, match="version 2"):
        Profile.load(path)
    with pytest.raises(InputError, match="version 2"):
        Profile(profile.to_dict() | {"schema_version": 2})
    with pytest.raises(InputError, match="cannot read"):
        Profile.load(tmp_path / "missing.json")
    with pytest.raises(InputError, match="does not exist"):
        profile.save(tmp_path / "missing" / "profile.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithms": [1]}, "must be a string"),
        ({"algorithm": "bfs"}, "did you mean 'algorithms'"),
        ({"objective": "speed"}, "unknown objective"),
        ({"queries": 0}, "from 1"),
        ({"queries": "many"}, "must be an integer"),
        ({"budget": 10**400}, "too large"),
        ({"sources": 0}, "must be a list"),
        ({"sources": [9]}, "not a vertex"),
        ({"validate": True, "validate_all": True}, "not both"),
    ],
)
def test_recommend_refuses_a_bad_option(options, message):
    with pytest.raises(InputError, match=message):
        recommend([(0, 1)], backend="cpu", **options)
