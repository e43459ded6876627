"""Keeps the little that matters of a program's output, however much there is."""

import re

from eegraph_tune.support.text import printable

LONGEST_LINE = 1 << 16

_TAIL_BYTES = 1000
_LAST_LINES = 3


class Output:
    """One stream. `found` is the group of the pattern's last match."""

    def __init__(self, pattern: re.Pattern[str] | None) -> None:
        self.found: str | None = None
        self._pattern = pattern
        self._tail = self._unfinished = b""

    def feed(self, chunk: bytes) -> None:
        """An empty chunk is the end of the stream."""
        self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
        if self._pattern is None:
            return
        pending = self._unfinished + chunk
        end = max(pending.rfind(b"\n"), pending.rfind(b"\r")) + 1 if chunk else len(pending)
        self._unfinished = pending[end:][-LONGEST_LINE:]
        for line in reversed(pending[:end].decode(errors="replace").splitlines()):
            if matches := self._pattern.findall(line):
                self.found = matches[-1]
                return

    @property
    def last_words(self) -> str:
        """As one line that is safe to show in a terminal."""
        lines = [line.strip() for line in self._tail.decode(errors="replace").splitlines()]
        return printable(" | ".join([line for line in lines if line][-_LAST_LINES:]))
