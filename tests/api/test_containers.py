"""The same edges give the same graph and answers, whatever holds them and stands beside them."""

import datetime

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eegraph_tune
from eegraph_tune import InputError
from eegraph_tune.formats import arrow
from formats.samples import arcs

FAMILIAR = [
    ("source", "target"),
    ("from_stop_id", "to_stop_id"),
    ("~from", "~to"),
    ("payer", "payee"),
]
UNFAMILIAR = [("who", "whom"), ("Person1.id", "Person2.id")]
EXTRAS = {
    "id": lambda n: 900 + n,
    "route": lambda n: f"line {n % 2}",
    "created": lambda n: datetime.datetime(2020, 1, 1 + n, 10, 30),
    "timestamp": lambda n: 1_600_000_000 + n,
    "deleted": lambda n: n % 3 == 0,
    "share": lambda n: n / 8 + 0.01,
    "remark": lambda n: None if n % 2 else f'said "{n}", twice',
}


def graph_of(data, **options):
    return arcs(eegraph_tune.load(data, **options)._given.graph)


def containers(frame, folder):
    frame.to_csv(folder / "edges.csv", index=False)
    frame.to_csv(folder / "indexed.tsv", sep="\t")
    frame.to_parquet(folder / "edges.parquet")
    (folder / "parts").mkdir()
    for part in (0, 1):
        frame[part::2].to_csv(folder / "parts" / f"part-{part}.csv", index=False)
    table = pa.Table.from_pandas(frame)
    return [frame, table, pl.from_arrow(table), duckdb.from_arrow(table), *sorted(folder.iterdir())]


@st.composite
def tables(draw):
    """A frame, the names of its ends, and its edges. A path makes the two ends share some ids."""
    spell = draw(st.sampled_from([int, "v{}".format, "Zoë, {}".format]))
    vertex, weight = st.integers(10, 17), st.integers(100, 103)
    more = draw(st.lists(st.tuples(vertex, vertex, weight), max_size=12))
    path = [(12, 10, 101), (10, 15, 100), (15, 11, 102), (11, 12, 103)]
    edges = [(spell(u), spell(v), w) for u, v, w in draw(st.permutations(path + more))]
    ends = draw(st.sampled_from(FAMILIAR + UNFAMILIAR))
    columns = dict(zip((*ends, "weight"), zip(*edges, strict=True), strict=True))
    for name in draw(st.lists(st.sampled_from(sorted(EXTRAS)), unique=True, max_size=4)):
        columns[name] = [EXTRAS[name](n) for n in range(len(edges))]
    order = draw(st.permutations(list(columns)))
    if ends in UNFAMILIAR and order.index(ends[0]) > order.index(ends[1]):
        order.reverse()  # nothing but their order says which is the source
    return pd.DataFrame({name: list(columns[name]) for name in order}), ends, edges


@settings(max_examples=20, derandomize=True, database=None, deadline=None)
@given(tables())
def test_every_container_gives_the_same_answers_or_a_refusal(tmp_path_factory, case):
    frame, ends, edges = case
    reference = nx.MultiDiGraph()
    reference.add_weighted_edges_from(edges)
    start = edges[0][0]
    distances = dict.fromkeys(reference, np.inf) | nx.shortest_path_length(
        reference, start, weight="weight"
    )
    for data in containers(frame, tmp_path_factory.mktemp("containers")):
        try:
            loaded = eegraph_tune.load(data)
        except InputError as error:
            assert ends in UNFAMILIAR and all(repr(end) in str(error) for end in ends)
            loaded = eegraph_tune.load(data, columns=[*ends, "weight"])
        assert graph_of(loaded) == sorted(set(edges)), data
    assert eegraph_tune.run(loaded, "sssp", source=start, backend="cpu").to_dict() == distances


def test_many_names_in_arrow_take_the_compiled_table(monkeypatch):
    monkeypatch.setattr(arrow, "COMPILED_FROM", 1)
    monkeypatch.setattr(arrow, "BATCH", 3)
    edges = [(f"é{n % 5}", "a\nb" if n == 4 else f"é{n}") for n in range(11)]
    table = pa.table(dict(zip(("src", "dst"), zip(*edges, strict=True), strict=True)))
    assert graph_of(table) == graph_of(pl.from_arrow(table).lazy()) == sorted(edges)


def test_integers_and_their_digits_are_one_id(tmp_path):
    frame = pd.DataFrame({"source": [1, 2], "target": ["2", "3"]})
    frame.to_parquet(path := tmp_path / "mixed.parquet")
    assert graph_of(frame) == [(1, 2), (2, 3)]
    assert graph_of(path) == [("1", "2"), ("2", "3")]


def test_an_adjacency_frame_is_read_as_one():
    network = nx.DiGraph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 5})])
    assert graph_of(nx.to_pandas_adjacency(network)) == [("a", "b", 2), ("b", "c", 5)]


def test_a_matrix_in_any_other_table_is_refused(tmp_path):
    square = nx.to_pandas_adjacency(nx.path_graph("abc"))
    square.to_parquet(path := tmp_path / "square.parquet")
    crossed = pd.crosstab(pd.Series(list("abcab")), pd.Series(list("xyzwx")))
    for data in (path, pl.from_pandas(square), square.reset_index(), crossed):
        with pytest.raises(InputError, match="adjacency matrix"):
            eegraph_tune.load(data)
    edges = [(0, 1, 5), (1, 2, 6), (2, 0, 7)]
    assert graph_of(pd.DataFrame(edges)) == edges


def test_categories_are_their_names():
    frame = pl.DataFrame({"src": ["b", "a"], "dst": ["c", "b"]}).cast(pl.Categorical)
    assert graph_of(frame) == graph_of(frame.to_pandas()) == [("a", "b"), ("b", "c")]


def test_the_ends_may_be_in_the_index(tmp_path):
    frame = pd.DataFrame({"p": [5, 6], "q": [6, 7], "km": [10, 20]})
    for indexed in (
        frame.set_index(["p", "q"]),
        frame.groupby(["p", "q"]).sum(),
        frame.set_index("p"),
    ):
        indexed.to_parquet(path := tmp_path / "indexed.parquet", index=True)
        assert graph_of(indexed) == graph_of(path) == [(5, 6, 10), (6, 7, 20)]


def test_an_array_that_may_not_be_edges_is_refused_with_ways_that_work():
    square, edge_index = (
        np.array([[0, 4, 0], [0, 0, 6], [1, 0, 0]]),
        np.array([[0, 1, 2], [1, 2, 0]]),
    )
    for array, message in ((square, "adjacency matrix"), (edge_index, r"tuple\(edges\)")):
        with pytest.raises(InputError, match=message):
            eegraph_tune.load(array)
        assert graph_of(tuple(np.transpose(array))) == sorted(map(tuple, array.tolist()))
    assert graph_of(tuple(edge_index)) == [(0, 1), (1, 2), (2, 0)]


def test_the_weights_of_a_networkx_graph():
    network = nx.MultiDiGraph([(1, 2, {"weight": 50}), (1, 2, {"weight": 50}), (2, 3, {})])
    assert graph_of(network) == [(1, 2, 50), (1, 2, 50), (2, 3, 1)]
    assert graph_of(network, weight=None) == [(1, 2), (1, 2), (2, 3)]
    assert "missing from 1 of the 3 edges" in eegraph_tune.load(network).notes[0]


def test_a_loaded_graph_is_a_copy_that_can_be_saved(tmp_path):
    frame = pd.DataFrame({"src": ["a", "a", "b"], "dst": ["b", "b", "c"]})
    loaded = eegraph_tune.load(frame, duplicates="count")
    frame.loc[0, "dst"] = "z"
    assert (loaded.vertices, loaded.edges, loaded.ids.tolist()) == (3, 2, ["a", "b", "c"])
    loaded.save(path := tmp_path / "graph.bin")
    assert graph_of(path) == [("a", "b", 2), ("b", "c", 1)]
    assert len(graph_of(loaded, directed=False)) == 4
    with pytest.raises(InputError, match="all integers or all text"):
        eegraph_tune.load(nx.grid_2d_graph(2, 2)).save(path)
