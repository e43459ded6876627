"""The public `prepare` and `run`."""

import os
from collections.abc import Hashable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, overload

import numpy as np

from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.api import graphs
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.keywords import PROGRESS, Progress, public, showing
from eegraph_tune.api.many import ManyResult, ResultContext
from eegraph_tune.api.prepared import ONE_SEARCH, PreparedGraph
from eegraph_tune.api.result import Result, result_of
from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import ends, notes, placement, reading, vectors
from eegraph_tune.running.choice import MANY_QUERIES
from eegraph_tune.running.misfits import enforced
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support.host import on_host
from eegraph_tune.support.options import STRICT, TUNE, Values, as_path, checked, plain
from eegraph_tune.support.progress import step

_KEYWORDS = (*KEYWORDS, STRICT)
_MOST_EXPECTED = 1 << 16
"""Sources for which `prepare` sets up in advance. No batch is wider."""


@public(*_KEYWORDS, TUNE, PROGRESS)
def prepare(
    graph: Any,
    algorithm: str,
    *,
    profile: Profile | str | os.PathLike[str] | None = None,
    config: str | None = None,
    tune: bool = False,
    progress: Progress = False,
    **options: Any,
) -> PreparedGraph:
    """Set a graph up once, for many queries. Use it in a `with` block, or `close` it.

    `graph` is a path, a SciPy or CuPy sparse matrix, an array or list of edges, a pandas data frame
    or a NetworkX graph. `algorithm` is `bfs`, `cc`, `pr`, `sssp`, `sswp`, `bc`, `coloring`, `mis`,
    `msf`, `spmv`, `apsp`, `friends` or `ppr`. Give a `profile`, or the name of a `config`;
    with neither, an earlier measurement or the model chooses. With `tune`, the likeliest
    configurations race on your own queries, and `profile()` hands over what was learnt.
    """
    with own_errors(), showing(progress):
        values = checked(options | {"tune": tune}, (*_KEYWORDS, TUNE))
        asked = _asked(algorithm, profile, config, values)
        given, read_by, remarks = _read(graph, values, asked)
        expected = min(asked.tuned_together or int(asked.needs_ends), _MOST_EXPECTED)
        stand_ins = Ends.of(np.zeros(expected)) if expected else None
        problem = asked.problem(given.graph, given.labels, stand_ins)
        with placement.turn_on(asked):
            prepared = _prepared(asked, given, problem, *remarks, queries=MANY_QUERIES)
            if asked.tune:
                prepared._start_learning(given.name, reading.recorded(read_by))
            return prepared


@overload
def run(
    graph: Any, algorithm: str, *, sources: Iterable[Hashable], **options: Any
) -> ManyResult: ...


@overload
def run(graph: Any, algorithm: str, **options: Any) -> Result: ...


@public(*_KEYWORDS, PROGRESS)
def run(
    graph: Any,
    algorithm: str,
    *,
    profile: Profile | str | os.PathLike[str] | None = None,
    config: str | None = None,
    source: Hashable | None = None,
    sources: Iterable[Hashable] | None = None,
    targets: Iterable[Hashable] | None = None,
    skip_unknown: bool = False,
    vector: Any = None,
    on_device: bool = False,
    verify: bool = False,
    progress: Progress = False,
    **options: Any,
) -> Result | ManyResult:
    """Run one algorithm once: `prepare`, one query from `source` or with `vector`, and `close`.

    With `sources` the query is `query_many`, whose keywords it takes. With `on_device` the result
    stays on the GPU. With `verify` it is checked on the CPU, and a wrong one raises TuneError.
    """
    with own_errors(), showing(progress):
        values, verify = checked(options, _KEYWORDS), plain("verify", verify, bool)
        asked, skip = _asked(algorithm, profile, config, values), bool(skip_unknown)
        if plain("on_device", on_device, bool) and asked.engine.backend != "cuda":
            raise InputError("on_device applies to a GPU, and this run is on the cpu backend")
        if sources is not None and (source is not None or on_device):
            raise InputError(f"give sources or {'on_device' if on_device else 'source'}, not both")
        if sources is None and (values["summary"] or values["nearest"]):
            raise InputError("summary and nearest need sources, which may be a list of one")
        given, _, remarks = _read(graph, values, asked)
        start = given.graph.max_degree_vertex if source is None else given.labels.vertex(source)
        if sources is None and asked.algorithm.takes_source:
            asked = asked.changed(ONE_SEARCH)
        asked_about = None
        if sources is not None or targets is not None or asked.needs_ends:
            asked_about = _ends(asked, given, start, sources, targets, skip, remarks.append)
        problem = queried = asked.problem(given.graph, given.labels, asked_about)
        if vector is not None and asked.algorithm.takes_vector:
            queried = replace(problem, vector=vectors.entries(vector, given.labels)[0])
        with placement.turn_on(asked), _prepared(asked, given, problem, *remarks) as prepared:
            if asked_about is None or on_device:
                with step(f"Running {asked.algorithm.title}"):
                    result = prepared.query(source, vector=vector, on_device=on_device)
            else:
                many = prepared._answer(problem, [prepared._remark] * (source is sources is None))
                if verify:
                    list(placement.verified(problem, many.config, many._answers))
                return many if sources is not None else result_of(many)
        if verify:
            origin = start if asked.algorithm.takes_source else None
            placement.verify(queried, result.config, origin, on_host(result.raw))
        return result


def _ends(
    asked: RunOptions,
    given: graphs.InputGraph,
    start: int,
    sources: Any,
    targets: Any,
    skip_unknown: bool,
    note: ends.Note,
) -> Ends:
    if not asked.algorithm.takes_source:
        raise InputError(f"{asked.algorithm.title} takes no sources or targets")
    found = (
        None
        if ids is None
        else ends.in_python(what, ids, given.graph, given.labels, skip_unknown, note)
        for what, ids in (("source", sources), ("target", targets))
    )
    starts, wanted = found
    return Ends.of([start] if starts is None else starts, wanted)


def _asked(algorithm: str, profile: Any, config: str | None, values: Values) -> RunOptions:
    if not isinstance(profile, Profile | None):
        profile = as_path("profile, unless it is a Profile,", profile)
    config = None if config is None else plain("config", config, str)
    return RunOptions.of(plain("algorithm", algorithm, str), profile, config, values)


def _read(
    graph: Any, values: Values, asked: RunOptions
) -> tuple[graphs.InputGraph, Values, list[str]]:
    """With the options that were used, and notes on those of the profile."""
    path = os.fsdecode(graph) if isinstance(graph, str | os.PathLike) else None
    given, used, remarks = reading.as_tuned(
        partial(graphs.read, graph), values, asked.profile, path
    )
    remarks += reading.lacking(asked.profile, given.loaded, used)
    return given, used, enforced(remarks, asked.strict)


def _prepared(
    asked: RunOptions, given: graphs.InputGraph, problem: Problem, *more: str, queries: int = 1
) -> PreparedGraph:
    on_problem = enforced(notes.on_problem(asked, given.graph, problem), asked.strict)
    with ExitStack() as held:
        resident = held.enter_context(placement.ResidentGraph(asked, given.graph, queries))
        config = resident.ready(problem).config
        on_setup = enforced(notes.on_setup(resident, problem, config), asked.strict)
        remarks = (*given.notes, *more, *on_problem, *on_setup)
        held.pop_all()
    context = ResultContext(asked.algorithm, config.name, given.labels, remarks)
    return PreparedGraph(resident, problem, context)
