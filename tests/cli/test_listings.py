import json

import pytest

from cli.invoking import invoke
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.cli import doctor
from eegraph_tune.engines.cuda.probe import Probe
from eegraph_tune.space import resolve
from eegraph_tune.space.config import AXES


@pytest.mark.parametrize("backend", ["cuda", "cpu"])
def test_configs_lists_names_and_aliases_that_run_accepts(capsys, backend):
    listed = json.loads(invoke(capsys, "configs", "--backend", backend, "--json").out)
    assert {entry["algorithm"] for entry in listed} == set(ALGORITHMS)
    for entry in listed:
        for name in (entry["name"], *entry["aliases"]):
            config = resolve(backend, ALGORITHMS[entry["algorithm"]], name)
            assert all(getattr(config, axis) == entry[axis] for axis in AXES)


def test_configs_as_text_can_be_narrowed_to_an_algorithm(capsys):
    _, *lines = invoke(capsys, "configs", "--backend", "cuda", "--algorithm", "cc").out.splitlines()
    assert {line.split()[0] for line in lines} == {"cc"}
    assert any(line.endswith("  async-dd") for line in lines)


def test_an_empty_history_is_no_error(capsys):
    assert invoke(capsys, "history", "--json") == (0, "[]\n", "")
    assert "no run" in invoke(capsys, "history").err


def test_doctor_says_what_is_missing_and_what_works(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(doctor, "probe", lambda: Probe(0, None, "install a driver"))
    status, out, _ = invoke(capsys, "doctor")
    assert status == 0
    for expected in ("install a driver", str(tmp_path / "home"), "thread", "energy"):
        assert expected in out
