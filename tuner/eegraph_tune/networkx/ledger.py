"""What must be paid before a call can be ours, and the time that NetworkX has lost towards it."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import networkx as nx

from eegraph_tune import __version__
from eegraph_tune.networkx.converted import Cached, cache_of, may_keep
from eegraph_tune.networkx.costs import Call
from eegraph_tune.networkx.info import NAME

_NUMBERING, _READING = 200e-9, 150e-9
"""Seconds for each vertex and arc. The other prices are plain seconds."""
_SETUP, _LOADING, _IMPORTS, _GPU_CONTEXT, _COMPILING = 0.02, 0.1, 1.5, 2.0, 2.5

_MAY_USE_GPU = find_spec("cupy") is not None
_KEY = f"{NAME}: ledger"
_paid_in_process: dict[Hashable, float] = {}


class _PaidOnDisk:
    """A compiled kernel outlives the process, so what was paid towards it does too."""

    def __init__(self) -> None:
        from eegraph_tune.support.host import cache_folder

        self._folder = cache_folder() / "networkx"

    def get(self, name: str, unpaid: float) -> float:
        with suppress(OSError, ValueError):
            return float((self._folder / name).read_text())
        return unpaid

    def __setitem__(self, name: str, seconds: float) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_text(str(seconds))


class Ledger(Cached):
    """One graph's account. An edit that drops the conversion drops this too."""

    def __init__(self) -> None:
        self.timings: dict[Hashable, Any] = {}
        self._paid: dict[Hashable, float] = {}
        self._size = 0

    @staticmethod
    def of(graph: Any) -> "Ledger":
        cache = cache_of(graph) if may_keep(graph) else {}
        cache[_KEY] = cache.get(_KEY) or Ledger()
        return cache[_KEY]

    def size(self, graph: Any) -> int:
        """The graph's vertices and arcs."""
        self._size = self._size or len(graph) + sum(map(len, graph._adj.values()))
        return self._size

    def pay(self, kernel: str, call: Call, seconds: float, record: bool = True) -> bool:
        """Put these seconds towards the call's debts in turn, and say whether they clear them."""
        for book, name, price in self._debts(kernel, call):
            owed = max(price - book.get(name, 0.0), 0)
            if owed and record:
                book[name] = price - max(owed - seconds, 0)
            if (seconds := seconds - owed) < 0:
                return False
        return True

    def _debts(self, kernel: str, call: Call) -> Iterator[tuple[Any, Hashable, float]]:
        """Each is worked out only once those before it are paid, so that declining is cheap."""
        engine = nx.config.backends[NAME].backend or "auto"
        yield self._paid, (kernel, call["weight"]), _SETUP
        yield self._paid, "numbering", _NUMBERING * self.size(call["G"])
        yield self._paid, ("reading", call["weight"]), _READING * self.size(call["G"])
        yield _paid_in_process, "imports", _IMPORTS
        yield _paid_in_process, engine, _GPU_CONTEXT * (engine != "cpu" and _MAY_USE_GPU)
        if (engine, kernel) not in _paid_in_process:
            yield _PaidOnDisk(), f"{__version__}-{engine}-{kernel}", _COMPILING
        yield _paid_in_process, (engine, kernel), _LOADING
