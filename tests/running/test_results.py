import csv
import io
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.labels import Labels
from eegraph_tune.running import results, table_files


def printed(algorithm, ids, values):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as out:
        table = results.table_of(ALGORITHMS[algorithm], Labels(ids), values)
        table_files.write_table(Path("-"), table)
    return out.buffer.getvalue().decode()


def rows(values, ids=None, algorithm="sssp"):
    ids = VertexIds(len(values)) if ids is None else VertexIds(len(ids), listed=ids)
    header, *body = csv.reader(io.StringIO(printed(algorithm, ids, values), newline=""))
    assert header == ["vertex", "value"]
    return body


def spelled(values, dtype):
    return [value for _, value in rows(np.array(values, dtype))]


@given(st.lists(st.integers(0, 2**64 - 2), min_size=1))
def test_integers_are_exact(values):
    assert spelled(values, np.uint64) == list(map(str, values))


@pytest.mark.parametrize(("dtype", "top"), [("u4", 2**32 - 1), ("u8", 2**64 - 1), ("f8", np.inf)])
def test_infinity_is_inf(dtype, top):
    assert spelled([0, top, 120], dtype) == ["0", "inf", "120"]
    assert spelled([top], dtype) == ["inf"]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
@example([5e-324, 1e-310, 1e308, 0.9999999999999999, 999999999999999.9, 1e15, 1e-4, 1e22])
def test_reals_read_back_exactly(values):
    assert list(map(float, spelled(values, float))) == values


def test_reals_are_spelled_plainly():
    texts = [
        "0",
        "0.1",
        "2.5",
        "100",
        "0.00012",
        "1.5e-7",
        "123456.789",
        "1e+20",
        "12345678901",
        "-3.25",
    ]
    assert spelled(list(map(float, texts)), float) == texts


@pytest.mark.parametrize(
    "ids", [np.array([-(2**63), -5, 0]), np.array([7, 2**63, 2**64 - 1], np.uint64)]
)
def test_components_are_labelled_with_the_users_ids(ids):
    a, b, c = map(str, ids.tolist())
    assert rows(np.array([0, 0, 2], np.uint32), ids, "cc") == [[a, a], [b, a], [c, c]]


def test_names_stay_text():
    names = ["=1+1", "@x", "-2+3", 'say "hi", twice', "two\nlines", "Zoë"]
    safe = ["'=1+1", "'@x", "'-2+3", *names[3:]]
    ids, values = np.array(names, np.dtypes.StringDType()), np.arange(6, dtype=np.uint32)
    assert rows(values, ids, "cc") == [[name, name] for name in safe]
    assert rows(values, ids, "bfs") == [[name, str(at)] for at, name in enumerate(safe)]


def test_many_blocks_stay_in_order(monkeypatch):
    monkeypatch.setattr(table_files, "_ROWS", 7)
    assert rows(np.arange(500, dtype=np.uint32) * 3) == [[str(v), str(3 * v)] for v in range(500)]


def pair_rows(algorithm, values, ids=None):
    ids = VertexIds(len(values), 1) if ids is None else VertexIds(len(ids), listed=ids)
    header, *body = printed(algorithm, ids, values).splitlines()
    assert header == "vertex,other,value"
    return body


def test_overflowed_reals_and_whole_ones_of_sixteen_digits_are_spelled_as_they_are():
    texts = ["-inf", "nan", "inf", "-9007199254740991", "0.5"]
    assert spelled(list(map(float, texts)), float) == texts


def test_signed_weights_are_exact_and_never_infinite():
    forest = np.array([[1, 2, 2**63 - 1], [0, 0, 0], [0, 2, -(2**63)]])
    assert pair_rows("msf", forest) == [f"1,3,{-(2**63)}", f"2,3,{2**63 - 1}"]


def test_pairs_have_safe_names_and_infinity(monkeypatch):
    monkeypatch.setattr(table_files, "_ROWS", 3)
    ids = np.array(["=a", "b,c"], np.dtypes.StringDType())
    distances = np.array([[0, 5], [2**32 - 1, 0]], np.uint32)
    wanted = ["'=a,'=a,0", '\'=a,"b,c",5', '"b,c",\'=a,inf', '"b,c","b,c",0']
    assert pair_rows("apsp", distances, ids) == wanted


def test_a_result_with_no_pairs_is_its_header():
    assert pair_rows("friends", np.zeros((4, 10, 2), np.uint32)) == []
