import csv
import io
import json
import os
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from cli.invoking import invoke
from eegraph_tune import Profile
from eegraph_tune.report import exports
from eegraph_tune.report.exports import FORMATS
from eegraph_tune.support.text import printable
from measure.scripted_engine import DOWNLOAD_SECONDS, SETUP_SECONDS
from report.known import AWKWARD, BASELINE, KINDS, QUICK, SLOW, WRONG


def cost(query):
    return SETUP_SECONDS["device"] + 100 * (query + DOWNLOAD_SECONDS)


def export(data, format):
    return exports.export(Profile(data), format)


def table(profile):
    return list(csv.DictReader(io.StringIO(export(profile, "csv").decode(), newline="")))


def sourced(profile, folder, *names):
    (folder / "p.sh").write_bytes(export(profile, "shell"))
    words = " ".join(f'"$EEGRAPH_TUNE_{name}"' for name in names)
    script = f"set -eu; . ./p.sh; printf '%s\\0' {words}"
    done = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, check=True)
    assert [path.name for path in folder.iterdir()] == ["p.sh"]
    return os.fsdecode(done.stdout).split("\0")[:-1]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format", [name for name in FORMATS if name != "pin"])
def test_every_format_takes_every_kind_of_profile(made, kind, format):
    profile = made(kind)
    assert profile["recommendations"][0]["config"]["name"][:4].encode() in export(profile, format)


def test_csv_says_how_each_figure_was_obtained(made):
    rows = {(row["config"], row["on"], row["obtained"]): row for row in table(made("validated"))}
    best = rows[QUICK, "full", "measured"]
    assert (best["recommended"], best["energy_sensor"]) == ("true", "nvml-counter")
    assert float(best["seconds"]) == pytest.approx(cost(0.04))
    assert float(best["query_joules"]) == pytest.approx(200 * 0.04, rel=0.02)
    guess = rows[QUICK, "full", "predicted"]
    assert float(guess["seconds_low"]) < float(guess["seconds"]) < float(guess["seconds_high"])
    assert guess["energy_sensor"] == guess["status"] == ""
    assert cost(0.04) < float(rows[SLOW, "full", "bound"]["seconds"]) < cost(9)
    assert rows[SLOW, "full", "bound"]["joules"] == rows[WRONG, "full", ""]["seconds"] == ""


def test_markdown_has_the_thesis_s_table_in_which_higher_is_better(made):
    text = export(made("validated"), "markdown").decode()
    _, header, _, row = text.split("async-dd, measured on the full graph\n")[1].splitlines()[:4]
    cells = dict(zip(header.strip("|").split("|"), row.strip("|").split("|"), strict=True))
    cells = {key.strip(): value.strip() for key, value in cells.items()}
    assert list(cells) == ["", "async-dd", "sync-dd", "sync-td", "recommended"]
    gain = f"{cost(0.16) / cost(0.04):.2f}"
    assert (cells["async-dd"], cells["sync-dd"], cells["recommended"]) == ("1.00", gain, gain)
    assert cells["sync-td"].startswith("\\< 0.")
    assert "## Energy relative to async-dd, measured on the full graph" in text
    assert "Energy relative" not in export(made("unmetered"), "markdown").decode()


def test_t4_holds_measurements_only_in_milliseconds(made):
    profile = made("validated")
    results = json.loads(export(profile, "t4"))["results"]
    by_name = {(r["configuration"]["name"], r["configuration"]["graph"]): r for r in results}
    assert len(by_name) == len(profile["trials"])
    baseline = by_name[BASELINE, "full"]
    assert baseline["times"]["runtimes"] == [pytest.approx(1000 * cost(0.16))]
    assert set(baseline["objectives"]) <= {one["name"] for one in baseline["measurements"]}
    verdicts = [by_name[name, "full"] for name in (QUICK, SLOW, WRONG)]
    assert [(r["invalidity"], r["correctness"], len(r["times"]["runtimes"])) for r in verdicts] == [
        ("correct", 1, 1),
        ("timeout", 0, 0),
        ("correctness", 0, 0),
    ]


def test_shell_variables_give_the_choice_and_no_figure_from_a_sample(made, tmp_path):
    assert sourced(made("validated"), tmp_path, "ALGORITHMS", "BFS_CONFIG") == ["bfs", QUICK]
    assert sourced(made("sampled"), tmp_path, "BFS_BASIS", "BFS_SECONDS") == ["sample", ""]
    own = made("program")
    mode = own["recommendations"][0]["config"]["parameters"]["mode"]
    assert sourced(own, tmp_path, "PARAMETER_MODE", "PARAMETER_FAST") == [mode, "true"]


@pytest.mark.parametrize("name", [*AWKWARD, os.fsdecode(b"caf\xe9")])
def test_names_stay_text(made, tmp_path, name):
    profile = made("unmetered")
    profile["graph"]["name"] = profile["recommendations"][0]["config"]["name"] = name
    profile["workload"]["sources"], profile["notes"] = [name], [name]
    assert sourced(profile, tmp_path, "GRAPH", "SOURCE") == [name, name]

    reader = MarkdownIt("commonmark").enable("table")
    tokens = reader.parse(export(profile, "markdown").decode())
    inline = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in inline} == {"text"}
    assert sum(part.content.endswith(printable(Path(name).name)) for part in inline) == 3


@pytest.mark.parametrize("name", AWKWARD)
def test_a_spreadsheet_runs_no_name(made, name):
    profile = made("unmetered")
    profile["graph"]["name"] = name = name.replace("/", "")
    assert {row["graph"] for row in table(profile)} == {"'" + name if name[0] in "=-" else name}


def test_the_command_writes_a_file_or_prints_and_never_over_the_profile(capsys, made, saved):
    command = "export", saved(made("unmetered")), "--format"
    assert invoke(capsys, *command, "t4", "--output", "t4.json").status == 0
    assert invoke(capsys, *command, "t4").out == Path("t4.json").read_text()
    assert "is the input" in invoke(capsys, *command, "t4", "--output", "p.json").err
    assert "choose from csv" in invoke(capsys, *command, "xml").err
