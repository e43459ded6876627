"""Puts the sections of each report in order."""

from collections.abc import Callable

from eegraph_tune.characterize import archive
from eegraph_tune.characterize.comparison import Comparison
from eegraph_tune.characterize.record import Character
from eegraph_tune.characterize.workloads import tuned_in
from eegraph_tune.profiles.profile import Profile, name_of
from eegraph_tune.report import (
    character,
    choices,
    costs,
    facts,
    graphs,
    phrases,
    schedule_table,
    service,
    workloads,
)
from eegraph_tune.report.document import Document, Panel, Section
from eegraph_tune.report.shareable import file_name, shareable
from eegraph_tune.support.text import counted

_ON_FIGURES = (
    "A measured time is a median of repeats, and +/- gives its 95% interval. Energy is that time "
    "multiplied by the mean power of a window. A bound is known from one side only, as when a slow "
    "query is cut off. The selection error is how much more the predicted configuration cost than "
    "the best that was measured."
)


def of_profile(whole: Profile, others: bool, note: Callable[[str], None]) -> Document:
    """With `others` it shows this machine's past workloads. `note` hears of any damaged ones."""
    profile, kept = shareable(whole), archive.kept(note)
    comparison = archive.around(tuned_in(profile), archive.remembered(kept, note), others)
    kept.sort(key=lambda one: (one.backend == profile["device"]["backend"], one.created))
    fingerprint = profile["graph"]["fingerprint"]
    characters = {one.algorithm: one for one in kept if one.graph.fingerprint == fingerprint}
    method = Panel("Method", facts=[*facts.method(profile)], columns=2)
    hardware = Panel("Hardware", facts=[*facts.hardware(profile)])
    sections = [
        choices.recommendation(profile, file_name(name_of(whole))),
        choices.own_code(profile),
        service.section(profile),
        *costs.sections(profile),
        schedule_table.section(profile),
        *graphs.sections(profile),
        costs.power(profile),
        *(character.section(characters[name]) for name in profile.choices if name in characters),
        *workloads.sections(comparison),
        Section("method", "Method and hardware", _ON_FIGURES, [method, hardware]),
    ]
    return Document(profile["graph"]["name"], choices.summary(profile), sections)


def of_workloads(found: Character | None, comparison: Comparison) -> Document:
    """What `characterize` shows. It names no folder and no vertex."""
    sections = [*workloads.sections(comparison)]
    if found is None:
        summary = f"{counted(len(comparison.workloads), 'workload')}. {comparison.obstacle or ''}"
        return Document("Workloads compared", summary.strip(), sections)
    summary = f"{phrases.size(vars(found.graph))}. {character.what_ran(found)}"
    return Document(file_name(found.graph.name), summary, [character.section(found), *sections])
