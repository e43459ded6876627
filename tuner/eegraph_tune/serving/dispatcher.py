"""Gives requests their turns on the lanes: at once if one is free, and otherwise from a queue.

A lone caller runs on its own thread. Threads of the dispatcher's own answer the queue, and end
when it has been empty for a while.
"""

import math
import os
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any

from eegraph_tune.errors import CutOff, InputError, TuneError
from eegraph_tune.serving.batches import Kind
from eegraph_tune.serving.lanes import Lane
from eegraph_tune.serving.policy import Policy
from eegraph_tune.support import progress

CLOSED = "this prepared graph is closed"

_IDLE_SECONDS = 1.0
_LONGEST_GAP, _LONGEST_REGROUPING = 0.125, 0.5
"""With no `max_wait`, the next batch waits while the last one's callers keep coming back.

Otherwise they would stay split into groups that take turns. These are shares of its duration.
"""


class Overloaded(TuneError):
    """A request was refused, since the queue is full. Asking again later may succeed."""


class Ticket:
    """One request. `alone` answers it on a lane within so many seconds, unless a batch does.

    `reply` makes the caller's result of the answer. With `in_person`, it would rather be run by the
    caller's thread, whose CUDA stream or progress display it uses.
    """

    deadline, due = math.inf, 0.0
    answer: Any = None
    error: BaseException | None = None
    lane: Lane | None = None
    """The lane that its caller has been given."""
    waker: Any = None
    """A lock that its caller waits to acquire, or a future that it awaits."""
    display: progress.Display | None = None

    def __init__(
        self,
        alone: Callable[[Lane, float], Any],
        reply: Callable[[Any], Any],
        kind: Kind | None = None,
        sources: Sequence[int] = (),
        in_person: bool = False,
    ) -> None:
        self.alone, self.reply, self.in_person = alone, reply, in_person
        self.kind, self.sources = kind, sources


class Dispatcher:
    def __init__(self, lanes: Sequence[Lane], policy: Policy) -> None:
        self.lanes, self.policy, self._process = lanes, policy, os.getpid()
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._free, self._queue = list(lanes), OrderedDict[Ticket, None]()
        self._threads, self._closed = 0, False
        self._regrouping_until = self._batch_ended = self._batch_seconds = 0.0
        self._expected = 0
        """The sources that would be waiting if all the last batch's callers had come back."""

    @property
    def is_inherited(self) -> bool:
        return os.getpid() != self._process

    def check_caller(self) -> None:
        """Refuse a caller whose turn could never come."""
        if os.getpid() != self._process:
            raise InputError(
                "a prepared graph cannot be used in a forked child, which has neither its threads "
                "nor its GPU; call prepare in the child"
            )
        if (waiting := progress.waiting_displays()) and any(
            lane.display in waiting for lane in self.lanes
        ):
            raise InputError(
                "a progress callback cannot use the prepared graph whose query it reports on; "
                "prepare another for it"
            )

    def ask(self, ticket: Ticket, timeout: float | None = None) -> Any:
        """Wait for the ticket's result. Raises CutOff after `timeout`, and Overloaded."""
        self.check_caller()
        ticket.display = display = progress.current_display()
        with self._lock:
            if timeout is None and self._is_idle():
                lane = self._free.pop()
            else:
                lane, ticket.waker = None, threading.Lock()
                ticket.in_person = timeout is None and (ticket.in_person or bool(display))
                ticket.kind = None if display else ticket.kind
                ticket.waker.acquire()
                self._enqueue(ticket, timeout)
        if lane is None and (lane := self._wait(ticket, timeout)) is None:
            return _result(ticket)
        try:
            lane.display = display
            answer = ticket.alone(lane, math.inf)
        finally:
            self._give_back(lane)
        return ticket.reply(answer)

    async def ask_async(self, ticket: Ticket, timeout: float | None = None) -> Any:
        """The same as `ask`, without holding up the event loop."""
        import asyncio

        self.check_caller()
        loop = asyncio.get_running_loop()
        ticket.waker, ticket.in_person = loop.create_future(), False
        with self._lock:
            self._enqueue(ticket, timeout)
        timer = None if timeout is None else loop.call_later(timeout, _resume, [ticket.waker])
        try:
            await ticket.waker
        finally:
            if timer:
                timer.cancel()
            if ticket.answer is None:
                self._withdraw(ticket)
        return _result(ticket)

    def close(self) -> None:
        """Refuse the requests that wait and all later ones, and wait for those that have begun."""
        with self._lock:
            self._closed, refused = True, list(self._queue)
            for ticket in refused:
                self._dequeue(ticket)
                ticket.error = InputError(CLOSED)
            _wake(refused)
            self._changed.notify_all()
            self._changed.wait_for(lambda: len(self._free) == len(self.lanes))

    def _wait(self, ticket: Ticket, timeout: float | None) -> Lane | None:
        """Returns a lane if the caller is to run the ticket itself."""
        try:
            if ticket.waker.acquire(timeout=-1 if timeout is None else timeout):
                return ticket.lane
        except BaseException:
            self._withdraw(ticket)
            raise
        self._withdraw(ticket)
        return None

    def _withdraw(self, ticket: Ticket) -> None:
        """Its caller has gone. A batch that it has joined goes on for the others."""
        with self._lock:
            ticket.deadline = 0.0
            if ticket in self._queue:
                self._dequeue(ticket)
                self._changed.notify()
        if ticket.lane:
            self._give_back(ticket.lane)

    def _give_back(self, lane: Lane) -> None:
        lane.display = None
        with self._lock:
            self._free.append(lane)
            if self._queue:
                self._changed.notify()
            elif self._closed:
                self._changed.notify_all()

    # The methods from here to `_take` are called with the lock held.

    def _is_idle(self) -> bool:
        if self._queue or self._closed or not self._free:
            return False
        return not self._regrouping_until or perf_counter() > self._regrouping_until

    def _enqueue(self, ticket: Ticket, timeout: float | None) -> None:
        if self._closed:
            raise InputError(CLOSED)
        if len(self._queue) >= self.policy.max_queue + len(self._free):
            raise Overloaded(
                f"the queue is full, with {len(self._queue):,} requests waiting; ask again later, "
                "or give prepare a larger max_queue"
            )
        while self._threads < len(self.lanes):
            threading.Thread(target=self._serve, name="eegraph-tune-lane", daemon=True).start()
            self._threads += 1
        now, kind = perf_counter(), ticket.kind
        ticket.deadline = now + (math.inf if timeout is None else timeout)
        if self.policy.max_wait and not self._is_idle():
            ticket.due = now + min(self.policy.max_wait, (ticket.deadline - now) / 2)
        if now < self._regrouping_until:
            self._regroup(now)
        self._queue[ticket] = None
        if kind:
            kind.waiting[ticket] = None
            kind.waiting_sources += len(ticket.sources)
        if self._free and (len(self._queue) == 1 or not self._pause(now)):
            self._changed.notify()

    def _dequeue(self, ticket: Ticket) -> None:
        del self._queue[ticket]
        if kind := ticket.kind:
            del kind.waiting[ticket]
            kind.waiting_sources -= len(ticket.sources)

    def _regroup(self, now: float) -> None:
        latest = self._batch_ended + _LONGEST_REGROUPING * self._batch_seconds
        self._regrouping_until = min(now + _LONGEST_GAP * self._batch_seconds, latest)

    def _pause(self, now: float) -> float:
        """How much longer the oldest request should wait for others to join it."""
        oldest = next(iter(self._queue))
        wanted = self._expected if now < self._regrouping_until else self.policy.batch
        if not oldest.kind or oldest.kind.waiting_sources >= wanted:
            return 0.0
        return max(0.0, oldest.due - now, self._regrouping_until - now)

    def _take(self) -> list[Ticket]:
        """The oldest request, with others of its kind if a batch pays."""
        oldest = next(iter(self._queue))
        taken, sources = [], 0
        if (kind := oldest.kind) and kind.pays(min(kind.waiting_sources, self.policy.batch)):
            for ticket in kind.waiting:
                if (sources := sources + len(ticket.sources)) > self.policy.batch:
                    break
                taken.append(ticket)
        for ticket in taken or [oldest]:
            self._dequeue(ticket)
        self._regrouping_until = 0.0
        return taken or [oldest]

    def _serve(self) -> None:
        while self._answer_next():
            pass

    def _answer_next(self) -> bool:
        """Returns False if the thread is no longer needed."""
        with self._lock:
            while not (self._queue and self._free):
                if (self._closed or not self._changed.wait(_IDLE_SECONDS)) and not self._queue:
                    self._threads -= 1
                    return False
            if pause := self._pause(perf_counter()):
                self._changed.wait(pause)
                return True
            lane, tickets = self._free.pop(), self._take()
            if self._queue and self._free:
                self._changed.notify()
            if tickets[0].in_person:
                tickets[0].lane = lane
                _wake(tickets)
                return True
        if len(tickets) == 1 or not self._answer_together(lane, tickets):
            for ticket in tickets[:-1]:
                _answer_alone(lane, ticket)
                _wake([ticket])
            _answer_alone(lane, tickets[-1])
            tickets = tickets[-1:]
        self._give_back(lane)
        _wake(tickets)
        return True

    def _answer_together(self, lane: Lane, tickets: Sequence[Ticket]) -> bool:
        """If it fails each is answered alone, so that a fault reaches only its own caller."""
        kind, requests = tickets[0].kind, [ticket.sources for ticket in tickets]
        assert kind
        try:
            if not kind.is_ready(lane):
                return False
            seconds = max(ticket.deadline for ticket in tickets) - perf_counter()
            answers = kind.together(lane, requests, seconds)
        except Exception:
            return False
        for ticket, answer in zip(tickets, answers, strict=True):
            ticket.answer = answer
        if self.policy.max_wait is None:
            sources = sum(map(len, requests))
            with self._lock:
                self._expected = min(kind.waiting_sources + sources, self.policy.batch)
                self._batch_ended, self._batch_seconds = (
                    perf_counter(),
                    sources * answers[0].seconds,
                )
                self._regroup(self._batch_ended)
        return True


def _answer_alone(lane: Lane, ticket: Ticket) -> None:
    if (seconds := ticket.deadline - perf_counter()) > 0:
        try:
            lane.display = ticket.display
            with progress.shown_by(ticket.display):
                ticket.answer = ticket.alone(lane, seconds)
        except BaseException as error:
            ticket.error = error


def _result(ticket: Ticket) -> Any:
    if ticket.answer is not None:
        return ticket.reply(ticket.answer)
    try:
        raise ticket.error or CutOff("the query was not answered within its timeout")
    finally:
        ticket.error = None  # its traceback leads back to the ticket


def _wake(tickets: Sequence[Ticket]) -> None:
    """An event loop is called once for all its callers, since each call is a write to a socket."""
    by_loop = defaultdict(list)
    for waker in (ticket.waker for ticket in tickets):
        if hasattr(waker, "release"):
            waker.release()
        else:
            by_loop[waker.get_loop()].append(waker)
    for loop, futures in by_loop.items():
        with suppress(RuntimeError):  # the loop has been closed
            loop.call_soon_threadsafe(_resume, futures)


def _resume(futures: Sequence[Any]) -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)
