import json

import pytest

from cli.invoking import invoke
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.cli import doctor, meanings
from eegraph_tune.engines.config import AXES, NUMBERS
from eegraph_tune.engines.cuda.probe import Probe
from eegraph_tune.engines.space import resolve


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


def test_configs_explains_a_name_or_an_alias(capsys):
    text = invoke(capsys, "configs", "zero-copy-async-flags-split8-host").out
    assert "pinned host memory" in text
    assert "up to 8 arcs" in text
    explained = json.loads(invoke(capsys, "configs", "sync-td", "--json").out)
    on_a_gpu = [(one["method"], one["algorithms"].get("cuda")) for one in explained]
    assert ("power", ["pr", "ppr"]) in on_a_gpu
    ended = invoke(capsys, "configs", "async-flags-nimble-host")
    assert (ended.status, "'nimble' has no place" in ended.err) == (2, True)


def test_every_word_of_a_name_has_a_meaning():
    assert meanings.VALUES.keys() == {value for values in AXES.values() for value in values}
    assert meanings.NUMBERS.keys() == set(NUMBERS)
