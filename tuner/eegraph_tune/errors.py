"""The errors that reach a user as one message, without a traceback."""


class TuneError(Exception):
    """The job could not be done. The message names the cause."""

    exit_status = 1


class InputError(TuneError):
    """A file, an option or a combination of options is wrong."""

    exit_status = 2


class DoesNotFit(InputError):
    """A configuration needs more memory than there is. The message gives both figures."""


class CutOff(TuneError):
    """A query reached its deadline or its round cap before it finished."""
