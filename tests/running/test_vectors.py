import gzip
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.errors import InputError
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.labels import Labels
from eegraph_tune.running import ends, results
from eegraph_tune.running.table_files import write_table
from eegraph_tune.running.vector_files import read_vertex_list
from eegraph_tune.running.vectors import operand

NUMBERS = VertexIds(3, first=1)


def names(*listed):
    return VertexIds(len(listed), listed=np.array(sorted(listed), np.dtypes.StringDType()))


@pytest.fixture
def read(tmp_path):
    def read(content, ids=NUMBERS):
        (path := tmp_path / "x.csv").write_bytes(content)
        notes = []
        return operand(path, Labels(ids), False, notes.append).tolist(), notes

    return read


@pytest.mark.parametrize(
    "content",
    [
        b"vertex,value\n1,0.5\n2,-2\n3,1e3\n",
        b",0\n1,0.5\n2,-2\n3,1000\n",
        b"3,1000\n1,.5\n2,-2",
        b'\xef\xbb\xbf"vertex","value"\r\n"1","0.5"\r\n2, -2\r\n3.0,1E+3,\r\n\r\n,\r\n \r\n',
        b"\nid;x\n1;0.5\n2;-2\n3;1000\n",
        b"1\t0.5\r2\t-2\r3\t1000\r",
        b"1  0.5\n2 -2\n3 1000\n",
        b"Knoten;Wert\n1;0,5\n2;-2\n3;1.000,0\n",
        b"# seeds\nRanks of 3 May\n\nid,rank\n1,0.5 # low\n% later\n2,-2\nid,rank\n3,1000\n",
        b'"","node","score"\n"1",3,1000\n"2",1,0.5\n"3",2,-2\n',
        b'"node" "score"\n"1" 3 1000\n"2" 1 0.5\n"3" 2 -2\n',
        b"city,node,value,rank\nAyr,1,0.5,2\nWick,2,-2,3\nOban,3,1000,1\n",
        b"value,vertex\n0.5,1\n-2,2\n1000,3\n",
        b"node,0\n1,0.5\n2,-2\n3,1000\n",
        pd.DataFrame({"vertex": [3, 1, 2], "value": [1e3, 0.5, -2]}).to_parquet(),
        pd.Series({3: 1e3, 1: 0.5, 2: -2}, name="rank").to_frame().to_parquet(),
        "1,0.5\n2,-2\n3,1000\n".encode("utf-16"),
        gzip.compress(b"1,0.5\n2,-2\n3,1000\n", mtime=0),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_the_ways_of_saving_a_vector_agree(read, content):
    assert read(content) == ([0.5, -2, 1000], [])


@pytest.mark.parametrize(
    "ids",
    [
        names(
            "=1+1", "@x", "-2", "'quoted", 'say "hi", twice', "two\nlines", "Zoë", "vertex", " a"
        ),
        names("a;b", "c d"),
        names("# of jobs", "a", " a", "a ", "NA"),
        VertexIds(3, listed=np.array([-(2**63), -5, 9])),
        VertexIds(2, listed=np.array([7, 2**64 - 1], np.uint64)),
    ],
)
def test_what_run_writes_is_read_back(read, ids, tmp_path):
    values, path = np.arange(ids.count) / 4 - 1, tmp_path / "written.csv"
    write_table(path, results.table_of(ALGORITHMS["spmv"], Labels(ids), values))
    assert read(path.read_bytes(), ids) == (values.tolist(), [])
    assert read(path.read_bytes().partition(b"\n")[2], ids) == (values.tolist(), [])


def test_vertices_that_are_not_listed_are_zero(read):
    values, (note,) = read(b"2,7\n")
    assert (values, "1 of the 3 vertices" in note) == ([0, 7, 0], True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"vertex,value\n1,1\n\n4,1\n", "line 4: the graph has no vertex '4'"),
        (b"1,1\n1.5,1\n", "line 2: the graph has no vertex '1.5'"),
        (b"9,many\n1,1\n", "line 1: the graph has no vertex '9'"),
        (b"1,1\n2,1\n01,1\n", "line 3: vertex '01' is also on line 1"),
        (b"1,inf\n", "line 1: the value 'inf' is not a finite"),
        (b"1,1\n2,nan\n", "line 2: the value 'nan'"),
        (b"1,1e999\n", "line 1: the value '1e999'"),
        (b"1,one\n2,2\n", "line 1: the value 'one'"),
        (b"1\t1,234\n", "line 1: .* decimals or thousands"),
        (b"1,1\n2,\n", "line 2: .* no value"),
        (b"0.5\n0.25\n", "line 1: the graph has no vertex '0.5'"),
        (b"vertex,other,value\n1,2,3\n", "line 1: .* the columns 'vertex', 'other'"),
        (b"1,1\n2,1\n3,0,5\n", "line 3: .* 3 fields"),
        (b"node,rank,degree\n1,0.5,2\n", "line 1: .* keep only those two"),
        (b"vertex,value\n", "no `vertex,value` rows"),
        (b"", "empty"),
        (bytes(range(32)) * 4, "is text"),
    ],
)
def test_a_bad_vector_is_refused_with_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.fixture
def listed(tmp_path):
    def listed(content, ids=NUMBERS, **options):
        (path := tmp_path / "x.txt").write_bytes(content)
        vertices, skipped = read_vertex_list(path, SimpleNamespace(ids=ids), **options)
        return ids.of(vertices).tolist(), skipped

    return listed


@pytest.mark.parametrize(
    "content",
    [
        b"3\n1\n3",
        b'\xef\xbb\xbf"Source"\r\n"3"\r\n\r\n 1.0 \r\n3,\r\n,\r\n',
        b"# depots\nstore_no\n3\n1\n#2\n3e0\n",
        gzip.compress(b"id\n3\n1\n3\n", mtime=0),
        b"town;depot;staff\nAyr;3;40\nWick;1;2\nAyr;3;7\n",
        b",node,rank\n1,3,1\n2,1,2\n3,3,3\n",
        pd.DataFrame({"town": ["Ayr", "Wick", "Ayr"], "depot": [3, 1, 3]}).to_parquet(),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_the_ways_of_saving_a_list_of_vertices_agree(listed, content):
    assert listed(content) == ([3, 1, 3], 0)


def test_a_line_that_is_a_vertex_is_never_a_header_or_a_comment(listed):
    wanted = ["id", "# of jobs", "New York", "Doe, J.", "Doe, J.", "=1", "a\nb"]
    content = b'id\n# of jobs\n# a remark\nNew York\nDoe, J.\n"Doe, J."\n\'=1\n"a\nb"\n'
    assert listed(content, names(*set(wanted))) == (wanted, 0)


def test_a_list_of_names_has_any_header_that_is_unlike_them(listed):
    ids = names("Oslo", "New York")
    for content in (b"depot\nOslo\nNew York\n", b"Depot,Staff\nOslo,4\nNew York,7\n"):
        assert listed(content, ids) == (["Oslo", "New York"], 0)
    with pytest.raises(InputError, match="all hold vertices"):
        listed(b"here,there\nOslo,New York\n", ids)


def test_an_assumed_header_is_reported(tmp_path):
    (path := tmp_path / "depots.csv").write_text("Depot,Region\nOslo,North\nRome,South\n")
    graph, notes = SimpleNamespace(ids=names("Oslo", "Rome")), []
    assert ends.in_file("source", path, graph, False, notes.append).tolist() == [0, 1]
    assert notes == [f"took 'Depot, Region' for the header of {path}"]


def test_ids_may_be_another_librarys_array():
    class Tensor:
        """Like PyTorch's on the host: it offers DLPack, and yields no Python integers."""

        held = np.array([3, 1])
        shape, __dlpack__, __dlpack_device__ = held.shape, held.__dlpack__, held.__dlpack_device__

    found = ends.in_python("source", Tensor(), None, Labels(NUMBERS), False, pytest.fail)
    assert found.tolist() == [2, 0]


def test_unknown_vertices_are_refused_or_counted(listed):
    for content, ids, line, known in [
        (b"id\n1\n\n9\nx\n2\n", NUMBERS, 4, [1, 2]),
        (b"Rom\nOslo\n#rust\n", names("Oslo", "Rome"), 1, ["Oslo"]),
    ]:
        with pytest.raises(InputError, match=f"line {line}: .*--skip-unknown"):
            listed(content, ids)
        assert listed(content, ids, skip_unknown=True) == (known, 2)
    assert listed(b"id\n\n", skip_unknown=True) == ([], 0)
    assert listed(b"8\n9\n", skip_unknown=True) == ([], 2)


@pytest.mark.parametrize(
    ("label", "vertex"),
    [("2", 1), ("2.0", 1), ("3e+00", 2), ("2.5", None), ("nan", None), ("1e999999", None)],
)
def test_a_source_may_be_spelt_as_a_real(label, vertex):
    assert NUMBERS.find(label) == vertex
