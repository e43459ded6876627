"""Runs the command line in this process."""

import csv
from typing import NamedTuple

import pytest

from eegraph_tune.cli import main


class Ended(NamedTuple):
    status: int
    out: str
    err: str


def invoke(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return Ended(ended.value.code or 0, *capsys.readouterr())


def result_rows(path):
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["vertex", "value"]
    return dict(rows)
