import numpy as np
import pytest

from contract.graphs import graph_of
from eegraph_tune.algorithms import ALGORITHMS, algorithm_named
from eegraph_tune.errors import InputError


def triangle(weight):
    return graph_of(3, [0, 1, 2], [1, 2, 0], np.array([weight, 1, 1], weight.dtype))


def test_names_are_found_in_any_case_and_others_list_the_choices():
    assert algorithm_named("SSSP") is ALGORITHMS["sssp"]
    with pytest.raises(InputError, match="unknown algorithm 'dfs'; choose from bfs, cc, pr"):
        algorithm_named("dfs")


@pytest.mark.parametrize(
    ("name", "weight", "value_type"),
    [
        ("sssp", np.uint32((2**32 - 1) // 3 - 1), np.uint32),
        ("sssp", np.uint32((2**32 - 1) // 3), np.uint64),
        ("sssp", np.float32(0.5), np.float64),
        ("sswp", np.uint32(2**32 - 2), np.uint32),
        ("sswp", np.uint32(2**32 - 1), np.uint64),
        ("sswp", np.float32(0.5), np.float64),
        ("bfs", np.float64(0.5), np.uint32),
    ],
)
def test_values_widen_before_one_could_be_taken_for_inf(name, weight, value_type):
    assert ALGORITHMS[name].value_type(triangle(weight)) == value_type


@pytest.mark.parametrize("weight", [np.int64(-1), np.float64(-0.5)])
def test_negative_weights_rule_out_only_the_algorithms_that_read_them(weight):
    refusals = {name: ALGORITHMS[name].refusal(triangle(weight)) for name in ALGORITHMS}
    assert all("needs weights of 0 or more" in refusals[name] for name in ("sssp", "sswp"))
    assert all(refusals[name] is None for name in ("bfs", "cc", "pr"))


@pytest.mark.parametrize("weight", [np.int64(2**63 - 1), np.float64(1e308)])
def test_distances_that_could_overflow_are_refused(weight):
    assert "could overflow" in ALGORITHMS["sssp"].refusal(triangle(weight))
    assert ALGORITHMS["sswp"].refusal(triangle(weight)) is None
