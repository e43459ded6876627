"""A profile in brief: a line for each algorithm, then what would save most."""

import math
from collections.abc import Iterator

from eegraph_tune.algorithms.registry import title
from eegraph_tune.cli.display import print_table
from eegraph_tune.cli.summary import show_services
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import choices, phrases
from eegraph_tune.support.text import joined, printable, quantity

Saving = tuple[float, str]
"""The seconds that something would save over the workload, and the advice."""

_MOST_ADVICE = 2
_NOTICEABLE_SECONDS = 0.25


def show(profile: Profile, is_converted: bool) -> None:
    """`is_converted` says that the graph was read from a graph.bin."""
    entries, device = profile["recommendations"], printable(profile["device"]["name"])
    took = phrases.spent(profile["tuning"]["seconds"], None)
    print(f"Tuned {phrases.workload(profile)} on {device}, in {took}.\n")
    print_table(choices.table(profile, with_remarks=False))
    if show_services(profile):
        print("\n`prepare(graph, algorithm, profile=...)` serves in this way.")
        return
    savings = [*_by_tuning(profile), *_by_asking_together(profile)]
    no_gain = [] if savings else [*_without_gain(entries)]
    savings += _by_converting(profile, is_converted)
    advice = [text for _, text in sorted(savings, reverse=True)] + no_gain
    lines = [*_loading(profile), *_own_code(profile), *advice[:_MOST_ADVICE], *_on_energy(entries)]
    print("", *lines, "--verbose gives the detail.", sep="\n")


def _on_energy(entries: list[Json]) -> Iterator[str]:
    metered = [one for one in entries if one["ranked_by"] == "energy" and one["pareto"]]
    fastest = [one for one in metered if one["pareto"][0]["config"] == one["config"]["name"]]
    if fastest:
        titles = joined(title(one["algorithm"]) for one in fastest)
        yield f"For {titles} the thriftiest choice is simply the fastest."
    if metered:
        yield "These joules leave out the waiting between queries, which --rate counts."


def _own_code(profile: Profile) -> Iterator[str]:
    """How the user's functions, and their program's best setting, did against the choice."""
    entry = profile["recommendations"][0]
    tried = [one for one in profile["trials"] if one["own"] and one["on"] == "full"]
    tried.sort(key=lambda one: one["query_seconds"] or math.inf)
    settings = [one for one in tried if one["placement"] is None]
    for one in (one for one in tried if one not in settings[1:]):
        name, is_metered = printable(one["config"]), one["joules"] and entry["joules"]
        key, measure = ("joules", "energy") if is_metered else ("seconds", "time")
        if one["status"] != "ok":
            yield f"Your {name}: {one['status']}, as {printable(one['reason'])}."
        elif one["config"] != entry["config"]["name"]:
            yield f"Your {name} takes {one[key] / entry[key]:.3g}x the {measure} of the choice."


def _loading(profile: Profile) -> Iterator[str]:
    def took(step: str) -> str:
        return phrases.spent(loading[f"{step}_seconds"], loading[f"{step}_idle_joules"])

    if loading := profile["loading"]:
        idle = ", at the idle power" * bool(loading["read_idle_joules"])
        yield f"Besides, reading the graph took {took('read')}, and building {took('build')}{idle}."


def _by_converting(profile: Profile, is_converted: bool) -> Iterator[Saving]:
    loading = profile["loading"]
    seconds = loading["read_seconds"] + loading["build_seconds"] if loading else 0
    if not is_converted and seconds > _NOTICEABLE_SECONDS:
        advice = "`convert` it once: a graph.bin opens with no parsing or building"
        yield seconds, f"Loading takes {quantity(seconds, 's')} in every run, so {advice}."


def _by_tuning(profile: Profile) -> Iterator[Saving]:
    gaining = [one for one in profile["recommendations"] if one["worth"] and one["worth"]["repays"]]
    if not gaining:
        return
    best = max(gaining, key=lambda one: one["worth"]["saved_seconds"] * one["queries"])
    worth = best["worth"]
    advice = f"`run --profile` uses these choices. For {title(best['algorithm'])}"
    yield worth["saved_seconds"] * best["queries"], f"{advice}, {phrases.worth(best)[-1]}."


def _by_asking_together(profile: Profile) -> Iterator[Saving]:
    seconds, parts = 0.0, []
    for entry in profile["recommendations"]:
        if entry["seconds"] and (found := entry["asking_together"]) and found["config"]:
            share = 1 - 1 / found["speed_up"]
            seconds += share * entry["seconds"]
            parts.append(f"{share:.0%} for {title(entry['algorithm'])}")
    if parts:
        saved = joined(parts)
        yield seconds, f"Asking the sources together, by `run --sources FILE`, would save {saved}."


def _without_gain(entries: list[Json]) -> Iterator[str]:
    if all(one["worth"] and one["worth"]["gain"] for one in entries):
        yield "Tuning gains nothing here: `run` and `prepare` do as well with no profile."
    later = [one for one in entries if one["resident"]["break_even_queries"]]
    if later:
        first = min(later, key=lambda one: one["resident"]["break_even_queries"])
        queries = f"about {first['resident']['break_even_queries']:,} queries"
        yield f"From {queries}, {title(first['algorithm'])} has a better choice: give --queries."
