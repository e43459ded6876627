"""Reads text that is nothing but numbers, any number of them a line, a block at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.text import blocks, fields
from eegraph_tune.graph import scratch

MAX_LINE = 1 << 28
"""One line may list all the neighbours of a hub."""

_COMMENT = re.compile(rb"[#%][^\n]*")
_DIGITS_AND_SPACE = b"0123456789 \t\r\n"


@dataclass(frozen=True)
class Block:
    """Whole lines. `widths` counts the values on each, and `lines` gives its number from 1.

    Lines that hold only a comment are left out. Blank ones are not.
    """

    source: Source
    values: np.ndarray
    widths: np.ndarray
    lines: np.ndarray

    def error(self, cause: str, place: int) -> InputError:
        """The refusal of the value at this place."""
        row = np.searchsorted(np.cumsum(self.widths), place, side="right")
        return self.source.error(cause, int(self.lines[row]))

    def integers(self, which: np.ndarray | slice, low: int, high: int, what: str) -> np.ndarray:
        """The chosen values, each of which has to be an integer from `low` to `high`."""
        values = self.values[which]
        wrong = (values < low) | (values > high)
        if values.dtype.kind == "f":
            wrong |= (values != np.rint(values)) | (np.abs(values) >= 2.0**63)
        if wrong.any():
            place = int(np.arange(len(self.values))[which][wrong.argmax()])
            value = f"{self.values[place]:.19g}"
            raise self.error(f"{what} {value} is not among {low:,} to {high:,}", place)
        return values.astype(np.int64)


def read(source: Source, first_line: int) -> Iterator[Block]:
    """The numbers from this line on, counting lines from 0."""
    for line, _, block in blocks.in_order(source, first_line, MAX_LINE):
        text = block.rstrip(b"\x1a")
        yield _block(source, text if text.endswith(b"\n") else text + b"\n", line + 1)


def compressed_rows(
    source: Source, line: int, counts: tuple[int, int, int, int], vertices: int, first: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets, targets and weights after this line, with `first` taken off the former two.

    `counts` has their lengths, after that of any numbers to pass over.
    """
    arcs, total, done = counts[2], sum(counts), 0
    if 2 * total > source.size + 1:
        claim = f"{vertices:,} vertices and {arcs:,} arcs"
        raise source.error(f"the file is cut short: it is too small for {claim}", line)
    source.expect_vertices(vertices, line)
    offsets, targets, weights = np.full(vertices + 1, arcs), scratch.empty(arcs, np.uint32), []
    bounds = np.cumsum(counts)
    for block in read(source, line):
        cuts = np.clip(bounds - done, 0, len(block.values))
        of_offsets, of_targets, of_weights = starmap(slice, pairwise(cuts))
        row, arc = np.maximum(done - bounds[:2], 0)
        starts = block.integers(of_offsets, first, first + arcs, "offset") - first
        if len(starts) and not row and starts[0]:
            raise block.error(f"the first offset is not {first}", cuts[0])
        if (falls := np.diff(starts, prepend=offsets[:row][-1] if row else 0) < 0).any():
            raise block.error("the offsets decrease", cuts[0] + falls.argmax())
        ends = block.integers(of_targets, first, first + vertices - 1, "target")
        offsets[row:][: len(starts)], targets[arc:][: len(ends)] = starts, ends - first
        weights.append(block.values[of_weights].copy())
        done += len(block.values)
    source.expect_count(done, total, "numbers", line)
    if offsets[-1] != arcs:
        raise source.error(f"the last offset is not {first + arcs:,}", line)
    return offsets, targets, np.concatenate(weights)


def _block(source: Source, text: bytes, first_line: int) -> Block:
    commented = b"%" in text or b"#" in text
    data = np.frombuffer(_COMMENT.sub(b"\1", text) if commented else text, np.uint8)
    newlines = np.flatnonzero(data == ord("\n"))
    remarks = data[newlines - 1] == 1
    if commented:
        text = _COMMENT.sub(b" ", text)
    inside = np.frombuffer(text.translate(_IS_WORD), np.int8)
    starts, stops = np.flatnonzero(np.diff(inside, prepend=np.int8(0))).reshape(-1, 2).T
    widths = np.diff(np.searchsorted(starts, newlines), prepend=0)
    kept = np.flatnonzero((widths > 0) | ~remarks)
    block = Block(source, np.empty(0, np.int64), widths[kept], kept + first_line)
    if not len(starts):
        return block
    if not text.translate(None, _DIGITS_AND_SPACE) and (stops - starts).max() < 19:
        values = np.fromstring(text, np.int64, sep=" ")
    else:
        values = _reals(block, text)
    return Block(source, values, block.widths, block.lines)


def _reals(block: Block, text: bytes) -> np.ndarray:
    """All at once if they are plainly spelt and exact, or else one by one."""
    if not text.translate(None, _DIGITS_AND_SPACE + b"+-.eE"):
        with suppress(ValueError):
            if np.abs(values := np.array(text.split(), np.float64)).max() < 2**53:
                return values
    return fields.weight_array([_number(block, *item) for item in enumerate(text.split())])


def _number(block: Block, place: int, word: bytes) -> int | float:
    try:
        return fields.weight(decode(word))
    except fields.BadLine:
        raise block.error(f"{shown(decode(word))} is not a finite number", place) from None


_IS_WORD = bytes(not bytes([byte]).isspace() for byte in range(256))
