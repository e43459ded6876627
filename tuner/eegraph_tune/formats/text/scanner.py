"""The compiled fast path for large tables of edges.

It takes only lines whose meaning is beyond doubt, and lists the others for `rows`, so it reports
no errors of its own. Every block ends in a newline, at which each inner loop stops.
"""

import threading
from typing import NamedTuple

import numpy as np

from eegraph_tune.formats.text.digits import (
    LONGEST_REAL,
    NONE,
    ONE,
    SIGN,
    SLACK,
    U,
    compiled,
    digits,
    fits,
    real,
)
from eegraph_tune.formats.text.fields import MISSING
from eegraph_tune.formats.text.rows import Layout, NeedsNames

_SOURCE, _TARGET, _WEIGHT, _TAG, _IGNORED, _NAMED = range(6)
"""The role of a column. One of names is `_NAMED` plus `_SOURCE` or `_TARGET`."""
_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _MINUS, _ZERO = b'\t\n\r "-0'
_HASH, _PERCENT, _SLASH, _POINT = b"#%/."
_NEGATIVE, _HUGE, _RESPELT = 1, 2, 4
_LONGEST_MISSING = U(max(map(len, MISSING)))

_local = threading.local()


class Scanned(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    left: np.ndarray
    """Where each line starts that the scanner did not take."""
    respelt: bool


def scan(block: bytes, layout: Layout) -> Scanned:
    """The plain edges in a block of whole lines. The arrays last until this thread's next scan.

    Names are given as the spans that a `NameTable` takes.
    """
    roles = np.full(max(layout.needed, layout.width or 0), _IGNORED, np.uint8)
    if layout.tag:
        roles[0] = _TAG
    if layout.weight is not None:
        roles[layout.weight] = _WEIGHT
    roles[[layout.source, layout.target]] = np.array([_SOURCE, _TARGET]) + _NAMED * layout.named
    # A line that has this as its source may be the header again.
    heading = "".join(layout.header[layout.source :][:1]).encode("utf-8", "surrogateescape")
    text, ends, weights, left = _buffers(len(block))
    text[: len(block)] = np.frombuffer(block, np.uint8)
    text[len(block) :] = _NEWLINE
    letters = map(ord, (layout.delimiter or "\0", layout.tag or "\0", layout.decimal or "."))
    limits = (0, 2**64 - 1) if layout.last_id is None else (1, layout.last_id)
    count, others, seen = _scan(
        text,
        *(
            roles,
            np.frombuffer(heading, np.uint8),
            np.array([int.from_bytes(word.encode()) for word in layout.missing], np.uint64),
            *letters,
            layout.width is None,
            *map(U, limits),
            ends,
            weights,
            left,
        ),
        *(np.zeros(LONGEST_REAL + 1, np.uint8), np.zeros(1, np.uintp)),
    )
    if seen & _NEGATIVE and seen & _HUGE:
        raise NeedsNames
    sources, targets = ends.view(np.uint64 if seen & _HUGE else np.int64)[:, :count]
    kept = None if layout.weight is None else weights[:count]
    return Scanned(sources, targets, kept, left[:others], bool(seen & _RESPELT))


def _buffers(size: int) -> list[np.ndarray]:
    """This thread's arrays. Fresh pages for every block would cost as much as scanning it."""
    if getattr(_local, "size", -1) < size:
        room = _local.size = size + size // 8
        _local.arrays = (
            np.empty(room + 1 + SLACK, np.uint8),
            np.empty((2, room // 4 + 2), np.uint64),
            np.empty(room // 4 + 2),
            np.empty(room // 2 + 1, np.uint32),
        )
    text, *results = _local.arrays
    return [text[: size + 1 + SLACK], *results]


@compiled
def _scan(  # type: ignore[no-untyped-def]
    text, roles, heading, missing, delimiter, tag, decimal, open_ended, low, high,
    ends, weights, left, spelling, stop,
):  # fmt: skip
    blank = _SPACE if delimiter == _TAB else _TAB
    for role in roles:  # a tab before a quoted name would make the quotes part of it
        blank = _SPACE if delimiter and role >= _NAMED else blank
    bare = len(roles) == 2 and roles[0] == _SOURCE
    at, size, count, others, seen = NONE, U(len(text) - SLACK), NONE, 0, 0
    while at < size:
        if bare:
            at, count = _bare_pairs(text, at, delimiter, low, high, ends, count)
            if at == size:
                break
        start, plain, signs = at, True, 0
        if text[at] == _NEWLINE:
            at += ONE
            continue
        while text[at] == _SPACE or text[at] == blank:
            at += ONE
        for column in range(len(roles)):
            role = roles[column]
            quoted = text[at] == _QUOTE
            if quoted:
                at += ONE
            first = at
            if role <= _TARGET:
                negative = text[at] == _MINUS
                if negative:
                    at += ONE
                    first = at
                at, value = digits(text, first)
                length = at - first
                if length > U(18) or negative:
                    plain = fits(text, first, at, value, negative) and low == NONE
                    signs |= _NEGATIVE if negative else _HUGE if value >= SIGN else 0
                    value = NONE - value if negative else value
                if length == NONE or (length > ONE and text[first] == _ZERO):
                    plain = False
                if value < low or value > high:
                    plain = False
                if text[at] == _POINT and text[at + ONE] == _ZERO:
                    at += U(2)
                    signs |= _RESPELT
                ends[role, count] = value
            elif role == _WEIGHT:
                point = -1 if decimal == delimiter and not quoted else decimal
                at, weight = real(text, at, point, spelling, stop)
                weights[count] = weight
                plain = abs(weight) < 2.0**53  # false for NaN too
            elif role == _TAG:
                plain = text[at] == tag
                at += U(plain)
            else:
                at = _past_text(text, at, delimiter, quoted)
                mark = text[first]
                plain = mark != _HASH and mark != _PERCENT
                plain = plain and not (mark == _SLASH and text[first + ONE] == _SLASH)
                plain = plain and (delimiter != 0 or at > first)
                if role >= _NAMED:
                    plain = plain and _is_bare_name(text[first:at], heading)
                    if at - first <= _LONGEST_MISSING and not quoted:
                        plain = plain and not _is_among(text[first:at], missing)
                    ends[role - _NAMED, count] = first << U(32) | (at - first)
            if quoted:
                plain = plain and text[at] == _QUOTE
                at += U(plain)
            first = at
            while text[at] == _SPACE or text[at] == blank:
                at += ONE
            parted = at > first
            if delimiter:
                parted = text[at] == delimiter
                at += U(parted)
                while text[at] == _SPACE or text[at] == blank:
                    at += ONE
            if not plain or not parted:
                plain = plain and column == len(roles) - 1
                break
        if text[at] == _RETURN:
            at += ONE
        if text[at] != _NEWLINE:
            plain = plain and open_ended and parted
            while text[at] != _NEWLINE:
                plain = plain and text[at] != _QUOTE and text[at] != 0
                at += ONE
        at += ONE
        if plain:
            count += ONE
            seen |= signs
        else:
            left[others] = start
            others += 1
    return count, others, seen


@compiled
def _bare_pairs(text, start, delimiter, low, high, ends, count):  # type: ignore[no-untyped-def]
    """Take the commonest lines, two short ids around one separator, for as long as they last."""
    one, other = (delimiter, delimiter) if delimiter else (_SPACE, _TAB)
    line = start
    while True:  # the slack after the last line is not an id
        middle, source = digits(text, line)
        if not (_is_short(text, line, middle) and (text[middle] == one or text[middle] == other)):
            break
        end, target = digits(text, middle + ONE)
        if not _is_short(text, middle + ONE, end):
            break
        end += U(text[end] == _RETURN)
        if text[end] != _NEWLINE or min(source, target) < low or max(source, target) > high:
            break
        ends[0, count], ends[1, count] = source, target
        line, count = end + ONE, count + ONE
    return line, count


@compiled
def _past_text(text, at, delimiter, quoted):  # type: ignore[no-untyped-def]
    """The end of a field of text, or the first byte in it that needs a closer look."""
    while text[at] >= _SPACE and text[at] != _QUOTE:
        if not quoted and text[at] == (delimiter or _SPACE):
            break
        if text[at] >= 128 and _may_be_space(text[at], text[at + ONE]):
            break
        at += ONE
    return at


@compiled
def _may_be_space(lead, second):  # type: ignore[no-untyped-def]
    """Whether these two bytes of UTF-8 start one of Unicode's spaces, or a byte-order mark."""
    return (lead << 8 | second) in (0xC285, 0xC2A0, 0xE19A, 0xE280, 0xE281, 0xE380, 0xEFBB)


@compiled
def _is_bare_name(name, heading):  # type: ignore[no-untyped-def]
    """Not empty, not padded, and not the heading."""
    if not len(name) or name[0] == _SPACE or name[-1] == _SPACE:
        return False
    same = len(name) == len(heading)
    for at in range(len(name) if same else 0):
        same = same and name[at] == heading[at]
    return not same


@compiled
def _is_among(name, words):  # type: ignore[no-untyped-def]
    """Whether a short name is one of these words, each given as the number that its bytes spell."""
    number, found = NONE, False
    for byte in name:
        number = number << U(8) | U(byte)
    for word in words:
        found = found or word == number
    return found


@compiled
def _is_short(text, first, last):  # type: ignore[no-untyped-def]
    """Whether these are 1 to 18 digits, with no leading zero."""
    return last - first - ONE < U(18) and (text[first] != _ZERO or last - first == ONE)
