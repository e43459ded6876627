"""Decides whether a graph is built on a card, and keeps that work within the card's memory."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any, ClassVar

from eegraph_tune.engines import shelf
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda import cards
from eegraph_tune.engines.cuda.probe import probe
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.errors import TuneError
from eegraph_tune.graph.on_device import Made
from eegraph_tune.support.host import on_host

if TYPE_CHECKING:
    from eegraph_tune.engines.cuda.cupy_arrays import CupyArrays

FEWEST_EDGES_AT_FIRST = 1 << 24
"""A process's first build also loads CuPy's kernels, and may have to open the card."""

_RETAINED_SHARE = 1 / 16
"""Of the free memory. So much of the pool stays for the next build, until room is short."""

_turn = threading.RLock()
_retained = shelf.Shelf()


class CudaWorkshop:
    """The `Workshop` of one card. It touches the driver only once a graph is worth it."""

    has_built: ClassVar[bool] = False
    """Whether this process has met a graph that was large enough before."""

    def __init__(
        self, options: EngineOptions, if_free: Callable[[], AbstractContextManager[bool]]
    ) -> None:
        """`if_free` holds the card, unless a tuning run is measuring on it."""
        self._number, self._limit, self._if_free = options.device, options.memory_limit, if_free
        self._arrays: CupyArrays

    def pays_for(self, edges: int, on_device: bool) -> bool:
        is_open = self._number in cards.opened
        is_warm, CudaWorkshop.has_built = is_open and CudaWorkshop.has_built, True
        if not (on_device or is_warm or edges >= FEWEST_EDGES_AT_FIRST):
            return False
        with suppress(TuneError):  # the host builds it, and whatever needs the card says why
            if is_open or not probe().obstacle:
                from eegraph_tune.engines.cuda.opening import arrays_on

                self._arrays = arrays_on(self._number, beside_others=not on_device)
                return True
        return False

    def attempt(self, work: Callable[[], Made], size: int) -> Made | None:
        arrays, device = self._arrays, self._arrays.card.device
        with _turn, self._if_free() as is_free:
            if not is_free or size > (self._limit or size):
                return None
            room = 0
            try:
                with suppress(MemoryError), arrays.entered(self._limit):
                    _retained.forget(device, "pool")
                    if size > (room := device.free_bytes() + arrays.spare_bytes()):
                        shelf.drop_idle()
                        room = device.free_bytes() + arrays.spare_bytes()
                    return work() if size <= room else None
                return None
            finally:
                self._retain(0 if self._limit else _RETAINED_SHARE * room)

    def _retain(self, most: float) -> None:
        spare = shelf.View({}, self._arrays.spare_bytes(), self._arrays.free_spare)
        if spare.size > most:
            return spare.free()
        _retained.give_back(_retained.take(self._arrays.card.device, "pool", lambda: spare))

    def upload(self, array: Any) -> Any:
        if self._arrays.card.device.pointer_to(array):
            return array
        array = on_host(array)
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        with self._arrays.entered(self._limit):
            there = self._arrays.empty(len(array), array.dtype)
        if pointer := self._arrays.card.device.pointer_to(there):
            self._arrays.card.transfers.upload([Upload.of(array, pointer)])
        return there

    def lasting(self, array: Any) -> Any:
        return self._arrays.lasting(array)
