import errno
import mmap
import os
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest

from eegraph_tune.errors import TuneError
from eegraph_tune.graph import parallel, scratch
from eegraph_tune.support import progress


@pytest.mark.parametrize("can_reserve", [True, False])
def test_a_large_array_maps_a_file_with_no_name(as_if_huge, monkeypatch, tmp_path, can_reserve):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if not can_reserve:
        monkeypatch.delattr(os, "posix_fallocate", raising=False)
    array = scratch.empty(1000, np.uint32)
    array[:] = 3
    assert isinstance(array.base.obj, mmap.mmap)
    assert array.sum() == 3000
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_a_clear_error(as_if_huge, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(TuneError, match=r"4 kB .* No space left on device; set TMPDIR"):
        scratch.empty(1000, np.uint32)


def test_arrays_past_the_allowance_are_read_back_from_a_file():
    spill = scratch.Spill(memory=100)
    first, second, third = (spill.keep(np.arange(10) * factor) for factor in (1, 2, 3))
    assert isinstance(first, np.ndarray) and isinstance(second, scratch.Spilled)
    assert second[8:99].tolist() == [16, 18]
    assert third[1:3].tolist() == [3, 6]
    spill.close()


def test_threaded_work_keeps_its_order_and_reports_progress():
    seen = []

    @contextmanager
    def display(description, total):
        seen.append((description, total))
        yield seen.append

    with progress.shown_by(display):
        assert parallel.each(lambda span: span.stop, parallel.spans(7, 3), "Work") == [3, 6, 7]
    assert seen == [("Work", 3), 1, 1, 1]
