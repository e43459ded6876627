"""Tables in pieces, read back by pandas, PyArrow and DuckDB."""

import math
import sys
import tracemalloc

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cli.invoking import invoke
from eegraph_tune import InputError, run
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.graph import parallel
from eegraph_tune.graph.labels import numbered
from eegraph_tune.running import frames, table_files
from eegraph_tune.running.table import UNREACHED, Column, ResultTable

NONE = 2**32 - 1
COLUMNS = (
    Column("vertex", vertices=True),
    Column("value", unreached=math.inf),
    Column("predecessor", vertices=True, optional=True),
)
IDS = [[-5, 7, 2**62 + 1], [3, 4, 2**64 - 1], ["+4470001", 'a\t"b",c', "é\nf"]]


def paths(ids):
    pieces = [([0], [0], [NONE]), ([], [], []), ([1, 2, 2], [NONE, 4, 5], [NONE, 0, 2])]
    arrays = ([np.array(column, np.uint32) for column in piece] for piece in pieces)
    return ResultTable(COLUMNS, arrays, numbered(ids)[0])


def wanted(ids, unreached):
    a, b, c = ids
    lost = {"inf": [(b, math.inf, None)], "empty": [(b, None, None)], "skip": []}[unreached]
    return [(a, 0, None), *lost, (c, 4, a), (c, 5, c)]


def rows_of(frame):
    return [tuple(None if pd.isna(x) else x for x in row) for row in frame.astype(object).values]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(table_files, "_ROWS", 2)
    monkeypatch.setattr(parallel, "BLOCK", 2)


@pytest.mark.parametrize("unreached", UNREACHED)
@pytest.mark.parametrize("ids", IDS)
def test_every_container_holds_the_same_rows(ids, unreached, tmp_path, small_blocks):
    rows = wanted(ids, unreached)
    assert rows_of(frames.to_pandas(paths(ids), unreached)) == rows
    arrow = frames.to_arrow(paths(ids), unreached)
    assert [tuple(row.values()) for row in arrow.to_pylist()] == rows
    assert arrow["value"].type == (pa.float64() if unreached == "inf" else pa.int64())
    assert not table_files.write_table(tmp_path / "x.parquet", paths(ids), unreached)
    assert pq.read_table(tmp_path / "x.parquet").equals(arrow)
    texts = [tuple(x if x is None else str(x) for x in row) for row in rows]
    for name in ("x.csv", "x.TSV", "x.csv.gz", "x.tsv.bz2", "x.csv.xz", "x.tsv.zst", "x.txt"):
        assert not table_files.write_table(tmp_path / name, paths(ids), unreached, exact_ids=True)
        found = pd.read_csv(tmp_path / name, sep="\t" if "tsv" in name.lower() else ",", dtype=str)
        assert (list(found), rows_of(found)) == ([column.name for column in COLUMNS], texts)


def test_a_table_with_no_rows_keeps_its_columns(tmp_path):
    table = ResultTable(COLUMNS, [], numbered(["a"])[0])
    for name, read in (("x.csv", pd.read_csv), ("x.parquet", pd.read_parquet)):
        table_files.write_table(tmp_path / name, table)
        assert read(tmp_path / name).shape == frames.to_pandas(table).shape == (0, 3)


def test_pieces_are_not_gathered(tmp_path, monkeypatch):
    monkeypatch.setattr(table_files, "_ROWS", 1000)
    monkeypatch.setattr(table_files.host, "cores", lambda: 1)
    pieces = ([np.zeros(5000, np.int64)] for _ in range(100))
    table = ResultTable([Column("n")], pieces, numbered([1])[0])
    tracemalloc.start()
    table_files.write_table(tmp_path / "x.csv", table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "x.csv").stat().st_size == 1_000_002


@pytest.mark.parametrize("name", ["x.parquet", "x.csv.zst"])
def test_a_failure_midway_leaves_the_old_file(name, tmp_path, small_blocks):
    def pieces():
        yield [np.arange(9)]
        raise InputError("stopped")

    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="stopped"):
        table = ResultTable([Column("n")], pieces(), numbered([1])[0])
        table_files.write_table(tmp_path / name, table)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("algorithm", PLAIN)
def test_every_result_becomes_a_frame(algorithm):
    result = run([("a", "b", 2), ("b", "c", 3), ("d", "c", 1)], algorithm, backend="cpu")
    frame = result.to_pandas()
    columns = result.pairs if "other" in frame else (result.ids, result.values)
    assert [frame[name].tolist() for name in frame] == [column.tolist() for column in columns]
    assert result.to_arrow().to_pydict() == frame.to_dict("list")


def test_a_width_of_nothing_is_unreached():
    result = run([(1, 2, 5), (3, 1, 1)], "sswp", source=1, backend="cpu")
    assert rows_of(result.to_pandas(unreached="empty")) == [(1, None), (2, 5), (3, 0)]
    assert rows_of(result.to_pandas(unreached="skip")) == [(1, None), (2, 5)]


def test_large_integers_are_never_rounded():
    result = run([(1, 2, 2**55 + 1), (3, 1, 1)], "sssp", source=1, backend="cpu")
    assert result.to_pandas()["value"].tolist() == [0, 2**55 + 1, math.inf]
    with pytest.raises(InputError, match='unreached="empty"'):
        result.to_arrow()
    assert result.to_arrow(unreached="empty")["value"].to_pylist() == [0, 2**55 + 1, None]


def test_ids_of_any_kind_reach_pandas():
    result = run(nx.Graph([((0, 1), "x"), ("x", 2.5)]), "cc", backend="cpu")
    assert result.to_pandas()["vertex"].tolist() == [(0, 1), "x", 2.5]
    with pytest.raises(InputError, match="use to_pandas"):
        result.to_arrow()


@pytest.fixture
def bfs(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "calls.csv").write_text("source,target\nann,+4470001\nbob,ann\n")
    start = "run calls.csv --algorithm bfs --backend cpu --source ann --output"
    return lambda rest: invoke(capsys, *f"{start} {rest}".split())


def test_the_guard_is_noted_and_its_advice_works(bfs):
    guarded, exact = bfs("-"), bfs("- --exact-ids")
    assert "'+4470001,1" in guarded.out.split() and "--exact-ids" in guarded.err
    assert "+4470001,1" in exact.out.split() and "--exact-ids" not in exact.err
    assert "--exact-ids" not in bfs("x.parquet").err
    assert pd.read_parquet("x.parquet")["vertex"][0] == "+4470001"


def test_a_typed_reader_gets_integers(bfs):
    assert bfs("x.csv.gz --unreached empty").status == 0
    values = duckdb.read_csv("x.csv.gz").select("value")
    assert (values.types, values.fetchall()) == (["BIGINT"], [(1,), (0,), (None,)])
    assert "holds CSV" in bfs("x.json").err


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("x.csv --unreached null", "choose from inf, empty, skip"),
        ("x.parquet.gz", "name the file x.parquet"),
        ("x.csv.zst", "eegraph-tune[zstd]"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_work(bfs, monkeypatch, rest, message):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    ended = bfs(rest)
    assert (ended.status, message in ended.err, "Ran " in ended.err) == (2, True, False)
