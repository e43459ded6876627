"""An emulated GPU that does nothing until it is waited for, so that a missing wait shows."""

from collections import Counter, defaultdict
from functools import partial
from itertools import count

from emulator import EmulatedDevice


class LazyDevice(EmulatedDevice):
    def __init__(self):
        super().__init__()
        self.started = Counter()
        self._streams = count(1)
        self._waiting = defaultdict(list)
        self._results = set()

    def create_stream(self):
        return next(self._streams)

    def new_array(self, count, dtype):
        array, pointer = super().new_array(count, dtype)
        self._results.add(pointer)
        return array, pointer

    def copy(self, into, source, size, stream):
        for pointer in {into, source} - self._results:
            ours = any(0 <= pointer - start < len(held[0]) for start, held in self.live.items())
            assert ours, "a copy reaches memory that is not pinned"
        self._start("copy", into, source, size, stream)

    def clear(self, pointer, size, stream):
        self._start("clear", pointer, size, stream)

    def launch(self, kernel, grid, args, stream):
        self._start("launch", kernel, grid, type(args).from_buffer_copy(args), stream)

    def _start(self, name, *arguments):
        self.started[name] += 1
        self._waiting[arguments[-1]].append(partial(getattr(super(), name), *arguments))

    def wait(self, stream):
        for work in self._waiting.pop(stream, ()):
            work()

    def release(self, pointer):
        assert not self._waiting, "memory was freed under work that had not finished"
        super().release(pointer)

    release_pinned = release
