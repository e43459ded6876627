"""Decides which vertices a tuning run searches from, and whether it asks them together."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eegraph_tune.algorithms import parameters, queries
from eegraph_tune.algorithms.base import Algorithm, Ends
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import choose_sources, draw_sources, typical_sources
from eegraph_tune.running import ends
from eegraph_tune.tune.request import Request

SOURCES = 3
SEEDED_TOGETHER = 1024


@dataclass(frozen=True)
class Workload:
    sources: list[int]
    """Those that plain queries start from, one after another."""
    together: np.ndarray
    """Those of a query that is not a plain one."""
    targets: np.ndarray | None
    forced: bool
    """Every search is asked together, whatever its parameters."""
    parts: int
    """A long list is measured by one of this many equal parts."""
    notes: list[str]

    def ends(self, algorithm: Algorithm, values: parameters.Parameters) -> Ends | None:
        if not (algorithm.takes_source and (self.forced or queries.needs_ends(algorithm, values))):
            return None
        return Ends.of(self.together[:: self.parts_for(values)], self.targets)

    def parts_for(self, values: parameters.Parameters) -> int:
        return 1 if parameters.value_of("nearest", values) else self.parts


def workload_of(graph: Graph, request: Request) -> Workload:
    notes, skip = list[str](), request.skip_unknown
    searched, listed = queries.oriented(graph, request.parameters), np.zeros(0, np.int64)
    if request.source_file:
        listed = ends.in_file("source", request.source_file, graph, skip, notes.append)
    elif request.sources:
        listed = ends.in_words(request.sources, graph, skip, notes.append)
    elif request.together:
        listed = draw_sources(searched, SEEDED_TOGETHER, request.seed)
    targets = None
    if isinstance(request.targets, Path):
        targets = ends.in_file("target", request.targets, graph, skip, notes.append)
    elif request.targets:
        targets = ends.in_words(request.targets, graph, skip, notes.append)
    forced = bool(request.together or request.source_file or request.targets)
    distinct = typical_sources(searched, listed) if forced else list(dict.fromkeys(listed.tolist()))
    sources = distinct or choose_sources(searched, SOURCES, request.seed)
    widest = BACKENDS[request.engine.backend].widest_batch
    together = listed if len(listed) else np.array(sources[:1])
    return Workload(sources, together, targets, forced, max(1, len(listed) // widest), notes)
