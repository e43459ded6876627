"""A sweep's output: a folder of profiles for each device model, and an index of them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import xxhash
from filelock import FileLock, Timeout

from eegraph_tune.algorithms.parameters import as_stored
from eegraph_tune.errors import InputError
from eegraph_tune.support.files import file_digest
from eegraph_tune.support.stored import reading, write_file
from eegraph_tune.sweep.job import JobResult, SweepJob

INDEX = "sweep.json"
INDEX_VERSION = 1


@dataclass(frozen=True)
class Entry:
    """One graph in the index. Its fields are the keys that docs/reference/sweeps.md describes."""

    graph: str
    status: str
    options: str
    device: str | None = None
    profile: str | None = None
    error: str | None = None
    digests: dict[str, str | None] = field(default_factory=dict)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries = _read_index(path / INDEX)

    def finished(self, job: SweepJob) -> Entry | None:
        """The job's entry, if its options, its files and its profile are all as they were."""
        entry = self._entries.get(str(job.path))
        if not entry or entry.status != "done" or entry.options != _options_digest(job):
            return None
        same = all(file_digest(self.path / name) == was for name, was in entry.digests.items())
        return entry if same and entry.profile in entry.digests else None

    def record(self, job: SweepJob, result: JobResult) -> Entry:
        """Replace what was known of the graph.

        The old profile goes first and the new one comes last, so that whenever this is killed, no
        profile is left that the index does not list.
        """
        entry = Entry(str(job.path), "failed", _options_digest(job), error=result.error)
        if (old := self._entries.get(entry.graph)) and old.device:
            stale = self.path / _profile_name(old.device, job.path)
            stale.unlink(missing_ok=True)
            with suppress(OSError):
                stale.parent.rmdir()
        if result.profile is None:
            return self._index(entry)
        content = f"{result.profile}\n".encode()
        device = json.loads(content)["device"]["name"]
        name = _profile_name(device, job.path)
        digests = result.inputs | {name: xxhash.xxh3_128_hexdigest(content)}
        entry = replace(entry, status="done", device=device, profile=name, digests=digests)
        self._index(entry)
        (self.path / name).parent.mkdir(exist_ok=True)
        write_file(self.path / name, content)
        return entry

    def _index(self, entry: Entry) -> Entry:
        self._entries[entry.graph] = entry
        graphs = [vars(self._entries[graph]) for graph in sorted(self._entries)]
        text = json.dumps({"sweep_version": INDEX_VERSION, "graphs": graphs}, indent=2)
        write_file(self.path / INDEX, f"{text}\n".encode())
        return entry


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    """Make the folder if need be, and keep other sweeps out of it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        held = FileLock(path / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"another sweep is writing to {path}") from error
    except FileExistsError as error:
        raise InputError(f"{path} is a file; name a folder for the profiles") from error
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from error
    with held:
        yield Folder(path)


def entries_in(path: Path) -> list[Entry]:
    """What a sweep's folder lists, for a reader. It must have a profile."""
    entries = list(_read_index(path / INDEX).values())
    if not any(entry.profile for entry in entries):
        why = "no graph was tuned" if entries else f"it has no {INDEX} that lists a graph"
        raise InputError(f"{path} holds no sweep's profiles: {why}")
    return entries


def _options_digest(job: SweepJob) -> str:
    """Indexes hold this, so rename no key, and add one only where its option is given."""
    request = job.request
    engine, goal, accuracy = request.engine, request.goal, as_stored(request.parameters)
    others = accuracy.pop("parameters") | {name: str(at) for name, at in request.by_vertex.items()}
    asked = {
        "engine": _named(engine, "backend", "device", "memory_limit", "managed", "oversubscribe"),
        "goal": _named(goal, "objective", "queries", "max_slowdown") | {"resident": False},
        **_named(request, "algorithms", "sources", "memory_modes", "weight_seed", "seed"),
        **_named(request, "sampler", "sample_fraction", "samples"),
        **_named(request, "search", "budget_seconds", "validate", "validate_all"),
        "accuracy": accuracy,
        "fresh": False,
    }
    later = _named(request, "configs", "together", "own_queries")
    later["parameters"] = sorted(others.items())
    asked |= {key: value for key, value in later.items() if value}
    return xxhash.xxh3_64_hexdigest(
        json.dumps([job.reading.as_stored(), asked, job.version], sort_keys=True).encode()
    )


def _named(record: object, *keys: str) -> dict[str, Any]:
    return {key: getattr(record, key) for key in keys}


def _profile_name(device: str, graph: Path) -> str:
    """The digest of the whole path keeps two graphs of one name apart."""
    digest = xxhash.xxh3_64_hexdigest(os.fsencode(graph))
    return f"{_plain(device)}/{_plain(graph.name)}-{digest}.json"


def _plain(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._]+", "-", text)[:100].strip("-.") or "unnamed"


def _read_index(path: Path) -> dict[str, Entry]:
    with reading(path, "sweep's index", "; remove it, or name another folder"):
        if not path.exists():
            return {}
        index = json.loads(path.read_bytes())
        if index["sweep_version"] > INDEX_VERSION:
            raise InputError(f"{path} is from a newer eegraph-tune; upgrade it")
        return {entry.graph: entry for entry in msgspec.convert(index["graphs"], list[Entry])}
