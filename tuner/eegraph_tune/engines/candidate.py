"""What every engine proposes, and all that measuring and choosing know of it."""

from abc import ABC, abstractmethod
from typing import Any, Self

from eegraph_tune.engines.hybrid.schedule import HybridSchedule


class Candidate(ABC):
    """One way to answer a problem. It is hashable, and can be sent to another process."""

    memory: str = "device"
    schedule: HybridSchedule | None = None
    has_setup = True
    """False if its setup and download cannot be told from its query."""
    digest = ""
    """A hash of the user's own code, so that stored trials lapse when that code changes."""
    overrun_seconds = 0.0
    """How long a query may outlast its deadline before it counts as hung."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Unique among a problem's candidates, and stable between runs."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The name and the settings, as a profile's `config`."""

    @property
    def builds_schedule(self) -> bool:
        """Whether its setup searches for a schedule on the graph, which no sample predicts."""
        return False

    @property
    def together(self) -> bool:
        """Whether it answers only queries that have `Problem.ends`."""
        return False

    def following(self, schedule: HybridSchedule) -> Self:
        """The candidate with the schedule that its setup built."""
        return self

    def portable(self) -> Self:
        """The candidate without what it holds of one graph, to run on a sample or a check graph."""
        return self
