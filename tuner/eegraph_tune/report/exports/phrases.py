"""What the Markdown and the report both say about a profile."""

from eegraph_tune.algorithms.parameters import own, shown
from eegraph_tune.algorithms.registry import title
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.support.text import MEASURES, counted, quantity

BASES = {
    "measured": "measured on the full graph",
    "model": "predicted for the full graph",
    "sample": "measured on the sample",
}


def parameters(profile: Profile, algorithm: str) -> Json:
    """The algorithm's own options that its figures are for."""
    return dict(own(algorithm, profile["workload"].get("parameters", {})))


def assumed(profile: Profile) -> list[str]:
    return profile["workload"].get("assumed", [])


def full_title(profile: Profile, algorithm: str) -> str:
    """With its own options, as in `BC (pivots 64, assumed)`."""
    options = "; ".join(
        f"{name} {shown(name, value)}{', assumed' * (name in assumed(profile))}"
        for name, value in parameters(profile, algorithm).items()
    )
    return title(algorithm) + (f" ({options})" if options else "")


def workload(profile: Profile) -> str:
    text = f"setup + {profile['queries']:,} x (query + download)"
    if program := profile["program"]:
        text = f"{counted(profile['queries'], 'run')} of the program in {program['file']}"
    if limit := profile["max_slowdown"]:
        text += f", at most {limit:g} times as slow as the fastest"
    return f"the {MEASURES[profile['objective']]} of {text}"


def size(graph: Json) -> str:
    return f"{graph['vertices']:,} vertices and {graph['edges']:,} arcs"


def margin(entry: Json, key: str, unit: str) -> str:
    """How sure a figure that is there is."""
    if ends := entry.get(f"{key}_interval"):
        return f"90%: {quantity(ends[0], unit)} to {quantity(ends[1], unit)}"
    spread = entry.get(f"{key}_spread")
    return "spread unknown" if spread is None else f"± {spread / entry[key]:.1%}"


def selection_error(profile: Profile, entry: Json) -> tuple[str, str]:
    """The figure, which may be empty, and what it is or why there is none."""
    found = entry["validation"]
    if profile["sample"]["sampler"] == "whole":
        return "", "nothing was predicted"
    if found is None:
        return "", "not validated"
    if found["selection_error"] is None:
        return "", "the prediction has no figure"
    return f"{found['selection_error']:.1%}", "exact" if found[
        "scope"
    ] == "all" else "a lower bound"
