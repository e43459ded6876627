"""A disk cache for Numba that survives damage."""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class RebuildingCache(FunctionCache):
    """Numba's own raises whatever unpickling a cut file raises, in every later run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that it can compile, which takes up to half a second.

        Compiled code needs only the runtime, as long as it hashes no text.
        """
        with suppress(Exception):
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:  # a full disk costs only time
            return
        except Exception:  # saving reads the index first
            with suppress(OSError):
                self.flush()
                super().save_overload(signature, compiled)
