"""The public `PreparedGraph`: a graph that stays on its device for many queries."""

import threading
import weakref
from collections.abc import Hashable, Iterable
from contextvars import Context
from typing import Any, Self

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.api.keywords import PROGRESS, Progress, in_keywords, public, showing
from eegraph_tune.api.learning import Learning
from eegraph_tune.api.many import ManyResult, ResultContext
from eegraph_tune.api.requests import KEYWORDS, ONE_SEARCH, Requests
from eegraph_tune.api.result import Result
from eegraph_tune.api.searches import UNSET
from eegraph_tune.engines import current_device
from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.serving.dispatcher import Dispatcher, Ticket
from eegraph_tune.serving.lanes import close_lanes
from eegraph_tune.support.options import plain

_OF_QUERY = tuple(one for one in KEYWORDS if one.name not in ONE_SEARCH)


class PreparedGraph:
    """What `prepare` returns. It holds device memory until it is closed or its block ends.

    Any threads and tasks may query it at once. Those that have to wait are answered together.
    """

    def __init__(self, dispatcher: Dispatcher, problem: Problem, origin: ResultContext) -> None:
        self._dispatcher, self._origin = dispatcher, origin
        self._resident: ResidentGraph | None = dispatcher.lanes[0].resident
        self._requests = Requests(self._resident, problem, origin, dispatcher.policy)
        # Every ticket refers to the requests, so no lane is at work once they are dropped.
        # The collector may run while a context variable is being set, and closing sets one too.
        lanes = dispatcher.lanes
        self._release = weakref.finalize(self._requests, Context().run, close_lanes, lanes)
        self._release.atexit = False  # a daemon thread may still be in a query
        self._closing = threading.Lock()
        self._learning: Learning | None = None

    @public(*_OF_QUERY)
    def query(
        self,
        source: Hashable | None = UNSET,
        *,
        vector: Any = None,
        on_device: bool = False,
        timeout: float | None = None,
        **options: Any,
    ) -> Result:
        """Run the algorithm from the vertex with this id, by default that of largest degree.

        A `vector` is an array in the order of `ids` or a mapping by id. SpMV multiplies by it, and
        by default by ones. PageRank jumps by it, or to `source`, for this query alone.
        With `on_device`, the result's `raw` is a CuPy array of its own and nothing is downloaded.
        After `timeout` seconds it raises CutOff, and if the queue is full, Overloaded.
        """
        ticket = self._requests.query(source, vector, on_device, options)
        return self._dispatcher.ask(ticket, timeout if timeout is None else _seconds(timeout))

    @public(*KEYWORDS, PROGRESS)
    def query_many(
        self,
        sources: Iterable[Hashable],
        *,
        timeout: float | None = None,
        progress: Progress = False,
        **options: Any,
    ) -> ManyResult:
        """Search from each of these ids, together where that is quicker.

        The keywords' defaults are those given to `prepare` or found in its profile. None lifts one.
        """
        ticket = self._requests.query_many(sources, options)
        with showing(progress):
            return self._dispatcher.ask(ticket, _seconds(timeout))

    @public(*_OF_QUERY)
    async def query_async(
        self,
        source: Hashable | None = UNSET,
        *,
        vector: Any = None,
        on_device: bool = False,
        timeout: float | None = None,
        **options: Any,
    ) -> Result:
        """`query` for asyncio. Cancelling it withdraws the request."""
        ticket = self._requests.query(source, vector, on_device, options)
        return await self._dispatcher.ask_async(ticket, _seconds(timeout))

    @public(*KEYWORDS)
    async def query_many_async(
        self, sources: Iterable[Hashable], *, timeout: float | None = None, **options: Any
    ) -> ManyResult:
        """`query_many` for asyncio. Cancelling it withdraws the request."""
        ticket = self._requests.query_many(sources, options)
        return await self._dispatcher.ask_async(ticket, _seconds(timeout))

    @property
    def ids(self) -> np.ndarray:
        """Your vertex ids, in the order of every result's values. Read-only."""
        return self._origin.labels.array

    @property
    def config(self) -> str:
        """The name of the configuration that `prepare` set up. Each result names its own.

        With `tune`, it is the leader so far for the kind of query that was asked most.
        """
        return self._learning.leader if self._learning else self._origin.config

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about the graph and the profile. Every result repeats them."""
        return tuple(map(in_keywords, self._origin.notes))

    def profile(self) -> Profile:
        """What `tune=True` has learnt so far, also once this is closed."""
        if self._learning is None:
            raise InputError("nothing is learnt unless `prepare` is given tune=True")
        learning, dispatcher = self._learning, self._dispatcher
        dispatcher.check_caller()
        with self._closing, own_errors(), current_device.Preserved():
            if self._resident is None:
                return learning.profile()
            return dispatcher.ask(Ticket(lambda *_: learning.profile(), lambda made: made))

    def _start_learning(self, name: str, reading: tuple[tuple[str, Any], ...]) -> None:
        self._learning = Learning(self._dispatcher.lanes[0].resident, name, reading)

    def close(self) -> None:
        """Free the device, once the queries in progress have ended. Results stay valid.

        Requests that are still in the queue raise InputError.
        """
        if self._dispatcher.is_inherited:  # the device stays the parent's
            return
        self._dispatcher.check_caller()
        with self._closing, current_device.Preserved():
            self._dispatcher.close()
            try:
                if self._learning and self._resident:
                    self._learning.end()
            finally:
                self._resident = None
                self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._resident is None else "resident"
        return f"<PreparedGraph for {self._origin.algorithm.name} by {self.config}, {state}>"


def _seconds(timeout: float | None) -> float | None:
    if timeout is not None and not (timeout := plain("timeout", timeout, float)) > 0:
        raise InputError("timeout must be above 0 seconds, or None for no limit")
    return None if timeout is None or timeout > threading.TIMEOUT_MAX else timeout
