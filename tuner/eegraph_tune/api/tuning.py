"""The public `recommend`."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from eegraph_tune.api import graphs
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.errors import own_errors
from eegraph_tune.profiles.profile import Profile, with_notes
from eegraph_tune.support.options import TUNING, checked
from eegraph_tune.tune.pipeline import recommend as tune
from eegraph_tune.tune.request import Request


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
    **options: Any,
) -> Profile:
    """Find the best configuration of each algorithm for a graph.

    `graph` is a path, a SciPy or CuPy sparse matrix, an array or list of edges, a pandas data frame
    or a NetworkX graph. The keywords are the options of `eegraph-tune recommend`. The cost that is
    minimised is setup + `queries` x (query + download), and `budget` is in seconds.
    """
    arguments = locals()
    with own_errors():
        own = {option.name: arguments[option.name] for option in TUNING if option.name in arguments}
        values = checked(own | options, (*TUNING, *KEYWORDS))
        request, given = Request.of(values), graphs.read(graph, values)
        ids = (str(given.graph.ids.label(given.labels.vertex(start))) for start in request.sources)
        request = replace(request.on(given.labels), sources=tuple(ids))
        return with_notes(tune(given.graph, given.name, request), given.notes)
