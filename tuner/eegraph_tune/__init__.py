"""Finds the fastest or least energy-hungry way to run graph algorithms on a given graph.

    profile = eegraph_tune.recommend("graph.bin", algorithms="bfs", queries=1000)
    with eegraph_tune.prepare("graph.bin", "bfs", profile=profile) as graph:
        hops = graph.query(17).to_dict()

The public surface is the names in `__all__`, the command line and the files it writes. Every module
is internal. The names are imported on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from eegraph_tune.errors import CutOff, DoesNotFit, InputError, TuneError, TuneWarning

__version__ = "0.1.0"

__all__ = [
    "CutOff",
    "DoesNotFit",
    "InputError",
    "LoadedGraph",
    "ManyResult",
    "Overloaded",
    "PreparedGraph",
    "Profile",
    "Result",
    "TuneError",
    "TuneWarning",
    "load",
    "prepare",
    "recommend",
    "run",
]

_HOMES = {
    "LoadedGraph": "api.loaded",
    "load": "api.graphs",
    "ManyResult": "api.many",
    "Overloaded": "serving.dispatcher",
    "PreparedGraph": "api.prepared",
    "Profile": "profiles.profile",
    "Result": "api.result",
    "prepare": "api.running",
    "recommend": "api.tuning",
    "run": "api.running",
}

if TYPE_CHECKING:
    from eegraph_tune.api.graphs import load
    from eegraph_tune.api.loaded import LoadedGraph
    from eegraph_tune.api.many import ManyResult
    from eegraph_tune.api.prepared import PreparedGraph
    from eegraph_tune.api.result import Result
    from eegraph_tune.api.running import prepare, run
    from eegraph_tune.api.tuning import recommend
    from eegraph_tune.profiles.profile import Profile
    from eegraph_tune.serving.dispatcher import Overloaded
else:  # hidden from type checkers, which would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
