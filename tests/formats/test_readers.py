"""Each format is told by its content and read as its layout says."""

import io

import networkx
import numpy as np
import pytest
from scipy import io as scipy_io

from formats import samples
from formats.samples import (
    FILES,
    OFFSETS,
    SOURCES,
    TARGETS,
    WEIGHTS,
    arcs,
    expected,
    labels,
    parquet,
    raw,
)


@pytest.mark.parametrize("case", FILES)
def test_told_by_content_or_by_name(load, case):
    format, content, weighted, first = FILES[case]
    for loaded in (load(content), load(content, format=format)):
        assert loaded.format == format
        assert arcs(loaded.graph) == expected(weighted, first)
        assert loaded.graph.directed


@pytest.mark.parametrize("case", FILES)
def test_options_work_on_every_format(load, case):
    _, content, _, first = FILES[case]
    graph = load(content, directed=False, drop_loops=True, weight_seed=3).graph
    reference = load(samples.text("{} {}", first), directed=False, weight_seed=3).graph
    assert arcs(graph) == arcs(reference)
    assert graph.edges == 12


@pytest.mark.parametrize("bits", [32, 64])
def test_raw_pairs(load, bits):
    content = raw(f"<u{bits // 8}", SOURCES, TARGETS)
    for format in ("pairs", f"pairs:{bits}"):
        assert arcs(load(content, format=format).graph) == expected(False)


@pytest.mark.parametrize(
    "content", [raw("<u4", SOURCES, TARGETS, 0 * SOURCES), raw("<i8", SOURCES, TARGETS)]
)
def test_graph500_is_undirected_unless_told_otherwise(load, content):
    loaded = load(content)
    assert (loaded.format, loaded.graph.directed, loaded.graph.edges) == ("graph500", False, 12)
    assert arcs(load(content, directed=True).graph) == expected(False)


def test_graph500_with_wide_ids_and_weights(load, tmp_path):
    (tmp_path / "kron.weights").write_bytes(raw("<f4", np.array([0.5])))
    content = np.array([1, 2, 3 | 4 << 16], "<u4").tobytes()
    graph = load(content, "kron", format="graph500", directed=True).graph
    assert arcs(graph) == [(1 + (3 << 32), 2 + (4 << 32), 0.5)]


@pytest.mark.parametrize("opened", [".col", ".dst", ".val"])
@pytest.mark.parametrize("kind", ["<u4", "<f4"])
def test_emogi_by_any_of_its_files(load, tmp_path, opened, kind):
    parts = {".col": ("<u8", OFFSETS), ".dst": ("<u8", TARGETS), ".val": (kind, WEIGHTS)}
    files = {s: raw("<u8", [len(v), 99]) + raw(dtype, v) for s, (dtype, v) in parts.items()}
    for suffix, content in files.items():
        (tmp_path / f"g.bel{suffix}").write_bytes(content)
    assert arcs(load(files[opened], f"g.bel{opened}").graph) == expected()


def test_emogi_keeps_repeats_whichever_file_is_named(load, tmp_path):
    (tmp_path / "g.bel.col").write_bytes(raw("<u8", [3, 0, 0, 2, 2]))
    graph = load(raw("<u8", [2, 0, 1, 1]), "g.bel.dst", duplicates="keep").graph
    assert arcs(graph) == [(0, 1), (0, 1)]


def test_a_guessed_weight_type_is_reported_and_can_be_overruled(load):
    content = samples.galois(weights=WEIGHTS + 10**9)
    assert "galois:integer" in load(content).notes[0]
    assert load(content, format="galois:integer").graph.weights.min() == 10**9 + 1


def test_arcs_in_pairs_are_undirected_unless_told_otherwise(load):
    both = "AdjacencyGraph\n2\n2\n0\n1\n1\n0\n"
    assert not load(both).graph.directed
    assert load(both, directed=True).graph.directed
    assert load("Weighted" + both + "5\n6\n").graph.directed


def test_directed_keeps_both_arcs_of_an_undirected_format(load):
    loaded = load("p tw 3 1\n1 2\n", directed=True)
    assert (loaded.graph.directed, arcs(loaded.graph)) == (True, [(1, 2), (2, 1)])
    assert labels(loaded.graph) == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "format", "count"),
    [
        ("3 3\n2 3\n1 3\n1 2\n", "metis", 6),  # a ring: every line is as wide as an edge
        ("4 6\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", "metis", 12),
        ("4 1\n2\n1\n", "metis", 2),  # an editor took the last two, blank, lines
        ("3 0\n\n\n\n", "metis", 0),
        ("3 0\n", "edges", 1),
        ("2 1\n1 2\n", "edges", 2),
        ("9 1\n2 3\n\n4 5\n", "edges", 3),
        ("c x\np edge 3 2\ne 1 2\ne 2 3\n", "dimacs", 4),
        ("p max 2 1\nn 1 s\nn 2 t\na 1 2 5\n", "dimacs", 1),
        ("p q\nq r\n", "edges", 2),
    ],
)
def test_lookalikes(load, content, format, count):
    loaded = load(content)
    assert (loaded.format, loaded.graph.edges) == (format, count)


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_dense_matrices_as_scipy_writes_them(load, symmetry):
    lower = np.tril(np.arange(16).reshape(4, 4) % 5, -1)
    matrix = lower + lower.T * {"general": 2, "symmetric": 1, "skew-symmetric": -1}[symmetry]
    file = io.BytesIO()
    scipy_io.mmwrite(file, matrix, symmetry=symmetry)
    wanted = [(i + 1, j + 1, matrix[i, j]) for i, j in zip(*matrix.nonzero(), strict=True)]
    assert arcs(load(file.getvalue()).graph) == wanted


def test_matrices_that_bend_their_header_lose_nothing(load):
    head = "%%MatrixMarket matrix coordinate "
    pattern = load(head + "pattern general\n2 2 1\n1 2 5\n")
    assert arcs(pattern.graph) == [(1, 2, 5)] and "pattern" in pattern.notes[0]
    integer = load(head + "integer general\n2 2 1\n1 2 1.9\n")
    assert arcs(integer.graph) == [(1, 2, 1.9)] and "integer" in integer.notes[0]
    both_ways = load(head + "pattern symmetric\n2 2 2\n1 2\n2 1\n")
    assert (both_ways.graph.edges, both_ways.repeats) == (2, 1)


def test_graphalytics_keeps_isolated_vertices_and_checks_its_lists(load, refusal, tmp_path):
    (tmp_path / "g.v").write_text("5\n10\n70\n")
    assert labels(load("5 70\n", "g.e").graph) == [5, 10, 70]
    assert "vertex 6 is not listed" in refusal("5 70\n5 6\n", "g.e")
    (tmp_path / "g.properties").write_text("graph.g.meta.edges = 2\n")
    assert "the properties say '2'" in refusal("5 70\n", "g.e")


def test_gexf_as_networkx_writes_it(load):
    theirs = networkx.DiGraph([("é", "<b>", {"weight": 2.5})])
    theirs.add_node("alone")
    graph = load("\n".join(networkx.generate_gexf(theirs))).graph
    assert (labels(graph), arcs(graph)) == (["<b>", "alone", "é"], [("é", "<b>", 2.5)])


def test_parquet(load):
    content = parquet(time=SOURCES, dst=TARGETS, src=SOURCES, weight=WEIGHTS)
    assert arcs(load(content).graph) == expected()
    assert arcs(load(content, columns="src,2").graph) == expected(False)
    assert arcs(load(parquet(a=["x", "007"], b=[7, 8])).graph) == [("007", "8"), ("x", "7")]
    huge = np.array([2**64 - 1, 2**64 - 2], np.uint64)
    assert labels(load(parquet(a=huge, b=huge[::-1].copy())).graph) == [2**64 - 2, 2**64 - 1]


def test_bad_parquet(refusal):
    assert "row 2, an id is missing ('b')" in refusal(parquet(a=[1, 2], b=[2, None]))
    assert "row 2, the weight nan" in refusal(parquet(a=[1, 1], b=[2, 3], w=[1, float("nan")]))
    assert "1.5 is no integer" in refusal(parquet(a=[1.5], b=[2.0]))
    assert "cut short" in refusal(parquet(a=[1], b=[2])[:-9])
