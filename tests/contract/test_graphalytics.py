"""Every configuration of every engine reproduces LDBC Graphalytics' validation outputs."""

import csv
import math
from dataclasses import replace

import numpy as np
import pytest

from contract.graphs import graph_of
from contract.oracles import assert_matches, assert_solves, first_members, typed
from contract.sweep import PATIENCE_SECONDS
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS

KERNELS = {"bfs": "bfs", "cc": "wcc", "pr": "pr", "sssp": "sssp"}
UNREACHED = ("9223372036854775807", "Infinity")

every_input = pytest.mark.parametrize(
    ("example", "directed"),
    [(False, True), (False, False), (True, True), (True, False)],
    ids=["directed", "undirected", "example-directed", "example-undirected"],
)


def _rows(path):
    return [line.split() for line in path.read_text().splitlines() if line.strip()]


def _case(folder, kernel, example, directed):
    with (folder / "cases.tsv").open() as file:
        (case,) = (
            row
            for row in csv.DictReader(file, delimiter="\t")
            if (row["algorithm"], row["directed"] == "yes") == (kernel, directed)
            and row["input"].startswith("example") == example
        )
    return case


def load(shared, name, example, directed):
    """A case's problem, its source and its published result."""
    folder, algorithm = shared / "graphalytics", ALGORITHMS[name]
    case = _case(folder, KERNELS[name], example, directed)
    published = dict(_rows(folder / case["expected"]))
    number = {label: place for place, label in enumerate(sorted(published, key=int))}
    if case["input"].endswith(".v+.e"):
        arcs = _rows(folder / case["input"].replace(".v+", ""))
        weights = np.array([float(arc[2]) for arc in arcs])
    else:
        arcs = [(tail, head) for tail, *heads in _rows(folder / case["input"]) for head in heads]
        weights = None
    ends = ([number[arc[end]] for arc in arcs] for end in (0, 1))
    graph = graph_of(len(number), *ends, weights, directed)
    values = [math.inf if published[v] in UNREACHED else float(published[v]) for v in number]
    if algorithm.values_are_vertices:
        values = first_members(values)
    steps = int(case["iterations"]) if case["iterations"] else None
    problem = Problem(graph, algorithm, parameters=(("iterations", steps),))
    return problem, number.get(case["source"]), typed(values, algorithm.value_type(graph))


@every_input
@pytest.mark.parametrize("name", KERNELS)
def test_published_output(subject, shared, name, example, directed):
    problem, source, published = load(shared, name, example, directed)

    def check(runner, config):
        stats = runner.query(source, PATIENCE_SECONDS)
        assert_matches(runner.download(), published)
        assert problem.parameter("iterations") in (None, stats.rounds), f"{stats.rounds} rounds"

    subject.sweep(problem, check)


@every_input
def test_pagerank_to_convergence(subject, shared, example, directed):
    problem = replace(load(shared, "pr", example, directed)[0], parameters=(("iterations", None),))

    def check(runner, config):
        runner.query(None, PATIENCE_SECONDS)
        assert_solves(problem, None, runner.download())

    subject.sweep(problem, check)
