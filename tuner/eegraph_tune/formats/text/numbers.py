"""Reads text that is nothing but numbers, any number of them a line, a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.text import blocks, fields
from eegraph_tune.support import progress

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
    spans = blocks.cut(source, source.start_of(first_line), MAX_LINE)
    with progress.step("Reading", len(spans)) as advance:
        for span in spans:
            text = blocks.content(source, span).rstrip(b"\x1a")
            text += b"" if text.endswith(b"\n") else b"\n"
            yield _block(source, text, first_line + 1)
            first_line += text.count(b"\n")
            advance(1)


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
        values = fields.weight_array([_number(block, *item) for item in enumerate(text.split())])
    return Block(source, values, block.widths, block.lines)


def _number(block: Block, place: int, word: bytes) -> int | float:
    try:
        return fields.weight(decode(word))
    except fields.BadLine:
        raise block.error(f"{shown(decode(word))} is not a finite number", place) from None


_IS_WORD = bytes(not bytes([byte]).isspace() for byte in range(256))
