"""A profile's trials and predictions as rows of one kind."""

from collections.abc import Iterator

from eegraph_tune.profiles.profile import Json, Profile, queries_of

KEYS = {"time": ("seconds", "s"), "energy": ("joules", "J")}
"""Each measure's key in a row, and its unit."""


def rows(profile: Profile) -> Iterator[Json]:
    """Each with `on`, `obtained`, and the `basis` of a recommendation that could rest on it.

    A trial that was cut off gets the lower bound of the workload's time as its `seconds`.
    """
    for trial in profile["trials"]:
        row = trial | {"basis": "measured" if trial["on"] == "full" else "sample"}
        if trial["status"] == "cut-off" and trial["query_seconds"]:
            least = queries_of(profile, trial["algorithm"]) * trial["query_seconds"]
            yield row | {"obtained": "bound", "seconds": (trial["setup_seconds"] or 0) + least}
        else:
            yield row | {"obtained": "measured" if trial["seconds"] else None}
    for prediction in profile["predictions"]:
        yield prediction | {"on": "full", "obtained": "predicted", "basis": "model"}


def costed(profile: Profile, algorithm: str, basis: str) -> dict[str, Json]:
    """An algorithm's rows with a cost, by configuration. The first sample stands for all."""
    return {
        row["config"]: row
        for row in rows(profile)
        if (row["algorithm"], row["basis"]) == (algorithm, basis)
        if row["seconds"] and not row.get("sample_index")
    }


def interval(row: Json, key: str) -> tuple[float, float] | None:
    """A prediction's 90% interval, or a measurement's 95% interval."""
    if predicted := row.get(f"{key}_interval"):
        return min(predicted), max(predicted)
    value, spread = row[key], row.get(f"{key}_spread")
    return None if value is None or spread is None else (max(0, value - spread), value + spread)


def phase_cost(row: Json, phase: str, key: str) -> float | None:
    """The `seconds` or `joules` of one pass through a phase."""
    if key == "seconds":
        return row[f"{phase}_seconds"]
    return (row.get("phases", {}).get(phase) or {}).get("joules")
