"""Kernel Tuner's T4 results, version 1.0.0. It cannot mark a prediction, so none is written."""

import json
from collections.abc import Iterator

from eegraph_tune.measure.records import PHASES
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report.exports import phrases

_INVALIDITY = {
    "ok": "correct",
    "cut-off": "timeout",
    "wrong": "correctness",
    "does-not-fit": "constraints",
    "failed": "runtime",
}


def render(profile: Profile) -> str:
    results = [_result(profile, trial) for trial in profile["trials"]]
    head = {"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds"}}
    return json.dumps(head | {"results": results}, indent=2) + "\n"


def _result(profile: Profile, trial: Json) -> Json:
    measurements = [
        {"name": name, "value": value, "unit": unit} for name, value, unit in _measurements(trial)
    ]
    ranked_by = {one["algorithm"]: one["ranked_by"] for one in profile["recommendations"]}
    graph = "full" if trial["on"] == "full" else f"sample {trial['sample_index']}"
    configuration = {"algorithm": trial["algorithm"], "graph": graph, "name": trial["config"]}
    return {
        "timestamp": profile["created"],
        "configuration": configuration | phrases.parameters(profile, trial["algorithm"]),
        "times": {
            "compilation_time": 0,  # configurations are arguments to kernels that are compiled once
            "compilation": 0,
            "runtimes": [one["value"] for one in measurements if one["name"] == "time"],
        },
        "invalidity": _INVALIDITY[trial["status"]],
        "correctness": int(trial["status"] == "ok"),
        "objectives": [ranked_by.get(trial["algorithm"], profile["objective"])],
        "measurements": measurements,
    }


def _measurements(trial: Json) -> Iterator[tuple[str, float, str]]:
    seconds, joules = trial["seconds"], trial["joules"]
    if trial["status"] != "ok" or seconds is None:
        return
    yield "time", 1000 * seconds, "ms"
    if joules is not None:
        yield "energy", joules, "J"
        yield "edp", joules * seconds, "J s"
    for phase in PHASES:
        if (once := trial[f"{phase}_seconds"]) is not None:
            yield f"{phase}_time", 1000 * once, "ms"
