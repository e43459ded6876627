"""The part that a program's profile has beyond any other."""

from dataclasses import dataclass

from eegraph_tune.profiles.profile import Profile


@dataclass(frozen=True)
class ProgramEntry:
    file: str
    command: list[str]
    parameters: dict[str, list[str | int | float | bool]]
    format: str
    time_limit_seconds: float
    time_pattern: str | None
    time_unit: str | None


@dataclass(frozen=True)
class ProgramProfile(Profile):
    program: ProgramEntry | None = None
