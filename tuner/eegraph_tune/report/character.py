"""The section on one characterisation: its rounds, its lanes and its time."""

from collections.abc import Iterator, Sequence

from eegraph_tune.algorithms.registry import title
from eegraph_tune.characterize.record import Character, Round, Split
from eegraph_tune.characterize.tally import thinned
from eegraph_tune.engines.backends import CPU
from eegraph_tune.report.charts import (
    BLUE,
    FAINT,
    MUTED,
    ORANGE,
    ROSE,
    UNKNOWN,
    Axis,
    Chart,
    Mark,
    amount,
    bars,
)
from eegraph_tune.report.document import Panel, Section, filled
from eegraph_tune.report.phrases import setting
from eegraph_tune.support.text import counted, quantity

_SHOWN_ROUNDS = 12
_DEGREES = {"least": FAINT, "median": BLUE, "mean": ROSE, "largest": MUTED}


def section(character: Character) -> Section:
    shown = _shown_rounds(character)
    panels = [*_activity(character, shown), *_time(character), *_lanes(character, shown)]
    heading = f"Characterisation of {title(character.algorithm)}"
    return Section(f"character-{character.algorithm}", heading, what_ran(character), panels)


def what_ran(character: Character) -> str:
    query = character.query
    settings = [setting(name, value) for name, value in query.parameters.items()]
    settings += [counted(query.iterations, "step")] if query.iterations else []
    name = title(character.algorithm) + (f" ({', '.join(settings)})" if settings else "")
    return f"{name} ran as {character.config['name']} on {character.device}."


def _shown_rounds(character: Character) -> list[Round]:
    """A few of the rounds, evenly spread, with the replay's busiest among them."""
    counts = [one.replayed.vertices if one.replayed else 0 for one in character.rounds]
    return [character.rounds[place] for place in sorted(thinned(counts, _SHOWN_ROUNDS))]


def _activity(character: Character, shown: Sequence[Round]) -> Iterator[Panel]:
    rounds = character.rounds
    replayed = {one.number: one.replayed for one in rounds if one.replayed}
    marks = [Mark("line", [(at, one.vertices) for at, one in replayed.items()], BLUE, "replayed")]
    if measured := [(one.number, one.measured_active) for one in rounds if one.measured_active]:
        marks.append(Mark("dashes", measured, ORANGE, "measured"))
    yield Panel("Active vertices", "replayed", chart=Chart(Axis("round"), Axis("vertices"), marks))

    marks = []
    for name, colour in _DEGREES.items():
        points = [(at, getattr(one, f"{name}_degree")) for at, one in replayed.items()]
        marks.append(Mark("line", points, colour, name))
    chart = Chart(Axis("round"), Axis("out-degree", fitted=True), marks)
    yield Panel("Their degrees", "replayed", chart=chart)

    table = [["Round", "Active", "Arcs", *map(str.capitalize, _DEGREES), "Spread", "Measured"]]
    for one in shown:
        figures: list[float | None] = [None] * 7
        if active := one.replayed:
            degrees = (getattr(active, f"{name}_degree") for name in _DEGREES)
            figures = [active.vertices, active.arcs, *degrees, active.degree_spread]
        figures = [one.number, *figures, one.measured_active]
        table.append([UNKNOWN if one is None else f"{round(one, 1):,}" for one in figures])
    caption = " ".join(_on_rounds(character, len(shown)))
    yield Panel("Round by round", "replayed", caption, table=filled(table), columns=2)


def _on_rounds(character: Character, shown: int) -> Iterator[str]:
    replay, measured = character.replay, character.measured
    ending = "It took" if replay.complete else "It was stopped at its limit of work, after"
    yield f"Replayed on the host, synchronously: {replay.method}."
    yield f"{ending} {counted(replay.rounds, 'round')}, with {counted(replay.arcs, 'arc')} in all"
    yield f"and a peak of {replay.peak_active:,} active."
    yield "Least to Spread describe the active vertices' degrees; Spread is the standard deviation."
    yield f"Measured: the configuration took {counted(measured.rounds, 'round')},"
    yield f"with a peak of {measured.peak_active:,} active."
    if character.config.get("activation") == "topology":
        yield "It is topology-driven, so it visits vertices that the replay may not."
    if shown < (rounds := character.rounds[-1].number):
        yield f"{shown} of {rounds:,} rounds are shown, the busiest among them."


def _lanes(character: Character, shown: Sequence[Round]) -> Iterator[Panel]:
    lanes = character.lanes
    if not any(lanes.shares.values()):  # no active vertex has an arc
        return
    shares = {
        name: {"chosen" if name == lanes.chosen else "other": share or 0}
        for name, share in lanes.shares.items()
    }
    yield Panel("Useful lanes", "computed", chart=bars(Axis("over all rounds", "%"), shares))

    rows = {f"{one.number:,}": one.replayed.lane_shares for one in shown if one.replayed}
    table = [["Round", *(name + "*" * (name == lanes.chosen) for name in lanes.shares)]]
    for label, own in (rows | {"All": lanes.shares}).items():
        table.append([label, *(amount(own.get(name), "%") for name in lanes.shares)])
    caption = " ".join(_on_lanes(character))
    yield Panel("Useful lanes by round", "computed", caption, table=table, columns=2)


def _on_lanes(character: Character) -> Iterator[str]:
    lanes = character.lanes
    yield "Computed for the replay's rounds, not read from a hardware counter."
    yield f"Vertices come from {'a queue' if lanes.queued else 'flags'}, to"
    yield f"{'an assumed ' * lanes.warps_assumed}{counted(lanes.warps, 'warp')}."
    if character.backend == CPU:
        yield "The CPU engine has no lanes: this is what a GPU would do."
    elif character.config.get("direction") == "switch":
        yield "Every round is taken to push, though the configuration may pull."
    own = "The configuration's kernel has a schedule of its own, with no figure here."
    yield "* is the configuration's." if lanes.chosen else own


def _time(character: Character) -> Iterator[Panel]:
    def parts(split: Split) -> dict[str, float | None]:
        seconds = split.host_seconds, split.transfer_seconds, split.kernel_seconds
        return dict(zip(("host", "transfer", "kernels"), seconds, strict=True))

    total, phases = character.time.total, character.time.phases
    known = {name: {k: s for k, s in parts(one).items() if s} for name, one in phases.items()}
    yield Panel("Where the time goes", "measured", chart=bars(Axis("time", "s"), known))

    table = [["Phase", *map(str.capitalize, parts(total)), "Total"]]
    for name, split in (phases | {"all": total}).items():
        times = *parts(split).values(), split.seconds
        table.append([name.capitalize(), *(amount(seconds, "s") for seconds in times)])
    table.append(["Share", *(amount(part and part / total.seconds, "%") for part in times)])
    yield Panel("Time by phase", "measured", " ".join(_on_time(character)), table=filled(table))


def _on_time(character: Character) -> Iterator[str]:
    time, memory = character.time, character.config.get("memory")
    clock = "with CUDA events" if time.clock == "cuda-events" else "by the host's clock"
    ends = f"{quantity(time.least_seconds, 's')} to {quantity(time.most_seconds, 's')}"
    yield f"Measured {clock} after a warm-up: the median of {counted(time.passes, 'run')}, {ends}."
    if time.seconds_without_events:
        yield f"Without the events a run takes {quantity(time.seconds_without_events, 's')}."
    if time.total.transfer_seconds is None:
        yield "The CPU engine transfers nothing, and its whole query counts as kernels."
    if hidden := time.total.hidden_transfer_seconds:
        yield f"Copies also ran for {quantity(hidden, 's')} of the kernels' time."
    if memory in ("zero-copy", "unified") or character.config.get("pinned"):
        yield "Reads over the link are inside the kernels' time."
    if memory == "hybrid":
        yield "The CPU works beside the GPU, so the host's time is that in which the GPU idles."
