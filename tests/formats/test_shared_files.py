"""The public files load with the counts in their indexes, and agree with other readers."""

import csv

import networkx
import numpy as np
import pytest
from scipy import io

from eegraph_tune import formats
from eegraph_tune.errors import InputError
from formats.samples import arcs

FOLDERS = [
    *("dimacs", "ecl", "galois", "gap", "konect", "ligra"),
    *("matrixmarket", "metis", "rutherford-boeing", "snap"),
]


def index(folder):
    with (folder / "INDEX.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def check(path, row):
    about = row.get("check", "")
    reasons = {"not square": "x" in row["vertices"], "complex": "complex" in about}
    reasons["elemental"] = "ELEMENTAL" in about
    if any(reasons.values()):
        with pytest.raises(InputError, match=next(r for r, holds in reasons.items() if holds)):
            formats.load(path)
        return
    loaded = formats.load(path)
    graph, lines = loaded.graph, int(row["edge_lines"])
    assert graph.vertices == int(row["vertices"]), path
    assert (graph.weights is not None) == (row["weighted"] == "yes"), path
    if "array" in about or "skew" in about:
        assert f"{graph.edges} entries after expansion" in about, path
    elif graph.directed or "arcs" in row["directed"]:
        assert graph.edges + loaded.repeats == lines, path
    else:
        assert (graph.edges + loaded.loops) // 2 + loaded.repeats == lines, path
    unstated = "skew" in about or row.get("format", "").startswith("edge list")
    if row["directed"] in ("yes", "no") and not unstated:
        assert graph.directed == (row["directed"] == "yes"), path


@pytest.mark.parametrize("folder", FOLDERS)
def test_samples_of_each_format(shared, folder):
    rows = index(shared / "formats")
    assert {row["file"].split("/")[0] for row in rows} == set(FOLDERS)
    for row in rows:
        if row["file"].startswith(folder + "/"):
            check(shared / "formats" / row["file"], row)


def test_real_graphs(shared):
    rows = index(shared / "graphs")
    assert len(rows) >= 14
    for row in rows:
        check(shared / "graphs" / row["file"], row)


@pytest.mark.parametrize(
    ("one", "other", "shift"),
    [
        ("galois/rome99.gr", "dimacs/rome99.gr", 1),
        ("gap/4.el", "matrixmarket/gap-4.mtx", 1),
        ("gap/4.wel", "dimacs/gap-4.gr", 1),
        ("gap/4.sg", "metis/gap-4.graph", 1),
        ("matrixmarket/karate.mtx", "metis/karate.graph", 0),
        ("matrixmarket/west0067.mtx", "rutherford-boeing/west0067.rua", 0),
        ("rutherford-boeing/bcsstk01.rb", "rutherford-boeing/bcsstk01.rsa", 0),
        ("rutherford-boeing/west0479.rb", "rutherford-boeing/west0479.rua", 0),
    ],
)
def test_one_graph_in_two_formats(shared, one, other, shift):
    first, second = (formats.load(shared / "formats" / name).graph for name in (one, other))
    assert [(u + shift, v + shift, *w) for u, v, *w in arcs(first)] == arcs(second)
    assert first.directed == second.directed


@pytest.mark.parametrize(
    "name",
    [
        *(f"matrixmarket/{name}.mtx" for name in ("LFAT5", "Hamrle1", "Ragusa16", "eye3_array")),
        "matrixmarket/matrix_coordinate_real_skew-symmetric.mtx",
        "rutherford-boeing/west0479.rua",
    ],
)
def test_matrices_agree_with_scipy(shared, name):
    path = shared / "formats" / name
    theirs = (io.mmread if name.endswith("mtx") else io.hb_read)(path, spmatrix=False)
    theirs = theirs if isinstance(theirs, np.ndarray) else theirs.toarray()
    ours = np.zeros_like(theirs)
    for row, column, value in arcs(formats.load(path).graph):
        ours[row - 1, column - 1] = value
    assert np.array_equal(ours, theirs)


def test_snap_agrees_with_networkx(shared):
    path = shared / "graphs" / "wiki-Vote.txt.gz"
    theirs = networkx.read_edgelist(path, nodetype=int, create_using=networkx.DiGraph)
    assert arcs(formats.load(path).graph) == sorted(theirs.edges)


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_graphalytics_by_any_of_its_files(shared, kind):
    stem = shared / "graphalytics" / "example" / f"example-{kind}"
    listed = arcs(formats.load(f"{stem}-input").graph)
    for suffix in (".e", ".v", ".properties"):
        loaded = formats.load(f"{stem}{suffix}")
        assert (loaded.format, loaded.graph.directed) == ("graphalytics", kind == "directed")
        assert [arc[:2] for arc in arcs(loaded.graph)] == listed
