"""The public `recommend`."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Unpack

from eegraph_tune.api import graphs
from eegraph_tune.api.options import Options, Settings, optional, own_errors, plain, several, words
from eegraph_tune.api.profile import Profile
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER
from eegraph_tune.search.goal import Goal
from eegraph_tune.tune.pipeline import recommend as tune
from eegraph_tune.tune.request import Accuracy, Request


def recommend(
    graph: Any,
    *,
    algorithms: str | Iterable[str] | None = None,
    objective: str = "time",
    max_slowdown: float | None = None,
    queries: int = 1,
    sources: Iterable[Hashable] | None = None,
    sampler: str | None = None,
    sample_fraction: float | None = None,
    samples: int = 1,
    search: str = "auto",
    budget: float | None = None,
    validate: bool = False,
    validate_all: bool = False,
    seed: int = 0,
    fresh: bool = False,
    **options: Unpack[Options],
) -> Profile:
    """Find the best configuration of each algorithm for a graph.

    `graph` is a path, a SciPy or CuPy sparse matrix, an array or list of edges, a pandas data frame
    or a NetworkX graph. The keywords are the options of `eegraph-tune recommend`. The cost that is
    minimised is setup + `queries` x (query + download), and `budget` is in seconds.
    """
    with own_errors():
        settings, starts = Settings(options, ("algorithms", "sources")), several("sources", sources)
        request = Request(
            engine=settings.engine(settings.backend),
            goal=Goal(
                plain("objective", objective, str),
                plain("queries", queries, int),
                optional("max_slowdown", max_slowdown, float),
            ),
            algorithms=words("algorithms", algorithms),
            accuracy=Accuracy().overridden(settings.tolerance, settings.iterations),
            memory_modes=settings.modes,
            sampler=DEFAULT_SAMPLER if sampler is None else plain("sampler", sampler, str),
            sample_fraction=optional("sample_fraction", sample_fraction, float),
            samples=plain("samples", samples, int),
            search=plain("search", search, str),
            budget_seconds=optional("budget", budget, float),
            validate=plain("validate", validate, bool),
            validate_all=plain("validate_all", validate_all, bool),
            seed=plain("seed", seed, int),
            fresh=plain("fresh", fresh, bool),
            weight_seed=settings.weight_seed,
            parameters=settings.parameters,
        )
        given = graphs.read(graph, settings)
        known_as = (str(given.graph.ids.label(given.labels.vertex(start))) for start in starts)
        found = tune(given.graph, given.name, replace(request, sources=tuple(known_as)))
    data = json.loads(found.to_json())
    return Profile(data | {"notes": [*given.notes, *data["notes"]]})
