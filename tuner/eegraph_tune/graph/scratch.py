"""Large arrays in unlinked temporary files, which the system can page out and always reclaims."""

import mmap
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from eegraph_tune.errors import TuneError
from eegraph_tune.support.text import format_bytes

PRIVATE_BYTES = 256 << 20
"""Arrays up to this size live in ordinary memory."""


def free_space() -> int:
    """Bytes free in the temporary folder."""
    return shutil.disk_usage(tempfile.gettempdir()).free


def empty(count: int, dtype: DTypeLike) -> np.ndarray:
    """Like `np.empty`, but a large array maps a temporary file."""
    size = count * np.dtype(dtype).itemsize
    if size <= PRIVATE_BYTES:
        return np.empty(count, dtype)
    with _explained(size), tempfile.TemporaryFile() as file:
        if hasattr(os, "posix_fallocate"):  # else a full disk would be a SIGBUS on some later write
            os.posix_fallocate(file.fileno(), 0, size)
        else:
            for start in range(0, size, 1 << 24):
                file.write(bytes(min(1 << 24, size - start)))
            file.flush()
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)


@dataclass(frozen=True)
class Spilled:
    """An array in a file. Slicing reads it, without a map, so it takes no memory of ours."""

    file: IO[bytes]
    lock: threading.Lock
    position: int
    count: int
    dtype: np.dtype

    def __getitem__(self, span: slice) -> np.ndarray:
        start, stop, _ = span.indices(self.count)
        with self.lock:
            self.file.seek(self.position + start * self.dtype.itemsize)
            return np.frombuffer(self.file.read((stop - start) * self.dtype.itemsize), self.dtype)


class Spill:
    """Keeps arrays for later: the first `memory` bytes as they are, the rest in files."""

    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._lock = threading.Lock()
        # A file a thread, because file systems let one thread at a time write to a file.
        self._files: dict[int, tuple[IO[bytes], threading.Lock]] = {}

    def keep(self, array: np.ndarray) -> np.ndarray | Spilled:
        """Something to slice in place of `array`. Safe to call from any thread."""
        with self._lock:
            self._memory -= array.nbytes
            if self._memory >= 0:
                return array
        thread = threading.get_ident()
        with _explained(array.nbytes):
            if thread not in self._files:
                self._files[thread] = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
            file, lock = self._files[thread]
            with lock:
                position = file.seek(0, os.SEEK_END)
                file.write(array.data)
                file.flush()
        return Spilled(file, lock, position, len(array), array.dtype)

    def close(self) -> None:
        """Give the files' space back."""
        while self._files:
            self._files.popitem()[1][0].close()


@contextmanager
def _explained(size: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TuneError(
            f"cannot keep {format_bytes(size)} more of temporary data in {tempfile.gettempdir()}: "
            f"{error.strerror or error}; set TMPDIR to a folder with more room"
        ) from error
