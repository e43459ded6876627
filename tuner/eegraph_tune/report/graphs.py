"""The sections on the graph and its sample, and on how a query unfolds in one of them."""

from collections.abc import Iterator
from itertools import accumulate

from eegraph_tune.algorithms.registry import title
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import facts
from eegraph_tune.report.charts import BLUE, ROSE, Axis, Chart, Mark
from eegraph_tune.report.document import Panel, Section
from eegraph_tune.support.text import counted

_GRAPHS = {"graph": ("full graph", BLUE), "sample": ("sample", ROSE)}
_FIGURES = ("", "Vertices", "Arcs", "Mean degree", "Largest degree", "Degree skew", "Depth")


def sections(profile: Profile) -> Iterator[Section]:
    known = [(profile[key], *look) for key, look in _GRAPHS.items() if profile[key]["structure"]]
    caption = "A point counts the degrees from its own up to twice that."
    axes = Axis("out-degree", fitted=True), Axis("share of the vertices", "%", fitted=True)
    histograms = [mark for one in known if (mark := _degrees(*one)).points]
    panels = [Panel("Degrees", "measured", caption, Chart(*axes, histograms))]
    caption = "A line for the search from each source. A dashed one was stopped."
    axes = Axis("hops from the source"), Axis("vertices reached", "%")
    searches = [mark for one in known for mark in _searches(*one)]
    panels.append(Panel("Depth", "measured", caption, Chart(*axes, searches)))
    columns = [_FIGURES, *(_figures(graph, name) for graph, name, _ in known)]
    panels.append(Panel(table=list(zip(*columns, strict=True))))
    heading = "Sample against full graph" if len(known) > 1 else "The graph"
    lead = f"Sample: {facts.sample(profile)}."
    yield Section("sample", heading, lead, panels if histograms else [])

    panels = [panel for entry in profile["recommendations"] for panel in _activity(entry)]
    yield Section("activity", "Active vertices a round", "One query of the choice.", panels)


def _degrees(graph: Json, name: str, colour: str) -> Mark:
    counts = enumerate(graph["structure"]["degrees"])
    points = [(2**bucket // 2, count / graph["vertices"]) for bucket, count in counts if count]
    return Mark("line", points, colour, name)


def _searches(graph: Json, name: str, colour: str) -> Iterator[Mark]:
    for walk in graph["structure"]["traits"]["walks"]:
        levels, reached, *_ = map(accumulate, zip(*walk["stretches"], strict=True))
        points = [
            (n - 1, seen / graph["vertices"]) for n, seen in zip(levels, reached, strict=True)
        ]
        yield Mark("line" if walk["complete"] else "dashes", points, colour, name)


def _figures(graph: Json, name: str) -> tuple[str, ...]:
    structure = graph["structure"]
    return (
        name.capitalize(),
        f"{graph['vertices']:,}",
        f"{graph['edges']:,}",
        f"{graph['edges'] / graph['vertices']:,.1f}",
        f"{structure['traits']['max_degree']:,}",
        f"{structure['traits']['degree_skew']:.2f}",
        f"{structure['depth']:,}{'+' * structure['depth_is_bound']}",
    )


def _activity(entry: Json) -> Iterator[Panel]:
    if not ((traced := entry["activity"]) and any(traced["active"])):
        return
    name, colour = _GRAPHS["graph" if entry["basis"] == "measured" else "sample"]
    stride = traced["stride"]
    points = [(1 + place * stride, count) for place, count in enumerate(traced["active"])]
    caption = f"{counted(traced['rounds'], 'round')} on the {name}"
    caption += f"; a point is the peak of {stride:,}." if stride > 1 else "."
    if entry["config"].get("activation") == "topology":
        caption += " It is topology-driven, so every vertex is active."
    chart = Chart(Axis("round"), Axis("active vertices"), [Mark("line", points, colour)])
    yield Panel(title(entry["algorithm"]), "measured", caption, chart)
