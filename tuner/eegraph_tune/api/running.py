"""The public `prepare` and `run`."""

import os
from collections.abc import Collection, Hashable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, overload

from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.api import graphs
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.keywords import (
    PROGRESS,
    Candidates,
    Progress,
    functions_of,
    public,
    showing,
    warn,
)
from eegraph_tune.api.many import ManyResult, ResultContext
from eegraph_tune.api.prepared import PreparedGraph
from eegraph_tune.api.requests import ONE_SEARCH
from eegraph_tune.api.result import Result, result_of
from eegraph_tune.api.searches import UNSET, ends_of, is_given, is_plain, one_source, stand_ins
from eegraph_tune.errors import DoesNotFit, InputError, own_errors
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import notes, placement, reading, vectors
from eegraph_tune.running.choice import MANY_QUERIES
from eegraph_tune.running.misfits import enforced
from eegraph_tune.running.options import RunOptions
from eegraph_tune.serving.batches import Kind
from eegraph_tune.serving.dispatcher import Dispatcher
from eegraph_tune.serving.lanes import add_lanes, close_lanes, first_lane
from eegraph_tune.serving.policy import IN_TURN, Policy, policy_of
from eegraph_tune.support.host import on_host
from eegraph_tune.support.options import (
    ENDS,
    SERVING,
    STRICT,
    TUNE,
    Option,
    Values,
    as_path,
    checked,
    plain,
)
from eegraph_tune.support.progress import step

_KEYWORDS = (*KEYWORDS, STRICT, *(one for one in ENDS if one.name == "skip_unknown"))


@public(*_KEYWORDS, *SERVING, TUNE, PROGRESS)
def prepare(
    graph: Any,
    algorithm: str,
    *,
    profile: Profile | str | os.PathLike[str] | None = None,
    config: str | None = None,
    candidates: Candidates = None,
    tune: bool = False,
    progress: Progress = False,
    **options: Any,
) -> PreparedGraph:
    """Set a graph up once, for many queries. Use it in a `with` block, or `close` it.

    `graph` is a path, a SciPy or CuPy sparse matrix, an array or list of edges, a pandas data frame
    or a NetworkX graph. `algorithm` is `bfs`, `cc`, `pr`, `sssp`, `sswp`, `bc`, `coloring`, `mis`,
    `msf`, `spmv`, `apsp`, `friends`, `triangles` or `ppr`. Give a `profile`, or the name of a
    `config`; with neither, an earlier measurement or the model chooses. With `tune`, the likeliest
    configurations race on your own queries, and `profile()` hands over what was learnt.
    `candidates` gives any function of your own that the profile or `config` names.
    """
    with own_errors(), showing(progress):
        asked, values = _asked(
            algorithm, profile, config, candidates, options | {"tune": tune}, TUNE, *SERVING
        )
        policy = policy_of(asked, values)
        given, remarks = _read(graph, asked, values, options)
        posing = asked
        if "personalize" in asked.wanted:  # each query will bring its own jumps
            posing = asked.jumping({given.labels.label(0): 1})
        problem = posing.problem(given.graph, given.labels, stand_ins(asked), remarks.append)
        with placement.turn_on(asked):
            prepared = _prepared(asked, given, problem, remarks, MANY_QUERIES, policy)
            if asked.tune:
                prepared._start_learning(given.name, tuple(given.read_by.items()))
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
    candidates: Candidates = None,
    source: Hashable | None = UNSET,
    sources: Iterable[Hashable] | None = None,
    targets: Iterable[Hashable] | None = UNSET,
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
        asked, values = _asked(algorithm, profile, config, candidates, options)
        verify, has_source = plain("verify", verify, bool), is_given(source)
        if plain("on_device", on_device, bool) and not asked.engine.on_gpu:
            raise InputError("on_device applies to a GPU, and this run is on the cpu backend")
        if sources is not None and (has_source or on_device):
            raise InputError(f"give sources or {'on_device' if on_device else 'source'}, not both")
        if sources is None and (values["summary"] or values["nearest"]):
            raise InputError("summary and nearest need sources, which may be a list of one")
        asked.check_inputs(has_source, vector is not None)
        if asked.personalises and (has_source or vector is not None):
            asked = asked.jumping({source: 1} if has_source else vector)
        asked = asked if sources is not None else asked.changed((), ONE_SEARCH)
        asked.check_supplied(source=True, targets=True)
        given, remarks = _read(graph, asked, values, options)
        graph, labels, note = given.graph, given.labels, remarks.append
        start, found = labels.vertex(source) if has_source and asked.personalises else None, None
        if asked.algorithm.takes_source or sources is not None or is_given(targets):
            ids = one_source(asked, graph, labels, source, note) if sources is None else sources
            wanted = {} if targets is UNSET else {"targets": targets}
            found = ends_of(asked, graph, labels, ids, wanted, note)
            if sources is None and is_plain(asked, found):
                start, found = int(found.sources[0]), None
        if found and on_device:
            raise InputError("on_device applies to a plain query, which gives every vertex a value")
        problem = asked.problem(graph, labels, found, note)
        if asked.algorithm.takes_vector and vector is None:
            note(vectors.ALL_ONES)
        elif asked.algorithm.takes_vector:
            entries = vectors.operand(vector, labels, asked.skip_unknown, note)
            problem = replace(problem, vector=entries)
        with placement.turn_on(asked), _prepared(asked, given, problem, remarks) as prepared:
            if found:
                many = prepared._dispatcher.ask(prepared._requests.with_ends(problem, []))
                if verify and not many._query.is_empty:
                    list(placement.verified(problem, many.config, many._answers))
                return many if sources is not None else result_of(many)
            with step(f"Running {asked.algorithm.title}"):
                result = prepared._dispatcher.ask(prepared._requests.plain(start, on_device, []))
        if verify:
            origin = start if asked.algorithm.takes_source else None
            placement.verify(problem, result.config, origin, on_host(result.raw))
        return result


def _asked(
    algorithm: str,
    profile: Any,
    config: str | None,
    candidates: Candidates,
    keywords: Values,
    *more: Option,
) -> tuple[RunOptions, Values]:
    """What is asked, and the value of every keyword."""
    values = checked(keywords, (*_KEYWORDS, *more))
    if not isinstance(profile, Profile | None):
        profile = as_path("profile, unless it is a Profile,", profile)
    config = None if config is None else plain("config", config, str)
    name = plain("algorithm", algorithm, str)
    return RunOptions.of(name, profile, config, values, keywords, functions_of(candidates)), values


def _read(
    graph: Any, asked: RunOptions, values: Values, named: Collection[str]
) -> tuple[graphs.InputGraph, list[str]]:
    """The graph as the profile read it, and the remark on all that the profile supplied."""
    supplied = graphs.from_profile(graph, asked.profile, named)
    with reading.explained(supplied):
        given = graphs.read(graph, {**values, **supplied}, asked.engine)
    if given.unweighted and not asked.algorithm.weighs(asked.parameters):
        given = replace(given.unweighted, read_by=given.read_by, shelf=given.shelf)
    return given, notes.on_inherited(asked, supplied)


def _prepared(
    asked: RunOptions,
    given: graphs.InputGraph,
    problem: Problem,
    remarks: list[str],
    queries: int = 1,
    policy: Policy = IN_TURN,
) -> PreparedGraph:
    """`remarks` bear on the answer, so the caller is warned of them."""
    on_speed = enforced(notes.on_speed(asked, given.graph, problem), asked.strict)
    warn(remarks := [*remarks, *notes.on_answer(given.graph, problem)])
    if problem.ends and Query.of(problem).is_empty:  # its result still names a configuration
        problem = replace(problem, ends=Ends.of([0], None if problem.ends.targets is None else [0]))
    asked = replace(asked, engine=replace(asked.engine, shelf=given.shelf))
    with ExitStack() as held:
        held.callback(close_lanes, lanes := [first_lane(asked, given.graph, policy, queries)])
        config = lanes[0].resident.ready(problem).config
        on_setup = enforced(notes.on_setup(lanes[0].resident, problem, config), asked.strict)
        add_lanes(lanes, problem, policy.lanes)
        if len(lanes) < policy.lanes:
            on_setup.append(f"only {len(lanes)} of {policy.lanes} lanes fit in device memory")
        every = (*given.notes, *remarks, *on_speed, *on_setup)
        origin = ResultContext(asked.algorithm, config.name, given.labels, every)
        prepared = PreparedGraph(Dispatcher(lanes, policy), problem, origin)
        if policy.min_batch and policy.batch > 1 and Kind.admits(problem, policy.batch):
            with suppress(DoesNotFit):
                prepared._requests.kind_of(problem).set_up(lanes)
        held.pop_all()
    return prepared
