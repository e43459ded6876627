import struct
import sys

import pytest
import zstandard

from eegraph_tune import formats
from eegraph_tune.formats import opening
from formats.samples import arcs, example, expected, text

LINES = text("{} {} {}")
PACKED = zstandard.ZstdCompressor(write_checksum=True).compress(LINES)


def test_every_zstandard_frame_is_read(load):
    first, second = zstandard.compress(LINES[:9]), zstandard.compress(LINES[9:])
    skipped = struct.pack("<3I", 0x184D2A50, 4, len(first))
    for content in (first + second, skipped + first + skipped + second):
        assert arcs(load(content).graph) == expected()


def test_damaged_zstandard_is_never_a_smaller_graph(refusal):
    for size in range(4, len(PACKED)):
        assert "cut short" in refusal(PACKED[:size])
        assert "cut short" in refusal(PACKED + PACKED[:size])
    assert "cannot be unpacked" in refusal(PACKED[:-1] + bytes([PACKED[-1] ^ 1]))


def test_zstandard_expands_only_so_far(refusal, monkeypatch):
    monkeypatch.setattr(opening, "ALWAYS_UNPACKED", 0)
    assert "expands to more than" in refusal(zstandard.compress(b"1 2\n" * 10**6))


@pytest.mark.parametrize("name", ["g.bin.zst", "g.csv.ZST"])
def test_graphs_are_written_as_zstandard(tmp_path, load, name):
    formats.save(example(), tmp_path / name)
    with zstandard.open(tmp_path / name) as file:
        assert arcs(load(file.read()).graph) == expected()


def test_zstandard_names_its_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    assert "eegraph-tune[zstd]" in refusal(PACKED)
