"""Opens a file, pipe or standard input, and takes off compression, archives and text encodings."""

import codecs
import io
import lzma
import os
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.formats import archives, compression
from eegraph_tune.formats.source import Source, looks_like_text
from eegraph_tune.support import progress
from eegraph_tune.support.text import format_bytes

MAX_EXPANSION = 500
ALWAYS_UNPACKED = 256 << 20
"""Packed input may grow to this size, or to `MAX_EXPANSION` times its own if that is more."""

_MAX_LAYERS = 4
_STDIN = Path("/dev/stdin")
_BLOCK = 1 << 20
DAMAGE = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
    *(RuntimeError, ValueError),  # zipfile's words for a password, a method and a bad name
)
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class EmptyFile(InputError):
    """The file holds nothing, once it is unpacked."""


@contextmanager
def opened(path: Path | str, encoding: str | None = None) -> Iterator[Source]:
    """The content of `path`, where `-` is standard input. Text comes as UTF-8 with LF or CRLF."""
    with ExitStack() as stack:
        source = _open(Path(path), stack)
        yield _unwrap(source, expansion_limit(source.size), stack, encoding)


def expansion_limit(packed_size: int) -> int:
    return max(ALWAYS_UNPACKED, MAX_EXPANSION * packed_size)


def _open(path: Path, stack: ExitStack) -> Source:
    if str(path) == "-":
        if sys.stdin is None:
            raise InputError("standard input is closed")
        redirected = [_STDIN] if _STDIN.is_file() else []
        return Source("standard input", _copy(_blocks(sys.stdin.buffer), stack), inputs=redirected)
    try:
        if path.suffix == ".bel" and not path.exists() and Path(f"{path}.col").exists():
            path = Path(f"{path}.col")  # EMOGI's name for the files of one graph
        file = stack.enter_context(path.open("rb"))
        if not path.is_file():
            return Source(str(path), _copy(_blocks(file), stack))
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder; name a graph file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None

    @cache
    def companion(name: str) -> Source | None:
        beside = (path.parent / (name + suffix) for suffix in ("", *compression.SUFFIXES))
        found = next(filter(os.path.isfile, beside), None)
        if found is None:
            return None
        source.inputs.append(found)
        return replace(stack.enter_context(opened(found)), notes=source.notes)

    source = Source(str(path), file, path.name, path, companion, inputs=[path])
    return source


def _unwrap(source: Source, limit: int, stack: ExitStack, encoding: str | None = None) -> Source:
    for _ in range(_MAX_LAYERS):
        try:
            if suffix := compression.detect(source.head):
                source.file.seek(0)
                file = _copy(compression.decompressed(source.file, suffix), stack, source, limit)
                filename = source.filename.removesuffix(suffix)
                source = replace(source, file=file, filename=filename, path=None)
            elif members := archives.members(source):
                source = _extract(source, members, archives.choose(source, members), limit, stack)
            else:
                return _as_utf8(source, encoding, stack)
        except DAMAGE as error:
            raise _damaged(source, error) from None
    raise source.error(f"it is packed {_MAX_LAYERS} or more times over; unpack it first")


def _extract(
    archive: Source,
    members: dict[str, Callable[[], IO[bytes]]],
    member: str,
    limit: int,
    stack: ExitStack,
) -> Source:
    @cache
    def companion(name: str) -> Source | None:
        other = str(PurePosixPath(member).parent / name)
        if other not in members:
            return None
        try:
            return _unwrap(_extract(archive, members, other, limit, stack), limit, stack)
        except DAMAGE as error:
            raise _damaged(archive, error) from None

    with members[member]() as stream:
        file = _copy(_blocks(stream), stack, archive, limit)
    label = f"{archive.name} ({member if member.isprintable() else ascii(member)})"
    filename = PurePosixPath(member).name
    return replace(
        archive, name=label, file=file, filename=filename, path=None, companion=companion
    )


def _damaged(source: Source, error: Exception) -> InputError:
    cause = "is cut short" if isinstance(error, EOFError) else f"cannot be unpacked ({error})"
    return source.error(f"the packed data {cause}", byte=source.file.tell())


def _as_utf8(source: Source, encoding: str | None, stack: ExitStack) -> Source:
    if not source.size:
        raise EmptyFile(source.error("the file is empty"))
    narrowed = source.head[:4096].replace(b"\0", b"")
    wide = 4 * len(narrowed) >= len(source.head[:4096]) and looks_like_text(narrowed)
    if not (source.is_text or wide or source.head.startswith(_WIDE_MARKS)):
        return source
    if not encoding and (sample := _unlike_ascii(source)):
        import chardet

        encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
        if encoding and not encoding.lower().startswith(("utf", "ascii")):
            source.notes.append(f"the text was read as {encoding}; --encoding NAME overrules that")
    bare_returns = b"\r" in source.head[:-1].replace(b"\r\n", b"").replace(b"\r\r", b"")
    untidy = source.is_text and (bare_returns or source.head.startswith(codecs.BOM_UTF8))
    if encoding in (None, "ascii", "utf-8") and not untidy:
        return source
    source.file.seek(0)
    try:
        text = io.TextIOWrapper(source.file, encoding or "utf-8")
        stack.callback(text.close)  # or collecting it would close the file
        pieces = iter(partial(text.read, _BLOCK), "")
        file = _copy((piece.removeprefix("\ufeff").encode() for piece in pieces), stack)
    except LookupError:
        raise InputError(f"--encoding takes a name such as utf-8, not {encoding!r}") from None
    except UnicodeError:
        raise source.error(f"the text is not {encoding}; --encoding NAME names another") from None
    if not file.tell():
        raise EmptyFile(source.error("the file is empty"))
    decoded = replace(source, file=file, path=None)
    return decoded if decoded.is_text else source


def _unlike_ascii(source: Source) -> bytes:
    """The first line with the first that are not ASCII, or nothing if all are."""
    if not (source.head.isascii() and source.is_text):
        return source.head
    if source.head[-4096:].lower().islower():
        for at in range(len(source.head), source.size, _BLOCK):  # names may follow; numbers cannot
            if not (block := source.bytes_at(at, _BLOCK + 4096)).isascii():
                others = (line for line in block.splitlines() if not line.isascii())
                return b"\n".join([source.head.partition(b"\n")[0], *others])
    return b""


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK), b"")


def _copy(
    blocks: Iterable[bytes], stack: ExitStack, packed: Source | None = None, limit: int = 0
) -> IO[bytes]:
    """A temporary file of these blocks. Those of a `packed` source may reach only the limit."""
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with progress.step("Unpacking") as advance:
        for block in blocks:
            if packed and file.tell() + len(block) > limit:
                raise packed.error(
                    f"it expands to more than {format_bytes(limit)}, over {MAX_EXPANSION} times "
                    "its size; if that is meant, unpack it first"
                )
            try:
                file.write(block)
                file.flush()
            except OSError as error:
                with suppress(OSError):
                    file.close()
                raise TuneError(
                    f"cannot unpack the input into {tempfile.gettempdir()}: {error.strerror}; "
                    "set TMPDIR to a folder with more room"
                ) from None
            advance(len(block))
    return file
