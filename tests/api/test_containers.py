"""The same edges give the same graph and answers, whatever holds them and stands beside them."""

import datetime
import decimal
import io
import subprocess
import sys
import uuid

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eegraph_tune
from eegraph_tune import InputError
from eegraph_tune.formats.tables import columnar, names
from formats.samples import arcs

FAMILIAR = [("source", "target"), ("~from", "~to"), ("id1", "id2")]
UNFAMILIAR = [("who", "whom"), ("bus0", "bus1"), ("from_stop", "to_stop"), ("start", "end")]
OTHER_NAMES = ["id", "name", "route", "created", "remark", "type", "step", "calls", "x", "size"]
OTHER_CELLS = [
    lambda n: n,
    lambda n: 900 + n,
    lambda n: 10 + 5 * n % 7,  # like the ids
    lambda n: n % 2,
    lambda n: f"line {n % 2}",
    lambda n: f"k{n}",
    lambda n: datetime.datetime(2020, 1, 1 + n, 10, 30),
    lambda n: 1_600_000_000 + n,
    lambda n: n % 3 == 0,
    lambda n: n / 8 + 0.01,
    lambda n: None if n % 2 else f'said "{n}", twice',
]


def graph_of(data, **options):
    return arcs(eegraph_tune.load(data, **options)._given.graph)


def containers(frame, folder):
    frame.to_csv(folder / "edges.csv", index=False)
    frame.to_csv(folder / "indexed.tsv", sep="\t")
    frame.to_parquet(folder / "edges.parquet")
    frame.to_feather(folder / "edges.arrow")
    frame.to_excel(folder / "edges.xlsx", index=False, startrow=1, startcol=1)
    (folder / "parts").mkdir()
    for part in (0, 1):
        frame[part::2].to_csv(folder / "parts" / f"part-{part}.csv", index=False)
    table = pa.Table.from_pandas(frame)
    return [frame, table, pl.from_arrow(table), duckdb.from_arrow(table), *sorted(folder.iterdir())]


@st.composite
def tables(draw):
    """A frame with other columns of any name and in any place, its ends' names, and its edges."""
    spell = draw(st.sampled_from([int, "v{}".format, "Zoë, {}".format]))
    vertex, weight = st.integers(10, 17), st.integers(100, 103)
    more = draw(st.lists(st.tuples(vertex, vertex, weight), max_size=12))
    path = [(12, 10, 101), (10, 15, 100), (15, 11, 102), (11, 12, 103)]
    edges = [(spell(u), spell(v), w) for u, v, w in draw(st.permutations(path + more))]
    ends = draw(st.sampled_from(FAMILIAR + UNFAMILIAR))
    columns = dict(zip((*ends, "weight"), zip(*edges, strict=True), strict=True))
    for name in draw(st.lists(st.sampled_from(OTHER_NAMES), unique=True, max_size=4)):
        columns[name] = list(map(draw(st.sampled_from(OTHER_CELLS)), range(len(edges))))
    order = draw(st.permutations(list(columns)))
    if ends == UNFAMILIAR[0] and order.index(ends[0]) > order.index(ends[1]):
        order.reverse()  # nothing but their order says which is the source
    return pd.DataFrame({name: list(columns[name]) for name in order}), ends, edges


def read_or_asked(data, ends):
    try:
        return graph_of(data)
    except InputError as error:
        assert ends not in FAMILIAR and all(repr(end) in str(error) for end in ends)
        assert "as in" not in str(error) or f"columns='{','.join(ends)}'" in str(error)
        return graph_of(data, columns=[*ends, "weight"])


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(tables())
def test_other_columns_never_change_the_graph(case):
    frame, ends, edges = case
    assert read_or_asked(frame, ends) == sorted(edges)


@settings(max_examples=15, derandomize=True, database=None, deadline=None)
@given(tables())
def test_every_container_gives_the_same_graph_or_a_refusal(tmp_path_factory, case):
    frame, ends, edges = case
    for data in containers(frame, tmp_path_factory.mktemp("containers")):
        assert read_or_asked(data, ends) == sorted(edges), data


def answers(data, algorithm, **options):
    return eegraph_tune.run(data, algorithm, backend="cpu", **options).to_dict()


def test_repeated_payments_add_up_in_every_container_and_through_a_file(tmp_path):
    rows = [("a", "b", 50)] * 3 + [("a", "c", 100)]
    frame = pd.DataFrame(rows, columns=["source", "target", "weight"])
    ranks = nx.pagerank(nx.DiGraph([("a", "b", {"weight": 150}), ("a", "c", {"weight": 100})]))
    (saved := tmp_path / "saved").mkdir()
    for name in ("g.bin", "g.gexf", "g.txt"):
        eegraph_tune.load(rows).save(saved / name)
    (tmp_path / "tables").mkdir()
    for data in (rows, *containers(frame, tmp_path / "tables"), *saved.iterdir()):
        assert answers(data, "spmv")["a"] == 250, data
    data = saved / "g.bin"
    assert answers(data, "pr", weighted=True, tolerance=1e-7) == pytest.approx(ranks, abs=1e-4)
    assert answers(data, "sssp", source="a")["b"] == 50
    assert answers(data, "pr")["b"] == answers(data, "pr")["c"]
    both_ways = [("a", "b", 50), ("b", "a", 50)]
    assert answers(both_ways, "spmv", directed=False) == {"a": 50, "b": 50}


def test_several_weights_stop_only_what_reads_them(tmp_path):
    frame = pd.DataFrame({"source": [1, 2], "target": [2, 3], "km": [4, 5], "minutes": [7, 8]})
    for data in containers(frame, tmp_path):
        with pytest.raises(InputError, match="any of 'km', 'minutes' may be the weight"):
            answers(data, "sssp", source=1)
    eegraph_tune.load(frame).save(path := tmp_path / "g.bin")
    assert answers(frame, "bfs", source=1) == answers(path, "bfs", source=1) == {1: 0, 2: 1, 3: 2}
    with pytest.raises(InputError, match="did not settle the weights"):
        answers(path, "sssp", source=1)
    with pytest.raises(InputError, match="may be the weight"):
        eegraph_tune.load(frame).save(tmp_path / "g.mtx")


def test_a_flag_is_no_weight_unless_it_stops_being_one():
    frame = pd.DataFrame({"source": range(500), "target": range(1, 501), "kin": [0, 1] * 250})
    assert graph_of(frame)[0] == (0, 1)
    frame.loc[499, "kin"] = 2
    assert graph_of(frame)[0] == (0, 1, 0)


def test_two_way_rows_get_a_way_back_unless_it_is_listed(tmp_path):
    rows = [(1, 2, 5, True), (2, 3, 4, False), (3, 4, 7, False), (4, 3, 8, False)]
    frame = pd.DataFrame(rows, columns=["from", "to", "length", "oneway"])
    for data in containers(frame, tmp_path):
        assert graph_of(data) == sorted([row[:3] for row in rows] + [(3, 2, 4)]), data


def test_many_names_in_arrow_take_the_compiled_table(monkeypatch):
    monkeypatch.setattr(names, "COMPILED_FROM", 9)
    monkeypatch.setattr(columnar, "BATCH", 3)
    edges = [(f"é{n % 5}", "a\nb" if n == 4 else f"é{n}") for n in range(11)]
    table = pa.table(dict(zip(("src", "dst"), zip(*edges, strict=True), strict=True)))
    assert graph_of(table) == graph_of(pl.from_arrow(table).lazy()) == sorted(edges)


UUIDS = [uuid.UUID(int=n) for n in (1, 2**127)]


@pytest.mark.parametrize(
    ("column", "ids"),
    [
        (pa.array([one.bytes for one in UUIDS], pa.uuid()), list(map(str, UUIDS))),
        (pa.array(map(decimal.Decimal, (1, 2)), pa.decimal32(5, 1)), [1, 2]),
        (pa.array(["a", "b"], pa.string_view()), ["a", "b"]),
    ],
    ids=["uuid", "decimal32", "string_view"],
)
def test_ids_of_arrows_other_types(tmp_path, column, ids):
    table = pa.table({"src": column[:1], "dst": column[1:]})
    pq.write_table(table, tmp_path / "ids.parquet")
    for data in (table, tmp_path / "ids.parquet", table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert [type(ids[0])(one) for one in eegraph_tune.load(data).ids] == ids


def test_a_workbook_with_several_sheets(tmp_path, monkeypatch):
    def book(*sheets):
        with pd.ExcelWriter(file := io.BytesIO()) as writer:
            for place, name in enumerate(sheets):
                pd.DataFrame({"from": [place], "to": [9]}).to_excel(writer, sheet_name=name)
        (tmp_path / "book").write_bytes(file.getvalue())
        return tmp_path / "book"

    assert graph_of(book("Nodes", "Edges")) == [(1, 9)]
    with pytest.raises(InputError, match="'May', 'June'"):
        graph_of(book("May", "June"))
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match=r"eegraph-tune\[excel\]"):
        graph_of(tmp_path / "book")


def test_small_text_and_graph_bin_import_no_library_for_tables(tmp_path):
    (tmp_path / "g.csv").write_text('source,target\n"a",b\n')
    code = (
        "import sys, eegraph_tune as E; E.load('g.csv').save('g.bin'); E.load('g.bin');"
        "assert not {'pyarrow', 'chardet', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)


def test_integers_and_their_digits_are_one_id(tmp_path):
    frame = pd.DataFrame({"source": [1, 2], "target": ["2", "3"]})
    frame.to_parquet(path := tmp_path / "mixed.parquet")
    assert graph_of(frame) == [(1, 2), (2, 3)]
    assert graph_of(path) == [("1", "2"), ("2", "3")]


def test_an_adjacency_frame_is_read_as_one():
    network = nx.DiGraph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 5})])
    assert graph_of(nx.to_pandas_adjacency(network)) == [("a", "b", 2), ("b", "c", 5)]


def test_a_matrix_is_read_from_any_table_that_labels_its_rows(tmp_path):
    square = nx.to_pandas_adjacency(nx.path_graph("abc"))
    square.to_parquet(tmp_path / "square.parquet")
    square.to_csv(tmp_path / "square.csv")
    for data in (*tmp_path.iterdir(), square.reset_index()):
        assert graph_of(data) == graph_of(square)
    crossed = pd.crosstab(pd.Series(list("abcab")), pd.Series(list("xyzwx")))
    for data in (pl.from_pandas(square), crossed):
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
