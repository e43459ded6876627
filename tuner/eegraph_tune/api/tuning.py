"""The public `recommend`."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from eegraph_tune.algorithms.parameters import merged
from eegraph_tune.api import graphs
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.keywords import (
    PROGRESS,
    Candidates,
    Progress,
    functions_of,
    in_keywords,
    public,
    showing,
    warn,
)
from eegraph_tune.errors import own_errors
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import ends, vectors
from eegraph_tune.support.options import INSTANT, SERVICE, TUNING, checked, plain, several
from eegraph_tune.tune import instant as predicting
from eegraph_tune.tune import pipeline
from eegraph_tune.tune.request import Request


@public(*TUNING, *SERVICE, *INSTANT, *KEYWORDS, PROGRESS, tuning=True)
def recommend(
    graph: Any,
    *,
    algorithms: str | Iterable[str] | None = None,
    objective: str = "time",
    max_slowdown: float | None = None,
    queries: int | Mapping[str, int] | None = None,
    rate: float | str | None = None,
    max_latency: float | str | None = None,
    price: float | str | None = None,
    carbon: float | None = None,
    host_watts: float | None = None,
    sources: Iterable[Hashable] | None = None,
    together: bool = False,
    targets: Iterable[Hashable] | None = None,
    skip_unknown: bool = False,
    configs: str | Iterable[str] | None = None,
    candidates: Candidates = None,
    instant: bool = False,
    card: str | None = None,
    sampler: str | None = None,
    sample_fraction: float | None = None,
    samples: int = 1,
    search: str = "auto",
    budget: float | None = None,
    validate: bool = False,
    validate_all: bool = False,
    seed: int = 0,
    fresh: bool = False,
    progress: Progress = False,
    **options: Any,
) -> Profile:
    """Find the best configuration of each algorithm for a graph.

    `graph` is a path, a SciPy or CuPy sparse matrix, an array or list of edges, a pandas data frame
    or a NetworkX graph. The cost that is minimised is setup + `queries` x (query + download), and
    `budget` is in seconds. `queries` may map algorithms to their own counts. With `together`, or
    any keyword of `query_many`, a query asks all the `sources` at once. `candidates` maps
    names to functions of your own, which race the built-in configurations on the full graph.
    With a `rate`, each recommendation gains a `service`. A `max_latency` may be in seconds.
    """
    arguments = locals()
    with own_errors(), showing(progress):
        declared = (*TUNING, *SERVICE, *INSTANT)
        own = {one.name: arguments[one.name] for one in declared if one.name in arguments}
        own |= {"queries": _counts(queries), "sources": None}
        values = checked(own | options, (*declared, *KEYWORDS))
        request = Request.of(values, functions=functions_of(candidates))
        given = graphs.read(graph, values, request.builder)
        remarks, skip = list[str](), plain("skip_unknown", skip_unknown, bool)

        def named(what: str, ids: Any) -> tuple[str, ...]:
            found = ends.in_python(what, ids, given.graph, given.labels, skip, remarks.append)
            return tuple(str(given.graph.ids.label(vertex)) for vertex in found.tolist())

        listed = sources if isinstance(sources, os.PathLike) else several("sources", sources)
        counts, _ = vectors.of_parameters(request.by_vertex, given.labels, skip, remarks.append)
        file = isinstance(listed, os.PathLike)
        request = replace(
            request,
            parameters=merged(request.parameters, counts),
            by_vertex={},
            reading=tuple(given.read_by.items()),
            loading=(given.loaded.read_seconds, given.loaded.build_seconds),
            sources_from=ends.chooser(values | {"sources": listed, "source_file": file}),
            sources=named("source", listed) if listed else (),
            targets=None if targets is None else named("target", targets),
        )
        warn(remarks, tuning=True)
        tune = predicting.recommend if request.instant else pipeline.recommend
        profile = tune(given.graph, given.name, request)
        notes = [
            in_keywords(note, tuning=True) for note in (*given.notes, *remarks, *profile.notes)
        ]
        return Profile(profile.to_dict() | {"notes": notes})


def _counts(queries: Any) -> list[str]:
    """As the command line spells them."""
    if isinstance(queries, Mapping):
        counts = {name: plain("queries", n, int) for name, n in queries.items()}
        return [f"{name}={count}" for name, count in counts.items()]
    return [] if queries is None else [str(plain("queries", queries, int))]
