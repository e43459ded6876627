"""A profile as text for the terminal."""

import math
import shlex
from collections.abc import Iterator

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose.forecast import Interval
from eegraph_tune.cli.display import print_facts, print_table
from eegraph_tune.engines import space
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.hybrid.schedule import HybridSchedule
from eegraph_tune.engines.space import BASELINE
from eegraph_tune.profiles.profile import Json, Profile, queries_of
from eegraph_tune.report import schedule_table
from eegraph_tune.report.exports import phrases
from eegraph_tune.report.exports.phrases import error_text
from eegraph_tune.support.options import DEVICE, ENDS, Values
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import MEASURES, at_least, counted, format_bytes, quantity

_WHERE = {
    "sample": "on the sample",
    "model": "predicted for the full graph",
    "measured": "on the full graph",
    "default": "",
}


def show(profile: Profile, options: Values) -> None:
    """`options` are those of `recommend`, which the suggested `run` commands repeat."""
    print_facts(f"Tuned for {MEASURES[profile['objective']]}", _overview(profile))
    for entry in profile["recommendations"]:
        print()
        title = f"{ALGORITHMS[entry['algorithm']].title}: {entry['config']['name']}"
        facts = [
            *_queries(profile, entry),
            *_parameters(profile, entry),
            *_fit(profile, entry),
            *_cost(profile, entry),
            *_baseline(profile, entry),
            *_rivals(entry),
            *_saving(entry),
            *_tradeoffs(entry),
            *validation(profile, entry),
            *(("worth" * (not at), text) for at, text in enumerate(phrases.worth(entry))),
        ]
        is_ours = "parameters" not in entry["config"]  # a program runs by its own command
        print_facts(title, [*facts, *[("run", _command(profile, entry, options))] * is_ours])
        _show_schedule(profile, entry)


def on_gpu(profile: Profile) -> bool:
    return BACKENDS[profile["device"]["backend"]].on_gpu


def _show_schedule(profile: Profile, entry: Json) -> None:
    """The recommended CPU+GPU schedule, or else the quickest that was measured."""
    own = {
        one["config"]: HybridSchedule.read(one)
        for one in profile["schedules"]
        if one["algorithm"] == entry["algorithm"]
    }
    trials = [
        t for t in profile["trials"] if t["algorithm"] == entry["algorithm"] and t["config"] in own
    ]
    if not trials:
        return
    chosen = entry["config"]["name"]
    trial = min(trials, key=lambda t: (t["config"] != chosen, t["seconds"] or math.inf))
    schedule, cost = own[trial["config"]], trial
    facts = [
        ("division", schedule_table.division(schedule)),
        (
            "cost",
            schedule_table.cost(
                trial["status"], cost["seconds"], cost["joules"], cost["host_joules"]
            ),
        ),
    ]
    if trial["config"] == chosen and schedule.build_seconds:
        more = f"`run --config` builds it anew, in about {quantity(schedule.build_seconds, 's')}"
        facts.append(("setup", f"is that of `run --profile`; {more}"))
    print()
    verdict = "recommended" if trial["config"] == chosen else "not chosen"
    print_facts(f"CPU+GPU schedule, {verdict}: {trial['config']}", facts)
    print_table([("", *row) for row in (schedule_table.HEADER, *schedule_table.rows(schedule))])


def _overview(profile: Profile) -> Iterator[tuple[str, str]]:
    device, sample = profile["device"], profile["sample"]
    instant = sample["sampler"] == "none"
    start_up = "" if instant else f" (start-up {quantity(profile['startup_seconds'], 's')})"
    yield "device", device["name"] + start_up
    workload = f"setup + {profile['queries']:,} x (query + download)"
    if profile["max_slowdown"]:
        workload += f", at most {profile['max_slowdown']:g} times as slow as the fastest"
    yield "workload", workload
    if tuning := profile["tuning"]:
        yield "tuning", phrases.spent(tuning["seconds"], tuning["joules"])
    if instant:
        yield "sample", "none: nothing ran, so every figure is predicted"
    elif sample["build_seconds"] is None:
        yield "sample", "none: the whole graph was profiled"
    else:
        size = f"{sample['vertices']:,} vertices and {sample['edges']:,} arcs"
        several = f"the first of {sample['count']}, all " if sample["count"] > 1 else ""
        built = f"{several}built in {quantity(sample['build_seconds'], 's')}"
        if (share := sample["device_share"]) < 1:
            built += f", on {share:.0%} of the device"
        yield "sample", f"{sample['sampler']}, {100 * sample['fraction']:g}%: {size}, {built}"


def _fit(profile: Profile, entry: Json) -> Iterator[tuple[str, str]]:
    if profile["sample"]["sampler"] != "none":
        return
    on_device, on_host = (format_bytes(entry[key]) for key in ("device_bytes", "host_bytes"))
    if not on_gpu(profile):
        yield "memory", f"predicted to fit, with {on_host} beside the graph"
    else:
        pinned = f" and {on_host} pinned on the host" * bool(entry["host_bytes"])
        mode = entry["config"]["memory"]
        yield "memory", f"predicted to fit in {mode} memory: {on_device} on the card{pinned}"


def _cost(profile: Profile, entry: Json) -> Iterator[tuple[str, str]]:
    cost = cost_of(profile, entry)
    where = _WHERE[entry["basis"]]
    if cost["seconds"] is not None:
        figure = figure_text(
            cost["seconds"], cost["seconds_spread"], "s", entry["seconds_interval"]
        )
        yield "time", f"{figure} {where}"
    if cost["joules"] is not None:
        remarks = [] if entry["basis"] == "model" else [str(profile["device"]["energy_sensor"])]
        if cost["host_joules"] is not None:
            remarks.append(f"the CPU adds {quantity(cost['host_joules'], 'J')}")
        elif on_gpu(profile):
            remarks.append("GPU only")
        figure = figure_text(cost["joules"], cost["joules_spread"], "J", entry["joules_interval"])
        sensor = f" ({', '.join(remarks)})" if remarks else ""
        yield "energy", f"{figure} {where}{sensor}"
    if entry["ranked_by"] != profile["objective"]:
        why = "not measured" if cost["joules"] is None else "leaves out the CPU's work"
        yield "energy", f"{why}; ranked by time as its proxy"
    if entry["reason"]:
        yield "why", entry["reason"]
    if entry["rounds"] is not None and entry["peak_active_share"] is not None:
        active = f"at most {entry['peak_active_share']:.1%} of the vertices active"
        seen = _WHERE["measured" if entry["basis"] == "measured" else "sample"]
        yield "shape", f"{counted(entry['rounds'], 'round')}, {active} {seen}"


def figure_text(
    value: float, spread: float | None, unit: str, interval: Interval | None = None
) -> str:
    margin = "(spread unknown)" if spread is None else f"+/- {spread / value:.1%}"
    if interval:
        margin = f"(90%: {quantity(interval[0], unit)} to {quantity(interval[1], unit)})"
    return f"{quantity(value, unit)} {margin}"


def _tradeoffs(entry: Json) -> Iterator[tuple[str, str]]:
    """A front of one point is no trade."""
    for place, point in enumerate(entry["pareto"] if len(entry["pareto"]) > 1 else ()):
        figures = f"{quantity(point['seconds'], 's')}, {quantity(point['joules'], 'J')}"
        kind = " predicted" if entry["basis"] == "model" else ""
        yield "" if place else "pareto", f"{figures}{kind}: {point['config']}"


def _baseline(profile: Profile, entry: Json) -> Iterator[tuple[str, str]]:
    algorithm = ALGORITHMS[entry["algorithm"]]
    if entry["basis"] == "default" or (
        profile["workload"].get("configs") and not entry["baseline"]
    ):
        return
    if _together(profile, entry) or not space.thesis_variants(
        profile["device"]["backend"], algorithm
    ):
        return
    chosen, baseline = entry["config"]["name"], entry["baseline"]
    if bound := entry["baseline_time_bound"]:
        yield "baseline", f"{BASELINE} takes {at_least(bound)} the time; it was cut off"
    elif baseline is None:
        yield "baseline", f"{BASELINE} in device memory has no figure here"
    elif baseline["config"] == chosen:
        yield "baseline", f"this is the baseline, {BASELINE}"
    else:
        tie = ", a tie" if baseline["tie"] else ""
        measure = MEASURES[entry["ranked_by"]]
        takes = "is predicted to take" if entry["basis"] == "model" else "takes"
        yield "baseline", f"{BASELINE} {takes} {baseline['relative_cost']:.2f}x the {measure}{tie}"


def _rivals(entry: Json) -> Iterator[tuple[str, str]]:
    chosen, resident = entry["config"]["name"], entry["resident"]
    if entry["basis"] == "default":
        return
    yield from runners_up(entry)
    if resident["config"] == chosen:
        yield "resident", "the same choice"
    elif resident["break_even_queries"] is None:
        yield "resident", resident["config"]
    else:
        pays = "is predicted to pay" if entry["basis"] == "model" else "pays"
        queries = f"about {resident['break_even_queries']:,} queries"
        yield "resident", f"{resident['config']}, which {pays} from {queries}"


def rival_text(rival: Json) -> str:
    return f"{rival['relative_cost']:.2f}x {rival['config']}{' (tie)' if rival['tie'] else ''}"


def validation(profile: Profile, entry: Json) -> Iterator[tuple[str, str]]:
    found = entry["validation"]
    predicted = any(one["algorithm"] == entry["algorithm"] for one in profile["predictions"])
    unseen = "" if predicted or profile["program"] else ", as the model has no data for this"
    sampled = any(
        t["on"] == "sample" and t["algorithm"] == entry["algorithm"] for t in profile["trials"]
    )
    if found is None or not sampled:
        if entry["basis"] == "sample":
            yield "basis", f"the sample's ranking{unseen}; --validate measures on the full graph"
        elif entry["basis"] == "default":
            yield "basis", "the first standard configuration that fits; nothing is predicted"
        elif profile["sample"]["sampler"] == "none":
            yield "basis", "the model's ranking, from the graph's traits alone"
        elif entry["validation_seconds"] is not None:
            cost = quantity(float(f"{entry['validation_seconds']:.1g}"), "s")
            yield "basis", f"the model's ranking; --validate would measure it in about {cost} more"
        return
    if found["selection_error"] is None:
        yield "prediction", f"{found['predicted']}, which has no figure on the full graph"
    else:
        yield "prediction", f"{found['predicted']}; selection error {', '.join(error_text(found))}"
    if unseen:
        yield "", f"that is the sample's winner{unseen}"


def _together(profile: Profile, entry: Json) -> Json | None:
    together = profile["workload"].get("together")
    return together if together and entry["algorithm"] in together["by"] else None


def _queries(profile: Profile, entry: Json) -> Iterator[tuple[str, str]]:
    count = queries_of(profile, entry["algorithm"])
    if together := _together(profile, entry):
        asked = f"{counted(together['sources'], 'source')} at once"
        if together["targets"]:
            asked += f", to {counted(together['targets'], 'target')}"
        if together["measured"] < together["sources"]:
            asked += f"; measured by {together['measured']:,} of them, and scaled up"
        yield "query", asked
    elif count != profile["queries"]:
        yield "queries", f"{count:,}"


def _saving(entry: Json) -> Iterator[tuple[str, str]]:
    if not (found := entry.get("asking_together")):
        return
    where = _WHERE["sample" if found["on"] == "sample" else "measured"]
    basis = f"{found['sources']:,} sources {where}"
    if found["config"] is None:
        yield "together", f"asking sources together would save nothing, to judge by {basis}"
    else:
        saved = f"{1 - 1 / found['speed_up']:.0%} of the queries' time ({found['speed_up']:.3g}x)"
        yield "together", f"asking sources together would save {saved}, to judge by {basis}"
        yield "", "`run --sources FILE` asks so, and `recommend --sources FILE` tunes for it"


def _parameters(profile: Profile, entry: Json) -> Iterator[tuple[str, str]]:
    workload = profile["workload"]
    for name, value in parameters.own(entry["algorithm"], workload["parameters"]):
        remark = f", assumed for these figures; the command below runs without --{name}"
        yield name, parameters.shown(name, value) + remark * (name in workload["assumed"])


def cost_of(profile: Profile, entry: Json) -> Json:
    """A recommendation's figures, or their means over the samples if those alone ranked it."""
    if entry["basis"] != "sample":
        return entry
    chosen = entry["algorithm"], entry["config"]["name"], "sample"
    trials = [t for t in profile["trials"] if (t["algorithm"], t["config"], t["on"]) == chosen]
    cost: Json = {}
    for key in ("seconds", "seconds_spread", "joules", "joules_spread", "host_joules"):
        figures = [trial[key] for trial in trials]
        total = math.hypot if key.endswith("_spread") else lambda *parts: sum(parts)
        cost[key] = None if None in figures else total(*figures) / len(figures)
    return cost


def _command(profile: Profile, entry: Json, options: Values) -> str:
    algorithm, path = ALGORITHMS[entry["algorithm"]], profile["graph"]["name"]
    words = ["eegraph-tune", "run", f"./{path}" if path.startswith("-") and path != "-" else path]
    words += ["--algorithm", algorithm.name, "--config", entry["config"]["name"]]
    words += [word for one in options.get("candidates") or () for word in ("--candidate", one)]
    if _together(profile, entry):
        words += [word for one in ENDS for word in one.as_words(options.get(one.name))]
    if algorithm.takes_source and "--sources" not in words:
        named = options.get("sources") if _together(profile, entry) else None
        for source in named or profile["workload"]["sources"][:1]:
            words += ["--source", str(source)]
    own = [one for one in parameters.DECLARED.values() if algorithm.name in one.algorithms]
    for option in (*own, *READING, *DEVICE):
        if option.name != "memory":
            words += option.as_words(options.get(option.name))
    return shlex.join([*words, "--output", f"{algorithm.name}.csv"])


def runners_up(entry: Json) -> Iterator[tuple[str, str]]:
    for place, rival in enumerate(entry["runners_up"]):
        yield (
            "" if place else "runners-up",
            rival_text(rival) + " predicted" * (entry["basis"] == "model"),
        )
