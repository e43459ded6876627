import numpy as np

from contract.graphs import graph_of
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS

FRIENDS = ALGORITHMS["friends"]


def star(leaves):
    return Problem(graph_of(leaves + 1, np.zeros(leaves, int), np.arange(leaves) + 1), FRIENDS)


def test_a_hub_s_work_is_estimated_and_a_small_one_s_is_not_mentioned():
    large = star(100_000)
    for (remark,) in (FRIENDS.remarks(large), FRIENDS.tuning_remarks(large, ())):
        assert "10 billion paths" in remark
        assert "100% pass through vertex 0, of degree 100,000" in remark
    assert not list(FRIENDS.remarks(star(1000)))
