"""Cuts a text file into blocks of whole lines, for threads to read."""

from collections.abc import Iterator

import numpy as np

from eegraph_tune.formats.source import Source, decode
from eegraph_tune.support import progress

BLOCK_BYTES = 1 << 21

_PEEK = 1 << 12


def cut(source: Source, start: int, longest_line: int, quoted: bool = False) -> list[slice]:
    """Spans of bytes from `start` to the end. With `quoted`, none ends inside quotes."""
    spans = []
    while start < source.size:
        stop = _line_end(source, start + BLOCK_BYTES, longest_line)
        if quoted and has_odd_quotes(content(source, slice(start, stop))):
            stop = _even_end(source, stop, longest_line)
        spans.append(slice(start, stop))
        start = stop
    return spans


def in_order(
    source: Source, line: int, longest_line: int, quoted: bool = False
) -> Iterator[tuple[int, int, bytes]]:
    """Each block from this line on, after its first line and byte. Both count from 0."""
    spans = cut(source, source.start_of(line), longest_line, quoted)
    with progress.step("Reading", len(spans)) as advance:
        for span in spans:
            yield line, span.start, (block := content(source, span))
            line += block.count(b"\n")
            advance(1)


def lines(source: Source, line: int, longest_line: int) -> Iterator[tuple[int, str]]:
    """Each line after this many, with its number from 1."""
    for above, _, block in in_order(source, line, longest_line):
        yield from enumerate(decode(block).removesuffix("\n").split("\n"), above + 1)


def content(source: Source, span: slice) -> bytes:
    return source.bytes_at(span.start, span.stop - span.start)


def has_odd_quotes(block: bytes) -> bool:
    return bool(np.count_nonzero(np.frombuffer(block, np.uint8) == ord('"')) % 2)


def _line_end(source: Source, at: int, longest_line: int) -> int:
    start, size = at, _PEEK
    while at < source.size:
        if (found := source.bytes_at(at, size).find(b"\n")) >= 0:
            return at + found + 1
        at, size = at + size, min(2 * size, BLOCK_BYTES)
        if at - start > longest_line:
            cause = f"it is longer than the limit, {longest_line:,} characters"
            raise source.error(cause, source.line_at(start))
    return source.size


def _even_end(source: Source, at: int, longest_line: int) -> int:
    """The end of the next line with an odd number of quotes, or `at` if there is none nearby."""
    stop = at
    for line in source.bytes_at(at, longest_line).split(b"\n")[:-1]:
        stop += len(line) + 1
        if line.count(b'"') % 2:
            return stop
    return at
