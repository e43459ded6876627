"""Finds the one graph in a tar or zip archive. Nothing is ever extracted under its own name."""

import re
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from eegraph_tune.formats.source import Source, shown

_PAPERWORK = re.compile(
    r"\..*|.*readme.*|(licen[cs]e|copying|citation|changelog)\b.*|(meta|ent|rel)\..*"
    r"|thumbs\.db|desktop\.ini|.*\.(md|pdf|html?|png|jpe?g|bib|md5|sha256)",
    re.IGNORECASE,
)
_EDGES = re.compile(r"(.*[_-])?edge(s|_?list)\.(csv|tsv|txt)(\.gz)?", re.IGNORECASE)
_COMPANION = re.compile(r".*\.(v|properties|dst|val|weights)")


def members(source: Source) -> dict[str, Callable[[], IO[bytes]]]:
    """An opener for each file in the archive. Empty if the source is not an archive of files."""
    source.file.seek(0)
    found: dict[str, Any]
    if source.head[257:262] == b"ustar" and not source.is_text:
        source.file.seek(0)
        tar = tarfile.TarFile(fileobj=source.file)
        found = {item.name: partial(tar.extractfile, item) for item in tar if item.isfile()}
    elif source.head.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(source.file)
        files = [name for name in archive.namelist() if not name.endswith("/")]
        if (files and all(name.endswith(".npy") for name in files)) or is_workbook(source):
            return {}  # a format of its own
        found = {name: partial(archive.open, name) for name in files}
    else:
        return {}
    if not found:
        raise source.error("the archive holds no files")
    return {str(PurePosixPath(name)): opener for name, opener in found.items()}


def is_workbook(source: Source) -> bool:
    names = zipfile.ZipFile(source.file).namelist() if source.head.startswith(b"PK\3\4") else []
    return "[Content_Types].xml" in names or "mimetype" in names


def choose(source: Source, names: dict[str, Callable[[], IO[bytes]]]) -> str:
    """The member that is the graph, by the conventions of KONECT, SuiteSparse and others."""
    paths = [PurePosixPath(name) for name in names]
    paths = [path for path in paths if not _PAPERWORK.fullmatch(path.name)] or paths
    paths = [path for path in paths if not _COMPANION.fullmatch(path.name)] or paths
    for is_graph in (
        lambda path: True,
        lambda path: path.name.startswith("out.") or path.suffix in (".e", ".edges"),
        lambda path: _EDGES.fullmatch(path.name),
        # SuiteSparse: name.mtx, with name_b.mtx, name_coord.mtx and the like beside it
        lambda path: (
            path.suffix in (".mtx", ".rb")
            and all(other == path or other.name.startswith(path.stem + "_") for other in paths)
        ),
    ):
        if len(chosen := list(filter(is_graph, paths))) == 1:
            if len(names) > 1:
                source.notes.append(f"read {shown(str(chosen[0]))} from the archive")
            return str(chosen[0])
    listed = ", ".join(shown(str(path)) for path in paths[:5]) + (", ..." if paths[5:] else "")
    raise source.error(
        f"the archive holds {len(paths)} files that could be the graph ({listed}); "
        "unpack it and name one"
    )
