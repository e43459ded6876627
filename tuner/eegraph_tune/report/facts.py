"""The report's text: each recommendation, and the method and hardware."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.engines.backends import BACKENDS, CPU
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import schedule_table
from eegraph_tune.report.exports import phrases
from eegraph_tune.running.options import not_held
from eegraph_tune.support.text import MEASURES, at_least, counted, format_bytes, quantity

Facts = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Cell:
    figure: str
    remark: str


@dataclass(frozen=True)
class Choice:
    title: str
    config: str
    obtained: str
    remarks: list[str]
    cells: list[Cell]
    """Time, energy, gain over the baseline, and selection error."""
    command: str | None


def choice(profile: Profile, entry: Json, path: str) -> Choice:
    cells = [_cost(entry, "seconds", "s"), _cost(entry, "joules", "J"), _gain(entry)]
    cells.append(Cell(*phrases.selection_error(profile, entry)))
    return Choice(
        phrases.full_title(profile, entry["algorithm"]),
        entry["config"]["name"],
        phrases.OBTAINED[entry["basis"]],
        list(_remarks(profile, entry)),
        cells,
        command(profile, entry["algorithm"], path, "run"),
    )


def hardware(profile: Profile) -> Facts:
    device = profile["device"]
    yield "Device", f"{device['name']} ({device['backend']})"
    yield "Driver", device["driver"]
    covers = (
        ", for the whole card and not the host"
        if BACKENDS.get(device["backend"], BACKENDS[CPU]).on_gpu
        else ""
    )
    yield "Energy sensor", device["energy_sensor"] + covers if device["energy_sensor"] else "none"
    if device["host_energy_sensor"]:
        yield "Host's sensor", device["host_energy_sensor"]
    if device["power_limit_watts"]:
        yield "Power limit", quantity(device["power_limit_watts"], "W")
    if clock := device.get("clock_mhz"):
        yield (
            "Clocks",
            f"up to {clock:,} MHz, and {device.get('memory_clock_mhz') or 0:,} for memory",
        )
    if device["memory_limit"]:
        yield "Memory cap", format_bytes(device["memory_limit"])
    if device["shared"]:
        yield "Shared", "another process used the card, and the figures include its work"
    yield "Program's digest" if profile["program"] else "Kernels", profile["kernel_hash"]
    yield "Graph's fingerprint", profile["graph"]["fingerprint"]
    yield "Start-up", f"{quantity(profile['startup_seconds'], 's')}, which no cost includes"


def method(profile: Profile) -> Facts:
    sample, model, workload = profile["sample"], profile["model"], profile["workload"]
    yield "Objective", phrases.workload(profile)
    if program := profile["program"]:
        yield "Command", shlex.join(program["command"])
        yield "Time", "as the program reports it" if program["time_pattern"] else "the process's"
        checked = program.get("answer_pattern")
        yield "Answers", "checked against the baseline's" if checked else "not verified"
    known = [ALGORITHMS.get(entry["algorithm"]) for entry in profile["recommendations"]]
    if workload["sources"] and any(not one or one.takes_source for one in known):
        yield "Sources", ", ".join(map(str, workload["sources"]))
    if any(entry["algorithm"] == "pr" for entry in profile["recommendations"]):
        steps = workload["iterations"]
        yield "PageRank", counted(steps, "step") if steps else f"to {workload['tolerance']:g} (L1)"
    if tuning := profile["tuning"]:
        yield "Tuning", phrases.spent(tuning["seconds"], tuning["joules"])
    if sample["sampler"] == "none":
        yield "Sample", "none: nothing ran"
    elif sample["sampler"] == "whole":
        yield "Sample", "none: the whole graph was profiled"
    else:
        drawn = f"{sample['count']} x {sample['sampler']}, seed {sample['seed']}"
        yield "Sample", f"{100 * sample['fraction']:g}% of the vertices ({drawn})"
    if model:
        own = counted(model["validated_runs"], "validated run")
        yield "Model", "; ".join([f"learnt on {model['device']}, with {own}", *model["doubts"]])
    else:
        yield "Model", "none was used"
    for on, label in (("sample", "Sample trials"), ("full", "Full-graph trials")):
        statuses = Counter(trial["status"] for trial in profile["trials"] if trial["on"] == on)
        yield label, ", ".join(f"{n:,} {status}" for status, n in statuses.items()) or "none"


def _cost(entry: Json, key: str, unit: str) -> Cell:
    if entry[key] is None:
        return Cell(
            "", "unknown for the full graph" if entry["basis"] == "sample" else "not measured"
        )
    return Cell(quantity(entry[key], unit), phrases.margin(entry, key, unit))


def _gain(entry: Json) -> Cell:
    baseline = entry["baseline"]
    if bound := entry.get("baseline_time_bound"):
        where = " on the sample" if entry["basis"] == "sample" else ""
        return Cell(at_least(bound), f"the time{where}; it was cut off")
    if baseline is None:
        algorithm = ALGORITHMS.get(entry["algorithm"])
        return Cell(
            "", "there is none" if algorithm and algorithm.name not in CORE else "it has no figure"
        )
    if baseline["config"] == entry["config"]["name"]:
        return Cell("1x", "this is the baseline")
    remark = f"the {MEASURES[entry['ranked_by']]}"
    remark += " on the sample" if entry["basis"] == "sample" else ""
    return Cell(f"{baseline['relative_cost']:.2f}x", "a tie" if baseline["tie"] else remark)


def _remarks(profile: Profile, entry: Json) -> Iterator[str]:
    sharing = schedule_table.sharing_work(profile, entry["algorithm"])
    if entry["joules"] and entry["config"]["name"] in sharing:
        ranking = "" if profile["objective"] == "time" else ", so time ranks it"
        yield f"Its energy is GPU only, and leaves out the CPU's work{ranking}."
    elif entry["ranked_by"] != profile["objective"]:
        yield "Energy was not measured, so time stands in for it."
    if ties := sum(rival["tie"] for rival in entry["runners_up"]):
        yield f"Ties with {ties} of its runners-up."
    if worth := "; ".join(phrases.worth(entry)):
        yield f"Worth: {worth}."
    resident = entry["resident"]
    if resident["config"] != entry["config"]["name"]:
        queries = resident["break_even_queries"]
        when = f"From about {queries:,} queries" if queries else "On a resident graph"
        yield f"{when}: {resident['config']}."


def command(profile: Profile, name: str, path: str, verb: str) -> str | None:
    """The `run` or `characterize` command that follows the profile's choice for an algorithm."""
    algorithm = ALGORITHMS.get(name)
    if algorithm is None:
        return None
    graph = profile["graph"]["name"]
    words = [
        "eegraph-tune",
        verb,
        f"./{graph}" if graph.startswith("-") and graph != "-" else graph,
    ]
    words += ["--algorithm", algorithm.name, "--profile", path]
    for lacking in not_held(profile, algorithm):
        words += ["--sources" if lacking == "source" else f"--{lacking}", "FILE"]
    return shlex.join([*words, "--output", f"{name}.csv"] if verb == "run" else words)
