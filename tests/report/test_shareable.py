"""What is made to be shared holds no folder, and no id that the user did not type."""

import json
from pathlib import Path

import pytest

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune.report.exports import export

RELEASED = Path(__file__).parents[1] / "released" / "version-2"


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path / "secret client").mkdir()
    rows = "".join(f"u{n}@example.com,u{n + 1}@example.com\n" for n in range(60))
    (made / "mail.csv").write_text(f"source,target\n{rows}")
    return made


def pin_of(folder, **options):
    graph = folder / "mail.csv"
    profile = eegraph_tune.recommend(graph, algorithms="bfs", backend="cpu", **options)
    return export(profile, "pin").decode()


def test_no_page_or_export_holds_them(capsys, folder):
    data = json.loads((RELEASED / "profile.json").read_text())
    data["graph"]["name"] = str(folder / "mail.csv")
    data["trials"][0] |= {"status": "wrong", "reason": "vertex u1@example.com has the value 3"}
    data["notes"] = [
        "sssp: async-dd gave a wrong answer: vertex u1@example.com has the value 3",
        f"{folder}/mail.csv: took 'u1@example.com' for a header",
        "and 40% pass through vertex u1@example.com, of degree 9",
        "/home/secret/models/cpu.npz is not a model",
    ]
    (saved := folder / "p.json").write_text(json.dumps(data))
    exports = (("export", "--format", kind) for kind in ("csv", "markdown", "t4", "pin"))
    for command in (("report",), ("compare", saved, "--format", "html"), *exports):
        status, out, err = invoke(capsys, *command, saved, "--output", "-")
        assert (status, "@example.com" in out, "secret" in out) == (0, False, False), err
    options = "--algorithm", "bfs", "--backend", "cpu", "--report", folder.parent / "c.html"
    assert invoke(capsys, "characterize", folder / "mail.csv", *options).status == 0
    page = options[-1].read_text()
    assert ("mail.csv" in page, "@example.com" in page, "secret" in page) == (True, False, False)


def test_a_pin_keeps_a_source_that_was_named(folder):
    assert "u7@example.com" in pin_of(folder, sources=["u7@example.com"], instant=True)


@pytest.mark.parametrize("options", [{"instant": True}, {"seed": 5, "configs": "async-dd"}])
def test_a_pin_finds_its_depth_again_with_no_ids(capsys, folder, options):
    (pin := folder / "pin.json").write_text(pin_of(folder, **options))
    assert "@example.com" not in pin.read_text()
    found = invoke(capsys, "check", folder / "mail.csv", "--profile", pin, "--instant", "--json")
    (depth,) = (one for one in json.loads(found.out)["traits"] if one["trait"] == "depth")
    assert depth["before"] == depth["now"]
