"""A download lands in a buffer that is used again, but never while its result is held."""

import os

import numpy as np
import pytest

from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda import landing
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.errors import TuneError
from emulator import EmulatedDevice, emulated_engine

COUNT, WORD = landing.LEAST_BYTES + 3, np.dtype(np.uint32)


def downloader(engine):
    context = engine.context
    arena = context.allocator.on_device({"values": 4 * COUNT})

    def download(first):
        pointer = arena.pointers["values"]
        context.transfers.upload([Upload.of(np.arange(first, first + COUNT, dtype=WORD), pointer)])
        return context.transfers.download(pointer, COUNT, WORD)

    return download


def counts_from(first, values):
    return np.array_equal(values, first + np.arange(len(values)))


@pytest.fixture(params=["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def download(request):
    opening = emulated_engine if request.param == "emulated" else open_engine
    with opening(EngineOptions("cuda")) as engine:
        yield downloader(engine)


def test_a_held_part_of_a_result_is_never_overwritten(download):
    dropped = download(0).ctypes.data
    part = download(10)[5:].reshape(1, -1)[0]
    assert part.ctypes.data == dropped + 20
    assert all(counts_from(first, download(first)) for first in range(4))
    assert counts_from(15, part)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_keeps_its_copy_of_a_result(download):
    download(0)
    result, (awaited, told) = download(7), os.pipe()
    if not (child := os.fork()):
        os.read(awaited, 1)
        os._exit(not counts_from(7, result))
    del result
    right = [counts_from(first, download(first)) for first in range(3)]
    os.write(told, b".")
    assert (os.waitpid(child, 0)[1], right) == (0, [True] * 3)


def test_only_buffers_that_come_round_again_are_pinned_and_only_so_many(monkeypatch):
    monkeypatch.setattr(landing, "MOST_BYTES", 13 * COUNT)
    device = EmulatedDevice()
    with emulated_engine(EngineOptions("cuda"), device) as engine:
        download = downloader(engine)
        held = [download(first) for first in range(5)]
        assert not device.pinned
        for _ in range(3):
            held.clear()
            held += map(download, range(5))
            assert sum(device.pinned.values()) <= landing.MOST_BYTES
        held.clear()
        last = download(9)
        assert device.pinned
    assert not device.pinned
    assert counts_from(9, last)


def test_a_platform_that_pins_nothing_still_downloads():
    def refuse(*_):
        raise TuneError("not supported")

    device = EmulatedDevice()
    device.pin = refuse
    with emulated_engine(EngineOptions("cuda"), device) as engine:
        download = downloader(engine)
        assert all(counts_from(first, download(first)) for first in range(3))
