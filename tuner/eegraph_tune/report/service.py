"""A recommendation's `service`: the operator's figures and advice, and their plots by rate."""

import math
from collections.abc import Iterator

from eegraph_tune.algorithms.registry import title
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report.charts import BLUE, FAINT, MUTED, ORANGE, Axis, Chart, Mark
from eegraph_tune.report.document import Fact, Panel, Section
from eegraph_tune.support.text import counted, quantity

_TRIVIAL_SAVING, _MOSTLY_IDLE = 0.03, 0.8
_BEYOND_ANY_CPU_WATTS = 2000
_PLOTS = {"joules_per_query": ("energy a query", "J"), "p99_seconds": ("99th percentile", "s")}


def section(profile: Profile) -> Section:
    panels = []
    for entry in (one for one in profile["recommendations"] if one.get("service")):
        service = entry["service"]
        panels.append(Panel(heading(entry), service["basis"], facts=[*facts(profile, service)]))
        panels += (_plot(service, key) for key in _PLOTS if service[key])
    return Section("service", "As a service", "Energy includes the waiting.", panels)


def _plot(service: Json, key: str) -> Panel:
    def points(curve: str) -> list[tuple[float, float]]:
        return [(point["rate"], point[key]) for point in service[curve]]

    marks = [
        Mark("line", points("in_turn_curve"), FAINT, "one at a time"),
        Mark("line", points("curve"), BLUE, "recommended"),
        Mark("star", [(service["served_rate"], service[key])], ORANGE, service["basis"]),
    ]
    if key == "p99_seconds" and (limit := service["max_latency"]):
        ends = [(rate, limit) for rate, _ in (points("curve")[0], points("curve")[-1])]
        marks.append(Mark("dashes", ends, MUTED, "limit"))
    chart = Chart(Axis("requests a second", fitted=True), Axis(*_PLOTS[key], fitted=True), marks)
    caption = "The lines are simulated, up to the rate at which the queue would grow."
    return Panel(_PLOTS[key][0].capitalize(), caption=caption, chart=chart)


def heading(entry: Json) -> str:
    return f"{title(entry['algorithm'])} at {_rate(entry['service']['rate'])}"


def facts(profile: Profile, service: Json) -> Iterator[Fact]:
    if not service["met"]:
        yield "not met", _shortfall(service)
    yield "policy", _policy(service["policy"])
    p50, p99 = (quantity(service[f"p{rank}_seconds"], "s") for rank in (50, 99))
    count = service["replayed_requests"]
    basis = f"over {counted(count, 'request')}" if count else service["basis"]
    yield "latency", f"median {p50}, 99th percentile {p99} ({basis})"
    in_turn = f"one at a time, {_rate(service['in_turn_max_rate'])}"
    yield "max rate", f"{_rate(service['max_rate'])} with this policy; {in_turn}"
    yield from _energy(profile, service)
    yield from (("CPU", text) for text in _on_cpu(service))
    if release := service["release"]:
        yield "between", _on_release(release)


def _shortfall(service: Json) -> str:
    served = _rate(service["served_rate"])
    if not service["max_rate"]:
        return f"no rate meets the limit on latency; these figures are for {served}"
    if service["p99_seconds"] > (service["max_latency"] or math.inf):
        return f"the replay at {served} missed the limit on latency"
    return f"the most that can be met is {served}, which these figures are for"


def _policy(policy: Json) -> str:
    parts = [f"batches of up to {policy['batch']}" if policy["batch"] > 1 else "no batches"]
    if policy["max_wait"]:
        parts.append(f"waiting up to {quantity(policy['max_wait'], 's')}")
    if policy["lanes"] > 1:
        parts.append(f"{policy['lanes']} lanes on {policy['share']:.0%} of the device each")
    return ", ".join(parts + ["the host asleep"] * policy["sleep"])


def _energy(profile: Profile, service: Json) -> Iterator[Fact]:
    on_gpu = profile["device"]["backend"] != "cpu"
    if not (joules := service["joules_per_query"]):
        yield "energy", "unknown, with no sensor" + "; --host-watts assumes a figure" * (not on_gpu)
        return
    host, idle = service["host_energy"], service["idle_share"]
    scope = f"with the host's, {host}" if host and on_gpu else host or "GPU only" * on_gpu
    waiting = f", {idle:.0%} of it idle power" if idle else ""
    yield "energy", f"{quantity(joules, 'J')} a query{waiting} ({scope or service['basis']})"
    year = [f"{_amount(service['kwh_per_year'])} kWh"]
    if (cost := service["cost_per_year"]) is not None:
        year.append(f"{cost:,.2f} {service['currency'] or 'in the currency of --price'}")
    if (carbon := service["co2_kg_per_year"]) is not None:
        year.append(f"{_amount(carbon)} kg of CO2")
    yield "a year", ", ".join(year)
    yield "saving", "; ".join(_savings(service))


def _savings(service: Json) -> Iterator[str]:
    over_in_turn, over_fastest = service["saving_over_in_turn"], service["saving_over_fastest"]
    if over_in_turn is None:
        yield "one at a time could not keep up"
    elif over_in_turn >= _TRIVIAL_SAVING:
        yield f"{over_in_turn:.0%} over one at a time"
    elif (service["idle_share"] or 0) > _MOSTLY_IDLE:
        yield "trivial beside the idle power, so no tuning matters at this rate"
    else:
        yield "none over one at a time"
    if over_fastest is not None:
        is_real = over_fastest >= _TRIVIAL_SAVING
        yield f"{over_fastest:.0%} over the fastest" if is_real else "the fastest is as thrifty"


def _on_cpu(service: Json) -> Iterator[str]:
    if not (cpu := service["cpu"]):
        return
    if not cpu["met"]:
        most = f"it can meet {_rate(cpu['max_rate'])}" if cpu["max_rate"] else "it is too slow"
        yield f"the CPU engine could not serve this: {most}"
        return
    p99 = quantity(cpu["p99_seconds"], "s")
    text = f"the CPU engine could serve this too (99th percentile {p99})"
    if joules := cpu["joules_per_query"]:
        text += f", for {quantity(joules, 'J')} a query ({service['host_energy']}) with no card"
    elif watts := cpu["wins_under_watts"]:
        text += f", and with no card would win if its busy cores draw under {_amount(watts)} W"
        text += ", as any do" * (watts > _BEYOND_ANY_CPU_WATTS)
    yield text


def _on_release(release: Json) -> str:
    cold = f"a cold start takes about {quantity(release['cold_seconds'], 's')}"
    if release["advised"]:
        watts, joules = release["released_watts"], quantity(release["joules_per_query"], "J")
        return f"let the process end: the card falls to {watts:.0f} W, for {joules} a query; {cold}"
    if release["advised"] is None:
        return f"what ending the process would save is not metered; {cold}"
    return f"keep the graph resident: ending the process is too slow or saves too little; {cold}"


def _rate(rate: float) -> str:
    units = ((1, "a second"), (60, "a minute"), (3600, "an hour"), (86400, "a day"))
    seconds, unit = next((one for one in units if rate * one[0] > 0.999), units[-1])
    return f"{_amount(rate * seconds)} {unit}" if rate else "none"


def _amount(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"
