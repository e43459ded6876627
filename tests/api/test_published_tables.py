"""The tables in the shared `inputs` and `tables`, as files, data frames and Parquet."""

import math
import re

import pandas as pd
import pytest

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune import InputError
from formats.samples import arcs

RING = [(1, 2), (2, 3), (3, 4), (4, 1)]
READ_BY_PANDAS = {
    "dates-first.csv": {"sep": "|", "parse_dates": [0, 1]},
    "flights.dat": {"header": None},
    "roads.tntp": {"sep": "\t", "skiprows": 4},
    "id-spaces.csv": {"sep": "|"},
    "hash-header.tsv": {"sep": "\t"},
}


@pytest.fixture(params=["file", "frame", "parquet"])
def table(request, shared, tmp_path):
    def table(name):
        if request.param == "file":
            return shared / "inputs" / name
        frame = pd.read_csv(shared / "inputs" / name, **READ_BY_PANDAS.get(name, {}))
        if request.param == "frame":
            return frame
        frame.rename(columns=str).to_parquet(tmp_path / "table.parquet")
        return tmp_path / "table.parquet"

    return table


def read(data, **options):
    loaded = eegraph_tune.load(data, **options)
    return loaded.vertices, [arc[:2] for arc in arcs(loaded._given.graph)], "\n".join(loaded.notes)


def run(data, algorithm, **options):
    return eegraph_tune.run(data, algorithm, backend="cpu", **options).to_dict()


@pytest.mark.parametrize(
    ("name", "vertices", "edges"),
    [
        ("from-to-stop.csv", 3, [(1, 2), (2, 3)]),
        ("dates-first.csv", 4, [(11, 12), (12, 13), (13, 14)]),
        (
            "comment-names.csv",
            4,
            [
                ("# of jobs", "GDP"),
                ("% change", "GDP"),
                ("GDP", "Inflation"),
                ("Inflation", "% change"),
            ],
        ),
    ],
)
def test_tables_that_settle_their_ends(table, name, vertices, edges):
    assert read(table(name))[:2] == (vertices, edges)


def test_flights(table):
    with pytest.raises(InputError, match="columns='3,5'"):
        read(table("flights.dat"))
    ring = [("AAA", "BBB"), ("BBB", "CCC"), ("CCC", "DDD"), ("DDD", "AAA")]
    assert read(table("flights.dat"), columns="3,5")[:2] == (4, ring)


def test_roads(table):
    distances = run(table("roads.tntp"), "sssp", source=1, columns="init_node,term_node,length")
    assert distances == {1: 0, 2: 5, 3: 11, 4: 13}


def test_id_spaces(table):
    components = run(table("id-spaces.csv"), "cc")
    assert (len(components), len(set(components.values()))) == (6, 3)


def test_ratings(table):
    vertices, edges, _ = read(table("ratings.csv"), bipartite=True)
    assert (vertices, len(edges), any(u == v for u, v in edges)) == (6, 4, False)
    with pytest.raises(InputError, match="bipartite=True"):
        read(table("ratings.csv"))


def test_r_missing(table):
    with pytest.raises(InputError, match=r"skip.missing"):
        read(table("r-missing.csv"))
    components = run(table("r-missing.csv"), "cc", skip_missing=True)
    assert len(components) == 4 and components["cedar"] != components["elm"]


def test_payments(table):
    for rule in (None, "sum", "keep"):
        assert run(table("payments.csv"), "spmv", duplicates=rule)["a"] == 120


def test_gremlin_edges(table):
    hops = run(table("gremlin-edges.csv"), "bfs", source=9)
    assert hops == {9: 0, 1: 1, 2: 2, 3: 3, 4: 4}


def test_parallel_rank(table):
    for options, ranks in [
        ({}, [0.486, 0.257, 0.257]),
        ({"columns": "source,target"}, [0.486, 0.257, 0.257]),
        ({"duplicates": "keep"}, [0.486, 0.360, 0.153]),
        ({"duplicates": "keep", "columns": "source,target"}, [0.486, 0.360, 0.153]),
    ]:
        found = run(table("parallel-rank.csv"), "pr", tolerance=1e-6, **options)
        assert list(found.values()) == pytest.approx(ranks, abs=1e-3)


def test_gap_in_extra(table):
    assert run(table("gap-in-extra.csv"), "bfs", source=1) == {1: 0, 2: 1, 3: 2}
    with pytest.raises(InputError, match="column 'age'"):
        run(table("gap-in-extra.csv"), "sssp", source=1)
    with pytest.raises(InputError, match="column 'age'"):
        eegraph_tune.recommend(table("gap-in-extra.csv"), algorithms=["bfs", "sssp"], backend="cpu")


@pytest.mark.parametrize("amounts", [("$1,250.50", "$3.00"), ("12 km", "3 km"), ("5%", "10%")])
def test_amounts_with_a_unit_are_never_taken_for_no_weights(amounts, tmp_path):
    frame = pd.DataFrame({"payer": ["a", "b"], "payee": ["b", "c"], "amount": amounts})
    frame.to_csv(tmp_path / "paid.csv", index=False)
    for data in (frame, tmp_path / "paid.csv"):
        assert run(data, "bfs", source="a") == {"a": 0, "b": 1, "c": 2}
        with pytest.raises(InputError, match=r"column 'amount'.*payer,payee"):
            run(data, "sssp", source="a")
    assert run(frame.assign(km=[2, 3]), "sssp", source="a")["c"] == 5
    assert run(frame.assign(amount=["low", "high"]), "sssp", source="a")["c"] == 2


def test_hash_header(table):
    _, edges, notes = read(table("hash-header.tsv"))
    assert edges == [("GENEA", "GENEB"), ("GENEB", "GENEC")]
    assert "combined_score" in notes and "more" in notes and "repeat" not in notes


def test_pandas_unnamed(shared):
    with pytest.raises(InputError, match="format='edges:header'"):
        read(path := shared / "inputs/pandas-unnamed.csv")
    assert read(path, format="edges:header")[:2] == read(pd.read_csv(path))[:2]
    assert read(pd.read_csv(path))[:2] == (3, [(10, 20), (20, 30)])


def test_counts_line(shared):
    vertices, edges, notes = read(shared / "inputs/counts-line.csv")
    assert (vertices, edges, "line 1" in notes) == (4, RING, True)


def test_zero_based_metis(shared, capsys):
    status, _, message = invoke(capsys, "info", path := shared / "inputs/zero-based.graph")
    assert status == 2 and "METIS counts vertices from 1" in message
    advised = re.search(r"--format\s+(\S+)", message)[1]
    assert read(path, format=advised)[:2] == (3, [(0, 1), (1, 0), (1, 2), (2, 1)])


def test_graphml(shared):
    assert read(shared / "inputs/three.graphml")[:2] == (3, [(0, 1), (1, 0), (1, 2), (2, 1)])


def test_parts(shared, tmp_path):
    for part in (shared / "inputs/parts").glob("*.csv"):
        pd.read_csv(part).to_parquet(tmp_path / f"{part.stem}.parquet")
    assert read(shared / "inputs/parts")[:2] == read(tmp_path)[:2] == (4, RING)


@pytest.mark.parametrize(
    ("name", "vertices", "edges"),
    [
        ("cables.csv", 6, [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5)]),
        ("paths.csv", 4, [(1, 2), (2, 3), (3, 2), (3, 4), (4, 1), (4, 3)]),
        ("mutual.gexf", 3, [("a", "b"), ("b", "c"), ("c", "b")]),
        ("basket.csv", 8, [(9001, 3), (9001, 7), (9002, 3), (9003, 2), (9003, 5), (9004, 7)]),
        ("binds.tsv", 4, 5),
        ("stops.csv", 4, 6),
        ("pals.adjlist", 6, 6),
        ("stars.dat", 6, 4),
        ("tiny.tntp", 3, 3),
        ("chunks", 4, 4),
    ],
)
def test_ordinary_tables_are_read(shared, name, vertices, edges):
    count, found, _ = read(shared / "tables" / name)
    assert (count, len(found) if isinstance(edges, int) else found) == (vertices, edges)


@pytest.mark.parametrize(
    ("name", "words", "options", "size"),
    [
        ("ledger.csv", "2 'account'.*with `columns`$", {"columns": "2,3"}, (4, 5)),
        ("tramos.csv", "format='edges:header'", {"format": "edges:header"}, (4, 4)),
        ("staff.csv", "format='edges:header'", {"format": "edges:header"}, (3, 2)),
        ("films.csv", "bipartite=True.*bipartite=False", {"bipartite": True}, (4, 2)),
        ("attendance.csv", "matrix", None, None),
    ],
)
def test_open_tables_are_asked_about(shared, name, words, options, size):
    with pytest.raises(InputError, match=words):
        read(shared / "tables" / name)
    if options:
        vertices, edges, _ = read(shared / "tables" / name, **options)
        assert (vertices, len(edges)) == size


@pytest.mark.parametrize(
    ("name", "distances"),
    [
        ("roads.tntp", {1: 0, 2: 2, 3: 5, 4: 6}),
        ("couples.csv", {"Ada": 0, "Bram": 1, "Cleo": 2, "Dov": 3, "Eli": 4, "Fay": 1}),
        ("minutes.csv", {1: 0, 2: 4, 3: 9}),
        ("web.json", {"a": 0, "b": 2, "c": 7, "d": math.inf}),
        ("rivers-gbk.csv", {"东村": 0, "西村": 3, "南山": 7, "北河": 12}),
    ],
)
def test_the_right_column_is_the_weight(shared, name, distances):
    assert run(shared / "tables" / name, "sssp", source=next(iter(distances))) == distances


def test_the_headers_of_public_tables(shared, tmp_path):
    for line in (shared / "tables/HEADERS.tsv").read_text().splitlines()[1:]:
        head, source, target = line.split("\t")
        mark = next(mark for mark in ";|," if mark in head)
        names = [name.strip(' "') for name in head.split(mark)]
        ends = {source: [11, 12, 11], target: [21, 22, 23]}
        for other in ("x{}", "{}", "7{}"):
            rows = [
                [str(ends[c][n]) if c in ends else other.format(n + 2) for c in names]
                for n in range(3)
            ]
            (path := tmp_path / "t").write_text("\n".join([head, *map(mark.join, rows)]))
            assert read(path)[1] == [(11, 21), (11, 23), (12, 22)], (head, other)
