"""A pin: all of a profile that `run` and `check` need, and no figure that was timed."""

import json
from dataclasses import asdict

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.drift import Outline
from eegraph_tune.profiles.profile import Json, Profile, name_of

_SEGMENT = ("first", "end", "arcs", "processor", "kernel")


def render(profile: Profile) -> str:
    """A key a line, and a choice a line, so that a diff shows just what changed."""
    if any("parameters" in entry["config"] for entry in profile["recommendations"]):
        raise InputError(f"{name_of(profile)} tunes your own program, which `run` cannot follow")
    lines = []
    for key, value in _pin(profile).items():
        if isinstance(value, list):
            inner = ",\n".join(f"    {json.dumps(entry)}" for entry in value)
            lines.append(f'  "{key}": [\n{inner}\n  ]')
        else:
            lines.append(f'  "{key}": {json.dumps(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _pin(profile: Profile) -> Json:
    graph, device, chosen = profile["graph"], profile["device"], profile.choices
    outline = {key: _short(value) for key, value in asdict(Outline.tuned(profile)).items()}
    workload, chooser = profile["workload"], profile["workload"].get("sources_from")
    if chooser == "seed":  # it draws the same sources again
        workload = workload | {"seed": profile["sample"]["seed"]}
    elif chooser is None:  # the depth was from vertices that cannot be found again
        outline["depth"] = None
    schedules = [
        {
            "algorithm": one["algorithm"],
            "config": one["config"],
            "segments": [{key: part[key] for key in _SEGMENT} for part in one["segments"]],
        }
        for one in profile["schedules"] or ()
        if chosen.get(one["algorithm"]) == one["config"]
    ]
    named = {key: graph[key] for key in ("name", "fingerprint")}
    return _given(
        {
            "schema_version": profile["schema_version"],
            "pin": True,
            **{key: profile[key] for key in ("objective", "queries", "max_slowdown")},
            "graph": _given(named | outline),
            "reading": profile["reading"],
            "workload": _given(workload),
            "device": _given({key: device[key] for key in ("backend", "name", "memory_limit")}),
            "kernel_hash": profile["kernel_hash"],
            "recommendations": [_choice(profile, one) for one in profile["recommendations"]],
            "schedules": schedules,
        }
    )


def _choice(profile: Profile, entry: Json) -> Json:
    own = None if entry.get("queries") == profile["queries"] else entry.get("queries")
    config = {key: entry["config"][key] for key in ("name", "function") if key in entry["config"]}
    service = entry.get("service") and {"policy": _given(entry["service"]["policy"])}
    chosen = {"algorithm": entry["algorithm"], "config": config}
    return _given(chosen | {"queries": own, "service": service})


def _given(values: Json) -> Json:
    return {key: value for key, value in values.items() if value not in (None, [], {})}


def _short(value: object) -> object:
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() else round(value, 2)
