"""The parameters that change an algorithm's answer, each declared once.

A declaration gives the flag, the keyword, the profile's field and the store's key. They stand here,
apart from the algorithms' code, so that `--help` imports nothing heavy.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from eegraph_tune.errors import InputError
from eegraph_tune.support.options import Option, Values

Parameters = tuple[tuple[str, Any], ...]
"""The values that were given, in order of name. Each is a plain number or a truth value."""


@dataclass(frozen=True)
class Parameter(Option):
    _: KW_ONLY
    algorithms: tuple[str, ...]
    """The names of those that take it."""
    accepts: Callable[[Any], bool] = lambda _: True
    range: str = ""
    """What `accepts` asks for, in words."""
    cancels: tuple[str, ...] = ()
    """Parameters whose values in a profile are dropped when the user gives this one."""
    of_query: bool = False
    """It says what a search is asked for, and may differ between queries on one placed graph."""

    @property
    def unset(self) -> None:
        """Not the default, since a profile may still give a value."""

    @property
    def by_vertex(self) -> bool:
        """The user gives a number for some vertices. A problem has them as its `vector`, and the
        parameter's own value is how many are not 0, which is all that tuning and profiles keep."""
        return self.takes_objects


_SEARCHES = ("bfs", "sssp", "sswp")


def _switch(name: str, help: str, *cancels: str, also: tuple[str, ...] = ()) -> Parameter:
    flags, takers = f"--{name}/--no-{name}", _SEARCHES + also
    return Parameter(
        name, bool, help, None, False, flags, algorithms=takers, cancels=cancels, of_query=True
    )


_DECLARATIONS = (
    Parameter("tolerance", float, "PageRank's L1 distance from the true ranks; 1e-4 by default.",
        "X", 1e-4, algorithms=("pr", "ppr"),
        accepts=lambda x: 1e-10 <= x < 1,  # below this, float64 rounding can outweigh it
        range="at least 1e-10 and under 1", cancels=("iterations",)),
    Parameter("iterations", int, "Run exactly N steps of PageRank instead.", "N",
        algorithms=("pr",), accepts=lambda n: 1 <= n <= 10**6, range="from 1 to 1,000,000",
        cancels=("tolerance",)),
    Parameter("damping", float, "PageRank's chance of following an arc; 0.85 by default.", "X",
        0.85, algorithms=("pr", "ppr"), accepts=lambda x: 0 <= x < 1,
        range="at least 0 and under 1"),
    Parameter("weighted", bool,
        "Let PageRank follow arcs in proportion to their weights, and BC take them as lengths.",
        default=False, spelling="--weighted/--unweighted", algorithms=("pr", "ppr", "bc")),
    Parameter("personalize", Path,
        "Where PageRank jumps to, as `vertex,value` rows; anywhere by default.", "FILE",
        takes_objects=True, algorithms=("pr",)),
    Parameter("pivots", int, "Estimate BC from K sources; exact by default.", "K",
        algorithms=("bc",), accepts=lambda k: 1 <= k < 2**31, range="from 1 to 2,147,483,647"),
    Parameter("edges", bool, "Give BC's values to the edges, and not to the vertices.",
        default=False, spelling="--edges/--no-edges", algorithms=("bc",)),
    Parameter("top", int,
        "Keep the best K of a vertex's friends (10 by default) or of ppr's ranks.",
        "K", 10, algorithms=("friends", "ppr"), accepts=lambda k: 1 <= k < 2**31,
        range="from 1 to 128, or for ppr any number from 1"),
    Parameter("max_depth", int, "Let BFS go no further than K hops.", "K", algorithms=("bfs",),
        accepts=lambda k: k >= 0, range="0 or more", of_query=True),
    Parameter("cutoff", float, "Go no further than a distance of X; for SSWP, no narrower.", "X",
        algorithms=_SEARCHES, accepts=lambda x: 0 <= x < math.inf,
        range="a finite number from 0 up", of_query=True, exact=True),
    Parameter("epsilon", float,
        "Let ppr push locally, until no vertex holds over E times its degree.", "E",
        algorithms=("ppr",), accepts=lambda x: 1e-12 <= x < 1, range="at least 1e-12 and under 1",
        of_query=True),
    _switch("predecessors", "Also give the vertex before each on a best path.", "summary"),
    _switch("nearest", "Take the sources as one, and give each vertex's nearest."),
    _switch("summary", "Give only each source's reached, total and largest.", "predecessors"),
    _switch("reverse", "Follow the arcs backwards.", also=("ppr",)),
)  # fmt: skip

DECLARED = {parameter.name: parameter for parameter in _DECLARATIONS}

_OWN_KEYS = ("tolerance", "iterations")
"""Version 1 of the stored formats gives these keys of their own, which are always present."""


def given(options: Values) -> Parameters:
    """The plain parameters among the user's options, once each is known to be in range."""
    found = []
    for name, parameter in sorted(DECLARED.items()):
        if options.get(name) is not None and not parameter.by_vertex:
            value = parameter.plain(options[name])
            if not parameter.accepts(value):
                raise InputError(f"{parameter.flag} must be {parameter.range}")
            found.append((name, value))
    return tuple(found)


def given_by_vertex(options: Values) -> dict[str, Any]:
    """The others, as the user gave them: files or objects that only a graph makes sense of."""
    names = (name for name, parameter in DECLARED.items() if parameter.by_vertex)
    return {name: options[name] for name in names if options.get(name) is not None}


def merged(*layers: Parameters) -> Parameters:
    """Later values take the place of earlier ones."""
    values: dict[str, Any] = {}
    for layer in layers:
        cancelled = {other for name, value in layer if value for other in DECLARED[name].cancels}
        values = {name: values[name] for name in values.keys() - cancelled} | dict(layer)
    return tuple(sorted(values.items()))


def own(algorithm: str, values: Parameters | Mapping[str, Any]) -> Parameters:
    """Those of the values that this algorithm takes."""
    names = {name for name, parameter in DECLARED.items() if algorithm in parameter.algorithms}
    return tuple(sorted(pair for pair in dict(values).items() if pair[0] in names))


def value_of(name: str, values: Parameters) -> Any:
    return dict(values).get(name, DECLARED[name].default)


def changed(values: Parameters) -> dict[str, Any]:
    """Those that are not at their defaults."""
    return {name: value for name, value in values if value != DECLARED[name].default}


def of_query(values: Parameters) -> dict[str, Any]:
    """Those that make a search other than a plain one."""
    return {name: value for name, value in changed(values).items() if DECLARED[name].of_query}


def as_stored(values: Parameters) -> dict[str, Any]:
    """The keys under which profiles, characterisations, sweeps and the store keep the values."""
    others = {name: value for name, value in values if name not in _OWN_KEYS}
    return {name: value_of(name, values) for name in _OWN_KEYS} | {"parameters": others}


def from_stored(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `as_stored`."""
    found = tuple((name, stored.get(name)) for name in _OWN_KEYS if stored.get(name) is not None)
    return changed(found) | (stored.get("parameters") or {})


def shown(name: str, value: Any) -> str:
    """A value as people read it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}{' of the vertices' * DECLARED[name].by_vertex}"
