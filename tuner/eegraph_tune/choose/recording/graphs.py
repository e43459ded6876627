"""Builds the corpus's graphs and samples before any clock runs, and poses its queries on them."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Ends, Problem
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.recording.catalogue import Recipe
from eegraph_tune.choose.survey import FRACTION, FRACTION_WHEN_TOO_LARGE
from eegraph_tune.formats import native
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sampling import sample
from eegraph_tune.graph.sources import choose_sources, draw_sources
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.support import host
from eegraph_tune.support.processes import end_with_parent

_TARGETS, _TOP = 32, 20
_PROBED_WEIGHTS = 4096
_NARROW_SHARE = 0.9
"""The share of the arcs that are too narrow for SSWP's cutoff."""
_read = cache(native.read)


@dataclass(frozen=True)
class StoredGraph:
    """A graph in a file, with a tuning run's sources."""

    path: Path
    sources: list[int]
    traits: Traits

    def problem(self, query: str) -> Problem:
        return posed(_read(self.path, verify=False), query)

    def source(self, query: str) -> int:
        """A plain case has one source, so that its bounds are true ones. They take turns."""
        return self.sources[self._turn(query)]

    def traits_for(self, query: str) -> Traits:
        return replace(self.traits, walks=(self.traits.walks[self._turn(query)],))

    def _turn(self, query: str) -> int:
        sourced = [name for name, one in CORE.items() if one.takes_source]
        return sourced.index(query) % len(self.sources) if query in sourced else 0


@dataclass(frozen=True)
class Prepared:
    recipe: Recipe
    full: StoredGraph
    samples: dict[tuple[str, bool], StoredGraph]
    """By sampler, and whether it is for a case under a memory cap."""


def prepare_all(
    recipes: Sequence[Recipe], graphs: Path, work: Path, budget: Budget, say: Callable[[str], None]
) -> list[Prepared]:
    """A graph that fails, or is not ready when the budget ends, is left out."""
    prepared = []
    workers = min(host.cores(), max(1, len(recipes)))
    with multiprocessing.get_context("spawn").Pool(workers, end_with_parent, [os.getpid()]) as pool:
        jobs = {
            recipe: pool.apply_async(prepare, (recipe, graphs, work))
            for recipe in sorted(recipes, key=lambda one: -(one.bulk or 1 << 22))
        }
        for recipe in recipes:
            try:
                prepared.append(jobs[recipe].get(budget.left))
            except Exception as error:
                say(f"{recipe.name} is left out: {error!r}")
    return prepared


def prepare(recipe: Recipe, graphs: Path, work: Path) -> Prepared:
    graph = recipe.build(graphs)
    sources = choose_sources(graph)

    def stored(part: Graph, starts: list[int], label: str) -> StoredGraph:
        path = work / f"{recipe.name.replace(':', '_')}-{label}.bin"
        native.write(part, path)
        return StoredGraph(path, starts, examine(part, starts))

    samples = {}
    for name, capped in product(recipe.samplers, {False, bool(recipe.capped)}):
        one = sample(graph, FRACTION_WHEN_TOO_LARGE if capped else FRACTION, 0, name, sources)
        starts = one.vertices.searchsorted(sources).tolist()
        samples[name, capped] = stored(one.graph, starts, name + "-capped" * capped)
    return Prepared(recipe, stored(graph, sources, "full"), samples)


def posed(graph: Graph, name: str) -> Problem:
    """The inverse of `QueryKind.name`."""
    title, *rest = name.split(":")
    algorithm = ALGORITHMS[title]
    if not rest:
        return Problem(graph, algorithm)
    count, options = int(rest[0]), sorted(rest[1:])
    if not algorithm.takes_source:
        return Problem(graph, algorithm, (("pivots", count),))
    targets = draw_sources(graph, _TARGETS, 1) if "targets" in options else None
    values = ((one, _value(one, graph, algorithm)) for one in options if one != "targets")
    ends = Ends.of(draw_sources(graph, count), targets)
    return Problem(graph, algorithm, tuple(values), ends=ends)


def _value(option: str, graph: Graph, algorithm: Algorithm) -> Any:
    """A limit is two hops, or more where a hop reaches few vertices."""
    hops = max(2, 24 * graph.vertices // max(1, graph.edges))
    if option != "cutoff":
        return {"max_depth": hops, "top": _TOP}.get(option, True)
    probed = [1] if graph.weights is None else graph.weights[:: 1 + graph.edges // _PROBED_WEIGHTS]
    if algorithm.name == "sswp":
        return float(np.quantile(probed, _NARROW_SHARE))
    return float(hops * np.quantile(probed, 0.25))
