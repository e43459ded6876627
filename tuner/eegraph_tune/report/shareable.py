"""Takes out of a profile what its reader has no need of: folders, and ids that nobody typed."""

import re
from pathlib import PurePath

from eegraph_tune.profiles.profile import Profile, called, name_of, named_sources

_FOLDER = re.compile(r"""(?<![\w.)\]])/(?:[^/\s'"]+/)+""")
_USERS_TEXT = (
    (re.compile(r"""(?<![\w=])('[^']*'|"[^"]*")(?!\w)"""), "'...'"),  # a cell, quoted in a note
    (re.compile(r"through vertex .*, of degree", re.DOTALL), "through one vertex, of degree"),
    (re.compile(r"(gave a wrong answer): .*", re.DOTALL), r"\1"),
)


def shareable(profile: Profile) -> Profile:
    """The profile as a report, a pin or a table shows it."""
    data = profile.to_dict()
    folder = PurePath(data["graph"]["name"]).parent

    def plain(text: str) -> str:
        return _FOLDER.sub("", text.replace(f"{folder}/", "") if folder.name else text)

    data["graph"]["name"] = file_name(data["graph"]["name"])
    data["workload"]["sources"] = named_sources(profile)
    data["notes"] = [_without_ids(plain(note)) for note in profile.notes]
    for trial in data["trials"]:
        if trial["reason"]:
            wrong = trial["status"] == "wrong"
            trial["reason"] = "it failed verification" if wrong else plain(trial["reason"])
    if program := data["program"]:
        program["file"] = file_name(program["file"])
        program["command"] = [plain(word) for word in program["command"]]
    return called(data, name_of(profile))


def file_name(path: str) -> str:
    return PurePath(path).name or path


def _without_ids(note: str) -> str:
    for pattern, instead in _USERS_TEXT:
        note = pattern.sub(instead, note)
    return note
