"""A profile as text for the terminal."""

import shlex
from collections.abc import Iterator

from eegraph_tune.algorithms import ALGORITHMS
from eegraph_tune.algorithms.base import DEFAULT_TOLERANCE
from eegraph_tune.cli.text import counted, print_facts, quantity
from eegraph_tune.profiles.profile import Profile, Recommendation, Rival
from eegraph_tune.space import BASELINE

Flags = dict[str, str | int | float | bool | None]
"""Options of a command. True is a bare flag; None and False are left out."""

_MEASURES = {"time": "time", "energy": "energy", "edp": "energy x time"}


def show(profile: Profile, same_run: Flags) -> None:
    """`same_run` are the options with which `run` reads the same graph onto the same device."""
    print_facts(f"Tuned for {_MEASURES[profile.objective]}", _overview(profile))
    for entry in profile.recommendations:
        print()
        title = f"{ALGORITHMS[entry.algorithm].title}: {entry.config['name']}"
        facts = [*_cost(profile, entry), *_rivals(entry), *_validation(profile, entry)]
        print_facts(title, [*facts, ("run", _command(profile, entry, same_run))])


def _overview(profile: Profile) -> Iterator[tuple[str, str]]:
    device, sample = profile.device, profile.sample
    yield "device", f"{device.name} (start-up {quantity(profile.startup_seconds, 's')})"
    workload = f"setup + {profile.queries:,} x (query + download)"
    if profile.max_slowdown:
        workload += f", at most {profile.max_slowdown:g} times as slow as the fastest"
    yield "workload", workload
    if sample.build_seconds is None:
        yield "sample", "none: the whole graph was profiled"
    else:
        size = f"{sample.vertices:,} vertices and {sample.edges:,} arcs"
        several = f"the first of {sample.count}, all " if sample.count > 1 else ""
        built = f"{several}built in {quantity(sample.build_seconds, 's')}"
        yield "sample", f"{100 * sample.fraction:g}%: {size}, {built}"


def _cost(profile: Profile, entry: Recommendation) -> Iterator[tuple[str, str]]:
    cost = entry.sample_cost or entry.cost
    where = "on the sample" if entry.sample_cost else "on the full graph"
    if cost.seconds is not None:
        yield "time", f"{_figure(cost.seconds, cost.seconds_spread, 's')} {where}"
    if cost.joules is not None:
        sensor = str(profile.device.energy_sensor)
        if cost.host_joules is not None:
            sensor += f"; the CPU adds {quantity(cost.host_joules, 'J')}"
        elif profile.device.backend == "cuda":
            sensor += ", GPU only"
        yield "energy", f"{_figure(cost.joules, cost.joules_spread, 'J')} {where} ({sensor})"
    if entry.ranked_by != profile.objective:
        yield "energy", "not measured; ranked by time as its proxy"
    if entry.rounds is not None and entry.peak_active_share is not None:
        active = f"at most {entry.peak_active_share:.1%} of the vertices active"
        yield "shape", f"{counted(entry.rounds, 'round')}, {active} {where}"


def _figure(value: float, spread: float | None, unit: str) -> str:
    margin = "(spread unknown)" if spread is None else f"+/- {spread / value:.1%}"
    return f"{quantity(value, unit)} {margin}"


def _rivals(entry: Recommendation) -> Iterator[tuple[str, str]]:
    chosen, baseline, resident = entry.config["name"], entry.baseline, entry.resident
    if baseline is None:
        yield "baseline", f"{BASELINE} in device memory has no figure here"
    elif baseline.config == chosen:
        yield "baseline", f"this is the baseline, {BASELINE}"
    else:
        tie = ", a tie" if baseline.tie else ""
        measure = _MEASURES[entry.ranked_by]
        yield "baseline", f"{BASELINE} takes {baseline.relative_cost:.2f}x the {measure}{tie}"
    for place, rival in enumerate(entry.runners_up):
        yield "" if place else "runners-up", _rival(rival)
    if resident.config == chosen:
        yield "resident", "the same choice"
    elif resident.break_even_queries is None:
        yield "resident", resident.config
    else:
        yield (
            "resident",
            f"{resident.config}, which pays from {resident.break_even_queries:,} queries",
        )


def _rival(rival: Rival) -> str:
    return f"{rival.relative_cost:.2f}x {rival.config}{' (tie)' if rival.tie else ''}"


def _validation(profile: Profile, entry: Recommendation) -> Iterator[tuple[str, str]]:
    found = entry.validation
    if found is None or profile.sample.build_seconds is None:
        if entry.basis == "sample":
            yield "basis", "the sample's ranking; --validate measures on the full graph"
    elif found.selection_error is None:
        yield "prediction", f"{found.predicted}, which has no figure on the full graph"
    else:
        bound = "" if found.scope == "all" else " or more"
        yield "prediction", f"{found.predicted}; selection error {found.selection_error:.1%}{bound}"


def _command(profile: Profile, entry: Recommendation, same_run: Flags) -> str:
    algorithm, workload = ALGORITHMS[entry.algorithm], profile.workload
    flags: Flags = {"--algorithm": entry.algorithm, "--config": entry.config["name"]}
    if algorithm.takes_source:
        flags["--source"] = workload.sources[0]
    if "power" in algorithm.methods:
        flags["--tolerance"] = workload.tolerance != DEFAULT_TOLERANCE and workload.tolerance
        flags["--iterations"] = workload.iterations
    path = profile.graph.name
    words = ["eegraph-tune", "run", f"./{path}" if path.startswith("-") and path != "-" else path]
    for flag, value in (flags | same_run | {"--output": f"{entry.algorithm}.csv"}).items():
        if value is not None and value is not False:
            words += [flag] if value is True else [flag, str(value)]
    return shlex.join(words)
