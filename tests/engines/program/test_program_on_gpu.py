"""A program that opens the card, metered by the card's own sensor."""

import shlex
import sys

import pytest

from eegraph_tune.choose.goal import Goal
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.graph.generators import generate
from eegraph_tune.tune import pipeline
from eegraph_tune.tune.request import Request
from engines.program.stand_ins import TIME, program

pytestmark = pytest.mark.gpu

OPEN_THE_CARD = """
from eegraph_tune.engines import EngineOptions, open_engine
open_engine(EngineOptions("cuda")).close()
print("took 5 ms")
"""


def test_the_sensor_meters_the_whole_process(tmp_path):
    own = program(tmp_path, shlex.join([sys.executable, "-c", OPEN_THE_CARD]), rest=TIME)
    request = Request(EngineOptions("cuda"), Goal("edp"), program=own)
    profile = pipeline.recommend(generate("kron", 8), "kron", request)
    (trial,), (chosen,) = profile["trials"], profile["recommendations"]
    assert trial["status"] == "ok", trial["reason"]
    assert chosen["seconds"] == pytest.approx(0.005)
    if not any("MIG" in note or "no PCI bus id" in note for note in profile.notes):
        assert chosen["ranked_by"] == "edp", profile.notes
        watts = trial["phases"]["query"]["watts"]
        assert 5 < watts < 1500
        assert chosen["joules"] > 10 * watts * chosen["seconds"]
