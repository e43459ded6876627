"""A disk cache for Numba that survives damage."""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import xxhash
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from eegraph_tune.support import cache


class RebuildingCache(FunctionCache):
    """Numba's own runs whatever its files hold, and raises in every later run if one is cut."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _CheckedFiles(stem, self._impl.locator.get_source_stamp())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that it can compile, which takes up to half a second.

        Compiled code needs only the runtime, as long as it hashes no text. Code that calls the
        likes of `array.sum()` imports their module as it loads, which takes a fifth of a second.
        """
        with suppress(Exception):
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs only time
            super().save_overload(signature, compiled)


class _CheckedFiles:
    """A file with a checksum for each signature, in place of Numba's index and its data files."""

    def __init__(self, stem: Path, source_stamp: Any) -> None:
        self._stem, self._version = stem, repr((numba.__version__, source_stamp)).encode() + b"\n"

    def load(self, key: tuple) -> Any:
        stored = cache.read(self._path(key))
        if stored is None or not stored.startswith(self._version):
            return None
        stored_key, compiled = pickle.loads(stored.removeprefix(self._version))
        return compiled if stored_key == key else None

    def save(self, key: tuple, compiled: Any) -> None:
        cache.write(self._path(key), self._version + dumps((key, compiled)))

    def _path(self, key: tuple) -> Path:
        signature, machine, _ = key  # new code takes the place of the old
        digest = xxhash.xxh3_64_hexdigest(repr((signature, machine)).encode())
        return self._stem.with_name(f"{self._stem.name}.{digest}.nbc")
