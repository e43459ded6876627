"""The phrases about a profile that the terminal, the exports and the report share."""

from eegraph_tune.algorithms.parameters import own, shown
from eegraph_tune.algorithms.registry import title
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.support.text import MEASURES, at_least, counted, quantity, selection_error_text

BASES = {
    "measured": "measured on the full graph",
    "model": "predicted for the full graph",
    "sample": "measured on the sample",
    "default": "neither measured nor predicted",
}
OBTAINED = {
    "measured": "measured",
    "model": "predicted",
    "sample": "sample only",
    "default": "unranked",
}


def parameters(profile: Profile, algorithm: str) -> Json:
    """The algorithm's own options that its figures are for."""
    return dict(own(algorithm, profile["workload"].get("parameters", {})))


def assumed(profile: Profile) -> list[str]:
    return profile["workload"].get("assumed", [])


def setting(name: str, value: float) -> str:
    return name if value is True else f"{name} {shown(name, value)}"


def full_title(profile: Profile, algorithm: str) -> str:
    """With its own options, as in `BC (pivots 64, assumed)`."""
    options = "; ".join(
        setting(name, value) + ", assumed" * (name in assumed(profile))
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


def figure(entry: Json, key: str, unit: str) -> str:
    """A figure that is known, and how sure it is."""
    spread = entry.get(f"{key}_spread")
    margin = "spread unknown" if spread is None else f"+/- {spread / entry[key]:.1%}"
    if ends := entry.get(f"{key}_interval"):
        margin = f"90%: {quantity(ends[0], unit)} to {quantity(ends[1], unit)}"
    return f"{quantity(entry[key], unit)} ({margin})"


def baseline(entry: Json) -> tuple[str, str] | None:
    """The baseline's cost as a multiple of the choice's, and which cost that is."""
    if bound := entry.get("baseline_time_bound"):
        return at_least(bound), "the time; it was cut off"
    if not (rival := entry["baseline"]):
        return None
    remark = ", a tie" * rival["tie"] + " on the sample" * (entry["basis"] == "sample")
    if rival["config"] == entry["config"]["name"]:
        remark = "; it is the choice"
    return f"{rival['relative_cost']:.2f}x", f"the {MEASURES[entry['ranked_by']]}{remark}"


def gain(entry: Json) -> str:
    """The cost of running untuned, as a multiple of the choice's."""
    found = entry.get("worth") or {}
    if found.get("untuned") == entry["config"]["name"]:
        return "none"
    if not found.get("gain"):
        return "-"
    return at_least(found["gain"]) if found["is_bound"] else f"{found['gain']:.2f}x"


def selection_error(profile: Profile, entry: Json) -> tuple[str, str]:
    """The figure, which may be empty, and what it is or why there is none."""
    found = entry["validation"]
    if profile["sample"]["sampler"] == "whole":
        return "", "nothing was predicted"
    if found is None:
        return "", "not validated"
    if found["selection_error"] is None:
        return "", "the prediction has no figure"
    spread, cut_off = found.get("selection_error_spread"), found.get("cut_off", False)
    return selection_error_text(found["selection_error"], spread, found["scope"], cut_off)


def spent(seconds: float, joules: float | None) -> str:
    return quantity(seconds, "s") + (f" and {quantity(joules, 'J')}" if joules else "")


def worth(entry: Json) -> list[str]:
    """What tuning gained over running untuned, and when that repays it."""
    found = entry.get("worth")
    if not (found and found["untuned"]):
        return []
    cost = f"the {spent(found['tuning_seconds'], found['tuning_joules'])} of tuning"
    by_model = entry["basis"] == "model"
    if found["untuned"] == entry["config"]["name"]:
        return [f"this also runs untuned, so {cost} will never be repaid"]
    if found["gain"] is None:
        return [f"unknown, as {found['untuned']} runs untuned and has no figure on the full graph"]
    measure = "time" if found["is_bound"] else MEASURES[entry["ranked_by"]]
    takes = "is predicted to take" if by_model else "takes"
    first = f"untuned, {found['untuned']} {takes} {gain(entry)} the {measure}"
    if not found["repays"]:
        return [first, f"that is no clear gain, so {cost} will never be repaid"]
    saved = [(found["saved_seconds"], "s"), (found["saved_joules"], "J")]
    amounts = " and ".join(quantity(value, unit) for value, unit in saved if value and value > 0)
    saves = f"a query {'is predicted to save' if by_model else 'saves'} {amounts}"
    if (count := found["repaid_after_queries"]) is None:
        return [first, f"{saves}, but the energy of tuning is unknown"]
    queries = "one query" if count == 1 else f"{int(float(f'{count:.2g}')):,} queries"
    when = "within" if found["is_bound"] else "after"
    return [first, f"{saves}, which repays {cost} {when} about {queries}"]
