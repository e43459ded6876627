"""How a prepared graph shares its device among callers."""

from dataclasses import asdict, dataclass
from typing import Annotated

import msgspec
from msgspec import Meta

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import name_of
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support.options import SERVING, Values


@dataclass(frozen=True)
class Policy:
    """Its fields are the `SERVING` options, and keys of the profile."""

    batch: Annotated[int, Meta(ge=1, le=1024)] = 64
    min_batch: Annotated[int, Meta(ge=2)] | None = None
    max_wait: Annotated[float, Meta(ge=0, le=3600)] | None = None
    lanes: Annotated[int, Meta(ge=1, le=64)] = 1
    share: Annotated[float, Meta(gt=0, le=1)] | None = None
    sleep: bool = False
    max_queue: Annotated[int, Meta(ge=0)] = 4096


IN_TURN = Policy(batch=1)
BATCHES = (8, 32, 128, 512)
"""The sizes that tuning tries."""


def policy_of(asked: RunOptions, keywords: Values) -> Policy:
    """The keywords win over the profile's policy, and that over the defaults."""
    given = {one.name: keywords[one.name] for one in SERVING if keywords[one.name] is not None}
    config, tuned = asked.config, dict[str, object]()
    if asked.tune:
        if clash := [name for name in ("batch", "lanes", "share") if given.get(name, 1) != 1]:
            raise InputError(f"--tune times queries one at a time, so it takes no {clash[0]}")
        tuned = {"batch": 1}
    elif config and (config.digest or not (asked.profile or config.together)):
        tuned = {"batch": 1}  # a batch would run another configuration than the one asked for
    elif asked.profile:
        entries = {entry["algorithm"]: entry for entry in asked.profile["recommendations"]}
        try:
            service = msgspec.convert(entries[asked.algorithm.name], _Recommendation).service
        except msgspec.ValidationError as error:
            raise InputError(f"{name_of(asked.profile)} is damaged: {error}") from None
        tuned = asdict(service.policy) if service else {}
        if "lanes" in given:
            tuned.pop("share", None)
    try:
        return msgspec.convert(tuned | given, Policy)
    except msgspec.ValidationError as error:
        fault, _, name = str(error).partition(" - at `$.")
        raise InputError(f"{name.rstrip('`')} is out of range: {fault}") from None


class _Service(msgspec.Struct):
    policy: Policy


class _Recommendation(msgspec.Struct):
    service: _Service | None = None
