"""The user's validated runs, kept as corpus files for `train`: one for each device and kernels."""

from dataclasses import replace
from pathlib import Path

import xxhash
from filelock import FileLock

from eegraph_tune.model import records
from eegraph_tune.model.records import Case, Corpus, Energy, Origin
from eegraph_tune.support import host


def _folder(backend: str) -> Path:
    return host.data_folder() / "validated" / backend


def keep(origin: Origin, case: Case, energy: Energy) -> None:
    """Add a run. It takes the place of an earlier one on the same graph and algorithm."""
    digest = xxhash.xxh3_64_hexdigest(f"{origin.device}\n{origin.kernel_hash}".encode())
    path = _folder(origin.backend) / f"{digest}.jsonl.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # two cards of one model share the file
        corpus = records.read(path) if path.exists() else Corpus(origin)
        corpus.add(case)
        if energy.queries and case.memory_limit is None:
            corpus.add(energy)
        records.write(path, replace(corpus, origin=origin))


def latest(backend: str) -> Corpus | None:
    """The runs on the device and kernels that were last validated."""
    paths = sorted(_folder(backend).glob("*.jsonl.gz"), key=lambda path: path.stat().st_mtime_ns)
    return records.read(paths[-1]) if paths else None
