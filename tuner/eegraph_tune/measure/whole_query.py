"""Lets a query from many sources be timed, metered and checked as a plain one is."""

from typing import Any

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem, Verifier
from eegraph_tune.engines.base import QueryStats, Runner


class WholeQuery(Runner):
    """One `query` answers all the problem's sources, and its time includes their downloads."""

    def __init__(self, runner: Runner, problem: Problem) -> None:
        self._runner, self._problem = runner, problem
        self._kept: list[Any] = []

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        self._kept = []
        for answer in self._runner.query_many(self._problem, seconds):
            self._kept[1:] = [answer]
        return self._runner.stats

    def download(self) -> Any:
        """The first answer and the last."""
        return self._kept

    def close(self) -> None:
        self._runner.close()


def verifier_of(problem: Problem, source: int | None) -> Verifier:
    """For what `download` gives, of a plain runner or of a `WholeQuery`."""
    if problem.ends is None:
        return problem.algorithm.verifier(problem, source)
    from eegraph_tune.algorithms.answer_checks import AnswerCheck

    return AnswerCheck(problem)
