"""Whatever a format does to the ids, `{source}` is the same vertex in the file."""

import pytest

from eegraph_tune import formats
from eegraph_tune.engines.program.engine import write_input
from eegraph_tune.errors import InputError
from eegraph_tune.formats import registry

WRITABLE = [each.name for each in registry.FORMATS if each.write]


def star(folder, ids):
    """The third id is the hub, and is neither first nor last in order."""
    path = folder / "star.csv"
    path.write_text("source,target\n" + "".join(f'"{ids[2]}","{v}"\n' for v in ids if v != ids[2]))
    return formats.load(path, formats.ReadOptions(directed=False)).graph


@pytest.mark.parametrize("format", [*WRITABLE, "csv", "el", "bwcsr"])
@pytest.mark.parametrize("ids", [[0, 1, 2, 3, 4], [5, 17, 40, 90, 91], list("abcde")])
def test_the_source_is_the_same_vertex(tmp_path, format, ids):
    graph = star(tmp_path, ids)
    written = write_input(graph, [graph.max_degree_vertex], format, tmp_path / "graph", [])
    read = formats.load(written.path, formats.ReadOptions(format, directed=False)).graph
    assert [*written.sources.values()] == [str(read.ids.label(read.max_degree_vertex))]
    assert read.max_degree == 4


def test_a_name_is_kept_unless_it_looks_like_an_option(tmp_path):
    notes = []
    graph = star(tmp_path, ["-rf", "=1+1", "$(x); y", "<script>", "z"])
    hub, dashed = graph.ids.find("$(x); y"), graph.ids.find("-rf")
    assert write_input(graph, [hub], "csv", tmp_path / "a", notes).sources == {hub: "$(x); y"}
    assert not notes
    written = write_input(graph, [hub, dashed], "csv", tmp_path / "b", notes)
    assert [*written.sources.values()] == [str(hub), str(dashed)]
    assert formats.load(written.path).graph.ids.counts_from(0)
    assert "number the vertices from 0" in notes[-1]


def test_a_graph_that_the_format_cannot_hold_is_refused_without_our_own_path(tmp_path):
    (tmp_path / "arcs.txt").write_text("1 2\n2 3\n3 1\n")
    graph = formats.load(tmp_path / "arcs.txt").graph
    with pytest.raises(InputError, match=r"^cannot write the graph as metis: "):
        write_input(graph, [0], "metis", tmp_path / "graph", [])
