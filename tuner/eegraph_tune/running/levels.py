"""Finds the traits of a graph that lies on a GPU, whose arcs then need not be downloaded."""

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines import space
from eegraph_tune.engines.base import Engine
from eegraph_tune.graph import traits
from eegraph_tune.graph.csr import Graph

_SEARCH = "sync-queue-degree-persistent"


def examine_by(engine: Engine, graph: Graph) -> None:
    """The engine's own BFS searches it. `traits.examine` then answers from memory."""
    problem = Problem(graph, CORE["bfs"])

    def by_level(source: int) -> tuple[np.ndarray, np.ndarray, bool]:
        config = space.resolve(engine.info().backend, problem.algorithm, _SEARCH)
        engine.start(problem, [config])
        with engine.place(problem, config) as placed, placed.bind(config) as runner:
            runner.query(source)
            levels = runner.download()
        reached = np.flatnonzero(levels <= graph.vertices)
        sizes = np.bincount(levels := levels[reached])
        levels = levels.astype(np.min_scalar_type(len(sizes)))  # narrow keys sort by radix
        return reached[levels.argsort(kind="stable")], sizes.cumsum() - sizes, True

    traits.examine(graph, [graph.max_degree_vertex], quickly=True, search=by_level)
