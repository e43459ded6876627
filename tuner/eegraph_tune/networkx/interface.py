"""The object that NetworkX dispatches to, which decides who answers under priority dispatch.

A call is ours if we are the quicker, and what it saves pays what is still owed in the `Ledger`.
Otherwise NetworkX's own function runs from here, since only then can its time be added up.
"""

import math
import sys
import threading
from collections import deque
from collections.abc import Hashable, Iterator
from functools import partial
from statistics import fmean, median
from time import perf_counter
from typing import Any

from eegraph_tune.networkx import (  # noqa: F401
    centrality,
    clustering,
    components,
    distances,
    edits,
    paths,
    spectral,
    subgraphs,
)
from eegraph_tune.networkx.converted import cache_of, is_trusted, root_of
from eegraph_tune.networkx.costs import Call
from eegraph_tune.networkx.coverage import COVERED, Covered
from eegraph_tune.networkx.info import NAME
from eegraph_tune.networkx.ledger import Ledger

_BRIEF_SECONDS, _SKIPPED = 1e-3, 31
"""After a call this brief, so many more from the same line are declined unseen."""
_LOOKING = 100e-9
"""Seconds for each vertex and arc, where every weight is compared with the one that was read."""
_AUDIT_AFTER = 30
"""NetworkX is timed again once we have spent this many times its figure."""

_skips: dict[Hashable, int] = {}
_thread = threading.local()


class _Timings:
    """One function's latest times on one graph. A line of the caller's program, such as a loop's
    body, has its own: a route across the country says nothing of one round the corner."""

    def __init__(self, site: Hashable) -> None:
        self._site, self._since_audit = site, 0.0
        self._theirs: deque[float] = deque(maxlen=8)
        self._ours: deque[float] = deque(maxlen=5)

    def answer(self, covered: Covered, call: Call, ledger: Ledger) -> Any:
        work, kernel = covered.work, covered.work.kernel(call)
        foreseen = work.seconds(call, ledger.size(call["G"])) if work.is_foreseeable(call) else 0.0
        theirs = max(foreseen, fmean(self._theirs or [0]))
        is_due = self._since_audit > _AUDIT_AFTER * theirs and not foreseen
        saved = self._saved(theirs, call, ledger)
        if saved > 0 and not is_due and ledger.pay(kernel, call, saved, record=False):
            return self._by_us(covered, call)
        began, result, _thread.is_timing = perf_counter(), None, True
        try:
            return (result := covered.by_networkx(call))
        finally:
            seconds = foreseen if isinstance(result, Iterator) else perf_counter() - began
            self._theirs.append(seconds)
            self._since_audit, _thread.is_timing = 0.0, False
            _skips[self._site] = _SKIPPED * (fmean(self._theirs) < _BRIEF_SECONDS)
            ledger.pay(kernel, call, max(self._saved(seconds, call, ledger), 0))

    def _by_us(self, covered: Covered, call: Call) -> Any:
        began = perf_counter()
        try:
            return _run(covered, call)
        except NotImplementedError:  # finding that out again would cost as much
            self._ours.extend([math.inf] * 5)
            raise
        finally:
            self._ours.append(perf_counter() - began)
            self._since_audit += self._ours[-1]

    def _saved(self, theirs: float, call: Call, ledger: Ledger) -> float:
        """Our first two times may include setting up, so a guess stands until there are three."""
        if len(self._ours) >= 3:
            return theirs - median(self._ours)
        saved = 0.75 * theirs - _BRIEF_SECONDS
        if saved > 0 and call["weight"] is not None and not (edits.CAN_WATCH or is_trusted()):
            saved -= _LOOKING * ledger.size(call["G"])
        return saved


def _run(covered: Covered, call: Call) -> Any:
    result = covered.run(call)
    Ledger.of(call["G"]).pay(covered.work.kernel(call), call, math.inf)
    return result


def _dispatched(covered: Covered, *args: Any, **kwargs: Any) -> Any:
    """`should_run` has left the caller's line, unless the caller named the backend."""
    call, site = covered.bound(args, kwargs), vars(_thread).pop("site", None)
    # NetworkX's own entry would keep the graph in a cycle, and warn of edits that we do notice.
    cache_of(call["G"]).get("backends", {}).pop(NAME, None)
    if site is None:
        return _run(covered, call)
    ledger = Ledger.of(call["G"])
    return ledger.timings.setdefault(site, _Timings(site)).answer(covered, call, ledger)


def _callers_line() -> tuple[str, int]:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "networkx.").startswith("networkx."):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


class Interface:
    """NetworkX asks it about every function, so one that is not covered must fail at once."""

    def __init__(self) -> None:
        vars(self).update({name: partial(_dispatched, one) for name, one in COVERED.items()})

    def can_run(self, name: str, args: tuple, kwargs: dict[str, Any]) -> bool | str:
        return COVERED[name].refusal(args, kwargs) or True

    def should_run(self, name: str, args: tuple, kwargs: dict[str, Any]) -> bool | str:
        if getattr(_thread, "is_timing", False):
            return "it is part of a call that NetworkX is answering"
        scale = len(root_of(args[0] if args else kwargs["G"])).bit_length()
        if _skips.get(site := (name, scale, _callers_line())):
            _skips[site] -= 1
            return "calls from this line have been brief"
        _thread.site = site
        return True

    def convert_from_nx(self, graph: Any, *_: Any, **__: Any) -> Any:
        """Each call converts what it needs, after a look at what has changed since the last."""
        return graph

    def convert_to_nx(self, result: Any, **_: Any) -> Any:
        return result


interface = Interface()
