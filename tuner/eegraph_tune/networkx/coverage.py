"""Declares a covered function, and says which of its arguments cannot be honoured."""

import math
from collections.abc import Callable, Hashable
from numbers import Real
from typing import Any, TypeVar

import networkx as nx

from eegraph_tune.networkx.converted import Converted, cached_for, is_view

Call = dict[str, Any]
"""A call's arguments by name, with the defaults filled in."""
Objection = Callable[[Call], str | None]
Function = TypeVar("Function", bound=Callable[..., Any])

_OLDEST = (3, 5)
_TOO_OLD = tuple(map(int, nx.__version__.split(".")[:2])) < _OLDEST


class Covered:
    """The function takes NetworkX's own parameters, with a `Converted` as its graph."""

    def __init__(
        self, function: Any, cost: Objection, unset: tuple[str, ...], check: Objection | None
    ) -> None:
        code, defaults = function.__code__, function.__defaults__ or ()
        self.function, self.cost, self._check = function, cost, check
        self._positional = code.co_varnames[: code.co_argcount]
        self._defaults = dict(zip(self._positional[::-1], defaults[::-1], strict=False))
        self._defaults |= function.__kwdefaults__ or {}
        self._names = {*self._positional, *self._defaults}
        self._unset = unset
        self._weight = next((one for one in ("weight", "distance") if one in self._defaults), None)
        self._count = len(self._names | {"weight"})

    def bound(self, args: tuple, kwargs: dict[str, Any]) -> Call:
        """Every dispatch pays for this, so it does without `inspect`. Any weight is `weight`."""
        call = self._defaults | kwargs
        call.update(zip(self._positional, args))  # noqa: B905
        call["weight"] = call[self._weight] if self._weight else None
        return call

    def refusal(self, args: tuple, kwargs: dict[str, Any]) -> str | None:
        if _TOO_OLD:
            return "it needs NetworkX {}.{} or newer".format(*_OLDEST)
        call = self.bound(args, kwargs)
        surplus = len(args) > len(self._positional) or not kwargs.keys() <= self._names
        if surplus or len(call) != self._count:
            return "the arguments are not those of the function"
        graph, weight = call["G"], call["weight"]
        if getattr(type(graph), "__getitem__", None) is not nx.Graph.__getitem__:
            return "the graph's class has its own way to list neighbours"
        for name in self._unset:
            if call[name] is not self._defaults[name]:
                return f"`{name}` is not supported"
        if weight is not None:
            if callable(weight) or not isinstance(weight, Hashable):
                return "a weight must be the name of an attribute"
            if (converted := cached_for(graph)) and weight in converted.faults:
                return converted.faults[weight]
        cutoff = call.get("cutoff")
        if not (cutoff is None or (isinstance(cutoff, Real) and float(cutoff) >= 0)):
            return "a cutoff must be a number from 0 up"
        return self._check(call) if self._check else None

    def run(self, G: Converted, *args: Any, **kwargs: Any) -> Any:
        return self.function(Converted(G.graph) if is_view(G.graph) else G, *args, **kwargs)


COVERED: dict[str, Covered] = {}


def covered(
    cost: Objection, *unset: str, check: Objection | None = None
) -> Callable[[Function], Function]:
    """`cost` says why NetworkX would be quicker, and `check` why we cannot answer at all.

    A call is also declined if it gives a value to one of the parameters named in `unset`.
    """

    def declare(function: Function) -> Function:
        COVERED[function.__name__] = Covered(function, cost, unset, check)
        return function

    return declare


def limit(cutoff: Any, hops: bool = False) -> float | None:
    """NetworkX's unweighted searches go on while they are under the cutoff, so they round it up."""
    if cutoff is None or cutoff == math.inf:
        return None
    return float(math.ceil(cutoff) if hops else cutoff)


def require(G: Converted, node: Hashable, message: str, error: type = nx.NodeNotFound) -> None:
    """`message` has a place for the node."""
    if node not in G.graph:
        raise error(message.format(node))
