"""A profile for the terminal: in detail, or in brief."""

import math
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.registry import ALGORITHMS, title
from eegraph_tune.cli.display import print_facts, print_table
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import choices, facts, phrases, schedule_table, service
from eegraph_tune.support.options import DEVICE, ENDS, Values
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import MEASURES, joined, printable, quantity

if TYPE_CHECKING:
    from eegraph_tune.engines.program.program import Program

_OVERVIEW = ("workload", "timed", "answers", "tuning", "start-up", "sample", "model")
Saving = tuple[float, str]
"""The seconds that something would save over the workload, and the advice."""

_MOST_ADVICE, _OWN_LINES = 2, 9
_NOTICEABLE_SECONDS = 0.25


def show(profile: Profile, options: Values, program: "Program | None" = None) -> None:
    """`options` are those of `recommend`, which the suggested `run` commands repeat."""
    overview = [fact for fact in facts.method(profile) if fact[0] in _OVERVIEW]
    heading = f"Tuned for {MEASURES[profile['objective']]} on {profile['device']['name']}"
    print_facts(heading, overview)
    for entry in profile["recommendations"]:
        found, name = list(facts.of_choice(profile, entry)), entry["config"]["name"]
        if program and "parameters" in entry["config"]:
            chosen = next(one for one in program.settings if one.name == name)
            found.append(("command", shlex.join(program.arguments(chosen, "GRAPH", "SOURCE"))))
        else:
            found.append(("run", shlex.join(_run_words(profile, entry, options))))
        print_facts(f"\n{title(entry['algorithm'])}: {name}", found)
        _show_schedule(profile, entry)
    _show_services(profile)


def _show_services(profile: Profile) -> bool:
    """Returns whether it has any."""
    served = [entry for entry in profile["recommendations"] if entry.get("service")]
    for entry in served:
        print_facts(f"\n{service.heading(entry)}", service.facts(profile, entry["service"]))
    return bool(served)


def _show_schedule(profile: Profile, entry: Json) -> None:
    """The recommended CPU+GPU schedule, or else the quickest that was measured."""

    def rank(schedule: Json) -> tuple[bool, float]:
        seconds = schedule_table.trial_of(profile, schedule).get("seconds")
        return schedule["config"] != entry["config"]["name"], seconds or math.inf

    if own := [one for one in profile["schedules"] if one["algorithm"] == entry["algorithm"]]:
        panel = schedule_table.panel(profile, min(own, key=rank))
        print_facts(f"\nCPU+GPU schedule of {panel.title}\n  {panel.caption}", panel.table)


def _run_words(profile: Profile, entry: Json, options: Values) -> Iterator[str]:
    algorithm, together = ALGORITHMS[entry["algorithm"]], facts.together(profile, entry)
    yield from (*facts.run_words(profile, algorithm.name), "--config", entry["config"]["name"])
    for candidate in options.get("candidates") or ():
        yield from ("--candidate", candidate)
    if algorithm.takes_source and not (together and options.get("source_file")):
        named = options.get("sources") if together else None
        for source in named or profile["workload"]["sources"][:1]:
            yield from ("--source", str(source))
    own = [one for one in parameters.DECLARED.values() if algorithm.name in one.algorithms]
    for option in (*(ENDS if together else ()), *own, *READING, *DEVICE):
        if option.name != "memory":
            yield from option.as_words(options.get(option.name))
    yield from ("--output", f"{algorithm.name}.csv")


def show_brief(profile: Profile, is_converted: bool) -> None:
    """A line for each algorithm, then what would save most. A graph.bin `is_converted`."""
    entries, device = profile["recommendations"], printable(profile["device"]["name"])
    took = phrases.spent(profile["tuning"]["seconds"], None)
    print(f"Tuned {phrases.workload(profile)} on {device}, in {took}.\n")
    print_table(choices.table(profile, with_remarks=False))
    for panel in choices.own_code(profile).panels:
        print_facts(f"\nYour own code for {panel.title}, cheapest first", panel.table[:_OWN_LINES])
    if _show_services(profile):
        print("\n`prepare(graph, algorithm, profile=...)` serves in this way.")
        return
    savings = [*_by_tuning(profile), *_by_asking_together(profile)]
    no_gain = [] if savings else [*_without_gain(entries)]
    savings += _by_converting(profile, is_converted)
    advice = [text for _, text in sorted(savings, reverse=True)] + no_gain
    lines = [*_loading(profile), *advice[:_MOST_ADVICE], *_on_energy(entries)]
    print("", *lines, "--verbose gives the detail.", sep="\n")


def _on_energy(entries: list[Json]) -> Iterator[str]:
    metered = [one for one in entries if one["ranked_by"] == "energy" and one["pareto"]]
    fastest = [one for one in metered if one["pareto"][0]["config"] == one["config"]["name"]]
    if fastest:
        titles = joined(title(one["algorithm"]) for one in fastest)
        yield f"For {titles} the thriftiest choice is simply the fastest."
    if metered:
        yield "These joules leave out the waiting between queries, which --rate counts."


def _loading(profile: Profile) -> Iterator[str]:
    def took(step: str) -> str:
        return phrases.spent(loading[f"{step}_seconds"], loading[f"{step}_idle_joules"])

    if loading := profile["loading"]:
        idle = ", at the idle power" * bool(loading["read_idle_joules"])
        built = f", and building {took('build')}" if loading["build_seconds"] else ""
        yield f"Besides, reading the graph took {took('read')}{built}{idle}."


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
