"""The public `Profile`: a profile's JSON, whole, and the little that most callers want of it."""

import json
import os
from collections.abc import Mapping
from typing import Any, Self

from eegraph_tune.api.options import as_path, own_errors
from eegraph_tune.errors import InputError
from eegraph_tune.profiles.loading import parse
from eegraph_tune.profiles.profile import SCHEMA_VERSION
from eegraph_tune.support.files import replacing


class Profile:
    """What tuning found. It is plain JSON, keeps keys that it does not know, and never changes.

    `recommend` and `Profile.load` make one, and so does `Profile(data)` from what `to_dict` gave.
    """

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._adopt(data, "the data")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a profile. This runs no code, and refuses a version newer than this release's."""
        file, profile = as_path("path", path), cls.__new__(cls)
        profile._adopt(parse(file), str(file))
        return profile

    def _adopt(self, data: Any, name: str) -> None:
        try:
            self._text = json.dumps(dict(data), indent=2, allow_nan=False) + "\n"
            version = data["schema_version"]
            if version > SCHEMA_VERSION:
                raise InputError(
                    f"{name} is a profile of version {version}; this eegraph-tune reads up to "
                    f"version {SCHEMA_VERSION}, so upgrade it"
                )
            entries = data["recommendations"]
            self._choices = {entry["algorithm"]: entry["config"]["name"] for entry in entries}
            self._notes = tuple(data.get("notes") or ())
            texts = (*self._choices, *self._choices.values(), *self._notes)
            if not all(isinstance(text, str) for text in texts):
                raise TypeError("an algorithm, a configuration or a note is not text")
        except KeyError as error:
            raise InputError(f"{name} is not a profile: it lacks {error}") from error
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{name} is not a profile: {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON that the command line writes, whole or not at all."""
        with own_errors(), replacing(as_path("path", path)) as partial:
            partial.write_text(self._text)

    @property
    def choices(self) -> dict[str, str]:
        """The name of the recommended configuration, by algorithm."""
        return dict(self._choices)

    @property
    def notes(self) -> tuple[str, ...]:
        """The warnings of the run that made it. Their wording may change."""
        return self._notes

    def to_dict(self) -> dict[str, Any]:
        """A new copy of all the JSON."""
        return json.loads(self._text)

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Profile) else NotImplemented

    def __repr__(self) -> str:
        return f"<Profile {self._choices}>"
