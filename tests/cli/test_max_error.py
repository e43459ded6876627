import pytest

from eegraph_tune.cli.recommend import enforce
from eegraph_tune.errors import ErrorTooLarge


def judge(error, shared):
    chosen = {"algorithm": "bfs", "validation": {"scope": "all", "selection_error": error}}
    enforce(0.1, {"recommendations": [chosen], "device": {"shared": shared}})


@pytest.mark.parametrize("shared", [False, True])
def test_a_verdict_on_a_busy_machine_says_so_either_way(capsys, shared):
    judge(0.05, shared)
    assert ("may be noise" in capsys.readouterr().err) is shared
    with pytest.raises(ErrorTooLarge, match=r"is 30\.0%") as raised:
        judge(0.3, shared)
    assert ("may be noise" in str(raised.value)) is shared
