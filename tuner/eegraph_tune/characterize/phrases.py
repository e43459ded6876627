"""What the terminal and the report both say. A table's first row is its header."""

from collections.abc import Iterator

from eegraph_tune.algorithms.registry import title
from eegraph_tune.characterize.comparison import Comparison
from eegraph_tune.characterize.record import Character, Round, Split
from eegraph_tune.characterize.tally import thinned
from eegraph_tune.characterize.workloads import Winner
from eegraph_tune.engines.backends import CPU
from eegraph_tune.support.text import MEASURES, counted, quantity

Table = list[list[str]]

PARTS = ("host", "transfer", "kernels")

_SHOWN_ROUNDS = 12
_SHOWN_COMPONENTS = 3
_BASES = {"measured": "measured", "model": "predicted", "sample": "on the sample"}


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def what_ran(character: Character) -> str:
    query = character.query
    settings = [f"{name} {value:,}" for name, value in query.parameters.items()]
    settings += [] if query.source is None else [f"from {query.source}"]
    settings += [counted(query.iterations, "step")] if query.iterations else []
    name = title(character.algorithm) + (f" ({', '.join(settings)})" if settings else "")
    return f"{name} ran as {character.config['name']} on {character.device}."


def on_replay(character: Character) -> str:
    replay = character.replay
    text = f"Replayed on the host, synchronously: {replay.method}. "
    text += "It took " if replay.complete else "It was stopped at its limit of work, after "
    return text + (
        f"{counted(replay.rounds, 'round')}, with {counted(replay.arcs, 'arc')} in all and a peak "
        f"of {replay.peak_active:,} active."
    )


def on_measured(character: Character) -> str:
    measured = character.measured
    text = f"Measured: the configuration took {counted(measured.rounds, 'round')}"
    text += f", with a peak of {measured.peak_active:,} active."
    if not any(one.measured_active is not None for one in character.rounds):
        text += " They were not counted round by round."
    elif character.config.get("activation") == "topology":
        text += " It is topology-driven, so it visits vertices that the replay may not."
    return text


def shown_rounds(character: Character) -> list[Round]:
    """A few of the replay's, and of any that the configuration ran beyond those."""
    replayed = [one for one in character.rounds if one.replayed]
    beyond = character.rounds[len(replayed) :]
    counts = [one.replayed.vertices for one in replayed if one.replayed]
    shown = [replayed[place] for place in sorted(thinned(counts, _SHOWN_ROUNDS))]
    counts = [one.measured_active or 0 for one in beyond]
    return shown + [beyond[place] for place in sorted(thinned(counts, _SHOWN_ROUNDS // 3))]


def on_thinning(character: Character) -> str:
    shown, rounds = len(shown_rounds(character)), max(one.number for one in character.rounds)
    return f"{shown} of {rounds:,} rounds are shown, the busiest among them." * (shown < rounds)


def rounds_table(character: Character) -> Table:
    table = [
        ["Round", "Active", "Arcs", "Least", "Median", "Mean", "Largest", "Spread", "Measured"]
    ]
    for one in shown_rounds(character):
        cells = ["-"] * 7
        if active := one.replayed:
            cells = [
                *(f"{count:,}" for count in (active.vertices, active.arcs, active.least_degree)),
                *(f"{degree:,.1f}" for degree in (active.median_degree, active.mean_degree)),
                f"{active.largest_degree:,}",
                f"{active.degree_spread:,.1f}",
            ]
        measured = "-" if one.measured_active is None else f"{one.measured_active:,}"
        table.append([f"{one.number:,}", *cells, measured])
    return table


def on_lanes(character: Character) -> str:
    lanes = character.lanes
    text = "Computed from the schedules for the replay's rounds, not read from a hardware counter. "
    text += f"Vertices come from {'a queue' if lanes.queued else 'flags'}, to "
    text += f"{'an assumed ' * lanes.warps_assumed}{counted(lanes.warps, 'warp')}."
    if character.backend == CPU:
        return f"{text} The CPU engine has no lanes: this is what a GPU would do."
    if lanes.chosen is None:
        return f"{text} The configuration's kernel has a schedule of its own, with no figure here."
    if character.config.get("direction") == "switch":
        return f"{text} Every round is taken to push, though the configuration may pull."
    return text


def lanes_table(character: Character) -> Table:
    lanes = character.lanes
    table = [["Round", *(name + "*" * (name == lanes.chosen) for name in lanes.shares)]]
    for one in shown_rounds(character):
        if one.replayed:
            shares = (one.replayed.lane_shares[name] for name in lanes.shares)
            table.append([f"{one.number:,}", *map(percent, shares)])
    return [*table, ["All", *map(percent, lanes.shares.values())]]


def on_time(character: Character) -> Iterator[str]:
    time, memory = character.time, character.config.get("memory")
    clock = "with CUDA events" if time.clock == "cuda-events" else "by the host's clock"
    passes = "one pass"
    if time.passes > 1:
        ends = f"{quantity(time.least_seconds, 's')} to {quantity(time.most_seconds, 's')}"
        passes = f"the median of {time.passes} passes, which took {ends}"
    yield f"Measured {clock} after a warm-up: {passes}."
    if time.seconds_without_events:
        yield f"Without the events a pass takes {quantity(time.seconds_without_events, 's')}."
    if time.total.transfer_seconds is None:
        yield "The CPU engine transfers nothing, and its whole query counts as kernels."
    if hidden := time.total.hidden_transfer_seconds:
        yield f"Copies also ran for {quantity(hidden, 's')} of the kernels' time."
    if memory in ("zero-copy", "unified"):
        yield f"With {memory} memory, reads over the link are inside the kernels' time."
    if memory == "hybrid":
        yield (
            "The CPU works beside the GPU, so the host's time is only that in which the GPU idles. "
            "Setup includes building the schedule, unless a profile gave it."
        )
    if character.config.get("pinned"):
        yield "Kernels exchange the values with the CPU, so that is inside their time."


def parts_of(split: Split) -> dict[str, float | None]:
    seconds = split.host_seconds, split.transfer_seconds, split.kernel_seconds
    return dict(zip(PARTS, seconds, strict=True))


def time_table(character: Character) -> Table:
    def row(name: str, split: Split) -> list[str]:
        parts = [*parts_of(split).values(), split.seconds]
        return [name, *("-" if s is None else quantity(s, "s") if s else "0" for s in parts)]

    total = character.time.total
    parts = [*parts_of(total).values(), total.seconds]
    return [
        ["Phase", *(part.capitalize() for part in PARTS), "Total"],
        *(row(name.capitalize(), split) for name, split in character.time.phases.items()),
        row("All", total),
        ["Share", *(percent(None if s is None else s / total.seconds) for s in parts)],
    ]


def on_features(comparison: Comparison) -> Iterator[str]:
    yield (
        f"Computed over {counted(len(comparison.workloads), 'workload')}, from the standardised "
        "features in the table: those that all have and in which they differ. None is a sample's."
    )
    for reason in comparison.left_out:
        yield f"Left out: {reason}."
    if twins := sum(merge.distance == 0 for merge in comparison.merges):
        yield f"These features cannot tell {twins:,} of the workloads from another."


def loadings_table(comparison: Comparison) -> Table:
    shown = comparison.components[:_SHOWN_COMPONENTS]
    return [
        ["Loading", *(f"PC{number}" for number, _ in enumerate(shown, 1))],
        *(
            [feature, *(f"{one.loadings[place]:+z.2f}" for one in shown)]
            for place, feature in enumerate(comparison.features)
        ),
        ["Explained variance", *(percent(one.explained_variance) for one in shown)],
    ]


def nearest_table(comparison: Comparison, place: int) -> Table:
    """The neighbours of one workload."""
    table = [["Workload", "Distance", "Winner", "For"]]
    for neighbour in comparison.nearest:
        if neighbour.of == place:
            other, distance = comparison.workloads[neighbour.workload], neighbour.distance
            figure = "-" if distance is None else f"{distance:.2f}"
            table.append([other.label, figure, *winner_cells(other.winner)])
    return table


def winner_cells(winner: Winner | None) -> list[str]:
    if winner is None:
        return ["not tuned", ""]
    goal, basis = MEASURES.get(winner.objective, winner.objective), _BASES.get(winner.basis, "")
    return [winner.config, f"{goal}, {basis}, {winner.device}"]
