import numpy as np
import pytest

from eegraph_tune import InputError, load
from eegraph_tune.formats import edges
from eegraph_tune.graph import parallel


@pytest.mark.parametrize(
    "distinct",
    [
        np.arange(-700, 700) << 40,
        np.arange(3000, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15),
        np.array([0, 2**32 - 1], np.uint32),
    ],
)
def test_hashed_ids_are_numbered_as_by_sorting(distinct, monkeypatch):
    monkeypatch.setattr(edges, "_HASHED_FROM", 0)
    monkeypatch.setattr(parallel, "BLOCK", 300)
    ends = np.random.default_rng(0).choice(distinct, (2, 4000))
    graph = load(tuple(ends))
    assert graph.ids.tolist() == np.unique(ends).tolist()
    sources, targets, _ = graph.edge_list()
    assert np.array_equal([sources, targets], np.unique(ends, axis=1))


def test_a_bad_row_in_a_later_block_is_named_by_its_own_position(monkeypatch):
    monkeypatch.setattr(parallel, "BLOCK", 300)
    weights = np.ones(1000)
    weights[[700, 950]] = np.nan
    with pytest.raises(InputError, match="at position 700,"):
        load((np.arange(1000), np.arange(1000), weights))
