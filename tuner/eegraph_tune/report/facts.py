"""The labelled lines about a choice, the method and the hardware, for the terminal and the page."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.space import BASELINE
from eegraph_tune.profiles.profile import Json, Profile, queries_of, summed
from eegraph_tune.report import phrases
from eegraph_tune.report.document import Fact
from eegraph_tune.support.text import counted, format_bytes, quantity

Facts = Iterator[Fact]


def of_choice(profile: Profile, entry: Json) -> Facts:
    yield from _query(profile, entry)
    yield from _cost(profile, entry)
    if entry["basis"] != "default":
        yield from _rivals(profile, entry)
    yield from _asking_together(entry)
    yield from _basis(profile, entry)
    yield from _lines("worth", phrases.worth(entry))


def method(profile: Profile) -> Facts:
    model, workload = profile["model"], profile["workload"]
    yield "workload", phrases.workload(profile)
    if program := profile["program"]:
        yield "program", shlex.join(program["command"])
        yield "timed", "as the program reports it" if program["time_pattern"] else "as a process"
        checked = program.get("answer_pattern")
        yield "answers", "checked only against the baseline's" if checked else "not verified"
    known = [ALGORITHMS.get(entry["algorithm"]) for entry in profile["recommendations"]]
    if workload["sources"] and any(not one or one.takes_source for one in known):
        yield "sources", ", ".join(map(str, workload["sources"]))
    if "pr" in profile.choices:
        steps = workload["iterations"]
        yield "PageRank", counted(steps, "step") if steps else f"to {workload['tolerance']:g} (L1)"
    if tuning := profile["tuning"]:
        yield "tuning", phrases.spent(tuning["seconds"], tuning["joules"])
    yield "start-up", f"{quantity(profile['startup_seconds'], 's')}, which no cost includes"
    yield "sample", sample(profile)
    if model:
        own = counted(model["validated_runs"], "validated run")
        yield "model", "; ".join([f"learnt on {model['device']}, with {own}", *model["doubts"]])
    else:
        yield "model", "no learned model applies" if program else "none was used"
    for on in ("sample", "full"):
        statuses = Counter(trial["status"] for trial in profile["trials"] if trial["on"] == on)
        yield f"{on} trials", ", ".join(f"{n:,} {one}" for one, n in statuses.items()) or "none"
    yield "tuned", f"by {profile['tool_version']}, {profile['created'][:16].replace('T', ' ')} UTC"
    yield "fingerprint", profile["graph"]["fingerprint"]


def sample(profile: Profile) -> str:
    drawn = profile["sample"]
    if drawn["sampler"] == "none":
        return "none: nothing ran, so every figure is predicted"
    if drawn["sampler"] == "whole":
        return "none: the whole graph was profiled"
    text = f"{drawn['sampler']}, {100 * drawn['fraction']:g}%: {phrases.size(drawn)}"
    text += f", the first of {drawn['count']}" * (drawn["count"] > 1) + f", seed {drawn['seed']}"
    if (share := drawn.get("device_share", 1)) < 1:
        text += f", run on {share:.0%} of the device"
    return text


def hardware(profile: Profile) -> Facts:
    device = profile["device"]
    yield "device", device["name"]
    yield "driver", device["driver"]
    covers = ", for the whole card and not the host" * _on_gpu(profile)
    yield "energy sensor", device["energy_sensor"] + covers if device["energy_sensor"] else "none"
    if device["host_energy_sensor"]:
        yield "host's sensor", device["host_energy_sensor"]
    yield from settings(device).items()
    if device["shared"]:
        yield "shared", "another process used the device, and the figures include its work"
    yield "kernels", profile["kernel_hash"]


def settings(device: Json) -> dict[str, str]:
    """The limits under which a device ran, where they are known."""
    shown = {
        "power_limit_watts": ("power limit", "{:g} W".format),
        "clock_mhz": ("clock", "{:,} MHz".format),
        "memory_clock_mhz": ("memory clock", "{:,} MHz".format),
        "memory_limit": ("memory cap", format_bytes),
    }
    return {label: text(device[key]) for key, (label, text) in shown.items() if device.get(key)}


def run_words(profile: Profile, algorithm: str) -> list[str]:
    """The start of the command that runs an algorithm on the profile's graph."""
    graph = profile["graph"]["name"]
    graph = f"./{graph}" if graph.startswith("-") and graph != "-" else graph
    return ["eegraph-tune", "run", graph, "--algorithm", algorithm]


def together(profile: Profile, entry: Json) -> Json | None:
    """The counts of sources and targets, if the algorithm was tuned for asking them at once."""
    found = profile["workload"].get("together")
    return found if found and entry["algorithm"] in found["by"] else None


def cost_of(profile: Profile, entry: Json) -> Json:
    """A recommendation's figures, or their means over the samples if those alone ranked it."""
    chosen = entry["algorithm"], entry["config"]["name"], "sample"
    trials = [t for t in profile["trials"] if (t["algorithm"], t["config"], t["on"]) == chosen]
    is_sampled = entry["basis"] == "sample" and trials
    return summed([(1 / len(trials), trial) for trial in trials]) if is_sampled else entry


def energy_scope(profile: Profile, cost: Json) -> str:
    """What a figure for energy covers, to follow it."""
    if cost["host_joules"] is not None:
        return f"; the CPU adds {quantity(cost['host_joules'], 'J')}"
    return ", GPU only" * _on_gpu(profile)


def _on_gpu(profile: Profile) -> bool:
    return BACKENDS[profile["device"]["backend"]].on_gpu


def _lines(label: str, texts: Iterable[str]) -> Facts:
    return (("" if place else label, text) for place, text in enumerate(texts))


def _query(profile: Profile, entry: Json) -> Facts:
    if many := together(profile, entry):
        asked = f"{counted(many['sources'], 'source')} at once"
        if many["targets"]:
            asked += f", to {counted(many['targets'], 'target')}"
        if many["measured"] < many["sources"]:
            asked += f"; measured by {many['measured']:,} of them, and scaled up"
        yield "query", asked
    elif (count := queries_of(profile, entry["algorithm"])) != profile["queries"]:
        yield "queries", f"{count:,}"
    for name, value in phrases.parameters(profile, entry["algorithm"]).items():
        remark = f", assumed for these figures; the command below runs without --{name}"
        yield name, parameters.shown(name, value) + remark * (name in phrases.assumed(profile))


def _cost(profile: Profile, entry: Json) -> Facts:
    if profile["sample"]["sampler"] == "none":
        on_device, on_host = (format_bytes(entry[k] or 0) for k in ("device_bytes", "host_bytes"))
        held = f"{on_device} on the card and " * _on_gpu(profile) + f"{on_host} on the host"
        yield "memory", f"predicted to fit in {entry['config'].get('memory')} memory: {held}"
    cost, where = cost_of(profile, entry), phrases.BASES[entry["basis"]]
    if cost["seconds"] is not None:
        yield "time", f"{phrases.figure(cost, 'seconds', 's')} {where}"
    if cost["joules"] is not None:
        covers = ", for the whole process" * ("parameters" in entry["config"])
        covers += energy_scope(profile, cost)
        yield "energy", f"{phrases.figure(cost, 'joules', 'J')} {where}{covers}"
    if entry["ranked_by"] != profile["objective"]:
        why = "not measured" if cost["joules"] is None else "leaves out the CPU's work"
        yield "energy", f"{why}; ranked by time as its proxy"
    if entry["reason"]:
        yield "why", entry["reason"]
    if entry["rounds"] is not None and entry["peak_active_share"] is not None:
        active = f"at most {entry['peak_active_share']:.1%} of the vertices active"
        seen = "the full graph" if entry["basis"] == "measured" else "the sample"
        yield "shape", f"{counted(entry['rounds'], 'round')}, {active} on {seen}"


def _rivals(profile: Profile, entry: Json) -> Facts:
    predicted, resident = ", predicted" * (entry["basis"] == "model"), entry["resident"]
    if found := phrases.baseline(entry):
        name = "the first setting" if entry["algorithm"] == "program" else BASELINE
        yield "baseline", f"{name} takes {' '.join(found)}{predicted}"
    elif entry["algorithm"] in CORE and not together(profile, entry):
        yield "baseline", f"{BASELINE} in device memory has no figure here"
    runners_up = (
        f"{one['relative_cost']:.2f}x {one['config']}{' (tie)' * one['tie']}{predicted}"
        for one in entry["runners_up"]
    )
    yield from _lines("runners-up", runners_up)
    if resident["config"] == entry["config"]["name"]:
        if entry["algorithm"] != "program":  # a program has no setup to leave out
            yield "resident", "the same choice"
    else:
        queries = resident["break_even_queries"]
        pays = f", which pays from about {queries:,} queries{predicted}" if queries else ""
        yield "resident", resident["config"] + pays
    front = [
        f"{quantity(one['seconds'], 's')}, {quantity(one['joules'], 'J')}: {one['config']}"
        for one in entry["pareto"]
    ]
    if len(front) > 1:  # one point is no trade
        yield from _lines("pareto", (point + predicted for point in front))


def _asking_together(entry: Json) -> Facts:
    if not (found := entry.get("asking_together")):
        return
    saved = f"{1 - 1 / found['speed_up']:.0%} of the queries' time ({found['speed_up']:.3g}x)"
    graph = "the sample" if found["on"] == "sample" else "the full graph"
    basis = f"to judge by {found['sources']:,} sources on {graph}"
    if found["config"] is None:
        yield "together", f"asking sources together would save nothing, {basis}"
    else:
        yield "together", f"asking sources together would save {saved}, {basis}"
        yield "", "`run --sources FILE` asks so, and `recommend --sources FILE` tunes for it"


def _basis(profile: Profile, entry: Json) -> Facts:
    algorithm, found = entry["algorithm"], entry["validation"]
    predicted = any(one["algorithm"] == algorithm for one in profile["predictions"])
    sampled = any((t["algorithm"], t["on"]) == (algorithm, "sample") for t in profile["trials"])
    unseen = "" if predicted or profile["program"] else ", as the model has no data for this"
    if found and sampled:
        figure, remark = phrases.selection_error(profile, entry)
        error = f"selection error {figure}, {remark}" if figure else remark
        yield "prediction", f"{found['predicted']}; {error}"
        if unseen:
            yield "", f"that is the sample's winner{unseen}"
    elif entry["basis"] == "sample":
        yield "basis", f"the sample's ranking{unseen}; --validate measures on the full graph"
    elif entry["basis"] == "default":
        yield "basis", "the first standard configuration that fits; nothing is predicted"
    elif profile["sample"]["sampler"] == "none":
        yield "basis", "the model's ranking, from the graph's traits alone"
    elif entry["validation_seconds"] is not None:
        cost = quantity(float(f"{entry['validation_seconds']:.1g}"), "s")
        yield "basis", f"the model's ranking; --validate would measure it in about {cost} more"
