"""Writes the graphs that a program will read, and runs its settings on them."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from eegraph_tune import formats
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem
from eegraph_tune.engines.base import EngineOptions, Placed, QueryStats, Runner
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.combined import Guest
from eegraph_tune.engines.program.launcher import Launcher, ProgramRun
from eegraph_tune.engines.program.program import AnswerCheck, Program, Setting
from eegraph_tune.errors import CannotMeasure, InputError, ProgramFailed, WrongAnswer
from eegraph_tune.formats import registry
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import progress
from eegraph_tune.support.tables import shortened

Start = tuple[str, str]
"""A graph's file, and a source's id, which is empty if the program takes none."""

_LEAST_SLACK_SECONDS = 1.0
_LONGEST_ANSWER_SHOWN = 60
_FIRST_ID = {"matrix-market": 1, "dimacs": 1, "metis": 1, "subway": 0, "emogi": 0, "galois": 0}
"""The first vertex's number in each format that cannot hold a graph's own ids."""


@dataclass(frozen=True)
class Input:
    path: Path
    """Absolute and named by us, so that it can never be taken for an option."""
    sources: dict[int | None, str]
    """Each source's id in the file."""


def write_input(
    graph: Graph, sources: Sequence[int], format: str, stem: Path, notes: list[str]
) -> Input:
    """Write `stem` with the format's suffix, and note whatever the file cannot hold."""
    chosen = registry.named(format, writing=True)
    first = _FIRST_ID.get(chosen.name)
    labels = [str(graph.ids.label(source)) for source in sources]
    if format in ("el", "wel") and (graph.ids.named or int(graph.ids.label(0)) < 0):
        first = 0
    if first is None and any(label.startswith("-") or "\0" in label for label in labels):
        first = 0
        notes.append("a source's id would not be safe as an argument")
    if first is not None and not graph.ids.counts_from(first):
        graph = replace(graph, ids=VertexIds(graph.vertices, first), path=None)
        labels = [str(first + source) for source in sources]
        notes.append(
            f"the program's files number the vertices from {first}, in the order of their ids, "
            "and {source} follows them"
        )
    dialect = format != chosen.name and f".{format}" in chosen.suffixes
    suffix = f".{format}" if dialect else chosen.suffixes[0]
    path = stem.absolute().with_suffix(suffix)
    try:
        with progress.step(f"Writing {path.name}"):
            losses = formats.save(graph, path, format)
    except InputError as error:
        raise InputError(str(error).replace(str(path), f"the graph as {format}")) from error
    notes += (f"in the program's {path.name}, {loss}" for loss in losses)
    return Input(path, dict(zip(sources, labels, strict=True)))


class ProgramEngine(Guest):
    """`inputs` are by the graph's fingerprint."""

    def __init__(
        self, program: Program, options: EngineOptions, inputs: Mapping[str, Input]
    ) -> None:
        self.candidates = program.settings
        self._program, self._options, self._inputs = program, options, inputs
        self._baseline = program.settings[0]
        self._expected: dict[Start, str] = {}
        """The baseline's answers."""
        self._uncounted: dict[str, float] = {}
        """For each file, the most that a run has taken beyond the time that it reported."""

    @cached_property
    def _launcher(self) -> Launcher:
        return Launcher(self._program, _environment(self._options))

    def placement(self, problem: Problem, config: Candidate) -> Hashable:
        return self._program.path

    def place(self, problem: Problem, config: Candidate) -> Placed:
        return _File(self, self._inputs[fingerprint(problem.graph)])

    def run(self, setting: Setting, start: Start, seconds: float) -> ProgramRun:
        """Run once, and check the answer against the baseline's from the same start."""
        if not (check := self._program.answer):
            return self._launch(setting, start, seconds)
        if setting == self._baseline:
            return self._run_baseline(start, check)
        if start not in self._expected:
            self._run_baseline(start, check)
        run, expected = self._launch(setting, start, seconds), self._expected[start]
        if run.answer is None or not check.agrees(run.answer, expected):
            given = _shown(run.answer, start[1])
            raise WrongAnswer(f"it answered {given}, and the baseline {_shown(expected)}")
        return run

    def _run_baseline(self, start: Start, check: AnswerCheck) -> ProgramRun:
        """If the baseline gives nothing steady to compare with, no setting can be trusted."""
        failure = f"answers cannot be checked against the baseline, {self._baseline.name}"
        try:
            run = self._launch(self._baseline, start, self._program.time_limit)
        except ProgramFailed as error:
            raise CannotMeasure(f"{failure}: {error}") from error
        if run.answer is None:
            raise CannotMeasure(f"{failure}: no line of its output matches `answer.pattern`")
        if not check.agrees(run.answer, expected := self._expected.setdefault(start, run.answer)):
            raise CannotMeasure(
                f"{failure}: it answered {_shown(expected)} and then "
                f"{_shown(run.answer, start[1])}; `answer.tolerance` allows for rounding"
            )
        return run

    def _launch(self, setting: Setting, start: Start, seconds: float) -> ProgramRun:
        """The deadline allows for starting and reading."""
        uncounted = self._uncounted.get(start[0])
        limit = self._program.time_limit
        if uncounted is not None:
            limit = min(limit, seconds + 2 * uncounted + _LEAST_SLACK_SECONDS)
        run = self._launcher.run(self._program.arguments(setting, *start), limit)
        self._uncounted[start[0]] = max(uncounted or 0, run.process_seconds - run.seconds)
        return run

    def close(self) -> None:
        if launcher := vars(self).pop("_launcher", None):
            launcher.close()


class _File(Placed):
    def __init__(self, engine: ProgramEngine, written: Input) -> None:
        self.engine, self.written = engine, written

    def bind(self, config: Candidate, problem: Problem | None = None) -> Runner:
        assert isinstance(config, Setting)
        return _Runner(self, config)

    def close(self) -> None:
        """The file stays for the next setting."""


class _Runner(Runner):
    def __init__(self, file: _File, setting: Setting) -> None:
        self._engine, self._written, self._setting = file.engine, file.written, setting

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        start = str(self._written.path), self._written.sources.get(source, "")
        run = self._engine.run(self._setting, start, seconds)
        return QueryStats(0, 0, reported_seconds=run.seconds, counted=False)

    def download(self) -> None:  # type: ignore[override]
        """A run's answer has been checked already, as far as its file says."""

    def close(self) -> None:
        """No process outlasts its query."""


def _shown(answer: str | None, source: str = "") -> str:
    text = "nothing" if answer is None else repr(shortened(answer, _LONGEST_ANSWER_SHOWN))
    return f"{text} from source {source!r}" if source else text


def _environment(options: EngineOptions) -> dict[str, str]:
    """Ours, except that the only GPU to be seen is the one that is held and metered."""
    if not options.on_gpu:
        return dict(os.environ)
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    visible = listed.split(",")[options.device].strip() if listed else str(options.device)
    return os.environ | {"CUDA_VISIBLE_DEVICES": visible}
