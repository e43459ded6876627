"""Cutting segments, and choosing who takes them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from contract.graphs import skewed
from eegraph_tune.engines.hybrid.scheduler import Costs, Times, proposals, soonest
from eegraph_tune.engines.hybrid.segments import cut

EVEN = Costs(Times(np.full(8, 3.0)), Times(np.ones(8)), 0.1, 0.1, False, np.full(8, 10), 80)


def test_segments_have_about_equal_arcs():
    graph = skewed(2000, 30_000)
    segments = cut(graph.offsets, 16)
    assert [one.first for one in segments] == [0, *(one.end for one in segments[:-1])]
    assert (len(segments), segments[-1].end) == (16, graph.vertices)
    assert all(abs(one.arcs - graph.edges / 16) <= graph.max_degree + 1 for one in segments)


def test_work_is_shared_so_that_both_end_together_in_one_range_each():
    chosen = soonest(EVEN)
    assert (chosen.sum(), (chosen[1:] != chosen[:-1]).sum()) == (6, 1)


def test_a_dear_exchange_leaves_all_to_the_gpu_and_is_not_paid():
    costs = replace(EVEN, exchange=2.5)
    chosen = soonest(costs)
    assert chosen.all()
    assert costs.round(chosen[None]) == 8


def test_the_proposals_go_from_the_soonest_to_all_that_the_gpu_can_hold():
    assert [chosen.sum() for chosen in proposals(EVEN)] == [6, 7, 8]
    assert [chosen.sum() for chosen in proposals(replace(EVEN, room=25))] == [2]


def test_under_a_cap_the_gpu_takes_those_that_cost_the_cpu_most():
    cpu = Times(np.array([3, 9, 3, 3, 3, 9, 3, 3.0]))
    assert np.flatnonzero(soonest(replace(EVEN, cpu=cpu, room=25))).tolist() == [1, 5]


@pytest.mark.parametrize("seed", range(20))
def test_it_comes_close_to_the_best_of_all_schedules(seed):
    rng = np.random.default_rng(seed)
    cpu, gpu = Times(rng.uniform(1, 6, 12), 0.9), Times(rng.uniform(0.5, 2, 12), 0.7, 0.2)
    arcs, room = rng.integers(8, 12, 12), int(rng.integers(20, 160))
    costs = Costs(cpu, gpu, rng.uniform(0, 2), rng.uniform(0, 0.2), bool(seed % 2), arcs, room)
    every = np.array(list(product((False, True), repeat=12)))
    assert costs.round(soonest(costs)[None])[0] <= 1.05 * costs.round(every).min()
