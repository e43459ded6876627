import shlex
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from cli.invoking import invoke
from eegraph_tune.report import render
from sharing.known import QUICK

SECTIONS = ["recommendation", "tradeoff", "phases", "accuracy", "sample", "activity", "power"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.charted, self.texts = set(), [], set(), {}
        self.section = self.tag = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("href", "src")]
        self.section = dict(attributes)["id"] if tag == "section" else self.section
        if tag == "svg":
            self.charted.add(self.section)

    def handle_data(self, data):
        for key in (self.section, f"<{self.tag}>"):
            self.texts.setdefault(key, []).append(data.strip())

    def text(self, key):
        return " ".join(self.texts[key])


def test_a_validated_run_has_every_part_in_one_file(capsys, made, saved):
    profile = made("validated")
    assert invoke(capsys, "report", saved(profile), "--output", "r.html").status == 0
    page = Page(Path("r.html").read_text())
    assert [key for key in page.texts if key and key[0] != "<"] == [*SECTIONS, "method"]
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
    profile["workload"]["sources"] = [name]
    profile |= {"trials": [], "predictions": [], "notes": [name + "\udce9"]}
    profile["power_windows"][0] |= {"config": name + "\0", "seconds": [0.1]}
    page = Page(render(profile, name).encode().decode())
    assert "script" not in page.tags
    assert name in page.text("<h1>")
    words = shlex.split(page.text("<pre>"))
    assert words[2:9] == [f"./{name}", "--algorithm", "bfs", "--profile", name, "--source", name]


def test_without_matplotlib_the_message_names_the_extra(capsys, made, saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, _, err = invoke(capsys, "report", saved(made("unmetered")), "--output", "r.html")
    assert (status, "needs matplotlib;" in err, Path("r.html").exists()) == (1, True, False)
