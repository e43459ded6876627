"""A bad file gets one message with the file, the place and the cause."""

import random
import struct

import numpy as np
import pytest
from scipy import sparse

from eegraph_tune import formats
from eegraph_tune.errors import InputError
from eegraph_tune.support import host
from formats import samples
from formats.samples import FILES, OFFSETS, TARGETS, WEIGHTS
from formats.soundness import outcome

MATRIX = "%%MatrixMarket matrix coordinate real general\n"
RUA = "Title\n3 1 1 1\nRUA 2 2 3 0\n(3I2) (3I2) (3I2)\n"


def changed(array, place, value):
    array = array.astype(type(value))
    array[place] = value
    return array


CASES = [
    ("", "the file is empty"),
    ("# only a comment\n\n", "holds no edges"),
    ("source,target\n", "a header and no edges"),
    ("this is not a graph\n", "the columns are 1 ('this'), 2 ('is')"),
    ("1 2\n2 3\n3\n", "line 3: '3' has 1 field, where 2 are expected"),
    ("1 2\n2 3\n3 4 5\n", "line 3: '3 4 5' has 3 fields"),
    ("1 2 5\n2 3 6\n3 4\n", "line 3: '3 4' has 2 fields"),
    ("1 2\n2 x\n3 4\n", "line 2: the id 'x' is not an integer"),
    ("1 x\n2 3\n3 4\n", "line 1: the id 'x'"),
    ("1 2\n2 3.5\n3 4\n", "line 2: the id '3.5'"),
    ("1 2\n#N/A 3\n3 4\n", "line 2: the id '#N/A'"),
    ("1 2 1\n2 3 nan\n", "line 2: the weight 'nan' is not a finite number"),
    ("1 2 1\n2 3 1e999\n", "line 2: the weight '1e999' is too large"),
    ("1 2 1\n2 3 abc\n", "line 2: the weight 'abc' is not a number"),
    ("1\t2\t1,234\n", "line 1: the weight '1,234' may have decimals or thousands"),
    ("u,v,w\n1,2,0,5\n3,4,1,5\n", "line 2: '1,2,0,5' has 4 fields"),
    ('u,v\n1,2\n"3,4\n', "line 3: a quote is opened and never closed"),
    ("source,target,remark\nann,bo,fixed width\0\n", "line 2: it holds a NUL byte"),
    ("1 2\n" * 20 + "3 \0\n", "line 21: it holds a NUL byte"),
    ("1 2\n" + "3" * 2**20 + " 4\n", "line 2: it is longer than the limit"),
    ("0,1,0\n1,0,1\n0,1,0\n", "this looks like an adjacency matrix"),
    ("1 -> 2\n2 -> 3\n", "not clear which columns"),
    ("(1, 2)\n(2, 3)\n", "brackets or colons"),
    ("# Nodes: 4 Edges: 3\n2 1\n3 2\n", "line 1: the file is cut short"),
    ("4 9\n1 2 5\n2 3 6\n", "line 1: '4 9' has 2 fields, where 3 are expected, and does not count"),
    (MATRIX + "3 3 2\n1 2 1\n", "line 2: the file is cut short"),
    (MATRIX + "3 3 1\n1 2 1\n2 3 1\n", "line 2: the file disagrees with its header"),
    (MATRIX + "3 3 1\n0 2 1\n", "line 3: vertex '0' is outside"),
    (MATRIX + "3 4 1\n1 2 1\n", "line 2: the matrix is not square"),
    (MATRIX + "3 3 1\n1 2 NaN\n", "line 3: the weight 'NaN'"),
    (MATRIX + "0 0 0\n", "no vertices"),
    (MATRIX + f"{2**31} {2**31} 0\n", "more than the limit"),
    (MATRIX + f"3 3 {10**18}\n1 2 1\n", "cut short"),
    (MATRIX, "expected the numbers of rows"),
    (MATRIX.replace("real", "quaternion"), "line 1: the %%MatrixMarket line has 'quaternion'"),
    ("p sp 3 2\na 1 2 5\n", "line 1: the file is cut short"),
    ("p sp 3 1\nb 1 2 5\n", "line 2: an edge line starts with 'a'"),
    ("p tw 3 1\n1 4\n", "line 2: vertex '4' is outside"),
    ("p tw 3\n1 2\n", "line 1: expected a line like"),
    ("p cnf 3 1\n1 2 0\n", "not a graph"),
    ("5 5\n2 3 4\n1\n1 4\n", "line 1: the METIS file is cut short"),
    ("4 3\n2 3 4\n1\n1\n1\n2 3\n", "line 6: the METIS header declares 4 vertices"),
    ("4 3\n2 3 4\n1 3\n\n1\n", "--directed or --undirected"),
    ("AdjacencyGraph\n3\n2\n0\n2\n1\n1\n2\n", "line 6: the offsets decrease"),
    ("AdjacencyGraph\n2\n2\n0\n1\n1\n2\n", "line 7: target 2 is not among 0 to 1"),
    ("AdjacencyGraph\n2\n99999999999\n0\n", "cut short"),
    (samples.subway(True, offsets=changed(OFFSETS, 2, 1)), "byte 16: the offsets decrease"),
    (samples.subway(True, targets=changed(TARGETS, 1, 6)), "byte 40: target 6 is out of range"),
    (samples.ecl(False, targets=changed(TARGETS, 0, -1)), "byte 36: target -1 is out of range"),
    (samples.gunrock(changed(WEIGHTS, 2, np.nan)), "byte 76: the weight nan"),
    (samples.gunrock(columns=7), "not square"),
    (samples.galois(3), "version 3"),
    (struct.pack("<4I", 2**31 - 1, 2**31, 0, 5), "cut short"),
    (samples.npz("csr", sparse.eye_array(2, 3)), "not square"),
    (samples.npz("csr", sparse.eye_array(2) * np.nan), "not a finite number"),
    (samples.npz("csr", sparse.eye_array(2) * 1j), "complex"),
    (samples.npz_that_claims(2**50), "not a sound SciPy sparse matrix"),
    (RUA + " 1 4 3\n 1 2 1\n 1 2 3\n", "line 5: the offsets decrease"),
    (RUA + " 1 2 3\n 1 2 1\n 1 2 3\n", "the last offset is not 4"),
    (RUA + " 1 3 4\n 1 3 1\n 1 2 3\n", "line 6: target 3 is not among 1 to 2"),
    (RUA + " 1 3 4\n 1 2 1 2\n 1 2 3\n", "declares 9 numbers, and 10 follow"),
    (random.Random(0).randbytes(999), "no known format"),
    ('<gexf><graph><edges>\n<edge source="1" target="2"/>', "line 2: an edge's source, '1'"),
    ('<!DOCTYPE g [<!ENTITY a "b">]><gexf/>', "entities"),
    ('{"type": "FeatureCollection"}', "JSON is read only as lists of 'nodes'"),
    ('{"nodes": [{"id": 1}],\n"links": [{"source": 1, "target": 2}]}', "'2', is not among"),
    ('{"nodes": [{"id": 1}],\n"links": [', "line 2: the JSON is damaged"),
    (",a,b\na,0,1\nb,1,x\n", "line 3: the weight 'x'"),
    ("<!DOCTYPE html>\n<title>404 Not</title>", "a web page"),
    ('<?xml version="1.0"?>\n<osm/>', "neither GraphML nor GEXF"),
    ("digraph G {\n1 -> 2\n}\n", "Graphviz"),
    ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
]


@pytest.mark.parametrize(("content", "words"), CASES, ids=[words for _, words in CASES])
def test_refusals(refusal, content, words):
    message = refusal(content, "mine.dat")
    assert words in message
    assert "mine.dat" in message
    assert len(message) < 500


@pytest.mark.parametrize("case", ["bwcsr", "weighted-egr", "gunrock", "galois-1", "wsg"])
def test_truncated_binary_files_are_called_so(refusal, case):
    content = FILES[case][1]
    for missing in (1, 8, 12, 16):
        message = refusal(content[:-missing])
        assert ", byte " in message
        assert "cut short" in message or "disagrees with its header" in message


def test_a_claim_beyond_this_machine_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(host, "available_memory", lambda: 10**9)
    assert "1 GB is available" in refusal("p tw 2000000000 1\n1 2\n")


def test_paths_and_options(tmp_path, refusal):
    with pytest.raises(InputError, match="absent: no such file"):
        formats.load(tmp_path / "absent")
    with pytest.raises(InputError, match="is a folder"):
        formats.load(tmp_path)
    assert "choose from graph.bin" in refusal("1 2\n", format="dot")
    assert "edges:names" in refusal("1 2\n", format="edges:odd")
    assert "--random-weights" in refusal("1 2\n", weight_seed=-1)


@pytest.mark.parametrize("case", FILES)
def test_damage_gives_a_sound_graph_or_a_refusal(tmp_path, case):
    content, rng = FILES[case][1], random.Random(case)
    outcomes = []
    for number in range(40):
        start = rng.randrange(len(content))
        patch = rng.choice([b"", b"\0", b"\xff", b"9", b"\n", b" ", b"-", rng.randbytes(2)])
        damaged = content[:start] + patch + content[start + rng.choice([0, 1, 1, 2, 999]) :]
        (path := tmp_path / f"damaged-{number}").write_bytes(damaged)
        outcomes.append(outcome(path))
    assert any(isinstance(result, str) for result in outcomes)
