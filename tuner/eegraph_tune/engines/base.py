"""The contract of an engine: place a graph once, then query it many times.

    engine.start(problem, configs)                      start-up, reported apart
    with engine.place(problem, config) as placed:       setup
        with placed.bind(config) as runner:             setup
            runner.query(source)                        query, with the reset of its state
            values = runner.download()                  download

Every call returns only when the device has finished, so a host clock times it. Any thread may make
the calls, one at a time.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Narrow, Totals, summed
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines import one_at_a_time
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.engines.hybrid.schedule import HybridSchedule
from eegraph_tune.engines.shelf import Shelf
from eegraph_tune.errors import InputError

Own = TypeVar("Own", bound=Candidate)
"""The candidates that an engine runs."""

_FEWEST_MULTIPROCESSORS = 2
"""One alone would pay for no barrier."""


class Account:
    """Engines that are opened with the same one count their device memory together."""

    allocator: Any = None


@dataclass(frozen=True)
class EngineOptions:
    """Which device to use, and within what limits."""

    backend: str
    device: int = 0
    memory_limit: int | None = None
    """A cap, in bytes, on all that the engine holds on the device at once."""
    managed: bool = False
    oversubscribe: bool = False
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What the user should know of how the backend was chosen."""
    shelf: Shelf | None = field(default=None, compare=False)
    """Where a graph's arrays stay between placements. With none, every setup starts cold."""
    cpu_too: bool = field(default=False, compare=False)
    """The user left the backend open, so the CPU is a rival to the GPU for small queries."""
    account: Account | None = field(default=None, compare=False)
    share: float = 1.0
    """The part of the multiprocessors, or of the cores, that a query may fill."""
    sleeps: bool = False
    """Whether the host sleeps while the GPU works. Spinning ends sooner, but takes a core."""

    @property
    def on_gpu(self) -> bool:
        return BACKENDS[self.backend].on_gpu


@dataclass(frozen=True)
class DeviceInfo:
    backend: str
    name: str
    driver: str
    memory_modes: tuple[str, ...]
    """The modes that can run here, with these options."""
    missing_modes: dict[str, str]
    """The backend's other modes, each with the reason and, if there is one, the remedy."""
    pci_bus_id: str | None = None
    """How NVML finds the card that the engine really uses."""
    slow_float64: bool = False
    """Then configurations that add up in float32 are candidates too."""
    watchdog: bool = False
    """It drives a display, so a kernel that runs for a few seconds is ended."""
    multiprocessors: int | None = None
    """None if a query cannot be held to a part of the device."""
    cpu_too: bool = False
    """The `cpu` mode is considered unasked."""

    @property
    def on_gpu(self) -> bool:
        return BACKENDS[self.backend].on_gpu

    def share_for(self, fraction: float) -> float:
        """The part of the device that is nearest to this fraction of it."""
        if not (count := self.multiprocessors):
            return 1.0
        return min(1.0, max(_FEWEST_MULTIPROCESSORS, round(fraction * count)) / count)


@dataclass(frozen=True)
class MemoryPlan:
    """The memory that a configuration will take, worked out before it runs."""

    device_bytes: int
    host_bytes: int
    """Beyond the graph itself. On the CUDA engine this is pinned, but for a hybrid transpose."""
    resident_share: float
    """The share of the edge bytes that is on the device at a time."""
    shortfall: str | None
    """Why it cannot fit, with the figures; None if it fits."""


class QueryStats(NamedTuple):
    rounds: int
    peak_active: int
    """The most vertices that were active in one round."""
    link_bytes: int | None = None
    """Edge bytes that the query asked of host memory. None where they are not counted."""
    reported_seconds: float | None = None
    """The time that counts, where a program tells its own."""
    counted: bool = True
    """False for a user's own code, whose rounds are unknown."""

    def then(self, later: "QueryStats") -> "QueryStats":
        """Of two parts of one query from many sources."""
        read = None if later.link_bytes is None else later.link_bytes + (self.link_bytes or 0)
        peak = max(self.peak_active, later.peak_active)
        return QueryStats(max(self.rounds, later.rounds), peak, read)


class Resource(ABC):
    """Holds memory until it is closed."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Runner(Resource):
    """One configuration's working state on a placed graph."""

    stats = QueryStats(0, 0)
    """Of the last `query_many`, once all its answers have been taken."""
    answered_by: str | None = None
    """The name of the configuration that answers, if it is not the one that was bound."""

    @abstractmethod
    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        """Compute the result, or raise CutOff soon after `seconds`. Usable again afterwards."""

    @abstractmethod
    def download(self) -> np.ndarray:
        """The last query's result as a new array in ordinary host memory."""

    def download_narrow(self) -> np.ndarray | Narrow:
        """The same, or as the one row of a narrow table where that arrives sooner."""
        return self.download()

    def totals(self, query: Query) -> Totals:
        """The summary of the last query's result."""
        return summed(query, 0, self.download())

    def search(self, query: Query, place: int, seconds: float) -> QueryStats | None:
        """Run one of a query's searches. None if it cannot start from several sources at once."""
        starts = query.starts_of(place)
        return self.query(starts.item(), seconds) if len(starts) == 1 else None

    def finish(self, query: Query, place: int, seconds: float) -> Answer | None:
        """The last search's paths or best ranks. None leaves the host to find them."""
        return None

    def query_many(self, problem: Problem, seconds: float = math.inf) -> Iterator[Answer]:
        """Answer a problem that has `ends`, in order of source, or raise CutOff after `seconds`.

        It may differ from the bound problem in its limits, sources and targets.
        Nothing else may use the engine until the answers have been taken or dropped.
        """
        self.stats = QueryStats(0, 0)
        return one_at_a_time.answers(self, problem, Deadline(seconds))

    def load(self, vector: Any) -> None:
        """Use these float64 entries in place of the problem's vector, or these uint32 pivots.

        On a GPU they may be an array like that of `on_device`, which no queued work still writes.
        """
        raise InputError("this algorithm takes no vector")

    def on_device(self) -> Any:
        """The last query's result as a new CuPy array."""
        raise InputError("only the cuda backend can leave a result on the device")

    def query_on_device(self, source: int | None) -> tuple[QueryStats, Any]:
        """`query` and `on_device` in one, after which there may be nothing to download."""
        return self.query(source), self.on_device()

    def trace(self, source: int | None) -> list[int]:
        """Query slowly, and give the active vertices of each round. Empty if they are unknown."""
        return []


class ManyRunner(Runner):
    """Of a configuration that answers only by `query_many`."""

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        raise TypeError("this configuration answers sources together")

    def download(self) -> np.ndarray:
        raise TypeError("this configuration answers sources together")


class Placed(Resource, Generic[Own]):
    """A graph laid out where the kernels read it."""

    schedule: HybridSchedule | None = None
    """How the arcs are divided between the CPU and the GPU, if they are."""

    @abstractmethod
    def bind(self, config: Own, problem: Problem | None = None) -> Runner:
        """Allocate the state of any configuration with the same placement. Raises DoesNotFit.

        `problem` may be another kind of query than the one that was placed, on the same graph.
        """


class Engine(Resource, Generic[Own]):
    """Runs candidates on one device."""

    def runs(self, candidate: Candidate) -> bool:
        """Whether a candidate is one of its own, where it stands beside other engines."""
        return True

    def info(self) -> DeviceInfo:
        raise TypeError("a backend's first engine describes the device")

    def kernel_hash(self, algorithm: str | None = None) -> str:
        """A digest of all the code that decides the speed of one algorithm, or of any."""
        raise TypeError("a backend's first engine gives the digest")

    @abstractmethod
    def start(self, problem: Problem, configs: Sequence[Own]) -> None:
        """Compile and load whatever these configurations need. Cheap when repeated."""

    def precompile(self, problems: Sequence[Problem]) -> None:
        """Fill the disk cache for several problems at once, where that saves time."""

    @abstractmethod
    def needs(self, problem: Problem, config: Own) -> MemoryPlan:
        """Plan the memory. Allocates nothing, and ignores what this engine already holds."""

    @abstractmethod
    def placement(self, problem: Problem, config: Own) -> Hashable:
        """A key that is equal for configurations whose `place` does the same work."""

    @abstractmethod
    def place(self, problem: Problem, config: Own) -> Placed:
        """Lay the graph out. Raises DoesNotFit."""

    def close(self) -> None:
        """Free what it holds, if anything."""
