"""Keeps a graph's arrays on its device between placements, so that every algorithm shares them."""

import os
import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

_lock = threading.RLock()
_shelves: "weakref.WeakSet[Shelf]" = weakref.WeakSet()


@dataclass
class View:
    """Arrays on a device: some of a graph's own, its transpose, or the graph in another order."""

    pointers: dict[str, int]
    size: int
    free: Callable[[], None]
    sources: Any = None
    """The arrays that it was made from. Its key holds their `id`, so they must outlive it."""
    users: int = 0


class Shelf:
    """A view stays until the shelf is closed or room is short. A closed shelf only lends."""

    def __init__(self, keeps: bool = True) -> None:
        self._keeps, self._process = keeps, os.getpid()
        self._views: dict[tuple[object, Hashable], View] = {}
        with _lock:
            _shelves.add(self)

    def take(self, device: object, key: Hashable, make: Callable[[], View]) -> View:
        """The view with this key, which is made if it is not there. Give it back when done."""
        with _lock:
            if (view := self._views.get((device, key))) is None:
                view = self._views[device, key] = make()
            view.users += 1
            return view

    def give_back(self, view: View) -> None:
        with _lock:
            view.users -= 1
            if not self._keeps:
                self.drop(lambda _: True)

    def forget(self, device: object, key: Hashable) -> None:
        """Take a view off the shelf without freeing it."""
        with _lock:
            self._views.pop((device, key), None)

    def size(self, device: object, in_use: bool) -> int:
        with _lock:
            own = (view for (where, _), view in list(self._views.items()) if where == device)
            return sum(view.size for view in own if bool(view.users) == in_use)

    def drop(self, is_unwanted: Callable[[View], bool]) -> None:
        """Free those of these views that nobody uses. In a forked child they are the parent's."""
        if os.getpid() == self._process:
            with _lock:
                for key, view in list(self._views.items()):
                    if not view.users and is_unwanted(view) and key in self._views:
                        self._views.pop(key).free()

    def close(self) -> None:
        self._keeps = False
        self.drop(lambda _: True)


def idle_bytes(device: object) -> int:
    with _lock:
        return sum(shelf.size(device, in_use=False) for shelf in list(_shelves))


def drop_idle() -> None:
    """All go at once, so that no transpose outlasts the order that it was made in."""
    with _lock:
        for shelf in list(_shelves):
            shelf.drop(lambda _: True)
