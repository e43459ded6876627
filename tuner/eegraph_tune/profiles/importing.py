"""Takes profiles from any machine into the store, and their validated runs into `train`'s notes."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from eegraph_tune.algorithms import parameters
from eegraph_tune.choose import corpus, storage
from eegraph_tune.choose.corpus import Case, Origin, Timings
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.engines import space
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import InputError
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import PHASES, Phase, Power, Shape, Trial
from eegraph_tune.profiles.profile import Json, Profile, load_whole, name_of
from eegraph_tune.profiles.store import open_store


def import_profiles(
    paths: Sequence[Path], note: Callable[[str], None]
) -> Iterator[tuple[Profile, bool, int]]:
    """Each profile, whether it is new, and its number of validated runs. All are checked first."""
    checked = [(profile, _examples(profile)) for profile in map(load_whole, paths)]
    with open_store() as store:
        for profile, examples in checked:
            origin = _origin(profile)
            if not examples:
                why = _obstacle(profile) or "it has no validated prediction at the default accuracy"
                note(f"`train` learns nothing from {name_of(profile)}: {why}")
            elif (kept := storage.validated_runs(origin.backend)) and (
                (other := kept.origin.device) != origin.device
            ):
                note(f"`train` now learns from {origin.device}; runs from {other} are kept apart")
            for case in examples:
                storage.keep_validated(origin, case)
            yield profile, store.log(profile), len(examples)


def keep_learnt(profile: Profile) -> None:
    """Keep a race on live queries for the next `run` or `prepare`, and for `train`."""
    with open_store() as store:
        store.log(profile)
    keep_for_training(profile)


def keep_for_training(profile: Profile) -> None:
    """Keep what a profile measured on the full graph, unless nothing can be learnt from it."""
    for case in _examples(profile):
        storage.keep_validated(_origin(profile), case)


def _obstacle(profile: Profile) -> str | None:
    if profile["program"]:
        return "it tunes a program, to which no model applies"
    if not (profile["predictions"] or profile["live"]):
        return "no model predicted it"
    if profile["device"]["shared"]:
        return "another process kept the GPU or the CPU busy"
    live, sample, is_examined = profile["live"], profile["sample"], profile["graph"]["structure"]
    if live and not (live["settled"] and is_examined):
        return "its race was not over"
    if not (live or (sample["sampler"] in SAMPLERS and sample["structure"] and is_examined)):
        return "it has no sample to compare with the full graph"
    return None


def _origin(profile: Profile) -> Origin:
    device = profile["device"]
    return Origin(
        version=corpus.VERSION,
        backend=device["backend"],
        device=device["name"],
        driver=device["driver"],
        kernel_hash=profile["kernel_hash"],
        cores=0,
        sensor=device["energy_sensor"],
        idle_watts=None,
        created=profile["created"][:10],
    )


def _examples(profile: Profile) -> list[Case]:
    values, cases = parameters.from_stored(profile["workload"]), []
    for entry in () if _obstacle(profile) else profile["recommendations"]:
        query = QueryKind(entry["algorithm"], parameters.own(entry["algorithm"], values))
        if entry["basis"] == "measured" and not query.unmodelled:
            try:
                cases.append(_example(profile, query))
            except InputError as error:
                raise InputError(f"{name_of(profile)} is damaged: {error}") from error
    return [case for case in cases if case.full.download and case.full.finished]


def _example(profile: Profile, query: QueryKind) -> Case:
    """Each of a user's graphs is a family of its own."""
    device, sample, algorithm = profile["device"], profile["sample"], query.algorithm
    needs = {
        one["config"]: (one["device_bytes"], one["host_bytes"], one["resident_share"])
        for one in profile["predictions"]
        if one["algorithm"] == algorithm
    }
    configs = {name: space.resolve(device["backend"], query.definition, name) for name in needs}

    def timings(on: str, graph: Json) -> Timings:
        trials = [
            _trial(configs[one["config"]], one)
            for one in profile["trials"]
            if (one["algorithm"], one["on"]) == (algorithm, on) and not one["sample_index"]
            if one["config"] in configs
        ]
        traits = msgspec.convert(graph["structure"]["traits"], Traits)
        return Timings.of(traits, trials, graph.get("device_share", 1.0))

    full, name = timings("full", profile["graph"]), profile["graph"]["fingerprint"]
    samples = {} if profile["live"] else {sample["sampler"]: timings("sample", sample)}
    samples = {sampler: one for sampler, one in samples.items() if one.runs}
    values = parameters.changed(query.parameters)
    return Case(name, algorithm, device["memory_limit"], name, "", needs, full, samples, values)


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
