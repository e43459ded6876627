"""A service's requests, put to real lanes: without pause to time them, or as seeded arrivals."""

import asyncio
import math
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import EngineOptions, Resource
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.shelf import Shelf
from eegraph_tune.errors import DoesNotFit
from eegraph_tune.measure import timing
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.records import Power
from eegraph_tune.running.choice import MANY_QUERIES
from eegraph_tune.running.options import RunOptions
from eegraph_tune.serving.batches import Kind
from eegraph_tune.serving.dispatcher import Dispatcher, Ticket
from eegraph_tune.serving.lanes import Lane, add_lanes, close_lanes, first_lane
from eegraph_tune.serving.policy import IN_TURN, Policy

WINDOW_SECONDS = 0.1

_EFFORT = timing.TimingEffort(0.005, 0.012, 0.05)
_TIMER_SECONDS = 0.0015
"""An event loop's timer may be this late, which is no part of a request's latency."""
_SETTLING_SECONDS = 0.25
"""About how long a sensor takes to begin its window."""


class Load(NamedTuple):
    seconds: float
    """The time of one run on a lane."""
    core_seconds: float
    power: Power | None


class Replay(NamedTuple):
    latencies: np.ndarray
    seconds: float
    core_seconds: float
    power: Power | None


async def replay(
    ask: Callable[[int], Awaitable[Any]],
    arrivals: np.ndarray,
    is_over: Callable[[int], bool] = lambda _: False,
) -> np.ndarray:
    """Make each request at its time, however many are still waiting, and give their latencies."""
    latencies, began = list[float](), perf_counter()

    async def request(number: int, since: float) -> None:
        await ask(number)
        latencies.append(perf_counter() - since)

    try:
        async with asyncio.TaskGroup() as requests:
            for number, moment in enumerate((began + arrivals).tolist()):
                if (early := moment - perf_counter()) > 0 or not number % 64:
                    await asyncio.sleep(early)
                if is_over(number):
                    break
                requests.create_task(request(number, min(perf_counter(), moment + _TIMER_SECONDS)))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return np.array(latencies)


class Traffic(Resource):
    """Requests like `problem`. One with a single source starts from each of `sources` in turn.

    `config` answers a lone request. With none, it is chosen as if there were no profile.
    """

    def __init__(
        self,
        engine: EngineOptions,
        problem: Problem,
        config: Candidate | None,
        sources: Sequence[int],
        modes: tuple[str, ...] = (),
    ) -> None:
        self.problem, self._sources, self._shelf = problem, cycle(sources), Shelf()
        engine = replace(engine, shelf=engine.shelf or self._shelf)
        self._options = RunOptions(problem.algorithm, config, engine, modes, None, (), {})
        self._kinds: dict[int, Kind] = {}
        self.has_one_source = Kind.admits(problem)
        with self.lanes(IN_TURN) as (lane,):
            self.device, resident = lane.resident.engine.info(), lane.resident
            self._options = replace(self._options, config=resident.ready(problem).config)
        self.meter = Meter(self.device)

    def kind(self, batch: int) -> Kind:
        """Its `config` answers batches of this size, if any fits."""
        if batch not in self._kinds:
            self._kinds[batch] = Kind(self.problem, Policy(batch))
            with self.lanes(IN_TURN, set_up=False) as (lane,):
                self._kinds[batch].choose(lane.resident)
        return self._kinds[batch]

    @contextmanager
    def lanes(self, policy: Policy, set_up: bool = True) -> Iterator[list[Lane]]:
        """Raises DoesNotFit."""
        lanes = [first_lane(self._options, self.problem.graph, policy, MANY_QUERIES)]
        try:
            if set_up:
                add_lanes(lanes, self.problem, policy.lanes)
            if len(lanes) < policy.lanes:
                raise DoesNotFit(f"{policy.lanes} lanes do not fit")
            yield lanes
        finally:
            close_lanes(lanes)

    def ticket(self, kind: Kind, policy: Policy) -> Ticket:
        if not self.has_one_source:
            return Ticket(self._whole, _as_it_is)
        sources = [next(self._sources)]
        shared = kind if policy.batch > 1 else None
        return Ticket(partial(kind.alone, sources), _as_it_is, shared, sources)

    def _whole(self, lane: Lane, seconds: float) -> object:
        problem = self.problem
        return lane.many(problem, seconds) if problem.ends else lane.one(problem, None, seconds)

    def run(self, kind: Kind, requests: int, seconds: float, lane: Lane) -> None:
        """Answer one request alone, or several in a batch."""
        if requests == 1:
            self.ticket(kind, IN_TURN).alone(lane, seconds)
        else:
            kind.together(lane, [[one] for one in islice(self._sources, requests)], seconds)

    def load(self, lanes: Sequence[Lane], run: Callable[[Lane], None], metered: bool) -> Load:
        """Keep every lane busy, and time the first."""
        stop, runs = threading.Event(), list[float]()

        def counted(lane: Lane) -> float:
            runs.append(seconds := timing.timed(partial(run, lane))[0])
            return seconds

        def go_on(lane: Lane) -> None:
            while not stop.is_set():
                counted(lane)

        with ThreadPoolExecutor(len(lanes)) as pool:
            list(pool.map(run, lanes))
            began, others = process_time(), [pool.submit(go_on, lane) for lane in lanes[1:]]
            try:
                window = pool.submit(self.meter.window, WINDOW_SECONDS) if metered else None
                phase = timing.repeat(partial(counted, lanes[0]), _EFFORT)
                while window and not window.done():
                    counted(lanes[0])
            finally:
                stop.set()
        for other in others:
            other.result()
        seconds = timing.summarise(runs).seconds if window else phase.seconds
        power = window.result() if window else None
        return Load(seconds, (process_time() - began) / len(runs), power)

    def replay(self, policy: Policy, arrivals: np.ndarray) -> Replay:
        """Serve the first half of these arrivals, and more if the energy window needs them."""
        kind, half = Kind(self.problem, policy), len(arrivals) // 2
        with self.lanes(policy) as lanes, ThreadPoolExecutor(1) as pool:
            if policy.batch > 1:
                kind.set_up(lanes)
            for lane in lanes:
                for requests in {1, policy.batch}:
                    self.run(kind, requests, math.inf, lane)
            dispatcher = Dispatcher(lanes, replace(policy, max_queue=len(arrivals)))
            seconds = max(WINDOW_SECONDS, arrivals[half] - _SETTLING_SECONDS)
            began, used = perf_counter(), process_time()
            window: Future[Power | None] = pool.submit(self.meter.window, seconds)
            try:
                latencies = asyncio.run(
                    replay(
                        lambda _: dispatcher.ask_async(self.ticket(kind, policy)),
                        arrivals,
                        lambda number: number >= half and window.done(),
                    )
                )
                seconds, used = perf_counter() - began, process_time() - used
            finally:
                dispatcher.close()
        return Replay(latencies, seconds, used / len(latencies), window.result())

    def request_seconds(self) -> float:
        """The host's time for a request that gives the device nothing to do."""
        count = 256
        with self.lanes(IN_TURN, set_up=False) as lanes:
            dispatcher = Dispatcher(lanes, IN_TURN)

            def ask(_: int) -> Awaitable[Any]:
                return dispatcher.ask_async(Ticket(lambda *_: True, _as_it_is))

            def burst() -> float:
                began = process_time()
                asyncio.run(replay(ask, np.zeros(count)))
                return (process_time() - began) / count

            seconds = timing.repeat(burst, _EFFORT, [burst(), burst()]).seconds
            dispatcher.close()
        return max(seconds, 1e-6)

    def close(self) -> None:
        self.meter.close()
        self._shelf.close()


def _as_it_is(answered: Any) -> Any:
    return answered
