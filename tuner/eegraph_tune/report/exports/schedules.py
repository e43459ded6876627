"""A profile's CPU+GPU schedules, as the Markdown and the report show them."""

from collections.abc import Iterator
from dataclasses import dataclass

from eegraph_tune.profiles.profile import Profile
from eegraph_tune.report import schedule_table
from eegraph_tune.report.exports import phrases
from eegraph_tune.space.hybrid import HybridSchedule


@dataclass(frozen=True)
class Shown:
    title: str
    text: str
    rows: list[tuple[str, ...]]


def sharing_work(profile: Profile, algorithm: str) -> set[str]:
    """The configurations whose energy leaves out work that the CPU did."""
    own = (entry for entry in (profile["schedules"] or ()) if entry["algorithm"] == algorithm)
    return {entry["config"] for entry in own if HybridSchedule.read(entry).on("cpu")}


def shown(profile: Profile) -> Iterator[Shown]:
    chosen = {(one["algorithm"], one["config"]["name"]) for one in profile["recommendations"]}
    trials = {(one["algorithm"], one["config"]): one for one in profile["trials"]}
    for entry in profile["schedules"] or ():
        key, schedule = (entry["algorithm"], entry["config"]), HybridSchedule.read(entry)
        verdict = "Recommended" if key in chosen else "Not chosen"
        text = f"{verdict}: {schedule_table.division(schedule)}."
        if trial := trials.get(key):
            figures = (trial[name] for name in ("status", "seconds", "joules", "host_joules"))
            text += f" Cost: {schedule_table.cost(*figures)}."
        yield Shown(f"{phrases.title(key[0])}: {key[1]}", text, schedule_table.rows(schedule))
