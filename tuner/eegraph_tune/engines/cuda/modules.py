"""Every module that the engine may compile, found by planning each algorithm on example graphs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.parameters import DECLARED, Parameters
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.cuda import ordering
from eegraph_tune.engines.cuda.many import export, paths
from eegraph_tune.engines.cuda.programs import plan_program
from eegraph_tune.engines.cuda.sources import Module, algorithm_module, layouts_module
from eegraph_tune.engines.cuda.space import with_singles
from eegraph_tune.engines.hybrid.methods import method_of
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds

_WEIGHTS = (np.uint8(1), np.int64(2**40), np.int64(-1), np.float64(0.5))
"""One for each type that values can take, narrowest first."""


def every_module() -> list[Module]:
    """Sorted by file, and within a file from the narrowest types to the widest."""
    found = dict.fromkeys(module for problem in _problems() for module in _modules_of(problem))
    both = [replace(module, offset=offset) for offset in ("u32", "u64") for module in found]
    return sorted(both, key=lambda module: module.file)


def _problems() -> Iterator[Problem]:
    for weight in _WEIGHTS:
        offsets, targets = np.array([0, 1, 2, 2], np.uint32), np.array([1, 2], np.uint32)
        graph = Graph(offsets, targets, np.full(2, weight), True, VertexIds(3))
        for algorithm in ALGORITHMS.values():
            if not algorithm.refusal(graph):
                yield from (Problem(graph, algorithm, one) for one in _settings(algorithm.name))


def _settings(algorithm: str) -> Iterator[Parameters]:
    """The defaults, and each change of one parameter that may call for another kernel."""
    yield ()
    for name, parameter in DECLARED.items():
        if algorithm in parameter.algorithms and parameter.kind is bool and not parameter.of_query:
            yield ((name, not parameter.default),)
    if algorithm in DECLARED["tolerance"].algorithms:
        yield (("tolerance", 1e-10),)


def _modules_of(problem: Problem) -> Iterator[Module]:
    yield layouts_module(problem)
    for config in space.standard_together("cuda", problem.algorithm)[:1]:
        many = replace(problem, ends=Ends.of([0]))
        yield algorithm_module(many, plan_program(many, config).file)
        yield export.module_of(many)
        if isinstance(problem.algorithm, PathAlgorithm):
            yield algorithm_module(many, paths.FILE)
    for config in with_singles(problem, space.standard("cuda", problem.algorithm)):
        if config.builds_schedule:
            yield method_of(problem).module
        else:
            yield plan_program(problem, config).module(problem)
            yield from ordering.modules(problem, config.order)
