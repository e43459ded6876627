"""Assignments for a POSIX shell to source. A figure that is unknown is the empty string."""

import re
import shlex
from collections.abc import Iterator

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.report.exports import phrases


def render(profile: Profile) -> str:
    lines: dict[str, str] = {}
    for key, value in _variables(profile):
        name = "EEGRAPH_TUNE_" + re.sub("[^A-Z0-9]", "_", key.upper())
        text = "" if value is None else str(value)
        if "\0" in text:
            raise InputError(f"{name} would hold a NUL character, which a shell variable cannot")
        if name in lines:
            raise InputError(f"two of the profile's values would both be called {name}")
        lines[name] = f"{name}={shlex.quote(text)}\n"
    return "".join(lines.values())


def _variables(profile: Profile) -> Iterator[tuple[str, object]]:
    entries = profile["recommendations"]
    yield "graph", profile["graph"]["name"]
    yield "fingerprint", profile["graph"]["fingerprint"]
    yield "backend", profile["device"]["backend"]
    yield "objective", profile["objective"]
    yield "queries", profile["queries"]
    yield "source", next(iter(profile["workload"]["sources"]), None)
    yield "algorithms", " ".join(entry["algorithm"] for entry in entries)
    for entry in entries:
        algorithm = entry["algorithm"]
        yield f"{algorithm}_config", entry["config"]["name"]
        for key, value in entry["config"].get("parameters", {}).items():
            yield f"parameter_{key}", str(value).lower() if isinstance(value, bool) else value
        for key, value in phrases.parameters(profile, algorithm).items():
            yield f"{algorithm}_{'assumed_' * (key in phrases.assumed(profile))}{key}", value
        for key in ("basis", "seconds", "joules"):
            yield f"{algorithm}_{key}", entry[key]
