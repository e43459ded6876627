"""A CPU+GPU schedule as people read it, in the terminal, the Markdown and the report."""

from eegraph_tune.algorithms.registry import title
from eegraph_tune.engines.hybrid.schedule import KERNELS, HybridSchedule
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import facts
from eegraph_tune.report.charts import amount
from eegraph_tune.report.document import Panel, Section
from eegraph_tune.support.tables import Table
from eegraph_tune.support.text import counted, quantity


def section(profile: Profile) -> Section:
    lead = "Each time is of one round of that segment by itself. Vertices are numbered in id order."
    panels = [panel(profile, entry) for entry in profile["schedules"] or ()]
    return Section("schedules", "CPU+GPU schedules", lead, panels)


def panel(profile: Profile, entry: Json) -> Panel:
    """One of the profile's `schedules`, with the cost of the trial that followed it."""
    schedule, algorithm, config = HybridSchedule.read(entry), entry["algorithm"], entry["config"]
    chosen = profile.choices.get(algorithm) == config
    text = f"{'Recommended' if chosen else 'Not chosen'}: {division(schedule)}."
    trial = trial_of(profile, entry)
    if trial.get("seconds"):
        text += f" It takes {quantity(trial['seconds'], 's')} on the full graph."
    if trial.get("joules"):
        text += f" It uses {quantity(trial['joules'], 'J')}{facts.energy_scope(profile, trial)}."
    if chosen and schedule.build_seconds:
        text += f" `run --config` builds it anew, in about {quantity(schedule.build_seconds, 's')}."
    return Panel(
        f"{title(algorithm)}: {config}", "measured", text, None, table(schedule), columns=3
    )


def trial_of(profile: Profile, entry: Json) -> Json:
    key = entry["algorithm"], entry["config"]
    return next((one for one in profile["trials"] if (one["algorithm"], one["config"]) == key), {})


def table(schedule: HybridSchedule) -> Table:
    rows = [("Vertices", "In-arcs", "CPU", *(f"GPU {kernel}" for kernel in KERNELS), "Runs on")]
    for one in schedule.segments:
        seconds = one.cpu_seconds, one.thread_seconds, one.warp_seconds, one.block_seconds
        times = (amount(time, "s") for time in seconds)
        where = f"{one.processor.upper()} {one.kernel or ''}".strip()
        rows.append((f"{one.first:,} to {one.end - 1:,}", f"{one.arcs:,}", *times, where))
    return rows


def division(schedule: HybridSchedule, with_times: bool = True) -> str:
    """Each processor's segments, and how long a round was expected to take it."""
    parts = []
    for processor, seconds in (("gpu", schedule.gpu_seconds), ("cpu", schedule.cpu_seconds)):
        expected = f" (about {quantity(seconds, 's')} a round)" if seconds and with_times else ""
        segments = counted(len(schedule.on(processor)), "segment")
        parts.append(f"{segments} on the {processor.upper()}{expected}")
    exchange = with_times and schedule.exchange_seconds
    text = " and ".join(parts)
    return f"{text}; exchanging values takes about {quantity(exchange, 's')}" if exchange else text


def sharing_work(profile: Profile, algorithm: str) -> set[str]:
    """The configurations whose energy leaves out work that the CPU did."""
    own = (entry for entry in (profile["schedules"] or ()) if entry["algorithm"] == algorithm)
    return {entry["config"] for entry in own if HybridSchedule.read(entry).on("cpu")}
