"""gzip, bzip2, xz and Zstandard: telling them, reading them and writing them."""

import bz2
import gzip
import lzma
import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import IO, Any, cast

from eegraph_tune.support import extras

_SIGNATURES = {
    ".gz": rb"\x1f\x8b\x08(?!.{5}\0{4})",  # else it is a CSR file of 559,903 rows
    ".bz2": rb"BZh.(1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\0",
    # pzstd starts with a skippable frame of four bytes.
    ".zst": rb"([\x50-\x5f]\x2a\x4d\x18\x04\0\0\0.{4})?\x28\xb5\x2f\xfd",
}
SUFFIXES = tuple(_SIGNATURES)

_MODULES: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_BLOCK = 1 << 20
_ZSTD_STEP = 1 << 10
"""The library expands all that it is given, and a kilobyte can hold 32 MB."""


def detect(head: bytes) -> str | None:
    """The suffix of the compression that data starts with."""
    return next((s for s, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def plain_name(path: PurePath) -> str:
    """The file's name in lower case, without the suffix of a compression."""
    return (path.stem if path.suffix.lower() in SUFFIXES else path.name).lower()


def check_available(path: PurePath) -> None:
    if path.suffix.lower() == ".zst":
        _zstandard()


def decompressed(file: IO[bytes], suffix: str) -> Iterator[bytes]:
    """The content in blocks. Data that is cut short raises EOFError."""
    if suffix == ".zst":
        yield from _zstd_blocks(file)
        return
    with _MODULES[suffix].open(file) as stream:
        yield from iter(partial(stream.read, _BLOCK), b"")


def compressing(file: IO[bytes], path: PurePath) -> IO[bytes]:
    """A stream into `file` that compresses as the path's suffix says, if it does."""
    suffix = path.suffix.lower()
    if suffix == ".gz":  # with no name or time in it, so that equal content gives equal files
        return cast(IO[bytes], gzip.GzipFile("", "wb", 6, file, mtime=0))
    if suffix == ".zst":
        return _zstandard().ZstdCompressor(write_checksum=True).stream_writer(file)
    return _MODULES[suffix].open(file, "wb") if suffix in _MODULES else file


def _zstandard() -> Any:
    return extras.require("zstandard", "Zstandard")


def _zstd_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Frame by frame, since the library's own stream does not notice a frame that is cut short."""
    zstandard = _zstandard()
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)  # as `zstd --long` writes
    frame, block = decompressor.decompressobj(), bytearray()
    try:
        while data := (frame.eof and frame.unused_data) or file.read(_ZSTD_STEP):
            if frame.eof:
                frame = decompressor.decompressobj()
            block += frame.decompress(data)
            if len(block) >= _BLOCK:
                yield bytes(block)
                block.clear()
    except zstandard.ZstdError as error:
        raise ValueError(error) from None
    if not frame.eof:
        raise EOFError
    yield bytes(block)
