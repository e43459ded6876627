"""What PageRank's schedules share: how a vertex divides its rank, and where jumps land."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms import pr
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cpu.compiler import function_bundle, inlined
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows, degree
from eegraph_tune.errors import InputError
from eegraph_tune.graph.parallel import frozen


class RandomWalk(NamedTuple):
    """An array is empty where all of its entries would be equal."""

    weights: np.ndarray
    out_weights: np.ndarray
    jumps: np.ndarray


def walk_of(problem: Problem, arcs: CpuArcs, vertices: int) -> RandomWalk:
    totals = pr.out_weights(problem.graph) if len(arcs.weights) else np.empty(0)
    jumps = np.zeros(vertices) if problem.algorithm.takes_source else pr.jumps_of(problem)
    return RandomWalk(arcs.weights, frozen(totals), np.array(() if jumps is None else jumps))


def load_jumps(walk: RandomWalk, jumps: np.ndarray) -> None:
    if jumps.shape != walk.jumps.shape:
        raise InputError("only a personalised PageRank takes a vector, with an entry a vertex")
    walk.jumps[:] = jumps


def aim_jumps(walk: RandomWalk, source: int | None) -> None:
    """Let every jump land on the query's source, if it has one."""
    if source is not None:
        walk.jumps.fill(0)
        walk.jumps[source] = 1


@function_bundle
class RankRule(NamedTuple):
    outflow: Callable
    """`(walk, rows, vertex)` is what a vertex's rank is divided by. It is 0 for a sink."""
    carried: Callable
    """`(walk, arc, share)` is what arrives at the end of an arc."""
    landing: Callable
    """`(walk, vertex, each)` is a vertex's part of the jumps, given the mean part."""


@inlined
def _degree(walk: RandomWalk, rows: Rows, vertex: np.uint32) -> np.int64:
    return degree(rows, vertex)


@inlined
def _out_weight(walk: RandomWalk, rows: Rows, vertex: np.uint32) -> float:
    return walk.out_weights[vertex]


@inlined
def _unchanged(walk: RandomWalk, place: int, amount: float) -> float:
    return amount


@inlined
def _weighed(walk: RandomWalk, arc: int, share: float) -> float:
    return share * walk.weights[arc]


@inlined
def _personal(walk: RandomWalk, vertex: int, each: float) -> float:
    return each * len(walk.jumps) * walk.jumps[vertex]


def rule_of(problem: Problem) -> RankRule:
    personal = problem.algorithm.takes_source or problem.parameter("personalize")
    landing = _personal if personal else _unchanged
    if pr.is_weighted(problem):
        return RankRule(_out_weight, _weighed, landing)
    return RankRule(_degree, _unchanged, landing)
