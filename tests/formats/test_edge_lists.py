"""Untidy edge lists give the same graph as clean ones, and doubtful ones say what they assumed."""

import io
import random

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats.samples import arcs, expected, labels, seeded, text

IDS = {
    "small": st.integers(0, 30),
    "signed": st.integers(-(2**63), 2**63 - 1),
    "hashes": st.integers(0, 2**64 - 1),
    "names": st.text("abéЖ北😀_-", min_size=1, max_size=4).map("n{}".format),
}
WEIGHTS = {
    "none": st.just(None),
    "integer": st.integers(-(2**63), 2**63 - 1),
    "real": st.integers(-(10**6), 10**6).map(lambda n: n / 16 + 0.03125),
}


@st.composite
def edge_lists(draw):
    ids = IDS[draw(st.sampled_from(list(IDS)))]
    weights = WEIGHTS[draw(st.sampled_from(list(WEIGHTS)))]
    edges = draw(st.lists(st.tuples(ids, ids, weights), min_size=4, max_size=12, unique=True))
    return [edge if edge[2] is not None else edge[:2] for edge in edges]


def untidy(edges, rng):
    def sometimes():
        return rng.random() < 0.3

    delimiter = rng.choice([" ", "\t", ",", ", ", ";", "|", "mixed"])
    quote = '"' * sometimes()
    comma = delimiter in (";", "\t") and sometimes()
    weighted = len(edges[0]) == 3
    extra = weighted and sometimes()

    def line(cells):
        gaps = [" ", "\t", "  ", " \t"] if delimiter == "mixed" else [delimiter]
        first, *others = (f"{quote}{cell}{quote}" for cell in cells)
        return first + "".join(rng.choice(gaps) + cell for cell in others) + " " * sometimes()

    lines = ["# exported, with care"] * sometimes()
    if sometimes():
        lines += ["Links of the year, as counted by the office", ""] * sometimes()
        lines.append(line(["Source", "Target", *["Weight"] * weighted, *["Label"] * extra]))
    for source, target, *weight in edges:
        spelt = [f"{w}.0" if isinstance(w, int) and sometimes() else str(w) for w in weight]
        spelt = [w.replace(".", ",") if comma else w for w in spelt]
        lines.append(line([source, target, *spelt, *["x"] * extra]))
        lines += [rng.choice(["", "  ", "% a remark", "# 1 2"])] * sometimes()
    ending = rng.choice(["\n", "\r\n", "\r"])
    content = ending.join(lines) + ending * sometimes()
    return content.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-32"]))


@settings(seeded, max_examples=300)
@given(edge_lists(), st.integers(0, 2**32))
def test_untidy_spellings_give_the_same_graph(load, edges, seed):
    content = untidy(edges, random.Random(seed))
    assert arcs(load(content, format="edges:plain").graph) == sorted(edges)


@pytest.mark.parametrize(
    "content",
    [
        text("{} {} {}", head="6 7\n"),
        text("{} {} {}", head="6 6 7\n"),
        text("{} {} {}", head="7\n"),
        text("{},{},{}", head="6,7\n"),
        text("{} {} {}", head="My little graph\n\nvon nach km\n"),
        text("{};{};{}", head="sep=;\nvon;nach;km\n"),
        text(",{},{},{},,", head=",Report,,,\n,,,,\n,from,to,cost,,\n"),
        text("{2},x,{1},{0}", head="weight,kind,dst,src\n"),
        text("{}\t{}\t{}", head="Source Node\tTarget Node\tEdge Weight\n"),
        text("{} {} {} 1700000000"),
        text("{} {} {} # why not"),
        text("{}\t{}\treply\t{}\t#one"),
        text("{}.0 {}.0 {}e0"),
        text("{} {} {{'weight': {}}}"),
        text('{},{},{},"two\n1,2,3 lines"', head="u,v,w,note\n"),
        b"a,b,c\n0,1,7\n0,2,9\n0,5,14\na,b,c\n1,3,300\n2,0,4\n3,4,6\n5,4,1\n\x1a",
        text("{} {} {}").decode().encode("utf-16-le"),
        text("{} {} {}").decode().encode("utf-16-be"),
        b"# a long preamble\n" * 20_000 + text("{} {} {}"),
    ],
    ids=lambda content: ascii(content[:30]),
)
def test_untidy_forms(load, content):
    assert arcs(load(content).graph) == expected()


def test_other_programs_output(load):
    file = io.BytesIO()
    np.savetxt(file, expected())
    assert arcs(load(file.getvalue()).graph) == expected()
    for data in (True, False):
        lines = networkx.generate_edgelist(networkx.DiGraph(expected(False)), data=data)
        assert arcs(load("\n".join(lines)).graph) == expected(False)
    assert arcs(load('"from" "to"\n"1" 5 6\n"2" 6 1e+05\n').graph) == [(5, 6), (6, 100_000)]
    assert arcs(load(",source,target\n0,5,6\n1,6,7\n").graph) == [(5, 6), (6, 7)]


@pytest.mark.parametrize("weight", [3, 2**53 + 1, -(2**63)])
def test_an_integer_weight_may_be_spelt_as_a_real(load, weight):
    plain, real = (load(f"1 2 {weight}{tail}\n2 3 1{tail}\n").graph for tail in ("", ".0"))
    assert arcs(plain) == arcs(real) == [(1, 2, weight), (2, 3, 1)]
    assert plain.weights.dtype == real.weights.dtype != np.float64


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("007 7\n7 8\n", ["007", "7", "8"]),
        (f"-1 {2**63}\n", ["-1", str(2**63)]),
        (f"1 {2**64}\n", ["1", str(2**64)]),
        ("NA null\nnan NA\n", ["NA", "nan", "null"]),
        ("1.10 1.1\n1.1 1.2\n", ["1.1", "1.10", "1.2"]),
        ("a b\nb 1\n", ["1", "a", "b"]),
        ("u v\nv w\n", ["u", "v", "w"]),
        ("# tags\n#rust #go\n#go #c\n", ["#c", "#go", "#rust"]),
        ("from,to\n#rust,#go\n", ["#go", "#rust"]),
        ("New York\tSão Paulo\nRome\tNew York\n", ["New York", "Rome", "São Paulo"]),
        ('"Doe, J.","say ""hi"""\nx,"Doe, J."\n', ["Doe, J.", 'say "hi"', "x"]),
        ("Zürich;Genève\nGenève;Köln\n".encode("cp1252"), ["Genève", "Köln", "Zürich"]),
    ],
)
def test_ids_stay_as_they_were_written(load, content, ids):
    assert labels(load(content).graph) == ids


@pytest.mark.parametrize(
    ("content", "weights"),
    [
        ("1;2;1.234,5\n2;3;1.234\n", [1234.5, 1234]),
        ("1;2;1,234\n2;3;5\n", [1.234, 5]),
        ("1;2;1.234\n2;3;0.5\n", [1.234, 0.5]),
        ('1,2,"1,234.5"\n2,3,"1,234"\n', [1234.5, 1234]),
        ("a b 0,5\nb c 1,5\n", [0.5, 1.5]),
        ("1;2;1 234\n2;3;\u22125\n", [1234, -5]),
    ],
)
def test_decimal_and_thousands_marks(load, content, weights):
    assert load(content).graph.weights.tolist() == weights


@pytest.mark.parametrize(
    ("content", "directed"),
    [
        ("# Undirected graph: x\n2 1\n", False),
        ("# Directed graph\n# its links are undirected\n2 1\n", True),
        ("# Unweighted, undirected\n2 1\n", False),
        ("% sym unweighted\n2 1\n", False),
        ("% asym unweighted\n2 1\n", True),
        ("Source,Target,Type\n2,1,Undirected\n", False),
        ("2 1\n", True),
    ],
)
def test_the_header_gives_the_direction_and_flags_overrule_it(load, content, directed):
    assert load(content).graph.directed == directed
    assert arcs(load(content, directed=True).graph) == [(2, 1)]
    assert arcs(load(content, directed=False).graph) == [(1, 2), (2, 1)]


def test_konect_columns_and_sides(load):
    assert load("% asym unweighted\n1 2 1 99\n").graph.weights is None
    assert arcs(load("% asym posweighted\n1 2 5\n2 3 6 99\n").graph) == [(1, 2, 5), (2, 3, 6)]
    assert labels(load("% bip unweighted\n1 1\n2 1\n").graph) == [1, 2, 3]


def test_columns(load, refusal):
    table = "when,payer,payee,sum\n9,ann,bo,5\n9,bo,cy,6\n"
    wanted = [("ann", "bo", 5), ("bo", "cy", 6)]
    for columns in ("payer,payee,sum", "2,3,4", " Payer, 3 ,SUM"):
        assert arcs(load(table, columns=columns).graph) == wanted
    assert "2 'payer' ('ann', 'bo'), 3 'payee'" in refusal(table, columns="payer,paye")
    assert "column '5'" in refusal(table, columns="1,5")
    assert "two or three different" in refusal(table, columns="2,2")
    assert "this is pace" in refusal("p tw 2 1\n1 2\n", columns="1,2")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("1 2\n2 3\n", "--undirected"),
        ("Survey\n2 1\n3 1\n", "title line"),
        ("2 1 5 1700000000\n", "ignored column 4"),
        ("src,dst,timestamp\n2,1,5\n", "ignored 'timestamp'"),
        ("3 4\n1 2\n2 3\n3 1\n1 3\n", "read as counts"),
        ("ann bo\nbo Ann\n", "separate vertices"),
        ("# Nodes: 9 Edges: 1\n2 1\n", "counts 9 vertices"),
    ],
)
def test_assumptions_are_reported(load, content, words):
    assert any(words in note for note in load(content).notes)


def test_a_first_line_that_may_be_counts_is_left_to_the_user(load, refusal):
    content = "4 3\n1 2\n2 3\n3 4\n"
    assert "line 1: '4 3' may be an edge or the counts" in refusal(content)
    assert load(content, format="edges:plain").graph.edges == 4
    assert load(content, format="edges:counted").graph.edges == 3


def test_summary(load):
    content = "1 2 5\n1 2 5\n1 2 6\n3 3 1\n"
    start = "edges: 3 vertices, "
    assert load(content).summary == (
        start + "4 arcs, directed, integer weights, 1 self-loop, 0 repeats merged; "
        "from column 1 to column 2, weighted by column 3"
    )
    assert load(content, directed=False, drop_loops=True, weight_seed=0).summary == (
        start + "2 arcs, undirected, random weights (seed 0), 1 self-loop dropped, 2 repeats merged"
        "; from column 1 to column 2"
    )


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["北京", "上海", "广州"]),
        ("cp1251", ["Москва", "Тверь", "Казань"]),
        ("cp1252", ["Genève", "Besançon", "Orléans"]),
        ("utf-16", ["Łódź", "東京", "Zoë"]),
    ],
)
def test_encodings_are_told_wherever_the_first_accent_is(load, encoding, names):
    rows = "{},{}\n{},{}\n".format(*names, names[0])
    for plain in ("", "x,y\n" * 40_000):
        graph = load(f"source,target\n{plain}{rows}".encode(encoding)).graph
        assert set(labels(graph)) - {"x", "y"} == set(names)


def test_an_encoding_can_be_given(load, refusal):
    content = "from,to\nKöln,Ulm\n".encode("cp850")
    assert labels(load(content, encoding="cp850").graph) == ["Köln", "Ulm"]
    assert "line 2: its bytes" in refusal(content, encoding="utf-8")
    assert "not 'kanji'" in refusal(content, encoding="kanji")


def test_an_accent_in_two_spellings_is_one_name(load):
    assert arcs(load("from,to\nZo\u00eb,a\na,Zoe\u0308\n").graph) == [("Zoë", "a"), ("a", "Zoë")]
