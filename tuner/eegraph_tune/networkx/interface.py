"""The object that NetworkX dispatches to: the covered functions and its four hooks."""

from typing import Any

from eegraph_tune.networkx import centrality, components, distances, paths, trees  # noqa: F401
from eegraph_tune.networkx.coverage import COVERED


class Interface:
    """NetworkX asks it about every function, so one that is not covered must fail at once."""

    def __init__(self) -> None:
        vars(self).update({name: covered.run for name, covered in COVERED.items()})

    def can_run(self, name: str, args: tuple, kwargs: dict[str, Any]) -> bool | str:
        return COVERED[name].refusal(args, kwargs) or True

    def should_run(self, name: str, args: tuple, kwargs: dict[str, Any]) -> bool | str:
        covered = COVERED[name]
        return covered.cost(covered.bound(args, kwargs)) or True

    def convert_from_nx(self, graph: Any, *_: Any, **__: Any) -> Any:
        """Each call converts what it needs, after a look at what has changed since the last."""
        return graph

    def convert_to_nx(self, result: Any, **_: Any) -> Any:
        return result


interface = Interface()
