"""The emulated GPU, with events."""

from itertools import count
from time import perf_counter

from emulator import EmulatedDevice


class ClockedDevice(EmulatedDevice):
    """Every call has finished when it returns, so an event happens as it is recorded."""

    def __init__(self, clock=perf_counter):
        super().__init__()
        self.clock, self.events, self.most_events = clock, {}, 0
        self._handles = count(1)

    def create_event(self):
        event = next(self._handles)
        self.events[event] = None
        self.most_events = max(self.most_events, len(self.events))
        return event

    def destroy_event(self, event):
        del self.events[event]

    def record(self, event, stream):
        assert event in self.events
        self.events[event] = self.clock()

    def await_event(self, event):
        assert self.events[event] is not None

    def seconds_between(self, earlier, later):
        return self.events[later] - self.events[earlier]
