"""Answers a query from many sources with a configuration that takes one plain source.

Each search covers the whole graph. Limits, targets and trees are then applied on the host.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, summed
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.deadline import Deadline

if TYPE_CHECKING:
    from eegraph_tune.engines.base import Runner


def answers(runner: "Runner", problem: Problem, deadline: Deadline) -> Iterator[Answer]:
    query = Query.of(problem)
    plain = not (query.limited or query.needs_tree) and query.targets is None
    better, best = np.maximum if query.widest else np.minimum, None
    for place, source in enumerate(query.sources.tolist()):
        runner.stats = runner.stats.then(runner.query(source, deadline.left()))
        if query.nearest:
            best = runner.download() if best is None else better(best, runner.download())
        elif not plain:
            yield _finished(problem, query, place, runner.download())
        elif query.summary:
            yield runner.totals(query)._replace(first=place)
        else:
            values = runner.download_narrow()
            yield Dense(place, values[None] if isinstance(values, np.ndarray) else values)
    if best is not None:
        yield _finished(problem, query, 0, best)


def _finished(problem: Problem, query: Query, place: int, values: np.ndarray) -> Answer:
    values[values < query.worst if query.widest else values > query.worst] = query.unreached
    if query.needs_tree:
        from eegraph_tune.engines.cpu.many.searches import tree_of

        starts = query if query.nearest else replace(query, sources=query.sources[[place]])
        return Dense(place, values[None], tree_of(problem, starts, values)[None])
    values = values if query.targets is None else values[query.targets]
    return summed(query, place, values) if query.summary else Dense(place, values[None])
