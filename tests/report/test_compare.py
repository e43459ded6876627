import csv
import io
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from cli.invoking import invoke
from report.known import AWKWARD, BASELINE, KINDS


@pytest.fixture
def tuned(made, saved):
    """Saves a profile whose choice has these figures."""

    def save(name, graph, seconds, joules, error=0.0, **device):
        profile = made("validated") | {"predictions": [], "power_windows": []}
        profile["graph"] |= {"name": graph, "fingerprint": graph.encode().hex()}
        profile["device"] |= device
        (entry,) = profile["recommendations"]
        entry |= {"seconds": seconds, "joules": joules}
        entry["validation"]["selection_error"] = error
        baseline = next(
            t for t in profile["trials"] if (t["config"], t["on"]) == (BASELINE, "full")
        )
        profile["trials"] = [baseline | {"seconds": 8.0, "joules": 800.0}]
        return saved(profile, name)

    return save


def table(capsys, *arguments):
    status, out, err = invoke(capsys, "compare", *arguments, "--format", "csv")
    assert status == 0, err
    return list(csv.DictReader(io.StringIO(out)))


def figures(rows, side, statistic, *keys):
    (row,) = (row for row in rows if (row["side"], row["statistic"]) == (side, statistic))
    return pytest.approx([float(row[key]) for key in keys])


def test_clocks_make_sides_and_graphs_make_means_and_maxima(capsys, tuned):
    rows = table(
        capsys,
        tuned("1.json", "road", 1, 400, 0.21, clock_mhz=1980),
        tuned("2.json", "road", 2, 200, clock_mhz=1200),
        tuned("3.json", "web", 4, 100, clock_mhz=1980),
        tuned("4.json", "web", 32, 200, clock_mhz=1200),
    )
    assert [(row["graph"], row["side"], row["clock_mhz"]) for row in rows[:4]] == [
        (graph, *side) for graph in ("road", "web") for side in (("A", "1980"), ("B", "1200"))
    ]
    keys = "seconds", "joules", "speed_up", "energy_gain", "selection_error"
    assert figures(rows, "A", "geometric mean", *keys) == [2, 200, 4, 4, 0.1]
    assert figures(rows, "A", "maximum", *keys) == [4, 400, 8, 8, 0.21]
    assert figures(rows, "B", "geometric mean", "time_ratio", "energy_ratio") == [4, 1]
    assert figures(rows, "B", "maximum", "time_ratio", "energy_ratio") == [8, 2]


def test_cards_power_limits_and_a_second_tuning_stand_apart(capsys, tuned):
    changes = {}, {"power_limit_watts": 350}, {}
    files = [tuned(f"{at}.json", "road", 1, 1, **one) for at, one in enumerate(changes)]
    other = json.loads(Path(files[0]).read_text())
    other["device"]["name"] = "H200"
    Path("other.json").write_text(json.dumps(other))
    lines = invoke(capsys, "compare", *files, "other.json").out.splitlines()[4:8]
    assert [line.split()[:3] for line in lines] == [
        ["A", "stand-in", "700"],
        ["B", "stand-in", "350"],
        ["C", "stand-in", "700"],
        ["D", "H200", "700"],
    ]


def test_unlike_workloads_are_not_divided(capsys, tuned, saved):
    first = tuned("1.json", "road", 1, 1)
    longer = json.loads(Path(first).read_text()) | {"objective": "time"}
    longer["recommendations"][0]["queries"] = 7
    longer = saved(longer)
    assert [row["time_ratio"] for row in table(capsys, first, longer)] == ["", ""]
    assert "A lacks 1 workload of B" in invoke(capsys, "compare", first, longer).err


def test_a_baseline_that_was_cut_off_bounds_the_mean(capsys, tuned, saved):
    profile = json.loads(Path(tuned("1.json", "road", 1, 1)).read_text())
    profile["recommendations"][0] |= {"baseline": None, "baseline_time_bound": 18}
    rows = table(capsys, saved(profile), tuned("2.json", "web", 4, 1))
    assert figures(rows, "A", "geometric mean", "speed_up") == [6]
    assert [row["bounds"] for row in rows] == ["speed_up", "", "speed_up", "speed_up"]


def test_prices_add_up_and_a_card_may_have_its_own(capsys, tuned):
    files = tuned("1.json", "road", 1800, 7.2e6), tuned("2.json", "web", 3600, None)

    def costs(*prices):
        rows = table(capsys, *files, *(word for one in prices for word in ("--price", one)))
        return [row["cost"] and float(row["cost"]) for row in rows[:2]]

    assert costs("2") == [1, 2]
    assert costs("STAND=4/h", "2/h") == [2, 4]
    assert costs("2/h", "0.25/kWh") == [1.5, ""]
    assert figures(table(capsys, *files, "--price", 2), "A", "total", "cost") == [3]
    for price, message in (("2/day", "is not a price"), ("H200=1", "the cards are stand-in")):
        status, _, err = invoke(capsys, "compare", *files, "--price", price)
        assert (status, message in err) == (2, True)


def test_each_sweep_is_a_side_and_no_profile_is_overwritten(capsys, tuned):
    for folder, graph in (("before", "road"), ("after", "web")):
        Path(folder).mkdir()
        tuned(f"{folder}/p.json", graph, 1, 1)
        done = {"graph": graph, "status": "done", "options": "", "profile": "p.json"}
        graphs = [done, {"graph": "lost", "status": "failed", "options": ""}]
        Path(folder, "sweep.json").write_text(json.dumps({"sweep_version": 1, "graphs": graphs}))
    assert [row["side"] for row in table(capsys, "before", "after")] == ["A", "B"]
    assert "no profile of lost" in invoke(capsys, "compare", "before").err
    assert "is the input" in invoke(capsys, "compare", "before", "--output", "before/p.json").err
    assert "holds no sweep's profiles" in invoke(capsys, "compare", ".").err


def test_every_kind_of_profile_is_compared(capsys, made, saved):
    rows = table(capsys, *(saved(made(kind), f"{kind}.json") for kind in KINDS))
    assert {row["obtained"] for row in rows} == {"measured", "predicted", "sample only"}
    assert {row["seconds"] for row in rows if row["obtained"] == "sample only"} == {""}


def test_names_stay_text_in_every_format(capsys, tuned):
    files = [tuned(f"{at}.json", name.replace("/", ""), 1, 1) for at, name in enumerate(AWKWARD)]
    assert "'=1+1" in [row["graph"] for row in table(capsys, *files)]
    for name in ("out.md", "out.html"):
        assert invoke(capsys, "compare", *files, "--output", name).status == 0
    tokens = MarkdownIt("commonmark").enable("table").parse(Path("out.md").read_text())
    assert {part.type for token in tokens for part in token.children or ()} == {"text"}
    page = Path("out.html").read_text()
    assert ("<script" in page, "&lt;script&gt;" in page, "Across graphs" in page) == (0, 1, 1)
