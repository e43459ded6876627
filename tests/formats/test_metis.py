import re

import networkx as nx
import pytest

from cli.invoking import invoke
from formats.samples import arcs


@pytest.mark.parametrize(
    "network",
    [
        nx.path_graph(3),
        nx.star_graph(9),
        nx.complete_graph(6),
        nx.gnm_random_graph(80, 300, seed=1),
        nx.union(nx.empty_graph(1), nx.lollipop_graph(range(1, 7), range(7, 12))),
    ],
)
def test_counting_from_zero_is_refused_with_a_flag_that_works(load, refusal, network):
    rows = [(len(network), network.size()), *(network[vertex] for vertex in sorted(network))]
    content = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    message = refusal(content)
    assert "METIS counts vertices from 1" in message
    graph = load(content, format=message.partition("--format ")[2]).graph
    assert (graph.vertices, arcs(graph)) == (len(network), sorted(network.to_directed().edges))


def test_a_table_that_could_be_metis_from_zero_stays_a_table(load):
    assert load("3 3\n1 2\n0 2\n0 1\n").format == "edges"


@pytest.mark.parametrize(
    ("lines", "flags", "words"),
    [
        ("1 2 0\n2 3 4", ["--undirected"], "from 1 to 2,147,483,647"),
        (f"1 2 {2**31}\n2 3 4", ["--undirected"], "from 1 to 2,147,483,647"),
        ("1 2 5\n1 2 6\n2 3 4", ["--undirected"], "none parallel"),
        ("1 1 3\n2 2 3", ["--undirected", "--drop-loops"], "no edges"),
    ],
)
def test_what_metis_rejects_is_not_written(tmp_path, capsys, lines, flags, words):
    (table := tmp_path / "g.txt").write_text(f"source target weight\n{lines}\n")
    ended = invoke(capsys, "convert", table, tmp_path / "g.graph", *flags)
    assert (ended.status, words in ended.err, list(tmp_path.iterdir())) == (2, True, [table])


@pytest.mark.parametrize(
    ("lines", "given"),
    [
        ("1 2 5\n2 1 6\n2 3 4\n3 3 1", []),
        ("1 2 5\n1 2 6\n2 3 4", ["--undirected"]),
    ],
)
def test_the_flags_that_the_writer_advises_work(tmp_path, capsys, lines, given):
    (table := tmp_path / "g.txt").write_text(f"source target weight\n{lines}\n")
    command = ["convert", table, tmp_path / "g.graph", *given]
    advised = re.search(r"pass ((?:--[a-z-]+ ?|min)+)", invoke(capsys, *command).err)[1]
    assert invoke(capsys, *command, *advised.split()).status == 0
    written = [line.split() for line in (tmp_path / "g.graph").read_text().splitlines()]
    assert written[0][:2] == ["3", "2"]
    assert written[1:] == [["2", "5"], ["1", "5", "3", "4"], ["2", "4"]]
