"""info, convert, generate and sample, as a user runs them."""

import json
import subprocess
import sys

import pytest

from eegraph_tune import formats
from eegraph_tune.cli import main
from eegraph_tune.formats.registry import FORMATS
from eegraph_tune.graph.generators import GENERATORS
from formats.samples import arcs, labels


@pytest.fixture
def tune(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("10 20 5\n10 30 6\n30 30 1\n10 20 5\n")

    def tune(line, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        output = capsys.readouterr()
        assert stopped.value.code == status, output.err
        return output

    return tune


def test_info(tune):
    output = tune("info in.txt --json --duplicates merge")
    wanted = {"vertices": 3, "edges": 3, "directed": True, "weighted": True, "format": "edges"}
    wanted |= {"max_degree_vertex": 10, "loops": 1, "repeats": 1}
    assert json.loads(output.out).items() >= wanted.items()
    assert "directed, integer weights, 1 self-loop, 1 repeat merged" in output.err
    assert ["max", "degree", "vertex", "10"] in map(str.split, tune("info in.txt").out.splitlines())


def test_convert_keeps_the_graph_and_its_history(tune):
    options = "--undirected --drop-loops --random-weights 1"
    assert tune(f"convert in.txt graph.bin {options}").out == ""
    direct = json.loads(tune(f"info in.txt --json {options}").out)
    stored = json.loads(tune("info graph.bin --json").out)
    for key in ("fingerprint", "edges", "directed", "weight_seed", "repeats", "features"):
        assert stored[key] == direct[key]
    assert (stored["format"], stored["edges"], stored["loops"]) == ("graph.bin", 4, 0)


def test_convert_reports_what_is_lost(tune):
    output = tune("convert in.txt out.dat --to mtx --columns 2,1")
    assert "10 became 1" in output.err
    assert arcs(formats.load("out.dat").graph) == [(2, 1), (3, 1), (3, 3)]


@pytest.mark.parametrize("kind", GENERATORS)
def test_generate_is_seeded(tune, tmp_path, kind):
    tune(f"generate {kind} --scale 7 --degree 4 --seed 1 a.bin --undirected --random-weights 2")
    tune(f"generate {kind} --scale 7 --degree 4 --seed 1 b.bin --undirected --random-weights 2")
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.bin").read_bytes()
    loaded = formats.load("a.bin")
    assert (loaded.graph.vertices, loaded.graph.directed, loaded.weight_seed) == (128, False, 2)


def test_sample_is_an_induced_subgraph_under_the_same_ids(tune):
    tune("generate urand --scale 8 full.mtx --random-weights 1")
    tune("sample full.mtx part.bin --sample-fraction 0.25 --source 256")
    full, part = formats.load("full.mtx").graph, formats.load("part.bin").graph
    chosen = set(labels(part))
    assert len(chosen) == 64 and 256 in chosen
    assert arcs(part) == [arc for arc in arcs(full) if chosen.issuperset(arc[:2])]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("info absent.txt", "absent.txt: no such file"),
        ("info in.txt --format dimacs", "in.txt, line 1"),
        ("convert in.txt ./in.txt", "is the input"),
        ("convert absent.txt out.doc", "cannot tell a format"),
        ("convert in.txt out.bin --to ligra", "can be written"),
        ("sample in.txt out.bin --source 11", "no vertex '11'"),
        ("sample in.txt out.bin --sample-fraction 2", "fraction"),
        ("generate cube --scale 3 out.bin", "cube"),
    ],
)
def test_mistakes_get_one_message_and_no_file(tune, tmp_path, line, words):
    output = tune(line, status=2)
    assert words in output.err.splitlines()[-1] and output.out == ""
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


def test_no_file_of_the_input_is_replaced(tune):
    tune("convert in.txt g.bel")
    assert "is the input" in tune("convert g.bel g.bel --undirected", status=2).err
    assert "is the input" in tune("sample g.bel.col g.bel.val --to csv", status=2).err


def test_text_that_looks_like_markup_is_printed_as_it_is(tune, tmp_path):
    (tmp_path / "[bold].txt").write_text("from,to,[/x]\n[red]a,b,5\n")
    output = tune("info [bold].txt")
    assert "[bold].txt" in output.err and "[/x]" in output.err and "[red]a" in output.out


def test_help_names_every_generator_and_writer(tune):
    text = tune("generate --help").out
    assert all(kind in text for kind in GENERATORS)
    assert all(each.suffixes[0] in text for each in FORMATS if each.write)


def test_a_pipeline_through_standard_input_and_output():
    command = [sys.executable, "-c", "from eegraph_tune.cli import main; main()", "convert"]
    done = subprocess.run(
        [*command, "-", "/dev/stdout", "--to", "csv"], input=b"2 1\n", capture_output=True
    )
    assert (done.returncode, done.stdout) == (0, b"source,target\n2,1\n")


def test_a_name_that_the_terminal_cannot_show_is_escaped(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-c", "from eegraph_tune.cli import main; main()", "info", "-"]
    assert b"'\\xe9'" in subprocess.check_output(command, input="é b\né c\n".encode())


def test_the_commands_import_nothing_heavy_until_they_run():
    code = "import sys, eegraph_tune.cli.commands; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
