"""Inputs that once crashed a reader or were misread, found by fuzzing and random round trips."""

import numpy as np
import pyarrow as pa
import pytest

import eegraph_tune
from formats.samples import arcs
from formats.soundness import fast_outcomes, outcome


def words(*values):
    return np.array(values, "<u4").tobytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xef\xbb\xbf", "the file is empty"),
        (b"\xff\xfe", "the file is empty"),
        (b"%%MatrixMarke\n", "holds no edges"),
        (b"0 1 2 5\n1 3\n2 9223372036854775808\n3 4\n4\n5 4\n", "line 3: id 9223372036854775808"),
    ],
)
def test_refused(refusal, content, cause):
    assert cause in refusal(content)


def test_an_arrow_column_whose_name_is_no_text(refusal):
    table, sink = pa.table({"source": [1], "target": [2]}), pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write(table)
    assert "damaged" in refusal(sink.getvalue().to_pybytes().replace(b"source", b"s\x9burce"))


def test_two_subway_arcs_fit_gunrocks_size(load):
    assert arcs(load(words(4, 2, 0, 0, 0, 1, 3, 0)).graph) == [(2, 3), (3, 0)]


def test_one_subway_arc_fits_ecls_layout(load):
    content = words(4, 1, 0, 0, 0, 0, 1, 3)
    assert arcs(load(content, "g.bwcsr").graph) == [(3, 1, 3)]
    assert arcs(load(content, "g.egr").graph) == [(3, 3)]
    assert "--format subway" in load(content).notes[0]


def test_an_ecl_file_less_one_word_fits_subways_size(refusal):
    assert "cut short" in refusal(words(4, 2, 0, 1, 2, 2, 2, 1), "g.egr")


def test_ids_become_names_at_the_first_that_is_too_large(load):
    assert load(f"1 2\n2 3\n3 {2**64}\n4 x\n").graph.ids.named


def test_a_weight_with_a_space_is_not_a_line_of_counts(load):
    assert arcs(load("1;2;1 234\n2;3;5\n").graph) == [(1, 2, 1234), (2, 3, 5)]


def test_names_may_be_parted_by_tabs_here_and_spaces_there(load):
    assert load("a\tb\nb\tc\nc\ta\na  c\n").graph.edges == 4


@pytest.mark.parametrize(
    "content", ['a"t b\nb "5\n6\n', "2 04\n5 4\nrua 1\n5 2\n6 2\n", 'a b\nb " a"\n']
)
def test_every_reader_of_blocks_agrees(tmp_path, content):
    (path := tmp_path / "g").write_text(content)
    assert fast_outcomes(path, 1000) == fast_outcomes(path, 1) == (outcome(path),) * 2


@pytest.mark.parametrize("mark", [" ", ",", "\t", "::"])
def test_every_reader_of_blocks_skips_a_rule(tmp_path, mark):
    (path := tmp_path / "g").write_text("a b\nb c\n--- ---\nc a---\n".replace(" ", mark))
    expected = [("a", "b"), ("b", "c"), ("c", "a---")]
    assert (outcome(path), *fast_outcomes(path, 1000)) == (expected,) * 3


@pytest.mark.parametrize("name", ["g.txt", "g.csv", "g.tsv"])
def test_names_of_dashes_are_not_written_as_a_rule(tmp_path, name):
    eegraph_tune.load([("a", "b"), ("b", "a"), ("---", "-")]).save(tmp_path / name)
    assert outcome(tmp_path / name) == [("---", "-"), ("a", "b"), ("b", "a")]


def test_the_first_odd_id_decides_beside_a_row_that_lacks_an_end(load):
    graph = load("source,target\n01,2\n1,2\n2,3\nx,\n", skip_missing=True).graph
    assert (graph.vertices, arcs(graph)) == (5, [("01", "2"), ("1", "2"), ("2", "3")])


def test_a_name_that_is_no_text_is_refused_by_every_reader(tmp_path):
    (path := tmp_path / "g").write_bytes(
        b"\x96| \xa7ou=rce | ou=rce | rgtae\x82 |\x0292312---|\n| a | b |\n"
        b"| ge |`crgtae\x82 |\x0292312---|\n| a | b |\n| ge |`c |\n"
    )
    for message in (outcome(path), *fast_outcomes(path)):
        assert "is not valid text" in message


def test_a_stray_byte_in_the_header_stops_no_reader(tmp_path):
    (path := tmp_path / "g").write_bytes(b"from,to,n\x8e\na,b,c\nb,c,d\n")
    assert fast_outcomes(path, encoding="utf-8") == ([("a", "b"), ("b", "c")],) * 2
