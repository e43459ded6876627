"""`convert --order` stores a second copy of the arcs, which changes no answer."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from cli.invoking import invoke
from contract.graphs import skewed
from eegraph_tune import formats
from eegraph_tune.errors import InputError
from eegraph_tune.formats import native
from eegraph_tune.graph import orders
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.support.options import ORDERS

GRAPH = replace(skewed(), multigraph=False)


def matrix(graph):
    return csr_array(
        (graph.weights.astype(int), graph.targets, graph.offsets), (150, 150)
    ).toarray()


@pytest.fixture
def convert(tmp_path, capsys):
    native.write(GRAPH, tmp_path / "g.bin")

    def converted(*words, source="g.bin", output="o.bin"):
        ended = invoke(capsys, "convert", tmp_path / source, tmp_path / output, *words)
        return tmp_path / output if ended.status == 0 else ended.err

    return converted


@pytest.mark.parametrize("name", ORDERS)
def test_the_copy_is_the_same_graph_renumbered(convert, name):
    graph = formats.load(convert("--order", name), formats.ReadOptions()).graph
    stored = orders.stored(graph)
    assert (stored.name, fingerprint(graph)) == (name, fingerprint(GRAPH))
    assert (matrix(stored.graph)[np.ix_(stored.rank, stored.rank)] == matrix(GRAPH)).all()


def test_a_reader_that_knows_no_orders_reads_the_graph_whole(convert, monkeypatch):
    path = convert("--order", "degree")
    known = {name: types for name, types in native._TYPES.items() if not name.startswith("o_")}
    monkeypatch.setattr(native, "_TYPES", known)
    monkeypatch.setattr(native, "_ORDER_SHIFT", 32)
    assert fingerprint(native.read(path, verify=False)) == fingerprint(GRAPH)


@pytest.mark.parametrize(
    ("words", "kept"),
    [((), True), (("--order", "given"), False), (("--random-weights", 2), False)],
)
def test_only_the_same_graph_keeps_its_order(convert, words, kept):
    convert("--order", "degree")
    again = native.read(convert(*words, source="o.bin", output="again.bin"))
    assert bool(orders.stored(again)) == kept


def test_refusals(convert):
    assert "choose from given, degree" in convert("--order", "random")
    assert "only a graph.bin" in convert("--order", "degree", output="o.csv")
    path = convert("--order", "degree")
    damaged = bytearray(path.read_bytes())
    damaged[-4096] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        native.read(path)
