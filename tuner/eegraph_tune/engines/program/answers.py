"""Compares each run's answer with the one that the baseline gave from the same start."""

from eegraph_tune.engines.program.program import AnswerCheck
from eegraph_tune.errors import WrongAnswer

Start = tuple[str, str]
"""A graph's file, and a source's id, which is empty if the program takes none."""

_LONGEST_SHOWN = 60


class NoReference(Exception):
    """The baseline gives nothing to compare with, so no setting can be trusted."""


class Answers:
    def __init__(self, check: AnswerCheck) -> None:
        self._check = check
        self._expected: dict[Start, str] = {}

    def knows(self, start: Start) -> bool:
        return start in self._expected

    def of_baseline(self, start: Start, answer: str | None) -> None:
        if answer is None:
            raise NoReference("no line of its output matches `answer.pattern`")
        expected = self._expected.setdefault(start, answer)
        if not self._check.agrees(answer, expected):
            raise NoReference(
                f"it answered {_shown(expected)} and then {_shown(answer)}{_origin(start)}; "
                "`answer.tolerance` allows for rounding"
            )

    def check(self, start: Start, answer: str | None) -> None:
        expected = self._expected[start]
        if answer is None or not self._check.agrees(answer, expected):
            given = "nothing" if answer is None else _shown(answer)
            raise WrongAnswer(
                f"it answered {given}{_origin(start)}, and the baseline {_shown(expected)}"
            )


def _shown(answer: str) -> str:
    return repr(answer[:_LONGEST_SHOWN]) + "..." * (len(answer) > _LONGEST_SHOWN)


def _origin(start: Start) -> str:
    return f" from source {start[1]!r}" if start[1] else ""
