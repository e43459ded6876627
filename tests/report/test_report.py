import shlex
import sys
from pathlib import Path

import pytest

from characterize.pages import Page
from cli.invoking import invoke
from eegraph_tune import Profile, formats, report
from eegraph_tune.cli import summary
from eegraph_tune.graph.generators import generate
from eegraph_tune.report import facts
from eegraph_tune.report.exports import markdown
from report.known import QUICK

SECTIONS = ["recommendation", "tradeoff", "phases", "accuracy", "sample", "activity", "power"]
LATER = ["character", "workloads", "nearest", "method"]


def render(data, path):
    return report.render(Profile(data), path)


def test_a_validated_run_has_every_part_in_one_file(capsys, made, saved):
    profile = made("validated")
    assert invoke(capsys, "report", saved(profile), "--output", "r.html").status == 0
    page = Page(Path("r.html").read_text())
    assert [key for key in page.texts if key and key[0] != "<"] == [*SECTIONS, *LATER]
    assert page.charted == set(SECTIONS[1:])
    assert all(link.startswith("#") for link in page.links)
    assert all(words in page.text("recommendation") for words in (QUICK, "4.45 s", "measured"))
    assert "measured over" in page.text("accuracy")
    assert "nvml-counter" in page.text("method")


@pytest.mark.parametrize(
    ("kind", "label", "missing"),
    [
        ("predicted", "predicted", {"accuracy": "--validate"}),
        ("sampled", "sample only", {"accuracy": "No model"}),
        (
            "unmetered",
            "measured",
            {"tradeoff": "sensor", "accuracy": "No model", "power": "sensor"},
        ),
    ],
)
def test_a_sentence_stands_for_a_chart_that_has_no_data(made, kind, label, missing):
    page = Page(render(made(kind), "p.json"))
    assert label in page.texts["recommendation"]
    assert page.charted == set(SECTIONS[1:]) - set(missing)
    assert all(words in page.text(section) for section, words in missing.items())


def test_a_program_s_settings_stay_text_in_chart_labels(made):
    profile = made("program")
    page = Page(render(profile, "p.json"))
    labels = page.text("<text>")
    assert all(trial["config"] in labels for trial in profile["trials"])
    assert not page.tags & {"script", "pre"}


def test_names_stay_text_and_a_profile_with_its_lists_cut_out_still_renders(made):
    name, profile = "-<script>$(x); y 'a$b$' 图", made("validated")
    profile["graph"] |= {"name": name, "structure": None}
    profile["sample"]["structure"] = None
    profile["workload"] |= {"sources": [name], "sources_from": "user"}
    profile |= {"trials": [], "predictions": [], "notes": [name + "\udce9"]}
    profile["power_windows"][0] |= {"config": name + "\0", "seconds": [0.1]}
    page = Page(render(profile, name).encode().decode())
    assert "script" not in page.tags
    assert name in page.text("<h1>")
    words = shlex.split(page.text("<pre>"))
    assert words[2:7] == [f"./{name}", "--algorithm", "bfs", "--profile", name]
    hint = shlex.split(page.text("character").partition("To get one:")[2])
    assert hint == ["eegraph-tune", "characterize", *words[2:7]]


def test_without_matplotlib_the_message_names_the_extra(capsys, made, saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, _, err = invoke(capsys, "report", saved(made("unmetered")), "--output", "r.html")
    assert (status, "needs matplotlib;" in err, Path("r.html").exists()) == (1, True, False)


def test_it_shows_the_stored_characterisation_and_past_workloads_only_if_asked(capsys, made, saved):
    profile = saved(made("validated"))
    assert invoke(capsys, "import", saved(made("unmetered"), "past.json")).status == 0
    for name, scale in (("g.bin", 12), ("secret.bin", 6)):
        formats.save(generate("kron", scale), Path(name))
        invoke(capsys, "characterize", name, "--algorithm", "bfs", "--backend", "cpu")
    page = Page(invoke(capsys, "report", profile, "--output", "-", "--others").out)
    assert {"character-bfs", "workloads"} <= page.charted
    assert "character" not in page.texts
    winner = made("unmetered")["recommendations"][0]["config"]["name"]
    assert all(words in page.text("nearest") for words in ("BFS on secret.bin", "CC on", winner))
    assert "1 of 3 have none" in page.text("workloads")
    alone = invoke(capsys, "report", profile, "--output", "-").out
    assert ("character-bfs" in Page(alone).charted, "secret" in alone) == (True, False)


def test_an_algorithm_with_no_baseline_says_so_and_names_its_parameters(made):
    profile = made("sampled") | {"trials": [], "power_windows": []}
    profile["recommendations"][0] |= {"algorithm": "bc", "baseline": None}
    profile["workload"] |= {"parameters": {"pivots": 64}, "assumed": ["pivots"]}
    page = Page(render(profile, "p.json"))
    expected = ("BC (pivots 64, assumed)", "there is none")
    assert all(words in page.text("recommendation") for words in expected)
    assert "Sources" not in page.texts["method"]


@pytest.mark.parametrize(
    ("found", "words"),
    [
        ((0.31, 0.4, "all", False), "31.0% ± 40.0%, within noise, against all candidates"),
        ((0.31, 0.02, "top", False), "31.0% ± 2.0%, against those raced"),
        ((0.31, None, "all", False), "31.0%, spread unknown, against all candidates"),
        ((0.0, 0.0, "top", False), "0.0%, the best measured of those raced"),
        ((24.009, None, "top", True), "over 2,400%, as the prediction was cut off"),
    ],
)
def test_the_selection_error_comes_with_its_noise(made, found, words):
    profile = made("validated")
    (entry,) = profile["recommendations"]
    keys = "selection_error", "selection_error_spread", "scope", "cut_off"
    entry["validation"] |= dict(zip(keys, found, strict=True))
    assert words in markdown.render(profile)
    assert dict(summary.validation(profile, entry))["prediction"].endswith(
        words.replace("±", "+/-")
    )


def test_a_baseline_that_was_cut_off_is_a_bound(made):
    profile = made("validated")
    (entry,) = profile["recommendations"]
    entry |= {"baseline": None, "baseline_time_bound": 58.9}
    gain = facts.choice(profile, entry, "p.json").cells[2]
    assert gain == facts.Cell("over 58x", "the time; it was cut off")


def test_a_cpu_gpu_schedule_is_a_table(made):
    segments = [
        {"first": 0, "end": 9, "arcs": 70, "processor": "cpu", "cpu_seconds": 0.002},
        {"first": 9, "end": 20, "arcs": 71, "processor": "gpu", "kernel": "warp"},
    ]
    schedule = {"algorithm": "sssp", "config": "hybrid", "segments": segments}
    text = Page(render(made("sampled") | {"schedules": [schedule]}, "p.json")).text("schedules")
    assert all(words in text for words in ("0 to 8 70 2 ms", "GPU warp", "Not chosen"))
