import json
from pathlib import Path

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune.profiles.drift import Outline
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.report.exports import export

RELEASED = Path(__file__).parents[1] / "released" / "version-1"


def test_a_pin_is_short_and_changes_only_with_a_choice(made):
    first, second = made("validated"), made("validated")
    second |= {"created": "2031-01-01T00:00:00+00:00", "startup_seconds": 9, "trials": []}
    second["graph"]["name"] = "/elsewhere/g.bin"
    second["recommendations"][0] |= {"seconds": 5, "runners_up": []}
    pin = export(Profile(first), "pin").splitlines()
    assert (len(pin) < 16, export(Profile(second), "pin").splitlines()) == (True, pin)
    second["recommendations"][0]["config"]["name"] = "other"
    assert len(set(export(Profile(second), "pin").splitlines()) - set(pin)) == 1


def test_a_pin_is_followed_as_its_profile_is(capsys, saved):
    whole = Profile.load(RELEASED / "profile.json")
    invoke(capsys, "export", RELEASED / "profile.json", "--format", "pin", "--output", "pin.json")
    by_pin, by_profile = (
        eegraph_tune.run(RELEASED / "graph.bin", "friends", profile=one)
        for one in ("pin.json", whole)
    )
    assert (by_pin.config, by_pin.notes) == (whole.choices["friends"], by_profile.notes)
    assert by_pin.raw.shape == by_profile.raw.shape
    assert Outline.tuned(Profile.load("pin.json")).max_degree == Outline.tuned(whole).max_degree > 0
    status, _, err = invoke(capsys, "report", "pin.json", "--output", "-")
    assert (status, "is a pin" in err) == (2, True)


def test_a_pin_keeps_the_chosen_schedule_without_its_times(made):
    profile = made("validated")
    segment = {"first": 0, "end": 9, "arcs": 3, "processor": "cpu", "kernel": None}
    profile["schedules"] = [
        {"algorithm": "bfs", "config": name, "segments": [segment | {"cpu_seconds": 1.5}]}
        for name in ("other", profile["recommendations"][0]["config"]["name"])
    ]
    (kept,) = json.loads(export(Profile(profile), "pin"))["schedules"]
    assert kept == profile["schedules"][1] | {"segments": [segment]}


def test_a_program_has_no_pin(capsys, made, saved):
    status, _, err = invoke(capsys, "export", saved(made("program")), "--format", "pin")
    assert (status, "your own program" in err) == (2, True)
