"""What is written reads back, here and elsewhere; what a format cannot hold is reported."""

import resource
import signal
from dataclasses import replace

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io

from eegraph_tune import formats
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.formats.registry import FORMATS
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.ids import VertexIds
from formats import samples
from formats.samples import WEIGHTS, arcs, example, expected, labels, seeded

WRITERS = [each for each in FORMATS if each.write]
KEEP_IDS = ["g.bin", "g.txt", "g.csv", "g.gexf", "g.tsv.gz", "g.csv.bz2", "g.bin.xz"]


def numbered(graph):
    return arcs(replace(graph, ids=VertexIds(graph.vertices)))


@st.composite
def graphs(draw, simple):
    """Graphs with isolated vertices, and unless `simple` with arcs, loops and parallel edges."""
    vertices = draw(st.integers(2, 12))
    ends = st.integers(0, vertices - 1)
    edge = st.tuples(ends, ends, st.integers(1, 10**6)).filter(lambda e: not simple or e[0] != e[1])
    pair = (lambda edge: frozenset(edge[:2])) if simple else None
    edges = draw(st.lists(edge, min_size=1, max_size=30, unique_by=pair))
    sources, targets, weights = np.array(edges).T
    directed = not simple and draw(st.booleans())
    weights = weights if draw(st.booleans()) else None
    return from_edges(sources, targets, weights, VertexIds(vertices), directed).graph


@pytest.mark.parametrize("format", WRITERS, ids=lambda format: format.name)
@seeded
@given(data=st.data())
def test_round_trip(tmp_path_factory, format, data):
    graph = data.draw(graphs(simple=format.name == "metis"))
    path = tmp_path_factory.mktemp("trip") / "g.bel"
    formats.save(graph, path, format.name)
    loaded = formats.load(path)
    assert loaded.format == format.name
    if format.name == "edges":
        assert (arcs(loaded.graph), loaded.graph.directed) == (arcs(graph), graph.directed)
        return
    if format.name == "dimacs" and graph.weights is None:
        graph = replace(graph, weights=np.ones(graph.edges, np.uint8))
    assert (loaded.graph.vertices, numbered(loaded.graph)) == (graph.vertices, arcs(graph))
    assert graph.directed or not loaded.graph.directed or format.name == "dimacs"


@pytest.mark.parametrize("name", KEEP_IDS)
@seeded
@given(
    ids=st.one_of(
        st.sets(st.integers(0, 2**64 - 1), min_size=6, max_size=6),
        st.sets(
            st.from_regex('[a0-9#%"é]([a1 ,;\t\n"<&|]?[a0-9"北])?', fullmatch=True),
            min_size=6,
            max_size=6,
        ),
    ),
    weights=st.lists(st.floats(-1e30, 1e30), min_size=7, max_size=7),
    directed=st.booleans(),
)
def test_ids_and_real_weights_survive(tmp_path_factory, name, ids, weights, directed):
    named = isinstance(min(ids), str)
    listed = np.array(sorted(ids), np.dtypes.StringDType() if named else np.uint64)
    graph = example(VertexIds(6, listed=listed), np.array(weights), directed)
    path = tmp_path_factory.mktemp("trip") / name
    mixed = named and ".csv" in name and sum(map(str.isdigit, ids)) >= 3
    assert ["edges:names" in note for note in formats.save(graph, path)] == [True] * mixed
    again = formats.load(path, formats.ReadOptions(format="edges:names" if mixed else None)).graph
    assert list(map(str, labels(again))) == list(map(str, labels(graph))) or not again.ids.named
    assert {(str(u), str(v), w) for u, v, w in arcs(again)} == {
        (str(u), str(v), w) for u, v, w in arcs(graph)
    }
    assert again.directed == directed


def test_binary_layouts_byte_for_byte(tmp_path):
    wanted = {"g.bcsr": samples.subway(False), "g.bwcsr": samples.subway(True)}
    for name, content in (wanted | {"g.galois": samples.galois()}).items():
        formats.save(example(), tmp_path / name)
        assert (tmp_path / name).read_bytes() == content
    formats.save(example(), tmp_path / "g.bel")
    assert np.fromfile(tmp_path / "g.bel.col", "<u8").tolist() == [7, 0, *samples.OFFSETS]
    assert np.fromfile(tmp_path / "g.bel.dst", "<u8").tolist() == [7, 0, *samples.TARGETS]
    assert np.fromfile(tmp_path / "g.bel.val", "<u4").tolist() == [7, 0, 0, 0, *WEIGHTS]


@pytest.mark.parametrize("directed", [True, False])
def test_scipy_and_networkx_read_our_files(tmp_path, directed):
    graph = example(weights=WEIGHTS / 4, directed=directed)
    for name in ("g.mtx", "g.gexf", "g.txt"):
        formats.save(graph, tmp_path / name)
    matrix = io.mmread(tmp_path / "g.mtx", spmatrix=False)
    assert sorted(zip(matrix.row, matrix.col, matrix.data, strict=True)) == arcs(graph)
    kind = networkx.MultiDiGraph if directed else networkx.MultiGraph
    for theirs in (
        networkx.read_gexf(tmp_path / "g.gexf", node_type=int),
        networkx.read_weighted_edgelist(tmp_path / "g.txt", nodetype=int, create_using=kind),
    ):
        assert sorted(theirs.to_directed().edges(data="weight")) == arcs(graph)


@pytest.mark.parametrize(
    ("graph", "name", "words"),
    [
        (example(VertexIds(6, 10)), "g.mtx", "10 became 1"),
        (example(VertexIds(6, 1)), "g.bwcsr", "1 became 0"),
        (example(), "g.bcsr", "cannot hold the weights"),
        (example(weights=None), "g.bwcsr", "each arc is given 1"),
        (example(weights=WEIGHTS / 3), "g.bel", "rounded to 32-bit"),
        (example(weights=WEIGHTS / 3), "g.galois", "64-bit reals"),
        (example(directed=False), "g.gr", "written as two"),
        (example(directed=False), "g.el", "written as two"),
        (example(VertexIds(8)), "g.txt", "2 vertices without any edge"),
    ],
)
def test_losses_are_reported(tmp_path, graph, name, words):
    assert any(words in note for note in formats.save(graph, tmp_path / name))


@pytest.mark.parametrize(
    ("graph", "name", "words"),
    [
        (example(), "g.graph", "--undirected"),
        (example(weights=WEIGHTS / 2), "g.bwcsr", "integer weights"),
        (example(weights=-WEIGHTS), "g.bel", "integer weights"),
        (example(), "g.docx", "--to"),
        (example(), "absent/g.bin", "does not exist"),
    ],
)
def test_refusals_leave_nothing(tmp_path, graph, name, words):
    with pytest.raises(InputError, match=words):
        formats.save(graph, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_never_over_the_input(tmp_path):
    formats.save(example(), tmp_path / "g.bel")
    (tmp_path / "link.txt").symlink_to(tmp_path / "g.bel.dst")
    for name, given_as in (("link.txt", "g.bel.dst"), ("g.bel", "g.bel.dst")):
        with pytest.raises(InputError, match="is the input"):
            formats.save(example(directed=False), tmp_path / name, inputs=[tmp_path / given_as])
    assert arcs(formats.load(tmp_path / "g.bel").graph) == expected()


def test_weights_of_an_earlier_emogi_graph_are_not_inherited(tmp_path):
    formats.save(example(), tmp_path / "g.bel")
    with pytest.raises(InputError, match=r"g\.bel\.val"):
        formats.save(example(weights=None), tmp_path / "g.bel")


@pytest.mark.parametrize("name", [f"g{each.suffixes[0]}" for each in WRITERS] + ["g.txt.gz"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    ends = np.random.default_rng(0).integers(10, size=(3, 2000))
    graph = from_edges(ends[0], ends[1] + 10, ends[2], VertexIds(20), False).graph
    (tmp_path / name).write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(TuneError, match="cannot write"):
            formats.save(graph, tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize(
    ("edges", "name", "numbers"),
    [
        ("0 1 7\n1 2 8\n1 2 9\n2 0 9\n", "g.el", "0 1 1 2 2 0"),
        ("0 1 7\n1 2 8\n2 0 9\n", "g.wel", "0 1 7 1 2 8 2 0 9"),
        ("0 1\n1 2\n2 0\n", "g.wel", "0 1 1 1 2 1 2 0 1"),
    ],
)
def test_el_has_two_numbers_an_edge_and_wel_three(load, tmp_path, edges, name, numbers):
    formats.save(load(edges).graph, tmp_path / name)
    assert (tmp_path / name).read_text().split() == numbers.split()


@pytest.mark.parametrize("name", ["g.gexf", "g.bin"])
@pytest.mark.parametrize("content", ["1 2\n1 2\n3 3\n", "1 2 5\n1 2 5\n2 1 5\n3 4 0.1\n"])
@pytest.mark.parametrize("duplicates", [None, "keep"])
@pytest.mark.parametrize("directed", [True, False])
def test_what_loses_nothing(load, tmp_path, name, content, duplicates, directed):
    graph = load(content, format="edges:names", duplicates=duplicates, directed=directed).graph
    assert formats.save(graph, tmp_path / name) == ()
    again = formats.load(tmp_path / name).graph
    assert (fingerprint(again), again.multigraph) == (fingerprint(graph), graph.multigraph)


def test_a_weighted_list_reads_back_though_its_first_weights_are_like_ids(tmp_path):
    sources, rng = np.arange(400) // 10, np.random.default_rng(0)
    targets, weights = rng.integers(100, 5000, 400), rng.integers(1, 60, 400)
    graph = from_edges(sources, targets, weights, VertexIds(5000), True).graph
    formats.save(graph, tmp_path / "g.txt")
    assert arcs(formats.load(tmp_path / "g.txt").graph) == arcs(graph)


def test_an_undirected_el_reads_back_with_both_arcs(tmp_path):
    formats.save(graph := example(weights=None, directed=False), tmp_path / "g.el")
    assert arcs(formats.load(tmp_path / "g.el").graph) == arcs(graph)
