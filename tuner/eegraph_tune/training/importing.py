"""Takes profiles from any machine into the store, and their validated runs into `train`'s notes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from eegraph_tune import space
from eegraph_tune.algorithms import parameters
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.errors import InputError
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import PHASES, Phase, Power, Shape, Trial
from eegraph_tune.model import records, validated_runs
from eegraph_tune.model.cases import ModelInput, case_of
from eegraph_tune.model.model import BLIND
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.records import Case, Energy, Origin
from eegraph_tune.profiles.profile import Json, Profile, load_whole
from eegraph_tune.profiles.store import open_store
from eegraph_tune.space.config import Config

ValidatedRun = tuple[Case, Energy]

_NOT_VALIDATED = "it has no validated prediction at the default accuracy"


@dataclass(frozen=True)
class Imported:
    path: Path
    device: str
    new: bool
    examples: int
    note: str | None


def import_profiles(paths: Sequence[Path]) -> Iterator[Imported]:
    """Every file is checked before any is kept."""
    checked = [(path, *_read(path)) for path in paths]
    with open_store() as store:
        for path, profile, examples in checked:
            if examples:
                note = _keep(_origin(profile), examples)
            else:
                note = f"`train` learns nothing from {path}: {_obstacle(profile) or _NOT_VALIDATED}"
            yield Imported(
                path, profile["device"]["name"], store.adopt(profile), len(examples), note
            )


def keep_learnt(profile: Profile) -> None:
    """Keep a race on live queries for the next `run` or `prepare`, and for `train`."""
    with open_store() as store:
        store.adopt(profile)
    for example in () if _obstacle(profile) else _examples(profile):
        validated_runs.keep(_origin(profile), *example)


def _read(path: Path) -> tuple[Profile, list[ValidatedRun]]:
    profile = load_whole(path)
    try:
        return profile, [] if _obstacle(profile) else list(_examples(profile))
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _keep(origin: Origin, examples: Sequence[ValidatedRun]) -> str | None:
    """A note, if `train` now turns from other runs to these."""
    before = validated_runs.latest(origin.backend)
    for example in examples:
        validated_runs.keep(origin, *example)
    earlier = before.origin if before else origin
    was, now = (f"{one.device} (kernels {one.kernel_hash})" for one in (earlier, origin))
    return None if was == now else f"`train` now learns from {now}; runs from {was} are kept apart"


def _obstacle(profile: Profile) -> str | None:
    if profile["program"]:
        return "it tunes a program, to which no model applies"
    if not (profile["predictions"] or profile["live"]):
        return "no model predicted it"
    if profile["device"]["shared"]:
        return "another process kept the GPU or the CPU busy"
    if live := profile["live"]:
        return (
            None if live["settled"] and profile["graph"]["structure"] else "its race was not over"
        )
    sample = profile["sample"]
    if sample["sampler"] not in SAMPLERS or not (
        sample["structure"] and profile["graph"]["structure"]
    ):
        return "it has no sample to compare with the full graph"
    return None


def _modelled_hash(profile: Profile) -> str:
    """A profile that lacks it is from when the model covered every kernel."""
    return profile["modelled_hash"] or profile["kernel_hash"]


def _origin(profile: Profile) -> Origin:
    device = profile["device"]
    return Origin(
        version=records.VERSION,
        backend=device["backend"],
        device=device["name"],
        driver=device["driver"],
        kernel_hash=_modelled_hash(profile),
        cores=0,
        sensor=device["energy_sensor"],
        idle_watts=None,
        created=profile["created"][:10],
    )


def _examples(profile: Profile) -> Iterator[ValidatedRun]:
    values = parameters.from_stored(profile["workload"])
    for entry in profile["recommendations"]:
        algorithm = entry["algorithm"]
        query = QueryKind(algorithm, parameters.own(algorithm, values))
        if entry["basis"] == "measured" and not query.unmodelled:
            case, energy = _example(profile, query)
            if case.full.download and any(run.status == "ok" for run in case.full.runs.values()):
                yield case, energy


def _example(profile: Profile, query: QueryKind) -> ValidatedRun:
    """What `recommend` itself keeps of a validated run."""
    device, algorithm, known = profile["device"], query.algorithm, query.definition
    predictions = {
        one["config"]: one for one in profile["predictions"] if one["algorithm"] == algorithm
    }
    configs = {name: space.resolve(device["backend"], known, name) for name in predictions}

    def trials(on: str) -> list[Trial]:
        return [
            _trial(configs[one["config"]], one)
            for one in profile["trials"]
            if (one["algorithm"], one["on"]) == (algorithm, on) and not one["sample_index"]
            if one["config"] in configs
        ]

    inputs = ModelInput(
        query=query,
        traits=_traits(profile["graph"]),
        needs={
            configs[name]: MemoryPlan(
                one["device_bytes"], one["host_bytes"], one["resident_share"], None
            )
            for name, one in predictions.items()
        },
        placements={},
        device=device["name"],
        kernel_hash=_modelled_hash(profile),
        sampler=BLIND if profile["live"] else profile["sample"]["sampler"],
        sample_traits=_traits(profile["graph" if profile["live"] else "sample"]),
        sample={trial.config: trial for trial in trials("sample")},
    )
    return case_of(inputs, profile["graph"]["fingerprint"], device["memory_limit"], trials("full"))


def _traits(graph: Json) -> Traits:
    return msgspec.convert(graph["structure"]["traits"], Traits)


def _trial(config: Config, entry: Json) -> Trial:
    setup, query, download = (_phase(entry["phases"][name]) for name in PHASES)
    shape = None
    if entry["rounds"] is not None and entry["peak_active_share"] is not None:
        shape = Shape(entry["rounds"], entry["peak_active_share"], entry["link_bytes"])
    return Trial(config, entry["status"], None, entry["placement"], setup, query, download, shape)


def _phase(entry: Json | None) -> Phase | None:
    if not (entry and entry["seconds"]):
        return None
    power = Power(entry["watts"], None, entry["window_seconds"] or 0) if entry["watts"] else None
    return Phase(entry["seconds"], entry["seconds_spread"], entry["repeats"], power)
