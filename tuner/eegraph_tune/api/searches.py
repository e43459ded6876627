"""Turns a Python caller's sources and targets into the vertices of a search."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Ends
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
