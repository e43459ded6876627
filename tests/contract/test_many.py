"""Every kind of query, from many sources, by every configuration that can answer it."""

from functools import cache
from itertools import groupby, product

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph

from contract import graphs
from contract.sweep import PATIENCE_SECONDS
from eegraph_tune.algorithms import answers
from eegraph_tune.algorithms.answer_checks import AnswerCheck
from eegraph_tune.algorithms.base import Ends, Problem, infinity
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.cuda.many import single
from eegraph_tune.errors import CutOff

SEARCHES = ("bfs", "sssp", "sswp")
COUNTS = (1, 63, 65, 1025)
KINDS = {
    "all": {},
    "summary": {"summary": True},
    "limit": {"limit": True},
    "targets": {"targets": True},
    "paths": {"predecessors": True},
    "nearest": {"nearest": True, "predecessors": True},
    "limited-summary-of-targets": {"summary": True, "limit": True, "targets": True},
    "paths-to-targets": {"predecessors": True, "targets": True},
    "limited-paths": {"predecessors": True, "limit": True},
    "nearest-summary": {"nearest": True, "summary": True, "limit": True},
}
ROUTINE = {*graphs.SHAPES, "some-zero", "all-zero", "float64"} - {"wide-offsets"}
GRAPHS = graphs.SHAPES | graphs.WEIGHTINGS | graphs.MEDIUM
GRAPHS |= {"small": lambda: graphs.skewed(24, 60, weigh=graphs._integers(0, 3, np.uint8))}


@cache
def graph_named(name):
    return GRAPHS[name]()


def arcs_of(graph, weighted):
    tails = np.repeat(np.arange(graph.vertices), graph.degrees().astype(int))
    weighed = weighted and graph.weights is not None
    weights = graph.weights.tolist() if weighed else [1] * graph.edges
    return list(zip(tails.tolist(), graph.targets.tolist(), weights, strict=True))


@cache
def network(graph, algorithm):
    made = nx.MultiDiGraph()
    made.add_nodes_from(range(graph.vertices))
    made.add_weighted_edges_from(arcs_of(graph, algorithm != "bfs"))
    return made


@cache
def best_values(graph, algorithm, source):
    """Each reached vertex's value, in Python's exact numbers."""
    if algorithm != "sswp":
        return nx.single_source_dijkstra_path_length(network(graph, algorithm), source)
    widths = {source: np.inf}  # a vertex is as wide as the widest arcs by which it is reached
    for width, matrix in wide_parts(graph):
        for vertex in csgraph.breadth_first_order(matrix, source, return_predecessors=False):
            widths.setdefault(int(vertex), width)
    return widths


@cache
def wide_parts(graph):
    from scipy.sparse import csr_array

    arcs, parts = arcs_of(graph, True), []
    for width in sorted({weight for *_, weight in arcs if weight}, reverse=True):
        ends = np.array([arc[:2] for arc in arcs if arc[2] >= width], np.int32).T
        parts.append((width, csr_array((np.ones(ends.shape[1]), ends), (graph.vertices,) * 2)))
    return parts


def posed(graph, algorithm, count, limit=False, targets=False, **parameters):
    """Sources repeat, and a limit lies among the values, so that both of its sides are met."""
    rng = np.random.default_rng(count)
    pool = [graph.max_degree_vertex, *rng.integers(0, graph.vertices, 11)]
    sources = [pool[0], *rng.choice(pool, count - 1)]
    if limit:
        values = sorted({*best_values(graph, algorithm, pool[0]).values()} - {np.inf}) or [1]
        middle = values[len(values) // 2]
        parameters |= {"max_depth": middle} if algorithm == "bfs" else {"cutoff": float(middle)}
    ends = Ends.of(sources, rng.integers(0, graph.vertices, 5) if targets else None)
    return Problem(graph, ALGORITHMS[algorithm], tuple(sorted(parameters.items())), ends=ends)


def expected(problem):
    """For each search, the values of the vertices that were asked for and reached."""
    graph, name, given = problem.graph, problem.algorithm.name, dict(problem.parameters)
    limit, sources = given.get("max_depth", given.get("cutoff")), problem.ends.sources.tolist()
    wanted = (
        range(graph.vertices) if problem.ends.targets is None else problem.ends.targets.tolist()
    )

    @cache
    def kept(source):
        found = best_values(graph, name, source)
        found = {vertex: found[vertex] for vertex in wanted if vertex in found}
        if limit is None:
            return found
        return {v: x for v, x in found.items() if (x >= limit if name == "sswp" else x <= limit)}

    each = list(map(kept, sources))
    if not given.get("nearest"):
        return each
    best = max if name == "sswp" else min
    return [{v: best(one[v] for one in each if v in one) for v in set().union(*each)}]


def as_numbers(values):
    return [np.inf if value == infinity(values.dtype) else value for value in values.tolist()]


def check_totals(query, found, right):
    columns = zip(*(answers.totals_of(query, answer)[1:] for answer in found), strict=True)
    reached, total, largest = map(np.concatenate, columns)
    if query.nearest:
        reached, total, largest = [reached.sum()], [total.sum()], [largest.max()]
    finite = [[value for value in one.values() if value != np.inf] for one in right]
    assert list(reached) == list(map(len, right))
    sums, real = list(map(sum, finite)), query.value_type.kind == "f"
    assert np.array(total).tolist() == (pytest.approx(sums, rel=1e-12) if real else sums)
    assert list(largest) == [max(values, default=0) for values in finite]


@cache
def documented_tree(graph, algorithm, starts):
    """Each reached vertex's parent: among best paths the fewest hops, and then the lowest."""
    extend, best = (min, max) if algorithm == "sswp" else (sum, min)
    each = [best_values(graph, algorithm, start) for start in starts]
    values = {v: best(one[v] for one in each if v in one) for v in set().union(*each)}
    attaining = nx.DiGraph()
    attaining.add_nodes_from(values)
    for tail, head, weight in arcs_of(graph, algorithm != "bfs"):
        if tail in values and extend((values[tail], weight)) == values.get(head):
            attaining.add_edge(tail, head)
    hops = nx.multi_source_dijkstra_path_length(attaining, set(starts))
    return {
        v: min((u for u in attaining.pred[v] if hops[u] < hops[v]), default=NO_VERTEX) for v in hops
    }


def check_tree(problem, tree, right, search):
    """Each asked vertex's parents are the documented ones, and lead to its row's source."""
    query = Query.of(problem)
    starts = tuple(query.starts_of(search).tolist())
    wanted = documented_tree(problem.graph, problem.algorithm.name, starts)
    parents = dict(zip(tree.vertices.tolist(), tree.parents.tolist(), strict=True))
    roots = dict(zip(tree.vertices.tolist(), query.sources[tree.places].tolist(), strict=True))
    seen = set()
    for vertex in right:
        while vertex != NO_VERTEX and vertex not in seen:
            seen.add(vertex)
            assert parents[vertex] == wanted[vertex]
            assert roots[vertex] == roots.get(parents[vertex], vertex)
            vertex = parents[vertex]


def check(problem, runner):
    query, right = Query.of(problem), expected(problem)
    found = list(runner.query_many(problem, PATIENCE_SECONDS))
    assert [s for answer in found for s in answers.searches_in(answer)] == [*range(len(right))]
    if query.summary:
        return check_totals(query, found, right)
    got = [{} for _ in right]
    for rows in (rows for answer in found for rows in answers.rows_of(query, answer)):
        places = [0] * len(rows.places) if query.nearest else rows.places.tolist()
        cells = zip(places, rows.vertices.tolist(), as_numbers(rows.values), strict=True)
        for place, vertex, value in cells:
            assert vertex not in got[place]
            got[place][vertex] = value
    assert got == right
    for answer in found if query.predecessors else ():
        searches = answers.searches_in(answer)
        for search in {searches[0], searches[-1]}:
            check_tree(
                problem, next(answers.tree_rows(query, answer, search)), right[search], search
            )


def sweep(subject, problem, check=check, every=False):
    """The emulator is slow, so unless `every` it runs the first of each method in device memory."""
    backend, modes = subject.engine.info().backend, subject.modes or ("device", "zero-copy")
    listed = space.standard_together(backend, problem.algorithm)
    configs = [c for c in listed if c.memory in modes and not space.unsuited(problem, c)]
    if subject.is_emulated and not every:
        configs = [next(kin) for _, kin in groupby(configs, lambda c: (c.memory, c.method))]
        configs = [config for config in configs if config.memory == "device"]
    alone = [config for config in subject.configs(problem) if not config.together]
    subject.sweep(problem, lambda runner, _: check(problem, runner), configs=configs + alone[:1])


@pytest.fixture
def subject(subject):
    if subject.modes == ("unified",):
        pytest.skip("sources are not asked together in unified memory")
    return subject


@pytest.mark.parametrize("algorithm", SEARCHES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", COUNTS)
def test_every_kind_of_query(subject, algorithm, kind, count):
    if subject.is_emulated and count != 65 and (kind, algorithm) != ("all", "bfs"):
        pytest.skip("the emulator tries the other counts on one kind")
    sweep(subject, posed(graph_named("small"), algorithm, count, **KINDS[kind]))


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [*product(graphs.SHAPES, SEARCHES), *product(graphs.WEIGHTINGS, SEARCHES[1:])],
)
def test_shapes_and_weights(subject, algorithm, name):
    if name not in ROUTINE and subject.engine.info().pci_bus_id is None:
        pytest.skip("each type of weight costs a compilation, so only a GPU tries them all")
    kinds = ("all", "summary", "paths-to-targets", "limit")
    turn = list(GRAPHS).index(name) + SEARCHES.index(algorithm)
    for kind in [kinds[turn % 4]] if subject.is_emulated else kinds:
        sweep(subject, posed(graph_named(name), algorithm, 5, **KINDS[kind]))


@pytest.mark.parametrize("name", ["chain", "disconnected-directed", "loops-and-parallels"])
@pytest.mark.parametrize("limit", [False, True])
def test_totals_of_hops(subject, name, limit):
    """On a GPU one method keeps only a bit for each vertex."""
    sweep(subject, posed(graph_named(name), "bfs", 9, limit, summary=True))


@pytest.mark.parametrize("weight", [2**53 + 1, 2**59 + 1], ids=["past-float64", "past-64-bits"])
def test_integer_totals_and_limits_are_exact(subject, weight, monkeypatch):
    monkeypatch.setattr(single, "LEAST_VERTICES", 0)
    graph = graphs.chain(12, weigh=graphs._integers(weight, weight, np.int64))
    for kind in ({}, {"nearest": True}, {"cutoff": 9 * weight}, {"cutoff": 9 * weight - 1}):
        sweep(subject, posed(graph, "sssp", 2, summary=True, **kind))


@pytest.mark.parametrize("algorithm", SEARCHES[:2])
def test_every_configuration(subject, algorithm):
    sweep(subject, posed(graph_named("skewed-undirected"), algorithm, 3), every=True)


@pytest.mark.gpu
@pytest.mark.parametrize("algorithm", SEARCHES)
@pytest.mark.parametrize("name", graphs.MEDIUM)
def test_medium_graphs(subject_named, algorithm, name):
    for kind, count in (("summary", 130), ("all", 3), ("paths-to-targets", 9), ("limit", 2)):
        sweep(subject_named("gpu"), posed(graph_named(name), algorithm, count, **KINDS[kind]))


@pytest.mark.parametrize("algorithm", SEARCHES[:2])
def test_a_runner_serves_other_queries_and_outlives_a_cut_off(subject, algorithm):
    graph = graph_named("chain")
    first, second = (posed(graph, algorithm, count, limit=True) for count in (9, 4))

    def reuse(_, runner):
        check(first, runner)
        with pytest.raises(CutOff):
            list(runner.query_many(first, 0))
        next(runner.query_many(first))
        check(second, runner)

    sweep(subject, first, reuse)


@pytest.mark.parametrize(
    ("name", "count", "parameters"),
    [
        *(("small", count, {"top": 3}) for count in COUNTS),
        ("skewed-directed", 5, {}),
        ("star-undirected", 2, {"top": 2, "damping": 0.5}),
        ("disconnected-directed", 3, {"top": 500}),
        ("some-zero", 3, {"weighted": True, "targets": True}),
        ("float32", 2, {"weighted": True, "tolerance": 1e-9, "damping": 0.3}),
    ],
)
def test_personalised_pagerank(subject, name, count, parameters):
    if subject.is_emulated and count > 63:
        pytest.skip("too slow to emulate")
    problem = posed(graph_named(name), "ppr", count, **parameters)
    query, slack = Query.of(problem), problem.parameter("tolerance")
    made = network(problem.graph, "sssp" if problem.uses_weights else "bfs")

    @cache
    def ranks(source):
        found = nx.pagerank(made, problem.parameter("damping"), {source: 1}, 1000, 1e-14)
        return np.array([found[vertex] for vertex in made])

    def close(_, runner):
        seen = []
        for answer in runner.query_many(problem, PATIENCE_SECONDS):
            for search in answers.searches_in(answer):
                (rows,), right = (
                    answers.rows_of(query, answer, search),
                    ranks(query.sources[search]),
                )
                seen.append(search)
                assert abs(rows.values - right[rows.vertices]).sum() <= slack
                left = np.delete(right, rows.vertices)
                if query.top and len(rows.values) == query.top:
                    assert left.max() <= rows.values[-1] + slack
                    assert (np.diff(rows.values) <= 0).all()
                elif query.targets is None:
                    assert left.sum() <= slack
                else:
                    assert set(rows.vertices) <= set(query.targets)
                    assert right[np.setdiff1d(query.targets, rows.vertices)].sum() <= slack
        assert seen == [*range(count)]

    sweep(subject, problem, close)


@pytest.mark.parametrize("name", ["skewed-undirected", "chain", "float64"])
@pytest.mark.parametrize("algorithm", SEARCHES)
def test_one_result_is_summed_and_narrowed_on_the_device(subject, algorithm, name, monkeypatch):
    monkeypatch.setattr(single, "LEAST_VERTICES", 0)
    for kind in ("all", "summary"):
        problem = posed(graph_named(name), algorithm, 2, **KINDS[kind])
        alone = [config for config in subject.configs(problem) if not config.together]
        subject.sweep(problem, lambda runner, _, p=problem: check(p, runner), configs=alone[:1])


@pytest.mark.parametrize("kind", ["all", "summary", "paths", "nearest"])
def test_the_verifier_passes_a_right_answer_and_no_changed_one(subject_named, kind):
    problem = posed(graph_named("skewed-undirected"), "sssp", 2, **KINDS[kind])
    engine = subject_named("cpu").engine
    config = space.standard_together("cpu", problem.algorithm)[0]
    with engine.place(problem, config) as placed, placed.bind(config) as runner:
        found = list(runner.query_many(problem))
    verify = AnswerCheck(problem)
    assert verify(found) is None
    changed = found[-1][-1] if found[-1][-1] is not None else found[-1].values
    changed[-1] ^= 1
    assert verify(found)
