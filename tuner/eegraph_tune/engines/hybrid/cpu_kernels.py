"""The CPU's side of each algorithm, as machine code. The rules mirror those in `kernels/hybrid`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import xxhash

from eegraph_tune.engines.cpu.atomics import fetch_add
from eegraph_tune.engines.cpu.compiler import compiled, entry_point
from eegraph_tune.engines.hybrid import methods
from eegraph_tune.engines.hybrid.methods import DAMPING, Method
from eegraph_tune.engines.hybrid.segments import InArcs, weights_of
from eegraph_tune.graph.parallel import frozen

_CHUNKS_A_CALL = 256
"""Between calls, the caller looks at the clock."""


@compiled
def _ranks(
    vertices: range, sums: Any, rows: tuple, out_offsets: Any, old: Any, new: Any, base: float
) -> None:
    offsets, sources = rows
    mass = in_sinks = distance = drift = 0.0
    for vertex in vertices:
        rank = base
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            rank += old[sources[arc]]
        degree = np.int64(out_offsets[vertex + 1] - out_offsets[vertex])
        residual = rank - np.float64(old[vertex]) * degree * (1 / DAMPING) if degree else 0.0
        mass, in_sinks = mass + rank, in_sinks + (0.0 if degree else rank)
        distance, drift = distance + abs(residual), drift + residual
        new[vertex] = DAMPING * rank / (degree if degree else 1)
    sums[methods.MASS] += mass
    sums[methods.IN_SINKS] += in_sinks
    sums[methods.DISTANCE] += distance
    sums[methods.DRIFT] += drift


@compiled
def _distances(
    vertices: range, sums: Any, rows: tuple, weights: Any, old: Any, new: Any, _: float
) -> None:
    offsets, sources = rows
    value, improved = new.dtype.type, 0
    for vertex in vertices:
        best = own = new[vertex]
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            distance = new[sources[arc]]
            weight = value(1) if weights is None else value(weights[arc])
            best = min(best, max(distance, value(distance + weight)))  # infinity wraps around
        if best < own:
            new[vertex] = best
            improved += 1
    sums[methods.IMPROVED] += improved


_RULES = {"pr": _ranks, "sssp": _distances}


def inputs(method: Method, arcs: InArcs) -> tuple[tuple, np.ndarray | None]:
    """The rows, and what else the rule reads of the graph."""
    extra = frozen(method.problem.graph.offsets) if method.reads_degrees else arcs.weights
    return (arcs.offsets, arcs.targets), extra


def kernel_for(method: Method) -> Callable[..., bool]:
    """A function that claims chunks of vertices and works on them. False once none is left."""
    problem = method.problem
    graph, weights = problem.graph, weights_of(problem)
    weights = None if weights is None else frozen(weights)
    alike = InArcs(frozen(graph.offsets), frozen(graph.targets), weights)
    values = np.empty(0, method.value_type)
    operands = *inputs(method, alike), values, values, 0.0
    return _load(problem.algorithm.name, numba.typeof(operands))


@cache
def _load(algorithm: str, operand_types: Any) -> Callable[..., Any]:
    rule = _RULES[algorithm]

    def kernel(chunks: Any, cursor: Any, operands: tuple, sums: Any) -> bool:
        for _ in range(_CHUNKS_A_CALL):
            chunk = fetch_add(cursor, 0, 1, True)
            if chunk >= len(chunks):
                return False
            rule(range(chunks[chunk, 0], chunks[chunk, 1]), sums, *operands)
        return True

    types = numba.uint32[:, ::1], numba.int64[::1], operand_types, numba.float64[::1]
    digest = xxhash.xxh3_64_hexdigest(Path(__file__).read_bytes() + str(types).encode())
    return entry_point(kernel, f"hybrid_{algorithm}_{digest}", types)
