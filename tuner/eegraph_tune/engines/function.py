"""The engine that runs users' own Python functions.

A function receives the graph as a SciPy CSR array, sets up, and returns `query(source)`. That gives
a host or device array with a value for each vertex.
"""

import pickle
import runpy
import sys
import uuid
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem, infinity
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.engines.base import Placed, QueryStats, Runner
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.combined import Guest
from eegraph_tune.errors import InputError, TuneError, WrongAnswer
from eegraph_tune.graph import duplicates
from eegraph_tune.graph.csr import Graph

Query = Callable[[int | None], Any]
SetUp = Callable[[Any], Query]


@dataclass(frozen=True)
class Function(Candidate):
    label: str
    digest: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)
    """Nothing tells what a function imports or reads, so its trials are never reused."""

    @property
    def name(self) -> str:
        return self.label

    def describe(self) -> dict[str, Any]:
        return {"name": self.label, "function": True}


@dataclass(frozen=True)
class InFile:
    """A function that is loaded when it is first called, so that only a trial runs its file."""

    path: Path
    name: str

    def __call__(self, matrix: Any) -> Query:
        if not callable(function := _names_in(self.path).get(self.name)):
            raise InputError(f"{self.path} defines no function {self.name}")
        return function(matrix)


@dataclass(frozen=True)
class _Pickled:
    """A notebook's functions and closures have no name by which a worker could find them."""

    content: bytes

    def __call__(self, matrix: Any) -> Query:
        return pickle.loads(self.content)(matrix)


def sendable(functions: Mapping[str, SetUp]) -> dict[str, SetUp]:
    """The functions in a form that can be sent to the worker."""
    import cloudpickle

    FunctionEngine(functions)  # refuses what is no function
    try:
        return {name: _Pickled(cloudpickle.dumps(one)) for name, one in functions.items()}
    except Exception as error:
        raise InputError(f"a candidate cannot be sent to the worker process: {error}") from error


def in_files(words: Sequence[str]) -> dict[str, SetUp]:
    """From the values of `--candidate`."""
    functions: dict[str, SetUp] = {}
    for word in dict.fromkeys(words):
        path, _, name = word.rpartition(":")
        if not (path and name.isidentifier()):
            raise InputError(f"--candidate takes FILE.py:NAME, not {word!r}")
        if not Path(path).is_file():
            raise InputError(f"--candidate names {path}, which is not a file")
        if name in functions:
            raise InputError(f"two --candidate functions are called {name}; rename one")
        functions[name] = InFile(Path(path).absolute(), name)
    return functions


@cache
def _names_in(path: Path) -> dict[str, Any]:
    sys.path.append(str(path.parent))  # so that it can import its neighbours
    return runpy.run_path(str(path))


class FunctionEngine(Guest):
    def __init__(self, functions: Mapping[str, SetUp]) -> None:
        self._functions = dict(functions)
        for name, function in functions.items():
            if not (isinstance(name, str) and name.isidentifier() and callable(function)):
                raise InputError(
                    f"a candidate is a function with a name like a variable's, not {name!r}"
                )
        self.candidates = [Function(name) for name in functions]

    def placement(self, problem: Problem, config: Candidate) -> Hashable:
        return config

    def place(self, problem: Problem, config: Candidate) -> Placed:
        query = _call(config.name, self._functions[config.name], _matrix(problem))
        if not callable(query):
            raise TuneError(f"{config.name} returned no function to query")
        return _Ready(problem, config.name, query)


class _Ready(Placed, Runner):
    """All of a function's state is made in its setup, so it is its own runner."""

    def __init__(self, problem: Problem, name: str, query: Query) -> None:
        self._problem, self._name, self._query = problem, name, query
        self._answer: Any = None

    def bind(self, config: Candidate, problem: Problem | None = None) -> Runner:
        return self

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        self._answer = _call(self._name, self._query, source)
        if hasattr(self._answer, "__cuda_array_interface__"):
            import cupy

            cupy.cuda.runtime.deviceSynchronize()
        return QueryStats(0, 0, counted=False)

    def download(self) -> np.ndarray:
        if hasattr(answer := self._answer, "__cuda_array_interface__"):
            import cupy

            answer = cupy.asarray(answer).get()
        return as_result(self._problem, np.asarray(answer))

    def close(self) -> None:
        """Nothing to free: the function's state goes with the last reference."""


def _call(name: str, function: Callable[[Any], Any], argument: Any) -> Any:
    try:
        return function(argument)
    except TuneError:
        raise
    except (Exception, SystemExit) as error:
        raise TuneError(f"{name} raised {type(error).__name__}: {error}") from error


def _matrix(problem: Problem) -> Any:
    """A copy, which the function may change. An algorithm that reads no weights gets ones.

    SciPy adds up parallel arcs whenever it likes, so they are made one as the algorithm would.
    """
    algorithm = problem.algorithm
    if (matrix := _copied(problem.graph, problem.uses_weights)).has_canonical_format:
        return matrix
    if not problem.uses_weights:
        return _copied(duplicates.combined(problem.graph, "count"), algorithm.counts_arcs)
    rule = ("max" if algorithm.widest else "min") if isinstance(algorithm, PathAlgorithm) else "sum"
    return _copied(duplicates.combined(problem.graph, rule), True)


def _copied(graph: Graph, weighted: bool) -> Any:
    from scipy.sparse import csr_array

    index = np.int32 if graph.edges < 2**31 else np.int64
    weights = np.array(graph.weights) if weighted and graph.weighted else np.ones(graph.edges, "u1")
    arrays = weights, graph.targets.astype(index), graph.offsets.astype(index)
    return csr_array(arrays, shape=(graph.vertices, graph.vertices))


def as_result(problem: Problem, values: np.ndarray) -> np.ndarray:
    """A user's answer in the algorithm's own form. Raises WrongAnswer if it has none."""
    algorithm, shape = problem.algorithm, problem.algorithm.result_shape(problem)
    if values.shape != shape or values.dtype.kind not in "biuf":
        wanted, given = " by ".join(map(str, shape)), " by ".join(map(str, values.shape)) or "one"
        raise WrongAnswer(f"its answer is {given} of type {values.dtype}, not {wanted} numbers")
    kind = algorithm.value_type(problem.graph)
    if algorithm.labels_groups:  # any labels will do, and ours are each group's first vertex
        _, firsts, groups = np.unique(values, return_index=True, return_inverse=True)
        return firsts[groups].astype(kind)
    if values.dtype == kind or kind.kind == "f":
        return values.astype(kind)
    infinite = values == (np.inf if values.dtype.kind in "bf" else infinity(values.dtype))
    with np.errstate(invalid="ignore"):
        result = np.where(infinite, 0, values).astype(kind)
    if (inexact := (result != values) & ~infinite).any():
        raise WrongAnswer(f"its answer holds {values[inexact][0]}, which is no value of {kind}")
    result[infinite] = infinity(kind)
    return result
