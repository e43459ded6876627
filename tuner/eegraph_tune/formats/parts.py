"""Reads a folder whose files are the parts of one table, as Spark, Dask and DuckDB write them."""

import io
import re
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from eegraph_tune.errors import InputError
from eegraph_tune.formats import column_names, edge_list, parquet, registry
from eegraph_tune.formats.adjusting import adjusted
from eegraph_tune.formats.base import Loaded, Read, ReadOptions, counted
from eegraph_tune.formats.opening import opened
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import dialect, fields, headers
from eegraph_tune.formats.text.survey import survey

_PAPERWORK = re.compile(r"[._].*|readme.*|.*\.(crc|md|json)|manifest|thumbs\.db", re.IGNORECASE)
_SERIAL = re.compile(r"[0-9a-f]*[0-9][0-9a-f]*|(?<=[_.-])[0-9a-f]{4,}(?=[_.-])")
_BLOCK = 1 << 20


@dataclass(eq=False)
class _Joined(Source):
    """Text parts end to end. A refusal names the part, and the line there."""

    names: list[str] = field(default_factory=list)
    first_lines: list[int] = field(default_factory=list)

    def error(self, cause: str, line: int | None = None, byte: int | None = None) -> InputError:
        if not line:
            return super().error(cause)
        part = bisect_right(self.first_lines, line) - 1
        return InputError(f"{self.names[part]}, line {line - self.first_lines[part] + 1}: {cause}")


def load(folder: Path, options: ReadOptions) -> Loaded:
    if not (paths := _files(folder)):
        raise InputError(f"{folder} is a folder with no parts of a table in it; name a graph file")
    tops = []
    for path in paths:
        with opened(path) as part:
            found = (
                registry.named(options.format) if options.format else registry.detect(part, True)
            )
            tops.append((found, _first_row(part, options)))
        if found not in (edge_list.FORMAT, parquet.FORMAT) or found is not tops[0][0]:
            raise _not_one_table(folder, f"{shown(path.name)} is {found.name}")
    keys = {name.partition("=")[0] for p in paths for name in p.parent.relative_to(folder).parts}
    if keys:
        _expect_spare(folder, sorted(keys), _header(paths[0], tops[0][1][1]), options)
    if found is parquet.FORMAT:
        source = Source(str(folder), io.BytesIO())
        found.prepare(source, options)
        read = parquet.read_parts(source, options, [partial(opened, path) for path in paths])
    else:
        with tempfile.TemporaryFile() as file:
            source = _Joined(str(folder), file)
            read = _read_text(source, options, paths, [top for _, top in tops])
    notes = [f"read {counted(len(paths), 'part')} as one table", *source.notes]
    notes += [f"the partitions' key {shown(key)} was not read as a column" for key in sorted(keys)]
    return replace(adjusted(read, options, found.name, notes), inputs=tuple(paths))


def _files(folder: Path) -> list[Path]:
    """Those with any content, here and in partitions like `year=2020`."""
    try:
        entries = sorted(path for path in folder.iterdir() if not _PAPERWORK.fullmatch(path.name))
        partitions = [p for p in entries if "=" in p.name and p.is_dir() and not p.is_symlink()]
        if other := next((p for p in entries if p.is_dir() and p not in partitions), None):
            raise _not_one_table(folder, f"it holds the folder {shown(other.name)}")
        files = [path for path in entries if path not in partitions and _has_content(path)]
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    return files + [path for partition in partitions for path in _files(partition)]


def _header(path: Path, top: str) -> list[str]:
    """The names of a part's columns, or else its first row."""
    with opened(path) as part:
        if not parquet.FORMAT.recognises(part):
            return dialect.row_of(top, dialect.delimiter([top]))
        with parquet.table_in(part) as file:
            return list(file.schema_arrow.names)


def _expect_spare(folder: Path, keys: list[str], header: list[str], options: ReadOptions) -> None:
    """A partition's key is not in its files, so another column would be read in its place."""
    names = header + keys
    ends = column_names.ends_in(header) or column_names.ends_in(names) or ()
    places = [*ends, column_names.weight_in(names)]
    needed = [key for place, key in enumerate(keys, len(header)) if place in places]
    if needed and not options.columns:
        raise InputError(
            f"{folder} is partitioned by {shown(needed[0])}, which the edges need and the parts "
            "do not hold; write it again without that partition"
        )


def _has_content(path: Path) -> bool:
    size = path.stat().st_size
    if 0 < size < 100:  # nothing, compressed
        try:
            with opened(path):
                pass
        except InputError as error:
            return not str(error).endswith("the file is empty")
    return size > 0


def _first_row(part: Source, options: ReadOptions) -> tuple[int, str]:
    """The first line that is no comment, and its number from 0."""
    lines = enumerate(
        (line.strip() for line in part.lines[options.skip_lines :]), options.skip_lines
    )
    rows = ((n, text) for n, text in lines if text and not text.startswith(fields.COMMENT_MARKS))
    return next(rows, (-1, ""))


def _read_text(
    source: _Joined, options: ReadOptions, paths: list[Path], tops: list[tuple[int, str]]
) -> Read:
    top = next((text for _, text in tops if text), "")
    row = dialect.row_of(top, mark := dialect.delimiter([text for _, text in tops if text][:50]))
    worded = headers.is_pandas_default(row) or not any(map(fields.is_number, row))
    texts = [text for _, text in tops if text]
    same = [dialect.row_of(text, mark) == row for text in texts]
    headed = worded and len(texts) > 1 and all(same)
    if not headed and len({_SERIAL.sub("", path.name) for path in paths}) > 1:
        raise _not_one_table(source.name, "its files have neither one header nor numbered names")
    lines, seen = 0, False
    for path, (line, text) in zip(paths, tops, strict=True):
        again = seen and headed and text
        with opened(path) as part:
            source.names.append(part.name)
            source.first_lines.append(lines + 1)
            lines += _append(source, part, line + 1 if again else options.skip_lines)
        seen |= bool(text)
    options = replace(options, skip_lines=0)
    if headed and not options.variant:
        options = replace(options, format="edges:header")
    if not all(same):
        _expect_one_header(source, options, paths, tops)
    return edge_list.FORMAT.load(source, options)


def _append(source: Source, part: Source, blanked: int) -> int:
    """Add a part with its first lines left empty, and return how many lines it has."""
    lines, last = blanked, b"\n"
    source.file.write(b"\n" * blanked)
    part.start_of(blanked)
    for block in iter(partial(part.file.read, _BLOCK), b""):
        source.file.write(block)
        lines, last = lines + block.count(b"\n"), block[-1:]
    return lines + source.file.write(b"\n" * (last != b"\n"))


def _expect_one_header(
    source: Source, options: ReadOptions, paths: Sequence[Path], tops: list[tuple[int, str]]
) -> None:
    """A part may lack the header, but another header would be read as an edge."""
    found = survey(replace(source, notes=[]), options)
    known = set(map(column_names.key, found.header))
    for path, (line, text) in list(zip(paths, tops, strict=True))[1:]:
        row = dialect.row_of(text, found.layout.delimiter)
        is_header = column_names.ends_in(row) or known & set(map(column_names.key, row)) - {""}
        if is_header and tuple(row) != found.layout.header:
            cause = f"its header, {shown(text)}, is not that of {shown(paths[0].name)}"
            raise InputError(f"{path}, line {line + 1}: {cause}")


def _not_one_table(folder: Path | str, cause: str) -> InputError:
    return InputError(
        f"{folder} is a folder, and not the CSV or Parquet parts of one table: {cause}; "
        "name a graph file"
    )
