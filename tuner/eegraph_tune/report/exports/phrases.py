"""What the exports and the report all say about a profile, and its trials as rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from eegraph_tune.algorithms.parameters import own, shown
from eegraph_tune.algorithms.registry import title
from eegraph_tune.profiles.profile import Json, Profile, queries_of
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
    return error_text(found, "±")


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
    gain = at_least(found["gain"]) if found["is_bound"] else f"{found['gain']:.2f}x"
    measure = "time" if found["is_bound"] else MEASURES[entry["ranked_by"]]
    takes = "is predicted to take" if by_model else "takes"
    first = f"untuned, {found['untuned']} {takes} {gain} the {measure}"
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


def error_text(validation: Json, sign: str = "+/-") -> tuple[str, str]:
    """Of a validation that has a figure. Older profiles lack its spread."""
    spread, cut_off = validation.get("selection_error_spread"), validation.get("cut_off", False)
    return selection_error_text(
        validation["selection_error"], spread, validation["scope"], cut_off, sign
    )


PHASES = ("setup", "query", "download")

Interval = tuple[float, float]


@dataclass(frozen=True)
class ExportRow:
    """`seconds` and `joules` are the whole workload's, on the graph that `on` names."""

    algorithm: str
    config: str
    on: str
    obtained: str | None
    """`measured`, `predicted` or `bound`; None if it has no cost."""
    seconds: float | None
    seconds_interval: Interval | None
    joules: float | None
    joules_interval: Interval | None
    entry: Json
    """The trial or the prediction itself."""

    def cost(self, objective: str) -> float | None:
        if objective == "time":
            return self.seconds
        if self.joules is None or self.seconds is None:
            return None
        return self.joules * (self.seconds if objective == "edp" else 1)


def rows(profile: Profile) -> list[ExportRow]:
    measured = [
        _of_trial(trial, queries_of(profile, trial["algorithm"])) for trial in profile["trials"]
    ]
    return measured + [_of_prediction(entry) for entry in profile["predictions"]]


def select(found: Iterable[ExportRow], algorithm: str, basis: str) -> dict[str, ExportRow]:
    """By configuration, the rows with a cost that a recommendation of this basis rests on.

    Of several samples, the first stands for all.
    """
    return {
        row.config: row
        for row in found
        if row.algorithm == algorithm and row.seconds and _basis(row) == basis
        if not row.entry.get("sample_index")
    }


def interval(entry: Json, key: str) -> Interval | None:
    """A prediction's 90% interval, or a measurement's 95% interval."""
    if predicted := entry.get(f"{key}_interval"):
        return min(predicted), max(predicted)
    value, spread = entry[key], entry.get(f"{key}_spread")
    return None if value is None or spread is None else (max(0, value - spread), value + spread)


def _basis(row: ExportRow) -> str:
    return "model" if row.obtained == "predicted" else "measured" if row.on == "full" else "sample"


def _of_trial(trial: Json, queries: int) -> ExportRow:
    names = trial["algorithm"], trial["config"], trial["on"]
    if trial["status"] == "cut-off" and trial["query_seconds"]:
        least = (trial["setup_seconds"] or 0) + queries * trial["query_seconds"]
        return ExportRow(*names, "bound", least, None, None, None, trial)
    return _costed(trial, trial["on"], "measured" if trial["seconds"] else None)


def _of_prediction(entry: Json) -> ExportRow:
    return _costed(entry, "full", "predicted")


def _costed(entry: Json, on: str, obtained: str | None) -> ExportRow:
    return ExportRow(
        entry["algorithm"],
        entry["config"],
        on,
        obtained,
        entry["seconds"],
        interval(entry, "seconds"),
        entry["joules"],
        interval(entry, "joules"),
        entry,
    )
