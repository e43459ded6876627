import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from cli.invoking import invoke
from eegraph_tune.profiles.profile import SCHEMA_VERSION
from eegraph_tune.profiles.schema import whole as schema
from report.known import KINDS


def closed(part):
    """The schema, made to refuse any key that it does not describe."""
    if isinstance(part, dict):
        part = {key: closed(value) for key, value in part.items()}
        return {"additionalProperties": False} | part if "required" in part else part
    return part


def test_the_schema_is_a_schema_of_this_version():
    Draft202012Validator.check_schema(schema())
    assert schema()["properties"]["schema_version"] == {"const": SCHEMA_VERSION}


@pytest.mark.parametrize("kind", [*KINDS, "searched"])
def test_every_written_key_is_described_and_right(made, kind):
    Draft202012Validator(closed(schema())).validate(made(kind))


def test_the_kinds_cover_every_basis_and_most_statuses(made):
    profiles = [made(kind) for kind in KINDS]
    assert {p["recommendations"][0]["basis"] for p in profiles} == {"sample", "model", "measured"}
    statuses = {trial["status"] for profile in profiles for trial in profile["trials"]}
    assert statuses >= {"ok", "cut-off", "wrong", "does-not-fit"}


def test_a_real_engine_on_the_least_graph_writes_a_good_profile(capsys, saved):
    Path("loop.txt").write_text("source target\n=1+1 =1+1\n")
    tuning = "--algorithm", "bfs", "--backend", "cpu", "--budget", 0.01, "--json"
    tuning += "--source", "=1+1"
    profile = json.loads(invoke(capsys, "recommend", "loop.txt", *tuning).out)
    Draft202012Validator(closed(schema())).validate(profile)
    assert profile["recommendations"][0]["activity"]["active"][0] == 1
    assert "=1+1" in invoke(capsys, "report", saved(profile), "--output", "-").out


def test_a_profile_records_degrees_activity_and_power(made):
    profile = made("validated")
    for graph in (profile["graph"], profile["sample"]):
        structure = graph["structure"]
        assert sum(structure["degrees"]) == graph["vertices"]
        assert len(structure["degrees"]) == structure["traits"]["max_degree"].bit_length() + 1
    traced = profile["recommendations"][0]["activity"]
    assert (traced["rounds"], traced["stride"], len(traced["active"])) == (502, 3, 168)
    assert max(traced["active"]) == 499  # thinning keeps the peak
    windows = profile["power_windows"]
    assert {(one["on"], one["phase"]) for one in windows} >= {
        ("sample", "query"),
        ("full", "setup"),
    }
    assert [w for one in windows for w in one["watts"] if not 180 < w < 220] == []


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["schema_version"], 2, "version 2"),
        (["schema_version"], "1", "no schema_version"),
        (["queries"], 0, "queries: 0 is less"),
        (["queries"], 10**400, "queries: inf is"),
        (["trials", 0, "seconds"], 1e300, "trials[0].seconds: 1e+300 is greater"),
        (["graph"], {}, "graph: 'name' is a required"),
        (["trials"], {"a": "b" * 9999}, "is not of type 'array'"),
        (["recommendations", 0, "seconds"], float("nan"), "Out of range float"),
        (["recommendations", 0, "algorithm"], "x;y", "recommendations[0].algorithm"),
        (["recommendations", 0, "baseline", "tie"], "no", "baseline.tie"),
        (["graph", "name"], "\ud800", "not Unicode"),
        (["graph", "name"], "a\0b", "NUL"),
    ],
)
def test_a_damaged_profile_gives_one_short_message(capsys, made, saved, place, value, message):
    holder = profile = made("unmetered")
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    status, out, err = invoke(capsys, "export", saved(profile), "--format", "shell")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert len(err) < 200


def test_keys_from_a_later_release_are_ignored(capsys, made, saved):
    profile = made("unmetered") | {"later": [1]}
    profile["recommendations"][0]["config"]["later"] = {"any": None}
    assert invoke(capsys, "export", saved(profile), "--format", "markdown").status == 0
