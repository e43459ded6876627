"""The tables in the shared `inputs` folder, each as a file, a data frame and Parquet."""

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
        ("pandas-unnamed.csv", 3, [(10, 20), (20, 30)]),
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
    assert "bipartite=True" in read(table("ratings.csv"))[2]


def test_r_missing(table):
    with pytest.raises(InputError, match=r"skip.missing"):
        read(table("r-missing.csv"))
    components = run(table("r-missing.csv"), "cc", skip_missing=True)
    assert len(components) == 4 and components["cedar"] != components["elm"]


def test_payments(table):
    for rule in ("sum", "keep"):
        assert run(table("payments.csv"), "spmv", duplicates=rule)["a"] == 120
    assert "merged 1 repeated edge" in read(table("payments.csv"))[2]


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
