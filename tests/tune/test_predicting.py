"""`recommend` with the shipped model, on a scripted engine and card."""

from dataclasses import replace
from pathlib import Path

import pytest

from choose import invented
from eegraph_tune.choose import storage
from eegraph_tune.choose.goal import Goal
from eegraph_tune.cli import summary
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.graph.generators import generate
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request
from measure.scripted_card import BUS_ID, ScriptedCard
from measure.scripted_engine import Script

GRAPH = generate("kron", 12)
REQUEST = Request(EngineOptions("cuda"), Goal(queries=100), algorithms=("bfs",))


@pytest.fixture
def script(tmp_path):
    return Script(GRAPH.vertices, diary=tmp_path / "diary")


def tuned(script, **changes):
    return recommend(GRAPH, "g", replace(REQUEST, **changes), script)


def keys(value):
    if isinstance(value, dict):
        yield from value
        value = [inner for key, inner in value.items() if key != "config"]
    for inner in value if isinstance(value, list) else ():
        yield from keys(inner)


def undocumented(profile):
    schema = (Path(__file__).parents[2] / "profiles/profile.schema.json").read_text()
    return {key for key in keys(profile.to_dict()) if f'"{key}":' not in schema}


def test_energy_is_predicted_from_few_windows_with_nothing_run_on_the_full_graph(
    script, monkeypatch, capsys
):
    ScriptedCard(monkeypatch)
    script = replace(script, pci_bus_id=BUS_ID, usual_seconds=0.01)
    profile = tuned(script, goal=Goal("energy", 100))
    (chosen,) = profile["recommendations"]
    assert (chosen["basis"], chosen["ranked_by"], chosen["validation"]) == ("model", "energy", None)
    assert chosen["seconds_interval"][0] < chosen["seconds"] < chosen["seconds_interval"][1]
    assert chosen["joules_interval"][0] < chosen["joules"] < chosen["joules_interval"][1]
    assert {graph for _, graph, _ in script.entries("place")} == {"sample", "deep"}
    assert {one["config"] for one in profile["predictions"]} > {
        one["config"] for one in profile["trials"]
    }
    assert sum(trial["joules"] is not None for trial in profile["trials"]) <= 4
    assert [window["phase"] for window in profile["power_windows"]].count("download") == 1
    assert 0 < profile["tuning"]["joules"] == pytest.approx(chosen["worth"]["tuning_joules"], 0.05)
    assert any("so the sample decides" in note and "--validate" in note for note in profile.notes)
    assert (undocumented(profile), storage.validated_runs("cuda")) == (set(), None)

    summary.show(profile, {})
    shown = capsys.readouterr().out
    assert all(words in shown for words in ("predicted for the full", "why", "--validate would"))


def test_a_validated_run_keeps_its_prediction_and_is_put_by_for_training(script):
    profile = tuned(script, validate=True, memory_modes=("zero-copy",))
    (chosen,) = profile["recommendations"]
    assert (chosen["basis"], chosen["seconds_interval"], chosen["reason"]) == (
        "measured",
        None,
        None,
    )
    assert chosen["validation"]["predicted"] in {one["config"] for one in profile["predictions"]}
    assert not undocumented(profile)
    (case,) = storage.validated_runs("cuda").cases.values()
    assert case.full.runs[chosen["config"]["name"]].seconds == pytest.approx(0.1)

    # The sample ran on its share of the card, and the full graph on all of it.
    share = profile["sample"]["device_share"]
    assert share == round(profile["sample"]["edges"] / GRAPH.edges, 2) < 0.2
    placed = {(graph, float(own)) for _, graph, own in script.entries("share")}
    assert placed == {("sample", share), ("full", 1), ("deep", 1)}


@pytest.mark.parametrize("validate", [False, True])
def test_optuna_can_find_a_winner_outside_the_standard_list(script, validate):
    quick = "staged-async-flags-split16-host"
    script = replace(script, seconds={quick: 0.001})
    profile = tuned(
        script, search="optuna", memory_modes=("staged",), validate=validate, budget_seconds=600
    )
    assert profile["recommendations"][0]["config"]["name"] == quick
    assert validate or any(f"has not seen {quick}" in note for note in profile.notes)


def test_what_the_model_lacks_is_ranked_as_on_the_sample(script, monkeypatch, capsys):
    monkeypatch.setattr(storage, "find", lambda _: (invented.prior(), []))
    profile = tuned(script, algorithms=("cc",), memory_modes=("device",))
    assert [entry["basis"] for entry in profile["recommendations"]] == ["sample"]
    assert any("no data for these candidates of CC" in note for note in profile.notes)
    summary.show(profile, {})
    assert "the sample's ranking, as the model has no data" in capsys.readouterr().out
