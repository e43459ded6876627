"""PyArrow, the compiled scanner, and reading in many blocks, change nothing but the speed."""

import random

import numpy as np
import pytest

from eegraph_tune.formats.tables.table import Columns
from eegraph_tune.formats.text import arrow_csv, scanner
from eegraph_tune.formats.text.rows import Layout
from formats.samples import FILES, expected
from formats.soundness import fast_outcomes, outcome

ODD_FIELDS = [
    *(
        "0",
        "00",
        "07",
        "-0",
        "-5",
        "+5",
        "1.0",
        "1.05",
        "1e2",
        "1.",
        ".5",
        "1,5",
        "1,234",
        "1e",
        "-",
        "",
    ),
    *("nan", "1e999", "1e-400", "0.1234567890123456789", "9007199254740993", "1d2", "x", "é"),
    *("#", "% x", '"3"', '"3', '"a""b"', '"a,b"', "1 1", "1\t1", "\u00a0", "\x0b", "\0", "3\r"),
    *map(str, (10**7, 10**8, 10**18, 2**63, -(2**63), -(2**63) - 1, 2**64 - 1, 2**64, 10**20)),
]


@pytest.fixture
def scanned(tmp_path):
    def scanned(content, **options):
        (tmp_path / "g").write_bytes(content.encode() if isinstance(content, str) else content)
        by_arrow, compiled = fast_outcomes(tmp_path / "g", **options)
        assert by_arrow == compiled, content
        return compiled

    return scanned


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ";"])
@pytest.mark.parametrize(("width", "columns"), [(2, None), (3, None), (4, "3,2")])
@pytest.mark.parametrize("format", ["edges:plain", "edges:names"])
def test_an_odd_field_means_the_same_to_every_reader(
    tmp_path, scanned, delimiter, width, columns, format
):
    rng = random.Random(width)
    for odd in ODD_FIELDS[" \t,;".index(delimiter) % 2 :: 2]:
        rows = [[str(rng.randrange(1, 50)) for _ in range(width)] for _ in range(6)]
        place = rng.randrange(width + 1)
        rows[4][place : place + 1] = [odd]
        content = "".join(delimiter.join(row) + rng.choice(["\n", "\r\n"]) for row in rows)
        options = {"columns": columns, "format": format}
        assert scanned(content, **options) == outcome(tmp_path / "g", **options), content


@pytest.mark.parametrize("case", [case for case in FILES if FILES[case][1].isascii()])
def test_every_text_format_in_small_blocks(scanned, case):
    _, content, weighted, first = FILES[case]
    assert scanned(content) == expected(weighted, first)


@pytest.mark.parametrize("reader", [scanner, arrow_csv])
def test_plain_lines_are_all_taken_and_reals_are_rounded_correctly(reader):
    rng = np.random.default_rng(0)
    ids = rng.integers(2**64, size=(2, 3000), dtype="u8") >> rng.integers(64, size=3000, dtype="u8")
    reals = (rng.normal(size=3000) * 10.0 ** rng.integers(-40, 12, 3000)).tolist()
    spelt = [f"{real:.{n % 20}{'efg'[n % 3]}}" for n, real in enumerate(reals)]
    lines = zip(*ids.tolist(), spelt, strict=True)
    block = "".join(f" {u}\t{v}  {w}\r\n" for u, v, w in lines).encode()
    *ends, weights = reader.cells(block, Layout(width=3), Columns(0, 1, 2))
    assert [column.tolist() for column in ends] == ids.tolist()
    assert weights.tolist() == [float(word) for word in spelt]


def test_pyarrow_takes_quoted_names():
    block = b'"Doe, J.","say ""hi"""\r\n"two\nlines", x\r\n'
    found = arrow_csv.cells(block, Layout(","), Columns(named=True))
    assert [each.tolist() for each in found] == [["Doe, J.", "two\nlines"], ['say "hi"', "x"]]


def test_the_first_fault_is_reported_with_its_line(scanned):
    lines = [f"{n} {n + 1}" for n in range(1, 500)]
    lines[300], lines[450] = "7 x", "8"
    assert "line 301: the id 'x'" in scanned("\n".join(lines))
    head = "%%MatrixMarket matrix coordinate pattern general\n200 200 499\n"
    assert "line 202: vertex '201' is outside" in scanned(head + "\n".join(lines[:200]))


def test_a_quoted_line_break_survives_the_cut_between_blocks(scanned):
    content = "u,v,note\n" + "".join(f'{n},{n + 1},"a\n8,9,b\nc"\n' for n in range(40))
    assert scanned(content) == [(n, n + 1) for n in range(40)]


def test_huge_integer_weights_meet_other_weights_in_other_blocks(scanned):
    start = f"1 2 {2**53 + 1}\n" + "\n" * 60 + "2 3 1\n"
    assert scanned(start) == [(1, 2, 2**53 + 1), (2, 3, 1)]
    assert scanned(start + "3 4 0.5\n") == [(1, 2, 2.0**53), (2, 3, 1), (3, 4, 0.5)]


def test_hashed_ids_over_many_blocks(scanned):
    rng = random.Random(1)
    pool = [rng.getrandbits(rng.choice([8, 40, 64])) for _ in range(80)]
    edges = {(rng.choice(pool), rng.choice(pool)) for _ in range(200)}
    assert scanned("".join(f"{u} {v}\n" for u, v in edges)) == sorted(edges)


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_names_over_many_blocks(scanned, delimiter):
    rng = random.Random(2)
    pool = ["".join(rng.choices("ab/é北\u2019", k=rng.randint(1, 5))) + "x" for _ in range(150)]
    edges = {("n" + rng.choice(pool), rng.choice(pool)) for _ in range(300)} | {("from", "ax")}
    rows = [("from", "to"), *edges, ("from", "to"), ("\u3000nax", "ax\u00a0")]
    content = "".join(delimiter.join(row) + "\n" for row in rows)
    assert scanned(content, columns="from,to") == sorted(edges | {("nax", "ax")})


def test_a_tab_before_a_quoted_name(tmp_path, scanned):
    assert scanned('a;b\nb;c\nc;\t"q"\n') == outcome(tmp_path / "g")
