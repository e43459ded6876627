"""The public `prepare` and `run`."""

import os
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.api import graphs
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.prepared import PreparedGraph
from eegraph_tune.api.result import Result, ResultContext
from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import notes, placement, vectors
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support.host import on_host
from eegraph_tune.support.options import Values, as_path, checked, plain


def prepare(
    graph: Any,
    algorithm: str,
    *,
    profile: Profile | str | os.PathLike[str] | None = None,
    config: str | None = None,
    **options: Any,
) -> PreparedGraph:
    """Set a graph up once, for many queries. Use it in a `with` block, or `close` it.

    `graph` is a path, a SciPy or CuPy sparse matrix, an array or list of edges, a pandas data frame
    or a NetworkX graph. `algorithm` is `bfs`, `cc`, `pr`, `sssp`, `sswp`, `bc`, `coloring`, `mis`,
    `msf`, `spmv`, `apsp` or `friends`. Give a `profile`, or the name of a `config`; with neither,
    the first standard configuration that fits is used.
    """
    with own_errors():
        values = checked(options, KEYWORDS)
        asked, given = _asked(algorithm, profile, config, values), graphs.read(graph, values)
        problem = asked.problem(given.graph, given.labels)
        with placement.turn_on(asked):
            return _prepared(asked, given, problem)


def run(
    graph: Any,
    algorithm: str,
    *,
    profile: Profile | str | os.PathLike[str] | None = None,
    config: str | None = None,
    source: Hashable | None = None,
    vector: Any = None,
    on_device: bool = False,
    verify: bool = False,
    **options: Any,
) -> Result:
    """Run one algorithm once: `prepare`, one query from `source` or with `vector`, and `close`.

    With `on_device` the result stays on the GPU. With `verify` it is checked on the CPU, and a
    wrong one raises TuneError.
    """
    with own_errors():
        values, verify = checked(options, KEYWORDS), plain("verify", verify, bool)
        asked = _asked(algorithm, profile, config, values)
        if plain("on_device", on_device, bool) and asked.engine.backend != "cuda":
            raise InputError("on_device applies to a GPU, and this run is on the cpu backend")
        given = graphs.read(graph, values)
        if source is not None:
            given.labels.vertex(source)  # refused before the long work
        problem = queried = asked.problem(given.graph, given.labels)
        if vector is not None and asked.algorithm.takes_vector:
            queried = replace(problem, vector=vectors.entries(vector, given.labels)[0])
        with placement.turn_on(asked), _prepared(asked, given, problem) as prepared:
            result = prepared.query(source, vector=vector, on_device=on_device)
        if verify:
            start = given.labels.vertex(result.source) if asked.algorithm.takes_source else None
            placement.verify(queried, result.config, start, on_host(result.raw))
        return result


def _asked(algorithm: str, profile: Any, config: str | None, values: Values) -> RunOptions:
    if not isinstance(profile, Profile | None):
        profile = as_path("profile, unless it is a Profile,", profile)
    config = None if config is None else plain("config", config, str)
    return RunOptions.of(plain("algorithm", algorithm, str), profile, config, values)


def _prepared(asked: RunOptions, given: graphs.InputGraph, problem: Problem) -> PreparedGraph:
    graph = given.graph
    resident = placement.place(asked, graph, problem)
    remarks = (
        *given.notes,
        *notes.on_problem(asked, graph, problem),
        *notes.on_engine(asked, graph, resident.engine, resident.config),
    )
    context = ResultContext(asked.algorithm, resident.config.name, given.labels, remarks)
    return PreparedGraph(resident, context, graph.max_degree_vertex)
