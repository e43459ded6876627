"""Reads a folder whose files are the parts of one table, as Spark, Dask and DuckDB write them."""

import json
import re
import tempfile
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.formats import edge_list, registry
from eegraph_tune.formats.adjusting import adjusted
from eegraph_tune.formats.base import Loaded, ReadOptions
from eegraph_tune.formats.opening import EmptyFile, opened
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables import collecting, containers, header
from eegraph_tune.formats.text import fields
from eegraph_tune.formats.text.survey import survey
from eegraph_tune.support.text import counted

_PAPERWORK = re.compile(r"[._].*|readme.*|.*\.(crc|md|json)|manifest|thumbs\.db", re.IGNORECASE)
_SERIAL = re.compile(r"[0-9a-f]*[0-9][0-9a-f]*|(?<=[_.-])[0-9a-f]{4,}(?=[_.-])")
_OF_PARTS = (edge_list.FORMAT, containers.PARQUET, containers.ARROW)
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
    paths, asked = _files(folder), registry.named(options.format) if options.format else None
    tops, empty, found = {}, [], None
    for path in _live_in_delta(folder) if (folder / "_delta_log").is_dir() else paths:
        try:
            with opened(path, options.encoding) as part:
                own, tops[path] = asked or registry.detect(part, True), _first_row(part, options)
        except EmptyFile:
            empty.append(path)
            continue
        if own not in _OF_PARTS or own is not (found := found or own):
            raise _not_one_table(folder, f"{shown(path.name)} is {own.name}")
    if not found:
        raise InputError(f"{folder} is a folder with no parts of a table in it; name a graph file")
    folders = {name for path in tops for name in path.parent.relative_to(folder).parts}
    keys = sorted({name.partition("=")[0] for name in folders if "=" in name})
    with tempfile.TemporaryFile() as file:
        source = _Joined(str(folder), file)
        found.prepare(source, options)
        if found is edge_list.FORMAT:
            options, names = _join(source, options, tops, nested=any("=" not in n for n in folders))
            reader = partial(found.load, source, options)
        elif empty:
            raise InputError(f"{empty[0]} is empty, so its rows are lost; restore or remove it")
        else:
            from eegraph_tune.formats.tables import columnar

            table = columnar.of_files(source, [partial(opened, path) for path in tops])
            names, reader = table.names, partial(collecting.read, table, options)
        _expect_spare(source, keys, names, options)
        read = reader()
    notes = [f"read {counted(len(tops), 'part')} as one table", *source.notes]
    notes += [f"the partitions' key {shown(key)} was not read as a column" for key in keys]
    return replace(adjusted(read, options, found.name, notes), inputs=tuple(paths))


def _files(folder: Path) -> list[Path]:
    """The files here and in the folders below."""
    if (folder / ".hoodie").exists():
        raise _not_one_table(folder, "it is a Hudi table, whose files hold old rows too")
    with own_errors():
        entries = sorted(path for path in folder.iterdir() if not _PAPERWORK.fullmatch(path.name))
    below = [path for path in entries if path.is_dir() and not path.is_symlink()]
    return [p for p in entries if p not in below] + [p for each in below for p in _files(each)]


def _live_in_delta(folder: Path) -> list[Path]:
    """The parts that a Delta table's log has added and not removed."""
    logs = sorted((folder / "_delta_log").glob("[0-9]" * 20 + ".json"))
    live: dict[str, object] = {}
    try:
        plain = [int(log.stem) for log in logs] == list(range(len(logs) or 1))
        for action in (json.loads(line) for log in logs for line in log.read_bytes().splitlines()):
            settings = action.get("metaData", {}).get("configuration", {})
            plain &= settings.get("delta.columnMapping.mode", "none") == "none"
            live.pop(unquote(action.get("remove", {}).get("path", "")), None)
            if added := action.get("add"):
                live[unquote(added["path"])] = added.get("deletionVector")
        plain &= not any(live.values()) and {folder / name for name in live} <= {*_files(folder)}
    except (ValueError, KeyError, AttributeError, TypeError):
        plain = False
    if not plain:
        cause = "a trimmed log, absent parts, renamed columns or rows that are marked as deleted"
        raise InputError(f"{folder} is a Delta table with {cause}; export it as Parquet")
    return [folder / name for name in live]


def _expect_spare(source: Source, keys: list[str], names: list[str], options: ReadOptions) -> None:
    """A partition's key is not in its files, so another column would be read in its place."""
    pairs = header.pairs(names) or header.pairs([*names, *keys])
    ends = [([*names, *keys])[place] for pair in pairs[:1] for place in pair.ends]
    for key in keys if not options.columns else ():
        if key in ends or header.says(header.WEIGHT, key) or header.says(header.COST, key):
            cause = "which the edges need and the parts do not hold; write it again without that"
            raise source.error(f"it is partitioned by {shown(key)}, {cause}")


def _first_row(part: Source, options: ReadOptions) -> tuple[int, list[str]]:
    """The number from 0 of the first line that is no comment, and its words in lower case."""
    line, text = next(iter(part.content(fields.COMMENT_MARKS, options.skip_lines)), (0, ""))
    return line - 1, re.findall(r'[^\s",;|]+', text.casefold())


def _join(
    source: _Joined, options: ReadOptions, tops: dict[Path, tuple[int, list[str]]], nested: bool
) -> tuple[ReadOptions, list[str]]:
    """Copy text parts into the source, with one header. Returns how to read it, and its names."""
    first, *others = [row for _, row in tops.values() if row] or [[]]
    worded = header.says_nothing(first) or not any(map(fields.is_number, first))
    headed = worded and others and all(row == first for row in others)
    if not headed and (nested or len({_SERIAL.sub("", path.name) for path in tops}) > 1):
        raise _not_one_table(source.name, "its files have neither one header nor numbered names")
    lines = 0
    for path, (line, row) in tops.items():
        blanked = line + 1 if headed and row and row is not first else options.skip_lines
        with opened(path, options.encoding) as part:
            source.names.append(part.name)
            source.first_lines.append(lines + 1)
            source.notes += part.notes
            part.start_of(blanked)
            lines += source.file.write(b"\n" * blanked) + 1
            for block in iter(partial(part.file.read, _BLOCK), b""):
                source.file.write(block)
                lines += block.count(b"\n")
            source.file.write(b"\n")
    variant = "edges:header" if headed and not options.variant else options.format
    options = replace(options, skip_lines=0, format=variant)
    names = survey(source, options).table.names
    for path, (line, row) in tops.items():  # a part may lack the header, but not have another
        usual = any(pair.form == header.PLAIN and not pair.stem for pair in header.pairs(row))
        if row != first and (usual or (names and {*row} & {*first})):
            raise InputError(f"{path}, line {line + 1}: its header is not that of the first part")
    return options, names


def _not_one_table(folder: Path | str, cause: str) -> InputError:
    return InputError(
        f"{folder} is a folder, and not the CSV or Parquet parts of one table: {cause}; "
        "name a graph file"
    )
