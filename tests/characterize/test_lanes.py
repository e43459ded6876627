"""The computed shares against a simulation of every lane, which follows the kernels' own loops."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pytest

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.characterize.lanes import Dealer, schedule_name
from eegraph_tune.engines import BACKENDS, space
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.layouts import PlacementKey, plan_layout
from eegraph_tune.engines.cuda.programs import plan_program
from eegraph_tune.graph.transform import transposed
from graph.examples import graph_of, untidy_graph

PROBLEM = Problem(untidy_graph(vertices=300, edges=9000), PLAIN["sssp"])
GRAPH = PROBLEM.graph


class Simulation:
    """Each method gives warps. A warp is a list of lanes, and a lane lists its arc in each step."""

    def __init__(self, config, active, warps):
        self.config, self.active, self.warps = config, set(active), warps
        self.listed = active if config.activation == "queue" else list(range(GRAPH.vertices))

    def row(self, vertex, graph=GRAPH):
        return range(*graph.offsets[vertex : vertex + 2].tolist())

    def entry(self, index):
        awake = index < len(self.listed) and self.listed[index] in self.active
        return self.row(self.listed[index]) if awake else range(0)

    def batches(self):
        count, threads = len(self.listed), 32 * self.warps
        thin = count <= threads
        for warp in range(self.warps):
            for first in range(warp if thin else 32 * warp, count, threads):
                yield [self.entry(first + lane * (self.warps if thin else 1)) for lane in range(32)]

    def groups(self):
        lanes = {"thread": 1, "warp": 32}.get(self.config.balance, self.config.lanes)
        for batch in self.batches():
            for first in range(0, 32, 32 // lanes):
                warp = []
                for lane in range(32):
                    row = batch[first + lane // lanes]
                    start = row.start & ~31 if lanes == 32 else row.start
                    walk = range(start + lane % lanes, row.stop, lanes)
                    warp.append([arc if arc in row else None for arc in walk])
                yield warp

    thread = lanes = warp = groups

    def block(self):
        threads = self.config.threads or 256
        for index in range(len(self.listed)):
            yield [self.entry(index)[thread::threads] for thread in range(threads)]

    def degree(self):
        limit = plan_program(PROBLEM, self.config).fields["hub_degree"]
        assert GRAPH.max_degree > 2 * limit
        for batch in self.batches():
            pieces = [[arc for row in batch if len(row) <= limit for arc in row]]
            for hub in (row for row in batch if len(row) > limit):
                pieces += [hub[at : at + limit] for at in range(0, len(hub), limit)]
            yield from ([piece[lane::32] for lane in range(32)] for piece in pieces)

    def split(self):
        parts = []
        for vertex in range(GRAPH.vertices):
            stride = -(-len(self.row(vertex)) // self.config.split)
            parts += [self.entry(vertex)[number::stride] for number in range(stride)]
        return in_warps(parts)

    def edge(self, width=0):
        rows = [self.row(vertex)[width:] for vertex in range(GRAPH.vertices)]
        arcs = [[arc if v in self.active else -1] for v, row in enumerate(rows) for arc in row]
        return in_warps(arcs)

    def ell(self):
        width = plan_layout(GRAPH, PlacementKey.of(PROBLEM, self.config)).fields["ell_width"]
        table = in_warps([self.entry(index)[:width] for index in range(len(self.listed))])
        return table + self.edge(width)

    hyb = ell

    def staged(self):
        packed, size = [arc for v in sorted(self.active) for arc in self.row(v)], self.config.split
        return in_warps([packed[at : at + size] for at in range(0, len(packed), size)])

    def tiles(self):
        return in_warps([range(GRAPH.edges)[at : at + 4] for at in range(0, GRAPH.edges, 4)])

    def pull(self):
        inward, lanes = transposed(GRAPH), self.config.lanes or 32
        rows = [self.row(vertex, inward) for vertex in range(GRAPH.vertices)]
        return in_warps([row[lane::lanes] for row in rows for lane in range(lanes)])


def in_warps(lanes):
    lanes = lanes + [[]] * (-len(lanes) % 32)
    return [lanes[first : first + 32] for first in range(0, len(lanes), 32)]


def count(warps):
    """None is an idle lane, and -1 one whose arc is not an active vertex's."""
    steps = [step for warp in warps for step in zip_longest(*warp)]
    held = [arc for step in steps if set(step) != {None} for arc in step]
    useful = [arc for arc in held if arc not in (None, -1)]
    assert len(useful) == len(set(useful))
    return len(useful), len(held)


@pytest.mark.parametrize(
    "name",
    [
        *(
            f"sync-{activation}-{balance}"
            for activation in ("queue", "flags")
            for balance in ("thread-host", "lanes4-host", "warp-host", "block-host", "degree-host")
        ),
        "sync-queue-block-host-threads64",
        "sync-flags-split8-host",
        "sync-flags-split3-host",
        "sync-flags-edge-host-coo",
        "sync-queue-thread-host-ell",
        "sync-flags-thread-host-hyb",
        "staged-sync-flags-split8-host",
        "power-sync-topology-edge-host-pull",
        "sync-topology-lanes8-host-pull",
        "sync-topology-warp-host-pull",
    ],
)
def test_a_schedule_holds_the_lanes_that_a_simulation_does(name):
    config, rng = Config.parse(name), np.random.default_rng(0)
    schedule = schedule_name(config)
    method = schedule.split("-")[0].rstrip("0123456789")
    for size, warps in ((0, 2), (1, 2), (40, 3), (40, 10), (96, 3), (97, 3), (300, 2), (300, 64)):
        active = np.sort(rng.choice(GRAPH.vertices, size, replace=False))
        dealer = Dealer(PROBLEM, config, warps)
        expected = count(getattr(Simulation(config, active.tolist(), warps), method)())
        assert dealer.schedules()[schedule](dealer.rows(active)) == expected


def test_a_hub_among_leaves_idles_a_thread_s_warp_and_not_the_degree_balance():
    star = replace(PROBLEM, graph=graph_of([(0, leaf) for leaf in range(1, 32)], 32, False))
    dealer = Dealer(star, Config("sync", "flags", "thread"), 1)
    rows, schedules = dealer.rows(np.arange(32)), dealer.schedules()
    assert (schedules["thread"](rows), schedules["degree"](rows)) == ((62, 31 * 32), (62, 64))


@pytest.mark.parametrize("algorithm", PLAIN.values(), ids=PLAIN)
def test_every_standard_configuration_is_among_its_own_schedules(algorithm):
    problem = Problem(graph_of([(0, 1)], 2), algorithm)
    for config in (c for one in BACKENDS for c in space.standard(one, algorithm)):
        assert schedule_name(config) in Dealer(problem, config, 1).schedules()
