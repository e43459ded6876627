"""The wide space: every valid combination of the axes, with a grid of values for each number."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

from eegraph_tune.algorithms.base import Algorithm, Problem
from eegraph_tune.engines.config import AXES, GRIDS, NEEDED_BY, Config
from eegraph_tune.engines.cuda.rules import default_threads
from eegraph_tune.engines.proposals import GENERAL_METHODS
from eegraph_tune.engines.space import refusal, standard, unsuited

_OTHER_BLOCK_SIZES = 2


def configs(backend: str, problem: Problem, modes: Sequence[str] = AXES["memory"]) -> list[Config]:
    """All that suits the problem in these memory modes. The standard list comes first.

    CPU+GPU schedules and other orders stay out: each needs a long setup of its own.
    """
    listed = list(standard(backend, problem.algorithm))
    for memory in (mode for mode in modes if mode not in ("hybrid", "cpu")):
        listed += _in_mode(backend, problem.algorithm, memory)
    wanted = (c for c in dict.fromkeys(listed) if c.memory in modes and not c.builds_schedule)
    wanted = (config for config in wanted if not config.rearranges)
    return [config for config in wanted if not unsuited(problem, config)]


@cache
def _in_mode(backend: str, algorithm: Algorithm, memory: str) -> tuple[Config, ...]:
    def valid(config: Config) -> bool:
        return not refusal(backend, algorithm, config)

    methods = tuple(method for method in algorithm.methods if method in GENERAL_METHODS)
    axes = AXES | {"memory": (memory,), "order": ("given",), "method": methods}
    shapes = (_shape(dict(zip(axes, values, strict=True))) for values in product(*axes.values()))
    return tuple(config for shape in filter(valid, shapes) for config in _numbered(shape, valid))


def _shape(axes: dict[str, Any]) -> Config:
    """The configuration with these axes and only the numbers that they cannot do without."""
    needed = {key: GRIDS[key][0] for key, (axis, value) in NEEDED_BY.items() if axes[axis] == value}
    return _with(Config(**axes), needed)


def _numbered(shape: Config, valid: Callable[[Config], bool]) -> Iterator[Config]:
    grids = {}
    for key in GRIDS:
        grid = _block_sizes(shape) if key == "threads" else GRIDS[key]
        if getattr(shape, key):
            grids[key] = grid
        elif valid(_with(shape, {key: grid[0]})):
            grids[key] = (0, *grid)
    numbers = (dict(zip(grids, values, strict=True)) for values in product(*grids.values()))
    return filter(valid, (_with(shape, chosen) for chosen in numbers))


def _with(config: Config, numbers: dict[str, Any]) -> Config:
    return replace(config, **numbers)


def _block_sizes(shape: Config) -> tuple[int, ...]:
    """The largest besides the default. The default itself would repeat `threads=0`."""
    others = tuple(size for size in GRIDS["threads"] if size != default_threads(shape))
    return others[-_OTHER_BLOCK_SIZES:]
