"""graph.bin keeps everything, stays readable, and is refused when damaged."""

import gzip
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xxhash

from eegraph_tune import formats
from eegraph_tune.errors import InputError
from eegraph_tune.formats import History, ReadOptions, native, sections
from eegraph_tune.graph import scratch
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import host
from formats.samples import WEIGHTS, arcs, example, expected, labels

VERSION_1 = Path(__file__).parent / "data" / "version-1.bin"
NAMES = np.array(["", "007", "a b", "z\0", "é", "北"], np.dtypes.StringDType())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "graph.bin"


def resealed(content):
    """The file, after an edit, with a header checksum that fits."""
    digest = xxhash.xxh3_64_intdigest(bytes(content[:4088]))
    return bytes(content[:4088]) + struct.pack("<Q", digest) + bytes(content[4096:])


@pytest.mark.parametrize(
    "ids",
    [
        VertexIds(6, -3),
        VertexIds(6, listed=np.array([-(2**63), -1, 0, 5, 9, 2**63 - 1])),
        VertexIds(6, listed=np.arange(2**64 - 6, 2**64, dtype=np.uint64)),
        VertexIds(6, listed=NAMES),
    ],
)
@pytest.mark.parametrize("verify", [True, False])
def test_ids_are_kept(path, ids, verify):
    native.write(example(ids), path)
    graph = native.read(path, verify)
    wanted = labels(example(ids))
    assert [graph.ids.label(vertex) for vertex in range(6)] == labels(graph) == wanted
    assert [graph.ids.find(label) for label in wanted] == list(range(6))
    assert labels(example(graph.ids.subset(np.arange(6)))) == wanted
    assert graph.path == path.resolve() and not graph.targets.flags.writeable


@pytest.mark.parametrize(
    "weights", [None, WEIGHTS % 9, WEIGHTS, -WEIGHTS, WEIGHTS / 2, WEIGHTS / 3]
)
@pytest.mark.parametrize("offsets", [np.uint32, np.uint64])
def test_arrays_keep_their_types(path, weights, offsets):
    graph = example(weights=weights, directed=False)
    native.write(replace(graph, offsets=graph.offsets.astype(offsets)), path)
    again = native.read(path)
    assert (arcs(again), again.directed, again.offsets.dtype) == (arcs(graph), False, offsets)
    assert weights is None or again.weights.dtype == graph.weights.dtype
    assert again.targets.ctypes.data % 4096 == 0


def test_a_version_1_file_is_still_read_and_written_alike(path):
    loaded = formats.load(VERSION_1)
    assert arcs(loaded.graph) == [("a", "b", 2.5), ("b", "a", 2.5), ("é", "é", 1)]
    assert (loaded.graph.directed, loaded.loops, loaded.repeats) == (False, 1, 1)
    formats.save(loaded.graph, path, history=loaded.history)
    assert path.read_bytes() == VERSION_1.read_bytes()


def test_any_flipped_bit_is_refused(refusal):
    content = VERSION_1.read_bytes()
    used = [at for at, byte in enumerate(content) if byte or at % 4096 < 16]
    for at in {*used, *range(0, len(content), 509)}:
        damaged = bytearray(content)
        damaged[at] ^= 1 << at % 8
        message = refusal(damaged)
        assert "damaged" in message or "newer" in message


@pytest.mark.parametrize("size", [9, 100, 4096, 8192, -1])
def test_truncation_is_refused(refusal, size):
    assert "cut short" in refusal(VERSION_1.read_bytes()[:size])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"targets": np.array([1, 2, 5, 3, 0, 6, 4], np.uint32)}, "byte 8212.*out of range"),
        ({"offsets": np.array([0, 3, 4, 5, 4, 6, 7], np.uint32)}, "byte 4112.*offsets decrease"),
        ({"offsets": np.array([0, 3, 4, 5, 6, 6, 8], np.uint32)}, "do not run from 0 to 7"),
        ({"weights": np.full(7, np.nan)}, "NaN"),
        ({"weights": np.ones(6, np.uint8)}, "weights do not match"),
    ],
)
def test_impossible_values_are_refused_though_the_checksums_fit(path, monkeypatch, change, words):
    monkeypatch.setattr(sections, "BLOCK", 16)  # so that the offsets fall between two blocks
    native.write(replace(example(), **change), path, History(loops=0))
    with pytest.raises(InputError, match=words):
        native.read(path)


def test_what_later_releases_may_add(load, refusal):
    def edited(at, data):
        content = bytearray(VERSION_1.read_bytes())
        content[at : at + len(data)] = data
        return resealed(content)

    assert "version 2" in refusal(edited(8, b"\2"))
    assert "upgrade" in refusal(edited(13, b"\1"))
    assert load(edited(14, b"\1")).graph.edges == 3
    weights_entry = 256 + 2 * 64
    assert "upgrade" in refusal(edited(weights_entry, b"colours\0"))
    assert load(edited(weights_entry, b"colours\0f4\0\0\0")).graph.weights is None


def test_path_is_set_only_while_the_file_holds_the_graph(path, load):
    made = load("1 2\n2 3\n", "edges", directed=False, weight_seed=1)
    formats.save(made.graph, path, history=made.history)
    same = formats.load(path, ReadOptions(directed=False, drop_loops=True, weight_seed=1))
    assert (same.graph.path, same.weight_seed, same.notes) == (path.resolve(), 1, ())
    assert formats.load(path, ReadOptions(weight_seed=2)).graph.path is None
    assert formats.load(path, ReadOptions(directed=True)).graph.path is None
    assert load(gzip.compress(path.read_bytes()), "packed").graph.path is None


def test_reopening_imports_nothing_heavy():
    code = (
        "import sys; from eegraph_tune.formats import native; native.read(sys.argv[1], False);"
        "print(sorted({'numba', 'scipy', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, VERSION_1], text=True) == "[]\n"


@pytest.mark.parametrize("available", [1 << 40, 0], ids=["in memory", "in a temporary file"])
def test_writing_over_an_open_file_changes_nothing(tmp_path, monkeypatch, available):
    monkeypatch.setattr(host, "available_memory", lambda: available)
    monkeypatch.setattr(scratch, "PRIVATE_BYTES", 0)
    formats.save(example(), path := tmp_path / "graph.bin")
    graph = formats.load(path).graph
    path.write_bytes(bytes(path.stat().st_size))
    assert arcs(graph) == expected()
