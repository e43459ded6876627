"""Files as other programs save them load as the graph that was saved, or say why not."""

import decimal
import io

import networkx
import numpy as np
import pytest
from scipy import sparse

from eegraph_tune import formats
from formats.samples import arcs, parquet, zipped

NUMBERS = [(7 * n % 11 + 1, 3 * n % 13 + 1, n + 0.5) for n in range(12)]
NAMES = [(f"p{u}", f"p{v}", w) for u, v, w in NUMBERS]
PAIRS = [edge[:2] for edge in NUMBERS]


def lines(template, edges, head=""):
    return head + "".join(template.format(*edge, row=n) + "\n" for n, edge in enumerate(edges))


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("edges", [NUMBERS, NAMES, PAIRS], ids=["numbers", "names", "pairs"])
@pytest.mark.parametrize("names", [["source", "target", "weight"], "abc", "012"])
def test_a_pandas_frame_with_its_index(load, edges, names):
    names = names[: len(edges[0])]
    head, row = ",".join(["", *names]) + "\n", ",{}" * len(names)
    whole, filtered = lines("{row}" + row, edges, head), lines("1{row}0" + row, edges, head)
    saved = [whole, filtered, whole.replace(",", " "), filtered.replace(",", "\t")]
    saved.append(lines("{row},{row}" + row, edges, ",Unnamed: 0" + head))
    table = dict(zip(names, zip(*edges, strict=True), strict=True))
    saved.append(parquet(**table, __index_level_0__=range(len(edges))))
    for content in saved:
        assert arcs(load(content).graph) == sorted(edges), content


@pytest.mark.parametrize(
    ("template", "edges", "head"),
    [
        ('"{row}0" {} {}', PAIRS, '"X1" "X2"\n'),  # R, after rows were left out
        ('"{row}","{}","{}",{}', NAMES, '"a","b","km"\n'),
        ("{row}\t{}\t{}", PAIRS, "from\tto\n"),
        ("{},{},{}", NAMES, "0,1,2\n"),
        ("{},{}", [edge[:2] for edge in NAMES], "a.name,b.name\n"),
        ("{},{}", [edge[:2] for edge in NAMES], "Character1,Character2\n"),
        ("{},{}", [edge[:2] for edge in NAMES], "V1,V2\n"),
        ("{},1999,{},KNOWS", PAIRS, ":START_ID,since:int,:END_ID,:TYPE\n"),
        ("{0},{2},{1},3", NUMBERS, ":START_ID,weight:float,:END_ID,rank:int\n"),
        ("{row},{},{}", PAIRS, "id,buyer_id,seller_id\n"),
        ("2020-01-01,{},{}", PAIRS, "date,caller,callee\n"),
        ("0xab,{},{},{}", NAMES, "hash,from_address,to_address,value\n"),
        ("{},{}", [("aldi", "target"), ("target", "lidl")], "source,target\n"),
        ("{},{}", [("source", "a"), ("source", "target"), ("a", "target")], "source,target\n"),
        ("{},{},x|y;z", [edge[:2] for edge in NAMES], "source,target,tags\n"),
        ("{} {}", [("a", "b"), ("i", "j"), ("c", "d")], ""),
        ("{} {}", [("host1", "host2"), ("host3", "host4")], ""),
        ("{} {} {}", [(n, n + 1, 5) for n in range(1, 9)], "My chain\n"),
    ],
)
def test_headers(load, template, edges, head):
    assert arcs(load(lines(template, edges, head)).graph) == sorted(edges)


def test_a_first_row_is_an_edge_if_its_name_occurs_again_anywhere(load, refusal):
    content = "ann,bo\n" + "cy,dov\n" * 30_000
    assert "may be an edge or a header" in refusal(content + "ann,bo\nanne,cy\n")
    assert load(content + "dov,ann\n").graph.vertices == 4


def test_counts_above_edges_that_are_listed_both_ways(load):
    edges = list(networkx.complete_graph(5).to_directed().edges)
    assert arcs(load(lines("{} {}", edges, "5 10\n")).graph) == sorted(edges)


MATRIX = networkx.to_numpy_array(networkx.cycle_graph(5))
PLAIN = [(n % 7, n) for n in range(450)]
REFUSED = [
    (",a,b,c,d\nx,0,1,0,1\ny,0,0,1,0\nz,1,0,0,0\n", "adjacency matrix"),
    ("1;2;1.234\n2;3;950\n", "line 1: the weight '1.234' may have decimals or thousands"),
    (lines("{row},{},{}00", PAIRS), "not clear which columns"),
    (written(lambda file: np.savetxt(file, MATRIX)), "adjacency matrix"),
    (written(lambda file: np.savetxt(file, np.array(PAIRS).T, "%d")), "another array"),
    (",a,b,c\na,0,1,1\nb,1,0,0\nc,0,1,0\nTotal,1,2,1\n", "adjacency matrix"),
    (lines("{},likes,{}", NAMES), "--columns 1,3"),
    (lines("{row},{},{}", NAMES), "--columns 2,3"),
    (lines("{} {};", PAIRS), "attached"),
    ("from,to\n1.23457E+11,5\n", "line 2: the id '1.23457E+11' was saved as a real"),
    (f"{2.0**60} 5\n", "may have lost digits"),
    ("payer,payee,sum\nann,bo,n/a\nbo,cy,5\ncy,ann,6\n", "line 2: the weight 'n/a'"),
    ("1;2\n1.000;2\n", "line 2: the point in the id"),
    ("1 2 {}\n2 3 {'weight': 5}\n", "from '1' to '2', the weight is missing"),
    (lines("{} {} {{}}", PLAIN) + "2 3 {'weight': 5}\n", "line 451"),
    (lines("{}\t{}\t1\tx", PLAIN) + "7\t8\t\tx\n", "line 451: the weight is missing"),
    (parquet(a=[2.0**60], b=[1]), "no integer that float64 holds exactly"),
    (parquet(a=[1], b=[[2, 3]]), "'b' holds list"),
    (parquet(a=["x"], b=[""]), "an id is missing"),
]


@pytest.mark.parametrize(("content", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_what_would_be_another_graph_is_refused(refusal, content, words):
    assert words in refusal(content)


@pytest.mark.parametrize(
    ("template", "last", "weight"),
    [("{}\t{}\t1", "9 8\t4", 4), ("{}\t{}\t1", "9 8 4", 4), ("{};{};1", "9;8;5,125", 5.125)],
)
def test_untidiness_after_the_surveyed_rows(load, template, last, weight):
    assert arcs(load(lines(template, PLAIN) + last).graph)[-1] == (9, 8, weight)


def test_networkx_adjacency_lists(load, refusal):
    graph = networkx.DiGraph((n, (n + step) % 9) for n in range(9) for step in (1, 3))
    content = written(lambda file: networkx.write_adjlist(graph, file))
    assert arcs(load(content).graph) == sorted(graph.edges)
    content = written(lambda file: networkx.write_multiline_adjlist(graph, file))
    assert "holds only ids" in refusal(content)


def test_adjacency_lists_of_names(load):
    graph = networkx.DiGraph((f"p{n}", f"p{step}") for n in range(9) for step in range(n % 4))
    content = "\n".join(networkx.generate_adjlist(graph))
    assert arcs(load(content).graph) == sorted(graph.edges)


def test_networkx_attributes_are_columns(load):
    content = "b a {'length': 4, 'name': 'x'}\n"
    assert arcs(load(content).graph) == [("b", "a", 4)]


def test_a_two_way_row_after_the_surveyed_ones(load):
    content = lines("{},{},Directed", PLAIN, "Source,Target,Type\n") + "900,8,Undirected\n"
    assert arcs(load(content).graph) == sorted([*PLAIN, (900, 8), (8, 900)])


def test_padded_names_are_reported_when_written(load, tmp_path):
    graph = load(parquet(a=[" x"], b=["x"])).graph
    assert "white space around" in formats.save(graph, tmp_path / "out.csv")[0]


def test_the_padding_of_a_block_matrix_is_no_edge(load):
    matrix = sparse.bsr_array(np.array([[0, 5], [0, 0]]), blocksize=(2, 2))
    assert arcs(load(written(lambda file: sparse.save_npz(file, matrix))).graph) == [(0, 1, 5)]


def test_parquet_decimals_are_exact(load):
    edge = (2**63 + 1, 2, 2**53 + 1)
    table = {name: [decimal.Decimal(n)] for name, n in zip("uvw", edge, strict=True)}
    assert arcs(load(parquet(**table)).graph) == [edge]


@pytest.mark.parametrize(
    "names",
    [("g.txt", "Thumbs.db", "README_g.txt"), ("git_edges.csv", "git_nodes.csv", "citing.txt")],
)
def test_archives_with_clutter(load, names):
    members = dict.fromkeys(names, b"1 2\n") | {names[0]: b"3 4\n"}
    assert arcs(load(zipped(members)).graph) == [(3, 4)]
