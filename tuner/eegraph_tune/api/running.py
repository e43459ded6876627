"""The public `prepare` and `run`. They follow the same `RunOptions` as the command line's `run`."""

import os
import tempfile
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.api import graphs, vectors
from eegraph_tune.api.options import Options, Settings, as_path, optional, own_errors, plain
from eegraph_tune.api.prepared import PreparedGraph
from eegraph_tune.api.profile import Profile
from eegraph_tune.api.result import Result, ResultContext
from eegraph_tune.engines import open_engine
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.run import placement
from eegraph_tune.run.options import RunOptions


def prepare(
    graph: Any,
    algorithm: str,
    *,
    profile: Profile | str | os.PathLike[str] | None = None,
    config: str | None = None,
    **options: Unpack[Options],
) -> PreparedGraph:
    """Set a graph up once, for many queries. Use it in a `with` block, or `close` it.

    `graph` is a path, a SciPy or CuPy sparse matrix, an array or list of edges, a pandas data frame
    or a NetworkX graph. `algorithm` is `bfs`, `cc`, `pr`, `sssp`, `sswp`, `bc`, `coloring`, `mis`,
    `msf`, `spmv`, `apsp` or `friends`. Give a `profile`, or the name of a `config`; with neither,
    the first standard configuration that fits is used.
    """
    with own_errors():
        settings = Settings(options)
        order = _order(algorithm, profile, config, settings)
        given = graphs.read(graph, settings)
        problem, notes = _problem(order, given)
        with _turn(order):
            return _placed(order, problem, given, notes)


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
    **options: Unpack[Options],
) -> Result:
    """Run one algorithm once: `prepare`, one query from `source` or with `vector`, and `close`.

    With `on_device` the result stays on the GPU. With `verify` it is checked on the CPU, and a
    wrong one raises TuneError.
    """
    with own_errors():
        settings, verify = Settings(options), plain("verify", verify, bool)
        order = _order(algorithm, profile, config, settings)
        if plain("on_device", on_device, bool) and order.engine.backend != "cuda":
            raise InputError("on_device applies to a GPU, and this run is on the cpu backend")
        given = graphs.read(graph, settings)
        if source is not None:
            given.labels.vertex(source)  # refused before the long work
        problem, notes = _problem(order, given)
        asked = problem
        if vector is not None and order.algorithm.takes_vector:
            vector, remarks = vectors.entries(vector, given.labels)
            asked, notes = replace(problem, vector=vector), notes + remarks
        with _turn(order), _placed(order, problem, given, notes) as prepared:
            result = prepared.query(source, vector=vector, on_device=on_device)
        if verify:
            start = given.labels.vertex(result.source) if order.algorithm.takes_source else None
            values = result.raw.get() if on_device else result.raw
            if fault := order.algorithm.verifier(asked, start)(values):
                raise TuneError(f"{result.config} gave a wrong answer: {fault}")
        return result


def _order(algorithm: str, profile: object, config: str | None, settings: Settings) -> RunOptions:
    with _as_file(profile) as path:
        return RunOptions.settle(
            plain("algorithm", algorithm, str),
            path,
            optional("config", config, str),
            settings.backend,
            settings.engine,
            settings.modes,
            settings.tolerance,
            settings.iterations,
            settings.parameters,
        )


@contextmanager
def _as_file(profile: object) -> Iterator[Path | None]:
    """An order reads its profile from a file. Refusals do not name a temporary one."""
    if not isinstance(profile, Profile):
        yield None if profile is None else as_path("profile, unless it is a Profile,", profile)
        return
    with tempfile.TemporaryDirectory(prefix="eegraph-tune-") as folder:
        profile.save(path := Path(folder, "profile.json"))
        try:
            yield path
        except InputError as error:
            raise type(error)(str(error).replace(str(path), "the profile")) from None


def _problem(order: RunOptions, given: graphs.InputGraph) -> tuple[Problem, list[str]]:
    """Each query settles its own source, so any vertex will do here."""
    notes = list(given.notes)
    anywhere = str(given.graph.ids.label(0)) if order.algorithm.takes_source else None
    return order.apply(given.graph, anywhere, notes)[0], notes


def _turn(order: RunOptions) -> AbstractContextManager[None]:
    return device_lock(order.engine) if order.engine.backend == "cuda" else nullcontext()


def _placed(
    order: RunOptions, problem: Problem, given: graphs.InputGraph, notes: list[str]
) -> PreparedGraph:
    with ExitStack() as held:
        engine = held.enter_context(open_engine(order.engine))
        notes = [*notes, *order.warnings(engine)]
        order = order.scheduled(given.graph, notes)
        config, _ = placement.fitting_config(engine, problem, order.config, order.modes)
        notes += order.departures(config)
        engine.start(problem, [config])
        runner = held.enter_context(held.enter_context(engine.place(problem, config)).bind(config))
        origin = ResultContext(order.algorithm, config.name, given.labels, tuple(notes))
        return PreparedGraph(runner, held.pop_all(), origin, given.graph.max_degree_vertex)
