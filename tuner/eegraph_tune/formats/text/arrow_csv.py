"""Has PyArrow read a block of regular rows. Any other block is left to `Layout.rows`."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from eegraph_tune.formats import arrow
from eegraph_tune.formats.tables.table import Columns
from eegraph_tune.formats.text.blocks import has_odd_quotes
from eegraph_tune.formats.text.fields import PADDING
from eegraph_tune.formats.text.rows import MAX_LINE, RULE, Layout

_SPACE, _NEWLINE = b" \n"


def cells(block: bytes, layout: Layout, columns: Columns) -> list[Any] | None:
    """The chosen columns: numbers in NumPy's arrays, names in Arrow's."""
    delimiter = layout.delimiter.encode()
    if delimiter == b" " and not (b'"' in block and b"\t" in block):
        block = block.replace(b"\t", b" ")
        block = _single_spaced(block.replace(b"\r\n", b"\n") if b"\r" in block else block)
    elif delimiter == b"::" and not any(byte in block for byte in b'"\x1f'):
        block, delimiter = block.replace(delimiter, b"\x1f"), b"\x1f"
    elif delimiter in (b" ", b"::"):
        return None
    if _is_unusual(block, delimiter, layout):
        return None
    try:
        table = _parsed(block + b"\n", delimiter, max(layout.width, max(columns.places) + 1))
    except pa.ArrowException:
        return None
    if table.num_columns <= max(columns.places) or table[0].num_chunks != 1 or not len(table):
        return None
    if table.num_columns > layout.width and not layout.open_ended:
        return None
    if str(table.columns[-1][-1]).endswith("\n"):  # a quote is never closed
        return None
    if layout.tag and table[0].unique().to_pylist() != [layout.tag]:
        return None
    found = [table[place].chunk(0) for place in columns.places]
    pads = (pad for pad in map(str.encode, PADDING) if pad != delimiter or b'"' in block)
    if any(pad[:1] in block for pad in pads):
        found = [pc.utf8_trim(column, PADDING) for column in found]
    if delimiter == b" " and not pc.min(pc.binary_length(found[-1])).as_py():
        return None
    if columns.named:
        odd = arrow.of_texts(["", *columns.missing, *layout.header])
        if any(pc.any(pc.is_in(column, odd)).as_py() for column in found[:2]):
            return None
    else:
        found[:2] = map(_integers, found[:2])
    if columns.weight is not None:
        found[2] = _weights(found[2], columns.decimal)
    if columns.direction is not None:
        found[-1] = np.array(found[-1].to_pylist(), object)
    return None if any(column is None for column in found) else found


def _is_unusual(block: bytes, delimiter: bytes, layout: Layout) -> bool:
    """Whether a block may hold comments, rules, or quotes or line ends that PyArrow misreads."""
    if b"---" in block and RULE.search(block.decode("latin-1").replace("\x1f", ":")):
        return True
    before = [b"\n", b" ", b"\t"]
    for mark in (mark.encode() for mark in layout.comments):
        if mark[:1] in block and any(each + mark in b"\n" + block for each in before):
            return True
    if b'"' in block and (has_odd_quotes(block) or (delimiter == b" " and b"  " in block)):
        return True
    if (
        delimiter != b" "
        and b" " in block
        and b' "' in block
        and re.search(rb'(?m)(?:^|\%b) +"' % delimiter, block)
    ):
        return True
    if b"\r" in block and block.count(b"\r") != block.count(b"\r\n"):
        return True
    return b"\0" in block or block.find(b"\n", 0, MAX_LINE) < 0


def _single_spaced(block: bytes) -> bytes:
    """The lines with one space between their fields, and none around them."""
    text = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    gaps = (text == _SPACE) | (text == _NEWLINE)
    if b'"' in block or (not (gaps[1:-2] & gaps[2:-1]).any() and not gaps[1]):
        return block
    text = text[1:][~((text[1:] == _SPACE) & gaps[:-1])]
    return text[:-1][~((text[:-1] == _SPACE) & (text[1:] == _NEWLINE))].tobytes()


def _parsed(block: bytes, delimiter: bytes, width: int) -> Any:
    """Every cell as text, since PyArrow's own guesses would merge ids such as 7 and 007."""
    return csv.read_csv(
        pa.BufferReader(block),
        csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, autogenerate_column_names=True
        ),
        csv.ParseOptions(delimiter=delimiter.decode(), newlines_in_values=True),
        csv.ConvertOptions(column_types={f"f{n}": pa.large_string() for n in range(width)}),
    )


def _integers(column: Any) -> np.ndarray | None:
    """The ids, if each is an integer as Python would write it, perhaps followed by `.0`."""
    if column[0].as_py().endswith(".0"):
        column = pc.replace_substring_regex(column, r"\.0$", "")
    for kind in (pa.int64(), pa.uint64()):
        with suppress(pa.ArrowInvalid):
            ids = column.cast(kind)
            return np.from_dlpack(ids) if ids.cast(column.type).equals(column) else None
    return None


def _weights(column: Any, decimal: str) -> np.ndarray:
    """Reals if they are plainly spelt and exact, or else the text."""
    if decimal == "." or not pc.any(pc.match_substring(column, ".")).as_py():
        with suppress(pa.ArrowInvalid):
            pointed = column if decimal == "." else pc.replace_substring(column, ",", ".")
            weights = np.from_dlpack(pointed.cast(pa.float64()))
            if np.abs(weights).max() < 2**53:
                return weights
    return np.array(column.to_pylist(), object)
