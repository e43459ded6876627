"""Profiles of every kind, made once by the real pipeline on a scripted engine and card."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from eegraph_tune.choose import storage
from eegraph_tune.choose.goal import Goal
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.program.reading import read_program
from eegraph_tune.graph.generators import generate
from eegraph_tune.profiles.profile import as_text
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request
from measure.scripted_card import BUS_ID, ScriptedCard
from measure.scripted_engine import Script
from report.known import BASELINE, QUICK, SLOW, WRONG

CUDA = EngineOptions("cuda")
REQUEST = Request(CUDA, Goal("energy", 100), algorithms=("bfs",), memory_modes=("device",))
REQUESTS = {
    "validated": replace(REQUEST, validate_all=True),
    "predicted": replace(REQUEST, samples=2, goal=Goal("edp", 1, max_slowdown=1e99), seed=10**35),
    "sampled": replace(REQUEST, engine=replace(CUDA, memory_limit=200_000), memory_modes=()),
    "searched": replace(REQUEST, search="optuna", memory_modes=("staged",), budget_seconds=1),
    "unmetered": replace(
        REQUEST, algorithms=("cc",), sample_fraction=1, parameters=(("iterations", 3),)
    ),
}
PROGRAM = f"""
version = 1
command = [{json.dumps(sys.executable)}, "-S", "-c", "pass", "{{graph}}", "{{mode}}", "{{fast}}"]
format = "dimacs"
[parameters]
mode = ["$(x); y", "a$b$ <script>"]
fast = [true]
"""


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """Holds the data folder of the run that made each kind of profile."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(scope="session")
def made(homes):
    """Gives a new copy of the JSON of a kind of profile."""
    texts = {}

    def profile(kind):
        if kind not in texts:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("EEGRAPH_TUNE_HOME", str(homes / kind))
                texts[kind] = as_text(_tune(kind, homes, patch))
        return json.loads(texts[kind])

    return profile


def _tune(kind, folder, patch):
    graph = generate("kron", 12)
    script = Script(graph.vertices, {QUICK: 0.04, BASELINE: 0.16, SLOW: 9}, {WRONG: "wrong"})
    if kind == "program":
        (folder / "own.toml").write_text(PROGRAM)
        own = read_program(folder / "own.toml")
        return recommend(graph, "g.bin", Request(EngineOptions("cpu"), validate=True, program=own))
    if kind == "sampled":
        patch.setattr(storage, "find", lambda _: (None, []))
    if kind != "unmetered":
        ScriptedCard(patch)
        script = replace(script, pci_bus_id=BUS_ID)
    return recommend(graph, "g.bin", REQUESTS[kind], script)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(profile, name="p.json"):
        Path(name).write_text(json.dumps(profile))
        return name

    return save
