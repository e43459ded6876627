"""The configurations in a live race, and the runners and placements that they hold."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from time import perf_counter

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Engine, Placed, Runner
from eegraph_tune.errors import DoesNotFit
from eegraph_tune.measure.records import Status
from eegraph_tune.search.pairs import Pair
from eegraph_tune.space.config import Config

_CHALLENGERS, _MOST_PLACEMENTS = 4, 3
_HOPELESS = 1.6
"""A challenger that takes this multiple of the quickest in the rehearsal gets no live query."""


@dataclass(eq=False)
class Entrant:
    config: Config
    placement: Hashable
    setup_seconds: float = 0.0
    runner: Runner | None = None
    """None once it is out of the race."""
    status: Status = "ok"
    reason: str | None = None
    relative: float = 1.0
    """Its time over the trusted configuration's; a lower bound if it was cut off."""
    repeats: int = 0
    pairs: list[Pair] = field(default_factory=list)

    @property
    def open_runner(self) -> Runner:
        assert self.runner
        return self.runner


class Field:
    """`placed` is the trusted entrant's placement, and stays the caller's to close."""

    def __init__(self, engine: Engine, trusted: Entrant, placed: Placed) -> None:
        self._engine, self._trusted, self._placed = engine, trusted, {trusted.placement: placed}
        self.entrants = [trusted]
        self.waiting: list[Entrant] = []
        """The challengers that have yet to be judged, quickest first."""
        self.loading_seconds = 0.0
        """Spent on compiling and loading their code."""

    def holds(self, placement: Hashable) -> bool:
        return placement in self._placed

    @property
    def least(self) -> float:
        return min(entrant.relative for entrant in self.entrants if entrant.runner)

    def is_hopeless(self, entrant: Entrant) -> bool:
        return entrant.relative > _HOPELESS * self.least

    def thin_out(self) -> None:
        self.waiting.sort(key=lambda entrant: entrant.relative)
        while self.waiting[_CHALLENGERS:] or (self.waiting and self.is_hopeless(self.waiting[-1])):
            self.drop(self.waiting[-1])

    def enter(self, entrant: Entrant, problem: Problem) -> bool:
        """Where it needs a placement too many, those that have been slowest make room."""
        engine, config = self._engine, entrant.config
        while entrant.placement not in self._placed and len(self._placed) >= _MOST_PLACEMENTS:
            others = [one for one in self.waiting if one.placement != self._trusted.placement]
            self.drop(others[-1])
        began = perf_counter()
        engine.start(problem, [config])
        self.loading_seconds += perf_counter() - began
        try:
            alike = (
                one.setup_seconds for one in self.entrants if one.placement == entrant.placement
            )
            entrant.setup_seconds, began = next(alike, 0.0), perf_counter()
            if entrant.placement not in self._placed:
                self._placed[entrant.placement] = engine.place(problem, config)
            entrant.runner = self._placed[entrant.placement].bind(config, problem)
        except DoesNotFit:  # beside the others; it may fit alone
            self.drop(entrant)
            return False
        entrant.setup_seconds = entrant.setup_seconds or perf_counter() - began
        self.entrants.append(entrant)
        self.waiting.append(entrant)
        return True

    def drop(self, entrant: Entrant) -> None:
        if entrant in self.waiting:
            self.waiting.remove(entrant)
        if runner := entrant.runner:
            entrant.runner = None
            runner.close()
        held = {self._trusted.placement, *(one.placement for one in self.entrants if one.runner)}
        for placement in self._placed.keys() - held:
            self._placed.pop(placement).close()
