"""A profile in detail, for the terminal."""

import math
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.registry import ALGORITHMS, title
from eegraph_tune.cli.display import print_facts
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import facts, schedule_table, service
from eegraph_tune.support.options import DEVICE, ENDS, Values
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import MEASURES

if TYPE_CHECKING:
    from eegraph_tune.engines.program.program import Program

_OVERVIEW = ("workload", "timed", "answers", "tuning", "start-up", "sample", "model")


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
    show_services(profile)


def show_services(profile: Profile) -> bool:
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
