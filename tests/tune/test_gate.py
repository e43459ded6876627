import pytest

from eegraph_tune.tune.gate import ErrorTooLarge, Gate


def verdict(error, shared):
    validation = {"scope": "all", "selection_error": error}
    chosen = {"algorithm": "bfs", "validation": validation}
    notes = []
    Gate(0.1).enforce({"recommendations": [chosen], "device": {"shared": shared}}, notes.append)
    return notes


@pytest.mark.parametrize("shared", [False, True])
def test_a_verdict_on_a_busy_machine_says_so_either_way(shared):
    assert any("may be noise" in note for note in verdict(0.05, shared)) is shared
    with pytest.raises(ErrorTooLarge, match=r"is 30\.0%") as raised:
        verdict(0.3, shared)
    assert ("may be noise" in str(raised.value)) is shared
