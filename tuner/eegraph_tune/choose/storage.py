"""Where priors and the user's validated runs are kept. Loading either runs no code.

A prior is a NumPy archive of one JSON header, and an array of nodes for each forest.
"""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xxhash
from filelock import FileLock

from eegraph_tune.choose import corpus
from eegraph_tune.choose.corpus import Case, Corpus, Origin
from eegraph_tune.choose.forest import NODE, Forest
from eegraph_tune.choose.prior import Prior
from eegraph_tune.errors import InputError
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing
from eegraph_tune.support.stored import reading, write_file

VERSION = 3


class Outdated(InputError):
    """The file holds the fitted formulas of version 1 or 2."""


def shipped_path(backend: str) -> Path:
    return host.shipped_folder("models") / f"{backend}.npz"


def trained_path(backend: str) -> Path:
    """Where `train` puts the user's own prior."""
    return host.data_folder() / "models" / f"{backend}.npz"


def save(prior: Prior, path: Path) -> None:
    header = asdict(replace(prior, forests={})) | {"version": VERSION}
    header["forests"] = {name: [one.columns, one.roots] for name, one in prior.forests.items()}
    text = np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8)
    nodes = np.concatenate([forest.nodes for forest in prior.forests.values()])
    sizes = [len(forest.nodes) for forest in prior.forests.values()]
    # The nodes' fields compress better apart.
    fields: dict[str, Any] = {name: nodes[name] for name in NODE.names or ()}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, header=text, sizes=sizes, **fields)


def load(path: Path) -> Prior:
    with reading(path, "model"):
        return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _load(path: Path, _changed: int) -> Prior:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        header = json.loads(archive["header"].tobytes())
        if header["version"] != VERSION:
            kind = Outdated if header["version"] < VERSION else InputError
            raise kind(f"{path} is a model of version {header['version']}, not {VERSION}")
        nodes = np.rec.fromarrays([archive[name] for name in NODE.names or ()], NODE)
        parts = np.split(np.asarray(nodes), np.cumsum(archive["sizes"])[:-1])
    named = zip(header["forests"].items(), parts, strict=True)
    forests = {name: Forest(columns, roots, own) for (name, (columns, roots)), own in named}
    return replace(msgspec.convert(header | {"forests": {}}, Prior), forests=forests)


def find(backend: str) -> tuple[Prior | None, list[InputError]]:
    """The user's own prior, else the shipped one; and why any before it could not be used."""
    own, errors = trained_path(backend), list[InputError]()
    for path in [own] * own.exists() + [shipped_path(backend)]:
        try:
            try:
                return load(path), errors
            except Outdated:
                return _refitted(backend, path), errors
        except InputError as error:
            errors.append(error)
    return None, errors


def _refitted(backend: str, path: Path) -> Prior:
    """An outdated model is derived from the validated runs, so it is trained anew. It is kept."""
    from eegraph_tune.choose.train import train_shipped

    prior = train_shipped(backend, validated_runs(backend))
    with suppress(OSError, InputError):  # a read-only home refits every time
        write_file(path.with_suffix(".outdated.npz"), path.read_bytes())
        save(prior, path)
    return prior


def keep_validated(origin: Origin, case: Case) -> None:
    """Add a run. It takes the place of an earlier one on the same graph and algorithm."""
    digest = xxhash.xxh3_64_hexdigest(f"{origin.device}\n{origin.kernel_hash}".encode())
    path = _validated_folder(origin.backend) / f"{digest}.jsonl.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # two cards of one model share the file
        kept = corpus.read(path) if path.exists() else Corpus(origin)
        kept.add(case)
        corpus.write(path, replace(kept, origin=origin))


def validated_runs(backend: str) -> Corpus | None:
    """The runs on the device that was last validated on. A later one replaces an earlier one."""
    paths = _validated_folder(backend).glob("*.jsonl.gz")
    files = [corpus.read(path) for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns)]
    if not files:
        return None
    same = (one for one in files if one.origin.device == files[-1].origin.device)
    return Corpus(files[-1].origin, {key: case for one in same for key, case in one.cases.items()})


def _validated_folder(backend: str) -> Path:
    return host.data_folder() / "validated" / backend
