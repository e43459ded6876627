"""The public `PreparedGraph`: a graph that stays on its device for many queries."""

import threading
import weakref
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from eegraph_tune.api.result import Result, ResultContext
from eegraph_tune.engines.base import Runner
from eegraph_tune.errors import InputError
from eegraph_tune.running import vectors
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.running.vectors import ALL_ONES


class PreparedGraph:
    """What `prepare` returns. It holds device memory until it is closed or its block ends."""

    def __init__(self, resident: ResidentGraph, origin: ResultContext, hub: int) -> None:
        self._runner: Runner | None = resident.runner
        self._lock = threading.Lock()
        self._release = weakref.finalize(self, resident.close)
        self._release.atexit = False  # a daemon thread may still be in a query
        self._origin, self._vertex = origin, origin.labels.vertex
        self._takes_source, self._hub = origin.algorithm.takes_source, hub
        self._takes_vector = origin.algorithm.takes_vector
        self._holds_ones = True  # as `RunOptions.problem` poses it
        if self._takes_source:
            remark = f"starting from {origin.labels.label(hub)}, the vertex of largest degree"
        else:
            remark = f"{origin.algorithm.title} has no source, so giving one changes nothing"
        self._remarked = replace(origin, notes=(*origin.notes, remark))

    def query(
        self, source: Hashable | None = None, *, vector: Any = None, on_device: bool = False
    ) -> Result:
        """Run the algorithm from the vertex with this id, by default that of largest degree.

        SpMV's `vector` is an array in the order of `ids` or a mapping by id, and by default ones.
        With `on_device`, the result's `raw` is a CuPy array of its own and nothing is downloaded.
        Calls from several threads take turns.
        """
        vertex: int | None
        if source is None:
            takes = self._takes_source
            vertex, origin = (self._hub, self._remarked) if takes else (None, self._origin)
        else:
            vertex, origin = self._vertex(source), self._origin
            if not self._takes_source:
                vertex, origin = None, self._remarked
        entries = None
        if self._takes_vector or vector is not None:
            entries, notes = self._entries(vector)
            origin = replace(origin, notes=(*origin.notes, *notes))
        with self._lock:
            runner = self._runner
            if runner is None:
                raise InputError("this prepared graph is closed")
            if entries is not None:
                self._holds_ones = False
                runner.load(entries)
            elif not self._holds_ones:
                runner.load(np.ones(origin.labels.ids.count))
                self._holds_ones = True
            rounds = runner.query(vertex).rounds
            raw = runner.on_device() if on_device else runner.download()
        return Result(origin, vertex, rounds, raw)

    def _entries(self, vector: Any) -> tuple[np.ndarray | None, list[str]]:
        if not self._takes_vector:
            title = self._origin.algorithm.title
            return None, [f"{title} takes no vector, so giving one changes nothing"]
        return (
            (None, [ALL_ONES]) if vector is None else vectors.entries(vector, self._origin.labels)
        )

    @property
    def ids(self) -> np.ndarray:
        """Your vertex ids, in the order of every result's values. Read-only."""
        return self._origin.labels.array

    @property
    def config(self) -> str:
        """The name of the configuration that answers the queries."""
        return self._origin.config

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about the graph and the profile. Every result repeats them."""
        return self._origin.notes

    def close(self) -> None:
        """Free the device, once any query in progress has ended. Results stay valid."""
        with self._lock:
            self._runner = None
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._runner is None else "resident"
        return f"<PreparedGraph for {self._origin.algorithm.name} by {self.config}, {state}>"
