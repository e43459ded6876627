"""Each rule for repeated edges, against a plain dictionary of lists."""

import random
from collections import defaultdict

import numpy as np
import pytest
from scipy import sparse

from eegraph_tune import formats
from formats.samples import arcs, npz

_random = random.Random(5)
EDGES = [(_random.randint(4, 8), _random.randint(4, 8), _random.randint(90, 93)) for _ in range(70)]
TEXT = "source target weight\n" + "".join(f"{u} {v} {w}\n" for u, v, w in EDGES)
RULES = {
    "merge": set,
    "keep": list,
    "sum": lambda weights: [sum(weights)],
    "min": lambda weights: [min(weights)],
    "max": lambda weights: [max(weights)],
    "count": lambda weights: [len(weights)],
}


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("rule", RULES)
def test_each_rule(load, tmp_path, rule, directed):
    weights = defaultdict(list)
    for u, v, weight in EDGES:
        for pair in {(u, v), (u, v) if directed else (v, u)}:
            weights[pair].append(weight)
    wanted = sorted((*pair, w) for pair, found in weights.items() for w in RULES[rule](found))
    loaded = load(TEXT, duplicates=rule, directed=directed)
    assert arcs(loaded.graph) == wanted
    formats.save(loaded.graph, path := tmp_path / "saved.bin", history=loaded.history)
    assert arcs(formats.load(path).graph) == wanted
    assert arcs(formats.load(path, formats.ReadOptions(duplicates=rule)).graph) == wanted


def test_repeats_that_are_gone_cannot_be_counted(load, refusal, tmp_path):
    loaded = load(TEXT, duplicates="merge")
    formats.save(loaded.graph, path := tmp_path / "saved.bin", history=loaded.history)
    assert "comes too late" in refusal(path.read_bytes(), duplicates="sum")


def test_an_npz_is_the_matrix_in_it(load):
    matrix = sparse.coo_array(([2, 2, 1, 7], ([0, 0, 0, 1], [1, 1, 1, 2])), shape=(3, 3))
    dense = matrix.toarray()
    assert arcs(load(npz("coo", matrix)).graph) == [
        (*at, dense[*at]) for at in np.argwhere(dense).tolist()
    ]
