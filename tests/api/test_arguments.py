"""No argument is ignored, and a remark on what was computed is a warning."""

import math
import warnings

import networkx as nx
import pytest

from cli.invoking import invoke
from eegraph_tune import InputError, TuneWarning, load, prepare, recommend, run
from emulator import EmulatedDevice, as_cuda_backend

ARCS = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("d", "b")]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load(ARCS).save("g.csv")
    return lambda line: invoke(
        capsys, "run", "g.csv", "--output", "-", "--algorithm", *line.split()
    )


def ranks(jumps):
    return pytest.approx(nx.pagerank(nx.DiGraph(ARCS), 0.85, jumps, 500, 1e-10), abs=1e-4)


@pytest.mark.parametrize("own", [None, {"b": 1}])
@pytest.mark.parametrize("way", ["cpu", "residual", "tune", "emulated"])
def test_a_source_or_vector_personalises_that_query_alone(monkeypatch, way, own):
    options = {"backend": "cpu", "tune": way == "tune", "personalize": own}
    options["config"] = "async-dd" if way == "residual" else None
    if way == "emulated":
        as_cuda_backend(monkeypatch, EmulatedDevice())
        options["backend"] = "cuda"
    with prepare(ARCS, "pr", **options) as graph:
        for _ in range(2):
            assert (graph.query("d").source, graph.query("d").to_dict()) == ("d", ranks({"d": 1}))
            assert graph.query(vector=[3, 0, 1, 0]).to_dict() == ranks({"a": 3, "c": 1})
            assert graph.query().to_dict() == ranks(own)


def test_a_single_run_is_personalised_too(command):
    assert run(ARCS, "pr", source="d", verify=True).to_dict() == ranks({"d": 1})
    assert run(ARCS, "pr", vector={"a": 1}, verify=True).to_dict() == ranks({"a": 1})
    rows = (row.split(",") for row in command("pr --source d").out.split()[1:])
    assert {vertex.strip('"'): float(rank) for vertex, rank in rows} == ranks({"d": 1})


def test_a_profile_tuned_with_jumps_takes_them_from_each_query():
    profile = recommend(ARCS, algorithms="pr", personalize={"a": 1}, instant=True, backend="cpu")
    with prepare(ARCS, "pr", profile=profile) as graph:
        assert graph.query("d").to_dict() == ranks({"d": 1})


@pytest.mark.parametrize(
    ("algorithm", "keywords", "flags"),
    [
        ("cc", {"source": "a"}, "--source a"),
        ("bfs", {"vector": {"a": 1}}, "--vector g.csv"),
        ("bc", {"weighted": True}, "--weighted"),
        ("sssp", {"weighted": False}, "--unweighted"),
        ("pr", {"top": 3}, "--top 3"),
        ("pr", {"sources": ["a", "b"]}, "--source a --source b"),
        ("pr", {"source": "a", "vector": {"a": 1}}, "--source a --vector g.csv"),
        ("pr", {"source": "a", "personalize": {"a": 1}}, "--source a --personalize g.csv"),
        ("ppr", {"personalize": {"a": 1}}, "--personalize g.csv"),
        ("spmv", {"targets": ["a"]}, "--targets g.csv"),
    ],
)
def test_an_argument_that_would_be_ignored_is_refused(command, algorithm, keywords, flags):
    with pytest.raises(InputError):
        run(ARCS, algorithm, **keywords)
    assert command(f"{algorithm} {flags}")[:2] == (2, "")


def test_a_prepared_graph_refuses_them_too():
    with prepare(ARCS, "cc", reverse=False, weighted=False) as graph:
        for keywords in ({"source": "a"}, {"vector": [1] * 4}, {"cutoff": 1}):
            with pytest.raises(InputError, match="takes no"):
                graph.query(**keywords)


@pytest.mark.parametrize("kind", [{}, {"summary": True}, {"nearest": True, "predecessors": True}])
def test_no_sources_give_an_empty_table_of_the_usual_columns(kind):
    with prepare(ARCS, "bfs") as graph:
        usual = graph.query_many(["a"], **kind)
        for found in (
            graph.query_many([], **kind),
            graph.query_many(["z"], skip_unknown=True, **kind),
            run(ARCS, "bfs", sources=[], verify=True, **kind),
        ):
            assert (found.to_arrow().schema, len(found.to_pandas())) == (usual.to_arrow().schema, 0)


def test_a_skipped_source_or_no_targets_give_no_rows(command):
    skipped = run(ARCS, "bfs", source="z", skip_unknown=True)
    assert skipped.to_pandas().to_dict("list") == {"vertex": [], "value": []}
    assert (skipped.source, skipped.value_of("a")) == (None, math.inf)
    assert run(ARCS, "bfs", source="a", targets=[]).to_pandas().empty
    summary = run(ARCS, "bfs", sources=["a", "b"], targets=[], summary=True).to_pandas()
    assert summary["reached"].tolist() == [0, 0]
    assert command("bfs --source z --skip-unknown")[:2] == (0, "vertex,value\n")
    assert command("bfs --source y --source z --skip-unknown")[:2] == (0, "source,vertex,value\n")


def test_skip_unknown_covers_vectors():
    jumps = {"d": 1, "z": 5}
    with pytest.raises(InputError, match="'z' is not a vertex"):
        run(ARCS, "pr", personalize=jumps)
    with pytest.warns(TuneWarning, match="skipped 1 id"):
        assert run(ARCS, "pr", personalize=jumps, skip_unknown=True).to_dict() == ranks({"d": 1})
    assert run(ARCS, "spmv", vector=jumps, skip_unknown=True).value_of("c") == 1
    with prepare(ARCS, "pr", skip_unknown=True) as graph:
        assert graph.query(vector=jumps).to_dict() == ranks({"d": 1})
    profile = recommend(ARCS, algorithms="pr", personalize=jumps, skip_unknown=True, instant=True)
    assert profile.to_dict()["workload"]["parameters"] == {"personalize": 1}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_an_edge_whose_weight_is_none_is_absent(kind):
    roads = kind(
        [(0, 1, {"weight": None}), (0, 2, {"weight": 5}), (2, 1), (2, 3, {"weight": None})]
    )
    expected = nx.single_source_dijkstra_path_length(roads, 0) | {3: math.inf}
    assert run(roads, "sssp", source=0).to_dict() == expected
    assert run(roads, "sssp", source=0, weight=None).value_of(3) == 2


def test_a_cutoff_and_a_total_past_what_a_float_holds_are_exact(capsys, tmp_path):
    weight = 2**53 + 1
    with prepare([(0, 1, weight)], "sssp") as graph:
        reached = [graph.query(0, cutoff=weight - less).value_of(1) for less in (0, 1)]
    assert reached == [weight, math.inf]
    (file := tmp_path / "g.el").write_text(f"0 1 {weight}\n")
    flags = f"--algorithm sssp --source 0 --cutoff {weight} --summary --output -"
    assert invoke(capsys, "run", file, *flags.split()).out.split()[1] == f"0,2,{weight},{weight}"
    star = [(0, leaf, 2**62 + 1) for leaf in range(1, 10)]
    widths = run(star, "sswp", sources=[0, 1], summary=True)
    totals = widths.to_pandas()["total"].tolist(), widths.to_arrow()["total"].to_pylist()
    assert totals == ([9 * (2**62 + 1), 0],) * 2


def test_remarks_on_the_answer_are_warnings_at_the_callers_line_and_come_once():
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        loaded = load(nx.Graph([(0, 1, {"weight": 2}), (1, 2)]))
        with prepare(loaded, "pr", backend="cpu") as graph:
            notes = graph.query().notes
    assert [str(one.message) for one in heard] == list(notes)
    assert [(one.category, one.filename) for one in heard] == [(TuneWarning, __file__)] * 2


@pytest.mark.filterwarnings("error")
def test_a_job_that_assumes_nothing_warns_of_nothing():
    assert run(ARCS, "ppr", source="a", backend="cpu").notes == ()
    profile = recommend(ARCS[:2], algorithms="bfs", instant=True, backend="cpu")
    assert "another graph" in run(ARCS, "bfs", source="a", profile=profile).notes[0]


def test_files_may_list_no_source_or_skipped_jumps(command, tmp_path):
    for text in ("", "id\n", "id\nz\n"):
        (tmp_path / "s.csv").write_text(text)
        assert command("bfs --sources s.csv --skip-unknown")[:2] == (0, "source,vertex,value\n")
    (jumps := tmp_path / "j.csv").write_text("vertex,value\nd,1\nz,5\n")
    assert run(ARCS, "pr", personalize=jumps, skip_unknown=True).to_dict() == ranks({"d": 1})


def test_a_total_past_64_bits_is_written_whole(capsys, tmp_path):
    load([(0, leaf, 2**62 + 1) for leaf in range(1, 10)]).save(file := tmp_path / "star.bin")
    out = invoke(capsys, "run", file, "--algorithm=sswp", "--summary", "--output=-").out
    assert out.split()[1].split(",")[2] == str(9 * (2**62 + 1))
