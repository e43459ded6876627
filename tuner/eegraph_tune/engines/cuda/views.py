"""Gives a placement its arrays: its own, or views that it shares through a shelf."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from typing import Any

from eegraph_tune.engines.base import Resource
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.memory import Arena, Sizes, footprint
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.engines.shelf import Shelf, View
from eegraph_tune.support.host import on_host

Pointers = dict[str, int]


class Views(Resource):
    """Everything that it gives stays on the device until it is closed."""

    def __init__(self, context: Context) -> None:
        self._context, self._held = context, ExitStack()
        self._shelf = context.shelf or Shelf(keeps=False)

    def own(self, arena: Arena) -> Pointers:
        self._held.callback(arena.close)
        return dict(arena.pointers)

    def of_arrays(self, arrays: dict[str, Any]) -> Pointers:
        """A graph's arrays, which are uploaded unless they are on this device."""
        return {name: self._of_array(array) for name, array in arrays.items()}

    def _of_array(self, array: Any) -> int:
        def upload(pointers: Pointers) -> None:
            self._context.transfers.upload([Upload.of(on_host(array), pointers["array"])])

        if pointer := self._context.device.pointer_to(array):
            self._held.callback(lambda: array)  # keeps it alive
            return pointer
        return self.made("array", [array], {"array": array.nbytes}, upload)["array"]

    def made(
        self, name: Hashable, sources: Sequence[Any], sizes: Sizes, fill: Callable[[Pointers], None]
    ) -> Pointers:
        """Arrays that `fill` computes from the arrays in `sources`, unless it has before."""
        context, allocator = self._context, self._context.allocator

        def make() -> View:
            with ExitStack() as unfinished:
                arena = allocator.on_device(sizes)
                unfinished.callback(arena.close)
                fill(dict(arena.pointers))
                context.wait()
                unfinished.pop_all()
            return View(arena.pointers, footprint(sizes), allocator.disown(arena), sources)

        view = self._shelf.take(context.device, (name, *map(id, sources)), make)
        self._held.callback(self._shelf.give_back, view)
        self._held.enter_context(allocator.counting(view))
        return dict(view.pointers)

    def close(self) -> None:
        self._held.close()
