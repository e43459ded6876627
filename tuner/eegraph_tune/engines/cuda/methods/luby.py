"""Greedy choice: `kernels/methods/luby.cuh`, `countdown.cuh` and `algorithms/*_async.cu`."""

import math

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of
from eegraph_tune.engines.cuda.rules import default_threads

_BUCKET_VERTICES = 256
"""About the most that one bucket of colouring's sort can hold."""
_MOST_BUCKET_BITS = 24


def plan(problem: Problem, config: Config) -> KernelPlan:
    if config.update == "async":
        return _plan_async(problem, config)
    graph = problem.graph
    state = {"turns": 4 * graph.vertices}
    if config.activation == "queue":
        state["queues"] = 2 * 4 * graph.vertices
    if config.method == "countdown":
        state["waiting"] = 4 * graph.vertices
    if problem.algorithm.name == "coloring":
        state["barred"] = 4 * (graph.vertices + graph.edges // 32)
    return KernelPlan(f"{config.method}_{schedule_of(config)}", state, {}, 2, message_bytes=8)


def _plan_async(problem: Problem, config: Config) -> KernelPlan:
    """With smaller blocks, the kernel gives up registers so that more threads are resident."""
    graph, file = problem.graph, f"algorithms/{problem.algorithm.name}_async.cu"
    kernel = "choose_crowded" if config.threads else "choose"
    program = KernelPlan(kernel, {"queues": 2 * 4 * graph.vertices}, {}, file=file)
    if problem.algorithm.name == "mis":
        program.state["standing"] = graph.vertices
        return program
    least = abi.constant("SORTED_DEGREE", file)
    bits = min(max(1, (graph.edges // _BUCKET_VERTICES).bit_length()), _MOST_BUCKET_BITS)
    buckets = (graph.max_degree // least).bit_length() << bits
    # No colour is above the degree, and an edge joins every two colours.
    words = min(graph.max_degree, math.isqrt(graph.edges)) // 32 + 1
    program.fields |= {"buckets": buckets, "bucket_bits": bits, "palette_words": words}
    program.state |= {
        "bucket_ends": 4 * buckets,
        "bucket_sums": 4 * abi.constant("SCAN_WARPS", file),
        "keys": 8 * min(graph.vertices, graph.edges // least),
    }
    program.shared_bytes = 4 * words * (config.threads or default_threads(config)) // 32
    return program
