"""The errors that reach a user as one message, without a traceback, and the one warning."""

from collections.abc import Iterator
from contextlib import contextmanager


class TuneError(Exception):
    """The job could not be done. The message names the cause."""

    exit_status = 1


class InputError(TuneError):
    """A file, an option or a combination of options is wrong."""

    exit_status = 2


class LacksColumns(InputError):
    """The input has none of the columns that were asked for, or not all."""

    def __init__(self, message: object, is_table: bool = True) -> None:
        super().__init__(str(message))
        self.is_table = is_table


class DoesNotFit(InputError):
    """A configuration needs more memory than there is. The message gives both figures."""


class ErrorTooLarge(TuneError):
    """A choice loses by more than was allowed."""

    exit_status = 3


class CannotMeasure(TuneError):
    """No trial can be trusted, so trying another candidate is of no use."""


class ProgramFailed(TuneError):
    """A user's program failed in a process of its own, so ours is unharmed."""


class OutOfTime(ProgramFailed):
    """A program reached the time limit that its file sets."""


class WrongAnswer(ProgramFailed):
    """The answer of a user's own code is not the one that it must give."""


class CutOff(TuneError):
    """A query reached its deadline or its round cap before it finished."""


class TuneWarning(UserWarning):
    """A remark on what was computed: something was assumed, left out or taken from a profile."""


@contextmanager
def own_errors() -> Iterator[None]:
    """What the machine refuses becomes one of our errors, as it does on the command line."""
    try:
        yield
    except MemoryError as error:
        raise TuneError("this machine ran out of memory") from error
    except OSError as error:
        raise TuneError(str(error)) from error
