"""Turns a Python caller's sources and targets into the vertices of a search."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels
from eegraph_tune.running import ends
from eegraph_tune.running.ends import Note
from eegraph_tune.running.notes import default_source
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support.options import Values

_MOST_EXPECTED = 1 << 16
"""Sources for which `prepare` sets up in advance. No batch is wider."""

UNSET: Any = type("Unset", (), {"__repr__": lambda _: "..."})()
"""The default of an argument for which None overrides a profile."""


def is_given(argument: Any) -> bool:
    return argument is not None and argument is not UNSET


def one_source(
    asked: RunOptions, graph: Graph, labels: Labels, source: Any, note: Note
) -> list[Hashable]:
    """The id that a search from one source starts at, as a list of one."""
    if source is UNSET:
        asked.check_supplied(targets=True)
    if not is_given(source):
        return [labels.label(default_source(graph, asked.profile if source else None, note))]
    if not asked.skip_unknown:
        labels.vertex(source)
    return [source]


def ends_of(
    asked: RunOptions, graph: Graph, labels: Labels, sources: Any, options: Values, note: Note
) -> Ends:
    """The vertices of these `sources`, and of any `targets` among a query's keywords."""
    if not asked.algorithm.takes_source:
        raise no_search(asked)
    asked.check_supplied(source=True, targets="targets" in options)

    def vertices(what: str, ids: Any) -> np.ndarray:
        return ends.in_python(what, ids, graph, labels, asked.skip_unknown, note, needed=False)

    targets = options.get("targets")
    return Ends.of(
        vertices("source", sources), None if targets is None else vertices("target", targets)
    )


def is_plain(asked: RunOptions, found: Ends) -> bool:
    """Whether a search from one source gives every vertex a value, by `Runner.query`."""
    return len(found.sources) == 1 and found.targets is None and not asked.needs_ends


def no_search(asked: RunOptions) -> InputError:
    title, other = asked.algorithm.title, "; ppr ranks from each source" * asked.personalises
    return InputError(f"{title} is no search, so it takes none of a search's options{other}")


def stand_ins(asked: RunOptions) -> Ends | None:
    """Ends like those of the queries to come, for `prepare` to set up by. None for plain ones."""
    if not (sources := min(asked.tuned_together or int(asked.needs_ends), _MOST_EXPECTED)):
        return None
    for_pairs = isinstance(asked.config, Config) and asked.config.method == "bidirectional"
    return Ends.of(np.zeros(sources), [0] if for_pairs else None)


class RecentSearches:
    """Poses a search like the last one without checking its keywords again.

    That checking takes longer than the search for a short path.
    """

    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._last: tuple[Any, Problem] | None = None

    def note(self, options: Values, problem: Problem) -> None:
        """Keep a search from one source that these keywords have posed."""
        found, listed = problem.ends, options.get("targets")
        if (keywords := _keywords(options)) and found and len(found.sources) == 1:
            self._last = (keywords, problem) if _keeps_all(found, listed) else None

    def problem(self, source: Any, options: Values) -> Problem | None:
        """None unless the keywords are those of the last search, and the ids are all vertices."""
        if not ((last := self._last) and is_given(source) and last[0] == _keywords(options)):
            return None
        vertex, targets, like = self._labels.vertex, options.get("targets"), last[1]
        try:
            found = Ends.of([vertex(source)], targets and list(map(vertex, targets)))
        except InputError:
            return None
        posed = Problem(like.graph, like.algorithm, like.parameters, ends=found)
        return posed if _keeps_all(found, targets) else None


def _keeps_all(found: Ends, targets: Any) -> bool:
    """Whether no target was a repeat or was skipped, which could make it another kind of query."""
    return found.targets is None or len(found.targets) == len(targets)


def _keywords(options: Values) -> list[Any] | None:
    """All that decides how the keywords are checked. None if it cannot be compared quickly."""
    found = []
    for name, value in options.items():
        if name == "targets" and type(value) in (list, tuple):
            value = len(value)
        elif type(value) not in (bool, int, float, type(None)):
            return None
        found.append((name, type(options[name]), value))
    return found
