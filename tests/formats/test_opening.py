"""Compression, archives, pipes and standard input."""

import bz2
import gzip
import io
import lzma
import os
import struct
import sys
import tarfile
import threading

import pytest

from eegraph_tune import formats
from eegraph_tune.errors import InputError
from eegraph_tune.formats import opening
from formats.samples import FILES, arcs, expected, labels, zipped

EDGES = FILES["edges"][1]
MATRIX = FILES["matrix-market"][1]


def tar(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


PACKERS = [
    *(gzip.compress, bz2.compress, lzma.compress),
    lambda content: tar({"../g": content}),
    lambda content: zipped({"g.gz": gzip.compress(content)}),
]


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("case", ["edges", "bwcsr", "npz-csr"])
def test_packed_files(load, refusal, pack, case):
    packed = pack(FILES[case][1])
    assert arcs(load(packed).graph) == expected()
    message = refusal(packed[:-9])
    assert "cut short" in message or "cannot be unpacked" in message


@pytest.mark.parametrize("archive", [tar, zipped])
def test_the_graph_is_found_among_its_papers(load, refusal, archive):
    suitesparse = {"g/g_coord.mtx": b"x", "g/g.mtx": MATRIX, "g/g_nodename.txt": b"y"}
    assert load(archive(suitesparse)).format == "matrix-market"
    konect = {"g/README.g": b"x", "g/meta.g": b"x", "g/out.g": EDGES, "__MACOSX/g/._out.g": b"x"}
    assert arcs(load(archive(konect)).graph) == expected()
    assert labels(load(archive({"g.e": b"1 2\n", "g.v": b"1\n2\n3\n"})).graph) == [1, 2, 3]
    assert "2 files that could be the graph" in refusal(archive({"a.txt": EDGES, "b.txt": EDGES}))
    assert "(g.txt), line 2" in refusal(archive({"g.txt": b"1 2\n3\n"}))


@pytest.mark.parametrize("pack", PACKERS[1:])
def test_expansion_is_limited(refusal, monkeypatch, pack):
    monkeypatch.setattr(opening, "ALWAYS_UNPACKED", 1000)
    assert "expands to more than" in refusal(pack(b"1 2\n" * 500_000))


def test_nesting_is_limited(refusal):
    content = EDGES
    for _ in range(5):
        content = gzip.compress(content)
    assert "times over" in refusal(content)


@pytest.mark.parametrize("vertices", [0x088B1F, 0xFEFF])
def test_a_count_that_looks_like_a_signature(load, vertices):
    assert load(struct.pack("<II", vertices, 0) + bytes(4 * vertices)).graph.vertices == vertices


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(InputError, match="standard input is closed"):
        formats.load("-")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(EDGES))))
    assert arcs(formats.load("-").graph) == expected()


def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=(EDGES,))
    writer.start()
    assert arcs(formats.load(pipe).graph) == expected()
    writer.join()
