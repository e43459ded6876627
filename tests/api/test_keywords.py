"""Help, progress and messages, as a Python caller meets them."""

import inspect
import pydoc

import pytest

import eegraph_tune
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.keywords import in_keywords

EDGES = [(1, 2, 5), (2, 3, 1), (3, 1, 2)]


@pytest.mark.parametrize("name", ["run", "prepare", "recommend"])
def test_help_lists_every_keyword_and_no_flag(name):
    function = getattr(eegraph_tune, name)
    text = pydoc.render_doc(function, renderer=pydoc.plaintext)
    assert all(f"  {option.name}" in text for option in KEYWORDS)
    assert "--" not in text
    assert "progress" in inspect.signature(function).parameters


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("the graph's weights; --weighted follows", "the graph's weights; weighted=True follows"),
        ("pass --directed or --undirected", "pass directed=True or directed=False"),
        ("pass --format edges:names to keep", "pass format='edges:names' to keep"),
        ("and --format names another", "and `format` names another"),
        ("pass --columns 2,3.", "pass columns='2,3'."),
        ("pass --columns 'a b,c'; or", "pass columns='a b,c'; or"),
        ("--pivots 100 makes it exact", "pivots=100 makes it exact"),
        ("--random-weights SEED draws some", "random_weights=SEED draws some"),
        ("with --undirected --drop-loops", "with directed=False drop_loops=True"),
        ("with --undirected --skip-lines 2", "with directed=False skip_lines=2"),
        ("use --backend cpu, or", "use backend='cpu', or"),
        *((same, same) for same in ("`convert --directed`", "the id ' --top' is", "a/--top.csv")),
    ],
)
def test_flags_become_keywords(flags, keywords):
    assert in_keywords(flags) == keywords


def test_notes_and_errors_speak_of_keywords():
    assert any("weighted=True" in note for note in eegraph_tune.run(EDGES, "pr").notes)
    with pytest.raises(eegraph_tune.InputError, match="give validate=True or validate_all=True"):
        eegraph_tune.recommend(EDGES, validate=True, validate_all=True)
    with eegraph_tune.prepare(EDGES, "bfs") as graph, pytest.raises(eegraph_tune.InputError) as bad:
        graph.query(1, max_depth=-1)
    assert str(bad.value) == "`max_depth` must be 0 or more"


def test_progress_counts_the_sources():
    seen = []
    with eegraph_tune.prepare(EDGES, "bfs") as graph:
        graph.query_many([1, 2, 3], progress=lambda *step: seen.append(step))
    assert (seen[0], seen[-1]) == (("Searching", 0, 3), ("Searching", 3, 3))
    with pytest.raises(eegraph_tune.InputError, match="progress must be"):
        eegraph_tune.load(EDGES, progress="yes")


def test_progress_is_drawn_only_when_asked(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    eegraph_tune.run(EDGES, "cc")
    assert not capsys.readouterr().err
    eegraph_tune.run(EDGES, "cc", progress=True)
    assert "Running" in capsys.readouterr().err


def test_pagerank_is_another_name_for_pr():
    assert eegraph_tune.run(EDGES, "PageRank").algorithm == "pr"
    asked = {"algorithms": "pagerank", "queries": {"pagerank": 2}, "instant": True}
    assert list(eegraph_tune.recommend(EDGES, **asked).choices) == ["pr"]
