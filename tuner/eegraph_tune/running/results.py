"""Writes a result as `vertex,value` or `vertex,other,value` rows, under the user's ids."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.graph import parallel
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.running import numerals
from eegraph_tune.support import host, progress
from eegraph_tune.support.files import replacing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_ROWS = 1 << 17

_Block = Sequence[np.ndarray]
"""Some rows, as columns of vertex numbers and then a column of values."""


def write_result(path: Path, algorithm: Algorithm, ids: VertexIds, values: np.ndarray) -> None:
    """Write the file whole or not at all."""
    with replacing(path) as partial, partial.open("wb") as file:
        write_rows(file, algorithm, ids, values)


def write_rows(file: BinaryIO, algorithm: Algorithm, ids: VertexIds, values: np.ndarray) -> None:
    def spelled(block: _Block) -> bytes:
        columns = [ids.of(vertices) for vertices in block[:-1]]
        if algorithm.values_are_vertices:
            return _rows([*columns, ids.of(block[-1])], has_infinity=False)
        return _rows([*columns, block[-1]], has_infinity=True)

    blocks, done = _blocks(algorithm, values), 0
    file.write(b"vertex,other,value\n" if algorithm.pairwise else b"vertex,value\n")
    with progress.step("Writing", ids.count) as advance:
        while batch := list(islice(blocks, 2 * host.cores())):
            file.writelines(parallel.each(spelled, batch))
            reached = int(batch[-1][0][-1]) + 1
            advance(reached - done)
            done = reached


def _blocks(algorithm: Algorithm, values: np.ndarray) -> Iterator[_Block]:
    """None is empty."""
    if algorithm.pairwise:
        for pairs in algorithm.pairs(values):
            for start in range(0, len(pairs.values), _ROWS):
                yield [column[start : start + _ROWS] for column in pairs]
    else:
        for span in parallel.spans(len(values), _ROWS):
            yield np.arange(span.start, span.stop), values[span]


def _rows(columns: Sequence[np.ndarray], has_infinity: bool) -> bytes:
    *ids, values = columns
    if ids[0].dtype.kind != "T":
        cells = [numerals.cells(column, ord(",")) for column in ids]
        return _packed(np.hstack([*cells, numerals.cells(values, ord("\n"), has_infinity)]))
    texts = [list(map(_name, c.tolist())) for c in columns if c.dtype.kind == "T"]
    if values.dtype.kind != "T":
        texts.append(_packed(numerals.cells(values, ord("\n"), has_infinity)).decode().splitlines())
    return ("\n".join(map(",".join, zip(*texts, strict=True))) + "\n").encode()


def _packed(cells: np.ndarray) -> bytes:
    return cells[cells != 0].tobytes()


def _name(name: str) -> str:
    """A CSV cell that a spreadsheet shows as text and does not run as a formula."""
    if name.startswith(FORMULA_STARTS):
        name = "'" + name
    if "," in name or '"' in name or "\n" in name or "\r" in name:
        return '"' + name.replace('"', '""') + '"'
    return name
