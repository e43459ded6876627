"""Declares a covered function, says which calls of it cannot be honoured, and runs the others."""

import inspect
import re
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import networkx as nx

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import Call, Work
from eegraph_tune.networkx.forks import call_in_progress

Objection = Callable[[Call], str | None]
Function = TypeVar("Function", bound=Callable[..., Any])

NETWORKX_VERSION = tuple(map(int, re.findall(r"\d+", nx.__version__)[:2]))
_OLDEST = (3, 5)
_NODE_PARAMETERS = ("source", "target", "u", "n")


class _TrivialCall(Exception):
    """NetworkX's own function is to answer, even where the caller named the backend."""


def leave_to_networkx(when: bool) -> None:
    """For a mistake or an empty case, whose outcome and wording differ between its versions."""
    if when:
        raise _TrivialCall


def require_nodes(G: Converted, nodes: Collection[Hashable]) -> None:
    leave_to_networkx(not len(nodes) or not all(node in G.graph for node in nodes))


class _Parameters(NamedTuple):
    """The parameters of NetworkX's function, in the version that is installed."""

    names: frozenset[str]
    positional: tuple[str, ...]
    defaults: dict[str, Any]


class Covered:
    """Our function takes a `Converted`, and those of NetworkX's parameters that it honours.

    NetworkX's signature gives the defaults. Any other parameter must be left at its own. One of
    ours that has a default comes last, and NetworkX's function need not have it.
    """

    def __init__(
        self, ours: Any, theirs: Any, work: Work, check: Objection | None, weight: Any = None
    ) -> None:
        self.function, self.work = ours, work
        self._theirs, self._check, self._weight = theirs, check, weight
        self.honoured = ours.__code__.co_varnames[1 : ours.__code__.co_argcount]
        self._needed = {"G", *self.honoured[: -len(ours.__defaults__ or ()) or None]}

    @cached_property
    def _parameters(self) -> _Parameters:
        listed = inspect.signature(self._theirs).parameters.values()
        named = [one for one in listed if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        return _Parameters(
            frozenset(one.name for one in named),
            tuple(one.name for one in named if one.kind != one.KEYWORD_ONLY),
            {one.name: one.default for one in named if one.default is not one.empty},
        )

    def bound(self, args: tuple, kwargs: dict[str, Any]) -> Call:
        """The arguments, with `weight` for the attribute that holds the weights, or None.

        Every dispatch pays for this, so it does without `Signature.bind`.
        """
        _, positional, defaults = self._parameters
        call = defaults | kwargs
        call.update(zip(positional, args))  # noqa: B905
        call.setdefault("weight", call["distance"] if "distance" in defaults else self._weight)
        return call

    def refusal(self, args: tuple, kwargs: dict[str, Any]) -> str | None:
        if NETWORKX_VERSION < _OLDEST:
            return "it needs NetworkX {}.{} or newer".format(*_OLDEST)
        (names, positional, defaults), call = self._parameters, self.bound(args, kwargs)
        surplus = len(args) > len(positional) or not kwargs.keys() <= names
        if surplus or not call.keys() >= names >= self._needed:
            return "the arguments are not those of the function"
        for name in names.difference(self.honoured, ["G"]):
            if name not in defaults or not _is_default(call[name], defaults[name]):
                return f"`{name}` is not supported"
        weight = call["weight"]
        if getattr(type(call["G"]), "__getitem__", None) is not nx.Graph.__getitem__:
            return "the graph's class has its own way to list neighbours"
        if callable(weight) or isinstance(weight, bool) or type(weight).__hash__ is None:
            return "a weight must be the name of an attribute"
        return self._check(call) if self._check else None

    def by_networkx(self, call: Call) -> Any:
        return self._theirs(**{name: call[name] for name in self._parameters.names})

    def run(self, call: Call) -> Any:
        graph, defaults = call["G"], self._parameters.defaults
        if isinstance(call.get("sources"), Iterator):  # NetworkX may have to read them again
            call["sources"] = list(call["sources"])
        theirs = partial(self.by_networkx, call)
        with suppress(_TrivialCall), call_in_progress():
            converted = Converted(graph, call["weight"])
            ends = (name for name in _NODE_PARAMETERS if name in call)
            given = (call[name] for name in ends if call[name] is not None or name not in defaults)
            leave_to_networkx(not graph or not all(node in graph for node in given))
            honoured = {name: call[name] for name in self.honoured if name in call}
            result = self.function(converted, **honoured)
            return _lazily(converted, result, theirs) if isinstance(result, Iterator) else result
        return theirs()


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and value == default)


def _lazily(G: Converted, ours: Iterator[Any], theirs: Callable[[], Any]) -> Iterator[Any]:
    """It is too late to decline, so after an edit or a failure NetworkX gives the other items."""
    given = 0
    with suppress(NotImplementedError):
        G.require_unchanged()
        for item in ours:
            yield item
            given += 1
        return
    yield from islice(theirs(), given, None)


COVERED: dict[str, Covered] = {}
"""By the name under which NetworkX dispatches."""


def covered(
    work: Work, *also: str, check: Objection | None = None, weight: Any = None
) -> Callable[[Function], Function]:
    """The function stands for NetworkX's of its name, and `also` for these, where they exist.

    `check` says why we cannot answer, and `weight` names an attribute that is read unasked.
    """

    def declare(function: Function) -> Function:
        registered = nx.utils.backends._registered_algorithms
        for name in registered.keys() & {function.__name__, *also}:
            COVERED[name] = Covered(function, registered[name].orig_func, work, check, weight)
        return function

    return declare
