"""APSP with negative real weights, against exact fractions."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import eegraph_tune
from eegraph_tune import InputError


def distances(arcs):
    written = [(tail, head, float(weight)) for tail, head, weight in arcs]
    return eegraph_tune.run(written, "apsp", backend="cpu", verify=True).to_dict()


@pytest.mark.parametrize("large", [1e9, 1e15, -1e15, 1e200])
def test_a_large_weight_spoils_no_small_distance(large):
    found = distances([(0, 1, -0.1), (1, 2, 0.3), (2, 3, large), (3, 4, 0.7), (4, 5, -0.2)])
    assert (found[0][1], found[0][2], found[3][5]) == (-0.1, -0.1 + 0.3, 0.7 - 0.2)


@pytest.mark.parametrize("large", [-1.0, -1e15, -1e200])
def test_a_large_weight_hides_no_negative_cycle(large):
    with pytest.raises(InputError, match="no cycle of negative weight"):
        distances([(0, 1, large), (1, 2, 0.01), (2, 1, -0.0101), (2, 0, -2 * large)])


@pytest.mark.parametrize("seed", range(6))
def test_cycles_of_no_weight_stay_harmless_beside_large_weights(seed):
    rng, count = np.random.default_rng(seed), 30
    heights = [Fraction(int(height), 10) for height in rng.integers(0, 100, count)]
    network = nx.gnm_random_graph(count, 150, seed, directed=True)
    for tail, head, arc in network.edges(data=True):
        arc["weight"] = heights[head] - heights[tail] + int(rng.random() < 0.3)
    network.add_weighted_edges_from([(count, 0, -(10**12)), (1, count, 10**15)])
    found = distances(network.edges(data="weight"))
    for tail, row in nx.floyd_warshall(network).items():
        assert found[tail] == pytest.approx({v: float(x) for v, x in row.items()}, 1e-12, 1e-11)
