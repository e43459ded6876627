"""Writes an algorithm's result as `vertex,value` rows, under the user's own ids."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from eegraph_tune import host, progress
from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.files import replacing
from eegraph_tune.graph import parallel
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.results import numerals

_ROWS = 1 << 17
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_result(path: Path, algorithm: Algorithm, ids: VertexIds, values: np.ndarray) -> None:
    """Write the file whole or not at all."""
    with replacing(path) as partial, partial.open("wb") as file:
        write_rows(file, algorithm, ids, values)


def write_rows(file: BinaryIO, algorithm: Algorithm, ids: VertexIds, values: np.ndarray) -> None:
    def rows(span: slice) -> bytes:
        vertices = ids.of(np.arange(span.start, span.stop))
        if algorithm.values_are_vertices:
            return _rows(vertices, ids.of(values[span]), has_infinity=False)
        return _rows(vertices, values[span], has_infinity=True)

    spans, batch = parallel.spans(len(values), _ROWS), 2 * host.cores()
    file.write(b"vertex,value\n")
    with progress.step("Writing", len(spans)) as advance:
        for first in range(0, len(spans), batch):
            file.writelines(parallel.each(rows, spans[first : first + batch]))
            advance(batch)


def _rows(vertices: np.ndarray, values: np.ndarray, has_infinity: bool) -> bytes:
    if vertices.dtype.kind != "T":
        columns = (
            numerals.cells(vertices, ord(",")),
            numerals.cells(values, ord("\n"), has_infinity),
        )
        return _packed(np.hstack(columns))
    if values.dtype.kind == "T":
        texts = [_name(name) for name in values.tolist()]
    else:
        texts = _packed(numerals.cells(values, ord("\n"), has_infinity)).decode().splitlines()
    pairs = zip(vertices.tolist(), texts, strict=True)
    return "".join(f"{_name(name)},{text}\n" for name, text in pairs).encode()


def _packed(cells: np.ndarray) -> bytes:
    return cells[cells != 0].tobytes()


def _name(name: str) -> str:
    """A CSV cell that a spreadsheet shows as text and does not run as a formula."""
    if name.startswith(_FORMULA_STARTS):
        name = "'" + name
    if "," in name or '"' in name or "\n" in name or "\r" in name:
        return '"' + name.replace('"', '""') + '"'
    return name
