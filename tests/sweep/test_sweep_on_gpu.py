"""The default sweep, on whatever GPUs this machine has."""

import json

import pytest

from eegraph_tune import formats
from eegraph_tune.graph.generators import generate
from eegraph_tune.sweep import devices
from eegraph_tune.sweep.dispatch import sweep
from eegraph_tune.tune.request import Request

pytestmark = pytest.mark.gpu


def test_two_graphs_are_tuned_and_then_kept(tmp_path):
    graphs, output = [tmp_path / "kron.bin", tmp_path / "grid.bin"], tmp_path / "profiles"
    for path in graphs:
        formats.save(generate(path.stem, 10), path)
    engine = devices.wanted("auto", None, False, here=True)
    request = Request(engine, algorithms=("bfs",), budget_seconds=0.3)

    swept = sweep(graphs, output, formats.ReadOptions(), request)
    assert [one.entry.error for one in swept] == [None, None]
    for one in swept:
        device = json.loads((output / one.entry.profile).read_text())["device"]
        assert (device["backend"], device["name"]) == ("cuda", one.entry.device)
    assert all(one.resumed for one in sweep(graphs, output, formats.ReadOptions(), request))
