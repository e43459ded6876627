"""The arrays of a graph.bin: their checksums, and the check that makes them safe for a kernel."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import numpy as np
import xxhash

from eegraph_tune.errors import InputError
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import parallel, scratch
from eegraph_tune.support import host, progress

PAGE = 4096
BLOCK = 1 << 22
"""Part of the format: a section's checksum is the hash of the hashes of blocks of this size."""


@dataclass(frozen=True)
class Section:
    name: str
    dtype: np.dtype
    at: int
    count: int
    checksum: int


def padded(size: int) -> int:
    return -(-size // PAGE) * PAGE


def checksum(
    array: np.ndarray, advance: progress.Advance, before: Callable[[slice], None] = lambda _: None
) -> int:
    """`before` is given each block first, which is then hashed while it is still in the cache."""

    def digest(span: slice) -> int:
        before(span)
        advance(array[span].nbytes)
        return xxhash.xxh3_64(np.ascontiguousarray(array[span]).data).intdigest()  # frees the GIL

    digests = np.array(parallel.each(digest, _blocks(array)), "<u8")
    return xxhash.xxh3_64_intdigest(digests.tobytes())


def write(file: IO[bytes], array: np.ndarray, advance: progress.Advance) -> None:
    for span in _blocks(array):
        advance(file.write(np.ascontiguousarray(array[span]).data))
    file.write(bytes(padded(array.nbytes) - array.nbytes))


def verified(
    source: Source, table: list[Section], vertices: int, copy: bool
) -> dict[str, np.ndarray]:
    """The sections, unless their bytes have changed or their values would lead a kernel astray."""
    in_memory = copy and 2 * source.size < (host.available_memory() or 0)
    arrays = {}
    with progress.step("Checking", source.size) as advance:
        for section in table:
            if copy:
                array = (np.empty if in_memory else scratch.empty)(section.count, section.dtype)
            else:
                array = source.array(section.dtype, section.count, section.at)
            _verify(source, section, array, vertices, advance)
            array.flags.writeable = False
            arrays[section.name] = array
    return arrays


def damaged(source: Source, cause: str, byte: int) -> InputError:
    return source.error(f"the file is damaged: {cause}; convert the graph again", byte=byte)


def _verify(
    source: Source, section: Section, array: np.ndarray, vertices: int, advance: progress.Advance
) -> None:
    """A writeable array is filled first."""

    def check(span: slice) -> None:
        if fault := _fault(section.name, array[span], vertices):
            raise damaged(source, fault[1], section.at + (span.start + fault[0]) * array.itemsize)

    def inspect(span: slice) -> None:
        if array.flags.writeable:
            at = section.at + span.start * array.itemsize
            os.preadv(source.file.fileno(), [array[span].data], at)
        check(span)

    found = checksum(array, advance, inspect)
    for span in _blocks(array)[1:]:  # to see a fall between two blocks
        check(slice(span.start - 1, span.start + 1))
    if found != section.checksum:
        raise damaged(source, f"the section {section.name!a} fails its checksum", section.at)
    end = section.at + array.nbytes
    if any(source.bytes_at(end, padded(end) - end)):
        raise damaged(source, "the padding after a section is not zero", end)


def _blocks(array: np.ndarray) -> list[slice]:
    return parallel.spans(len(array), BLOCK // array.itemsize)


def _fault(name: str, values: np.ndarray, vertices: int) -> tuple[int, str] | None:
    """The place of the first impossible value, and what is wrong with it."""
    if name in ("targets", "o_target", "o_rank") and values.max() >= vertices:
        return int((values >= vertices).argmax()), "a target is out of range"
    if name in ("offsets", "o_offset", "nameends", "ids"):
        falls = values[1:] <= values[:-1] if name == "ids" else values[1:] < values[:-1]
        if falls.any():
            return int(falls.argmax()) + 1, f"the {name} decrease"
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        return int(finite.argmin()), "a weight is NaN or infinite"
    return None
