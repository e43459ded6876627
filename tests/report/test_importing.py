import json

import pytest

from cli.invoking import invoke
from eegraph_tune.choose import storage


def history(capsys):
    return json.loads(invoke(capsys, "history", "--json").out)


def test_an_import_teaches_what_the_run_taught_its_own_machine(
    capsys, made, saved, homes, monkeypatch
):
    path = saved(made("validated"))
    assert "Imported p.json from stand-in, with 1 validated" in invoke(capsys, "import", path).out
    assert "Already had" in invoke(capsys, "import", path).out
    imported, past = storage.validated_runs("cuda"), history(capsys)

    monkeypatch.setenv("EEGRAPH_TUNE_HOME", str(homes / "validated"))
    own = storage.validated_runs("cuda")
    (case,) = own.cases.values()
    assert case.full.metered
    assert imported.cases == own.cases
    assert "Already had" in invoke(capsys, "import", path).out
    assert history(capsys) == past


def test_device_models_are_kept_apart(capsys, made, saved):
    other = made("validated") | {"created": "2020-01-01T00:00:00+00:00"}
    other["device"]["name"], other["graph"]["fingerprint"] = "other card", "f" * 32
    done = invoke(capsys, "import", saved(made("validated")), saved(other, "other.json"))
    assert "now learns from other card" in done.err
    latest = storage.validated_runs("cuda")
    assert (latest.origin.device, list(latest.cases)) == ("other card", [("f" * 32, "bfs", False)])
    assert [past["device"] for past in history(capsys)] == ["other card", "stand-in"]
    assert "other card" in invoke(capsys, "history").out


@pytest.mark.parametrize(
    ("kind", "shared", "reason"),
    [
        ("predicted", False, "no validated prediction"),
        ("unmetered", False, "no model predicted it"),
        ("program", False, "tunes a program"),
        ("validated", True, "another process"),
    ],
)
def test_what_teaches_nothing_still_enters_the_history(capsys, made, saved, kind, shared, reason):
    profile = made(kind)
    profile["device"]["shared"] = shared
    assert reason in invoke(capsys, "import", saved(profile)).err
    assert (len(history(capsys)), storage.validated_runs("cuda")) == (1, None)


def test_one_damaged_file_keeps_all_out(capsys, made, saved):
    damaged = made("validated")
    damaged["predictions"][0]["config"] = "no-such-thing"
    status, _, err = invoke(capsys, "import", saved(made("validated")), saved(damaged, "bad.json"))
    assert (status, "bad.json is damaged" in err) == (2, True)
    assert (history(capsys), storage.validated_runs("cuda")) == ([], None)
