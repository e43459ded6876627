"""A CPU+GPU schedule as people read it, in the terminal, the Markdown and the report."""

from collections.abc import Iterator
from dataclasses import dataclass

from eegraph_tune.engines.hybrid.schedule import KERNELS, HybridSchedule, Segment
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.report.exports import phrases
from eegraph_tune.support.text import counted, printable, quantity

HEADER = ("Vertices", "In-arcs", "CPU", *(f"GPU {kernel}" for kernel in KERNELS), "Runs on")
LEGEND = "Each time is of one round of that segment by itself. Vertices are numbered in id order."


def rows(schedule: HybridSchedule) -> list[tuple[str, ...]]:
    return [_row(segment) for segment in schedule.segments]


def _row(one: Segment) -> tuple[str, ...]:
    times = (one.cpu_seconds, one.thread_seconds, one.warp_seconds, one.block_seconds)
    return (
        f"{one.first:,} to {one.end - 1:,}",
        f"{one.arcs:,}",
        *("-" if seconds is None else quantity(seconds, "s") for seconds in times),
        printable(f"{one.processor.upper()} {one.kernel or ''}".strip()),
    )


def division(schedule: HybridSchedule) -> str:
    """Who has how much, and how long a round was expected to take them."""
    parts = []
    for processor, seconds in (("gpu", schedule.gpu_seconds), ("cpu", schedule.cpu_seconds)):
        expected = f" (about {quantity(seconds, 's')} a round)" if seconds else ""
        segments = counted(len(schedule.on(processor)), "segment")
        parts.append(f"{segments} on the {processor.upper()}{expected}")
    text = " and ".join(parts)
    if not (schedule.on("cpu") and schedule.on("gpu")):
        return f"{text}, so the rounds exchange nothing"
    if schedule.exchange_seconds:
        return f"{text}; exchanging values takes about {quantity(schedule.exchange_seconds, 's')}"
    return text


def cost(status: str, seconds: float | None, joules: float | None, host: float | None) -> str:
    """The workload's, from the trial that followed the schedule."""
    if seconds is None:
        return f"none, as its trial ended as {status}"
    text = f"{quantity(seconds, 's')} on the full graph"
    if joules is None:
        return text
    rest = "GPU only" if host is None else f"the CPU adds {quantity(host, 'J')}"
    return f"{text}, and {quantity(joules, 'J')} ({rest})"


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
        text = f"{verdict}: {division(schedule)}."
        if trial := trials.get(key):
            figures = (trial[name] for name in ("status", "seconds", "joules", "host_joules"))
            text += f" Cost: {cost(*figures)}."
        yield Shown(f"{phrases.title(key[0])}: {key[1]}", text, rows(schedule))
