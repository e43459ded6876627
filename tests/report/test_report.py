import shlex
import sys
from pathlib import Path

import pytest

from characterize.pages import Page
from cli.invoking import invoke
from eegraph_tune import Profile, formats
from eegraph_tune.graph.generators import generate
from eegraph_tune.profiles.profile import called
from eegraph_tune.report import contents, facts, markdown
from eegraph_tune.report.document import as_html
from report.known import QUICK

CHARTED = ["tradeoff", "phases", "accuracy", "sample", "activity", "power"]


def document(data, path="p.json", others=False):
    return contents.of_profile(called(data, path), others, pytest.fail)


def shown(*arguments):
    """The panels of each section that has any, with no chart drawn."""
    return {one.key: one.panels for one in document(*arguments).sections if one.panels}


def choice(data):
    return dict(zip(*shown(data)["recommendation"][0].table, strict=True))


def test_a_validated_run_has_every_part_in_one_file(capsys, made, saved):
    profile = made("validated")
    assert invoke(capsys, "report", saved(profile), "--output", "r.html").status == 0
    page = Page(Path("r.html").read_text())
    assert [key for key in page.texts if key and key[0] != "<"] == [
        "recommendation",
        *CHARTED,
        "method",
    ]
    assert page.charted == set(CHARTED)
    assert all(link.startswith("#") for link in page.links)
    assert all(words in page.text("recommendation") for words in (QUICK, "4.45 s", "measured"))
    assert "measured over" in page.text("accuracy")
    assert "nvml-counter" in page.text("method")
    assert f"run on {profile['sample']['device_share']:.0%} of the device" in page.text("sample")


@pytest.mark.parametrize(
    ("kind", "label", "missing"),
    [
        ("predicted", "predicted", {"accuracy"}),
        ("sampled", "sample only", {"accuracy"}),
        ("unmetered", "measured", {"tradeoff", "accuracy", "power"}),
    ],
)
def test_a_section_that_has_no_data_is_left_out(made, kind, label, missing):
    assert choice(made(kind))["Basis"].startswith(label)
    assert shown(made(kind)).keys() == {"recommendation", *CHARTED, "method"} - missing


def test_the_charts_hold_the_profile_s_figures(made):
    profile = made("validated")
    (entry,), panels = profile["recommendations"], shown(profile)
    marks = {mark.legend: mark.points for mark in panels["tradeoff"][0].chart.marks}
    assert marks["recommended"] == [(entry["seconds"], entry["joules"])]
    assert marks["Pareto front"] == [(one["seconds"], one["joules"]) for one in entry["pareto"]]
    for panel, key in zip(panels["phases"], ("seconds", "joules"), strict=True):
        assert panel.chart.marks[2].points[1] == (pytest.approx(entry[key]), 0)


def test_the_user_s_own_candidates_are_set_beside_the_choice(made):
    profile = made("validated")
    chosen = next(one for one in profile["trials"] if (one["config"], one["on"]) == (QUICK, "full"))
    slow = chosen | {"own": True, "config": "mine", "seconds": 3 * chosen["seconds"]}
    failed = slow | {"config": "broken", "status": "failed", "seconds": None, "joules": None}
    profile["trials"] += [failed | {"reason": "no vertex ann@example.com"}, slow]
    panels = shown(profile)
    _, *lines = panels["own"][0].table
    assert [(line[0], line[2], line[-1]) for line in lines] == [
        ("mine", "ok", "3.00x"),
        ("broken", "failed", "-"),
    ]
    assert "your own" in {mark.legend for mark in panels["tradeoff"][0].chart.marks}
    text = markdown.render(Profile(profile))
    assert ("| mine | full | ok |" in text, "example.com" in text) == (True, False)


def test_a_program_s_settings_stay_text_in_chart_labels(made):
    profile = made("program")
    page = Page(as_html(document(profile)))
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
    page = Page(as_html(document(profile, name)).encode().decode())
    assert "script" not in page.tags
    assert name in page.text("<h1>")
    words = shlex.split(page.text("<pre>"))
    assert words[2:7] == [f"./{name}", "--algorithm", "bfs", "--profile", name]


def test_without_matplotlib_the_message_names_the_extra(capsys, made, saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, _, err = invoke(capsys, "report", saved(made("unmetered")), "--output", "r.html")
    assert (status, "needs matplotlib;" in err, Path("r.html").exists()) == (1, True, False)


def test_it_shows_the_stored_characterisation_and_past_workloads_only_if_asked(capsys, made, saved):
    assert invoke(capsys, "import", saved(made("unmetered"), "past.json")).status == 0
    for name, scale in (("g.bin", 12), ("secret.bin", 6)):
        formats.save(generate("kron", scale), Path(name))
        invoke(capsys, "characterize", name, "--algorithm", "bfs", "--backend", "cpu")
    panels = shown(made("validated"), "p.json", True)
    winner = made("unmetered")["recommendations"][0]["config"]["name"]
    assert all(words in str(panels["nearest"]) for words in ("BFS on secret.bin", "CC on", winner))
    assert ("character-bfs" in panels, "Left out" in str(panels["workloads"])) == (True, True)
    alone = shown(made("validated"))
    assert ("character-bfs" in alone, "secret" in str(alone)) == (True, False)


def test_an_algorithm_with_no_baseline_has_no_such_column_and_names_its_parameters(made):
    profile = made("sampled") | {"trials": [], "power_windows": []}
    profile["recommendations"][0] |= {"algorithm": "bc", "baseline": None}
    profile["workload"] |= {"parameters": {"pivots": 64}, "assumed": ["pivots"]}
    cells = choice(profile)
    assert (cells["Algorithm"], "Baseline takes" in cells) == ("BC (pivots 64, assumed)", False)
    assert "sources" not in dict(shown(profile)["method"][0].facts)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        ((0.31, 0.4, "all", False), "31.0% +/- 40.0%, within noise, against all candidates"),
        ((0.31, 0.02, "top", False), "31.0% +/- 2.0%, against those raced"),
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
    assert dict(facts.of_choice(Profile(profile), entry))["prediction"].endswith(words)
    assert choice(profile)["Selection error"] == "{} ({})".format(*words.split(", ", 1))


def test_a_baseline_that_was_cut_off_is_a_bound(made):
    profile = made("validated")
    (entry,) = profile["recommendations"]
    entry |= {"baseline": None, "baseline_time_bound": 58.9}
    assert choice(profile)["Baseline takes"] == "over 58x (the time; it was cut off)"


def test_a_cpu_gpu_schedule_is_a_table(made):
    segments = [
        {"first": 0, "end": 9, "arcs": 70, "processor": "cpu", "cpu_seconds": 0.002},
        {"first": 9, "end": 20, "arcs": 71, "processor": "gpu", "kernel": "warp"},
    ]
    schedule = {"algorithm": "sssp", "config": "hybrid", "segments": segments}
    (panel,) = shown(made("sampled") | {"schedules": [schedule]})["schedules"]
    assert (panel.table[1][:3], panel.table[2][-1]) == (("0 to 8", "70", "2 ms"), "GPU warp")
    assert panel.caption.startswith("Not chosen")
