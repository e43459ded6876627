"""Answers a query's searches in turn, with the kernels of a plain query.

Each search gives every vertex a value. Limits, targets, paths and the best ranks are worked out
from those values afterwards: by the runner where it can, and otherwise here on the host.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, Narrow, best_of, summed
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.engines.together import is_deep

if TYPE_CHECKING:
    from eegraph_tune.engines.base import Runner


def answers(runner: "Runner", problem: Problem, deadline: Deadline) -> Iterator[Answer]:
    query = Query.of(problem)
    as_it_is = not (query.limited or query.needs_tree or query.top) and query.targets is None
    for place in range(query.searches):
        if (stats := runner.search(query, place, deadline.left())) is None:
            yield _finished(problem, query, place, _best_of_each(runner, query, deadline), deadline)
            continue
        runner.stats = runner.stats.then(stats)
        if not as_it_is:
            answer = runner.finish(query, place, deadline.left())
            yield answer or _finished(problem, query, place, runner.download(), deadline)
        elif query.summary:
            yield runner.totals(query)._replace(first=place)
        else:
            yield Dense(place, as_table(runner.download_narrow()))


def as_table(values: np.ndarray | Narrow) -> np.ndarray | Narrow:
    """One search's values as a table of one row."""
    return values[None] if isinstance(values, np.ndarray) else values


def _best_of_each(runner: "Runner", query: Query, deadline: Deadline) -> np.ndarray:
    """The values from the nearest source, by a search from each."""
    better, best = np.maximum if query.widest else np.minimum, None
    for source in query.sources.tolist():
        runner.stats = runner.stats.then(runner.query(source, deadline.left()))
        best = runner.download() if best is None else better(best, runner.download())
    assert best is not None
    return best


def _finished(
    problem: Problem, query: Query, place: int, values: np.ndarray, deadline: Deadline
) -> Answer:
    if query.top:
        return best_of(place, values, query.top)
    if query.limited:
        values[values < query.worst if query.widest else values > query.worst] = query.unreached
    if query.needs_tree:
        from eegraph_tune.engines.cpu.many.trees import tree_of

        deep = is_deep(problem.graph)
        parents = tree_of(problem, query.starts_of(place), values, deadline.left(), deep)
        return Dense(place, values[None], parents[None])
    values = values if query.targets is None else values[query.targets]
    return summed(query, place, values) if query.summary else Dense(place, values[None])
