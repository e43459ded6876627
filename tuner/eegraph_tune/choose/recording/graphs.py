"""Builds the corpus's graphs and samples on every core, before any clock runs."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.recording.catalogue import Recipe
from eegraph_tune.choose.survey import FRACTION, FRACTION_WHEN_TOO_LARGE
from eegraph_tune.formats import native
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sampling import sample
from eegraph_tune.graph.sources import choose_sources
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.support import host
from eegraph_tune.support.processes import end_with_parent


@dataclass(frozen=True)
class StoredGraph:
    """A graph in a file, with a tuning run's sources."""

    path: Path
    sources: list[int]
    traits: Traits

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
    samples: dict[str, StoredGraph]
    capped_samples: dict[str, StoredGraph]

    def sample(self, sampler: str, capped: bool) -> StoredGraph:
        return (self.capped_samples if capped else self.samples)[sampler]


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

    def samples(fraction: float) -> dict[str, StoredGraph]:
        drawn = {name: sample(graph, fraction, 0, name, sources) for name in recipe.samplers}
        return {
            name: stored(
                one.graph, one.vertices.searchsorted(sources).tolist(), f"{name}{fraction}"
            )
            for name, one in drawn.items()
        }

    capped = samples(FRACTION_WHEN_TOO_LARGE) if recipe.capped else {}
    return Prepared(recipe, stored(graph, sources, "full"), samples(FRACTION), capped)
