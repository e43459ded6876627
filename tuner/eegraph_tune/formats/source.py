"""An opened input: seekable bytes, already unpacked, that readers look into and report on."""

import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import MAX_VERTICES
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

HEAD_BYTES = 1 << 17
"""How much of a file's start decides its format and layout."""

BYTES_PER_VERTEX = 32
"""Host memory that a declared vertex costs while a graph is built, even with no edge."""

_MOST_PREAMBLE = 128  # heads of nothing but comments and blank lines
_DATA_LINE = re.compile(rb"^(?!c\s)[ \t]*[^#%\s]", re.MULTILINE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")


@dataclass(eq=False)
class Source:
    """`name` is what messages call it, and `filename` what its companions are named after.

    `path` is set only if the file there holds exactly these bytes. `companion` opens a file that
    lies beside this one, in its folder or archive, or gives None; the two share `notes`.
    `inputs` are the user's files that have been opened for it. With `keeps_repeats`, its graph
    is built with every edge.
    """

    name: str
    file: IO[bytes]
    filename: str = ""
    path: Path | None = None
    companion: Callable[[str], "Source | None"] = lambda _: None
    notes: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    keeps_repeats: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    @cached_property
    def size(self) -> int:
        return self.file.seek(0, os.SEEK_END)

    @cached_property
    def head(self) -> bytes:
        return self.bytes_at(0, HEAD_BYTES)

    @cached_property
    def is_text(self) -> bool:
        """A stray control character does not make a file binary; its line is refused instead."""
        return looks_like_text(self.head)

    @cached_property
    def lines(self) -> list[str]:
        """The first lines of a text file, and none of a binary one."""
        if not self.is_text:
            return []
        self.file.seek(0)
        pieces = [self._whole_lines()]
        while len(pieces) < _MOST_PREAMBLE and pieces[-1] and not _DATA_LINE.search(pieces[-1]):
            pieces.append(self._whole_lines())
        if len(pieces) > 1:
            pieces.append(self._whole_lines())
        return decode(b"".join(pieces)).removesuffix("\n").split("\n")

    def _whole_lines(self) -> bytes:
        return self.file.read(HEAD_BYTES) + self.file.readline(HEAD_BYTES)

    def content(self, comments: tuple[str, ...], after: int = 0) -> list[tuple[int, str]]:
        """The first lines past line `after` that are no comments, stripped and numbered from 1."""
        lines = enumerate(map(str.strip, self.lines[after:]), after + 1)
        return [(number, line) for number, line in lines if line and not line.startswith(comments)]

    def line_at(self, byte: int) -> int:
        """The number, from 1, of the line that holds this byte. It reads up to there."""
        starts = range(0, byte, 1 << 22)
        return 1 + sum(self.bytes_at(at, min(1 << 22, byte - at)).count(b"\n") for at in starts)

    def start_of(self, line: int) -> int:
        """The byte at which this line starts, counting lines from 0."""
        self.file.seek(0)
        for _ in range(line):
            self.file.readline()
        return self.file.tell()

    def bytes_at(self, at: int, count: int) -> bytes:
        """Safe to call from several threads at once."""
        with self._lock:
            self.file.seek(at)
            return self.file.read(count)

    def text_of(self, block: bytes, at: int) -> str:
        """The text of a block that starts at this byte."""
        try:
            return block.decode()
        except UnicodeDecodeError as fault:
            cause = "its bytes are not in the encoding of the rest; --encoding NAME names another"
            raise self.error(cause, self.line_at(at + fault.start)) from None

    def numbers(self, dtype: DTypeLike, count: int, at: int = 0) -> list[int]:
        """A header's integers. Those past the end of the file read as 0."""
        size = np.dtype(dtype).itemsize * count
        found = self.bytes_at(at, size) if 0 <= at < self.size else b""
        return np.frombuffer(found.ljust(size, b"\0"), dtype).tolist()

    def array(self, dtype: DTypeLike, count: int, at: int = 0) -> np.ndarray:
        """A read-only map of `count` values from byte `at`. It outlives the source."""
        if not count:
            return np.empty(0, dtype)
        return np.asarray(np.memmap(self.file, dtype, "r", at, (count,)))

    def error(self, cause: str, line: int | None = None, byte: int | None = None) -> InputError:
        """The refusal of this file. Lines count from 1 and bytes from 0."""
        where = f", line {line}" if line else "" if byte is None else f", byte {byte}"
        return InputError(f"{self.name}{where}: {cause}")

    def expect_size(self, *sizes: int, claim: str) -> None:
        """Refuse a binary file that has none of the sizes that its header allows."""
        if self.size not in sizes:
            verdict = "is cut short" if self.size < min(sizes) else "disagrees with its header"
            needed = " or ".join(f"{size:,}" for size in sorted(set(sizes)))
            raise self.error(
                f"the file {verdict}: {claim} would take {needed} bytes, and it has {self.size:,}",
                byte=min(self.size, *sizes),
            )

    def expect_count(self, found: int, declared: int, what: str, line: int) -> None:
        """Refuse a body that does not have as many items as line `line` declares."""
        if found != declared:
            verdict = "is cut short" if found < declared else "disagrees with its header"
            counts = f"this line declares {declared:,} {what}, and {found:,} follow"
            raise self.error(f"the file {verdict}: {counts}", line)

    def expect_vertices(self, count: int, line: int | None = None) -> None:
        """Refuse a vertex count that is zero, past the limit, or too much for this machine."""
        if count <= 0:
            raise self.error("the graph has no vertices", line)
        if count > MAX_VERTICES:
            raise self.error(f"{count:,} vertices are more than the limit, {MAX_VERTICES:,}", line)
        needed = count * BYTES_PER_VERTEX
        if needed > 1 << 26 and needed > (free := host.available_memory() or needed):
            raise self.error(
                f"{count:,} vertices need {format_bytes(needed)} of memory, "
                f"and {format_bytes(free)} is available",
                line,
            )


def looks_like_text(head: bytes) -> bool:
    return 32 * len(_CONTROL.findall(head[:4096])) <= len(head[:4096])


NOT_TEXT = "a name holds a NUL or is not valid text; --encoding NAME may read it"


def decode(data: bytes) -> str:
    """Text from UTF-8. Other bytes survive as surrogates, so that distinct names stay distinct."""
    return data.decode("utf-8", "surrogateescape")


def shown(text: str, most: int = 40) -> str:
    """A piece of a user's file, short and safe to print."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")
