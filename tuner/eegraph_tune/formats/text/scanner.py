"""The compiled reader of blocks that hold only plain numbers. It declines any other block."""

import threading

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from eegraph_tune.formats.tables.table import Columns
from eegraph_tune.formats.text.rows import Layout
from eegraph_tune.support.jit import cached_jit

_SOURCE, _TARGET, _WEIGHT, _TAG, _IGNORED = range(5)
"""The role of a column."""
_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _MINUS, _POINT, _ZERO = b'\t\n\r "-.0'
_HASH, _PERCENT, _SLASH, _PLUS, _SMALL_E = b"#%/+e"
_SLACK = 9  # a closing newline, and the bytes that `_digits` may look at after it

# Unsigned places spare Numba a check for negative indices at every byte.
_U = np.uint64
_NONE, _ONE, _EIGHT, _TEN = map(_U, (0, 1, 8, 10))
_ZEROS, _PAST_NINE, _TOP_BITS = (_U(0x0101010101010101 * byte) for byte in (_ZERO, 0x76, 0x80))
_POWERS = 10.0 ** np.arange(16)

_strtod = types.ExternalFunction("strtod", types.float64(types.uintp, types.uintp))
_local = threading.local()


def cells(block: bytes, layout: Layout, columns: Columns) -> list[np.ndarray] | None:
    """The ends and any weights. The arrays last until this thread's next block."""
    needed = max(columns.places) + 1
    too_narrow = needed > layout.width and not layout.open_ended
    if len(layout.delimiter) > 1 or columns.direction is not None or too_narrow:
        return None
    roles = np.full(max(needed, layout.width), _IGNORED, np.uint8)
    roles[0] = _TAG if layout.tag else _IGNORED
    roles[columns.places] = range(len(columns.places))
    if len(getattr(_local, "text", ())) < len(block) + _SLACK:
        room = len(block) * 9 // 8 + _SLACK  # fresh pages for each block would cost as much again
        _local.text, _local.values = np.empty(room, np.uint8), np.empty((3, room // 4 + 1), _U)
    text, values = _local.text[: len(block) + _SLACK], _local.values
    text[: len(block)], text[len(block) :] = np.frombuffer(block, np.uint8), _NEWLINE
    decimal = "\0" if columns.decimal == layout.delimiter else columns.decimal
    letters = map(ord, (layout.delimiter, layout.tag or "\0", decimal))
    count = _scan(
        text,
        roles,
        needed,
        layout.open_ended,
        *letters,
        values,
        values[2].view(float),
        np.zeros(1, np.uintp),
    )
    found = [values[0, :count], values[1, :count], values[2, :count].view(float)]
    return found[: len(columns.places)] if count else None


@intrinsic
def _word_at(context, text, at):  # type: ignore[no-untyped-def]
    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return types.uint64(text, at), generate


@intrinsic
def _trailing_zeros(context, word):  # type: ignore[no-untyped-def]
    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.uint64(word), generate


@njit(inline="always")
def _digits(text, start):  # type: ignore[no-untyped-def]
    """The end of the digits at `start`, and their value modulo 2^64.

    The first eight are read as one word, with no branch on how many there are: a loop would be
    mispredicted once for nearly every id.
    """
    word = _word_at(text, start) ^ _ZEROS
    count = _trailing_zeros(((word + _PAST_NINE) | word) & _TOP_BITS) >> _U(3)
    word = word << (_U(64) - _EIGHT * count) if count else _NONE
    word = (word * _TEN + (word >> _EIGHT)) & _U(0x00FF00FF00FF00FF)
    word = (word * _U(100) + (word >> _U(16))) & _U(0x0000FFFF0000FFFF)
    value = (word * _U(10_000) + (word >> _U(32))) & _U(0xFFFFFFFF)
    at = start + count
    if count == _EIGHT:
        while _U(text[at]) - _U(_ZERO) < _TEN:
            value = value * _TEN + _U(text[at]) - _U(_ZERO)
            at += _ONE
    return at, value


@njit(inline="always")
def _id(text, first):  # type: ignore[no-untyped-def]
    """Like `_digits`, and whether they spell a 64-bit number with no leading zero."""
    at, value = _digits(text, first)
    length, is_id = at - first, True
    if length - _ONE >= _U(19) or text[first] == _ZERO:
        is_huge = length == _U(20) and text[first] == _ZERO + 1 and value >= _U(10**19)
        is_id = is_huge or length == _ONE
    return at, value, is_id


@njit(inline="always")
def _real(text, first, decimal, stop):  # type: ignore[no-untyped-def]
    """The end of the number at `first` and its correctly rounded value, or NaN if there is none."""
    start = first + _U(text[first] == _MINUS)
    point, whole = _digits(text, start)
    after = point + _U(text[point] == decimal)
    at, fraction = _digits(text, after)
    if point > start and at - start < _U(16) and text[at] | 32 != _SMALL_E:  # one exact division
        value = (whole * _POWERS[at - after] + fraction) / _POWERS[at - after]
        return at, value if start == first else -value
    if text[at] | 32 == _SMALL_E:
        at = _digits(text, at + _ONE + _U(text[at + _ONE] in (_PLUS, _MINUS)))[0]
    value = _strtod(text.ctypes.data + first, stop.ctypes.data)
    return at, value if at > first and stop[0] == text.ctypes.data + at else np.nan


def _scan_rows(text, roles, needed, open_ended, delimiter, tag, decimal, ends, weights, stop):  # type: ignore[no-untyped-def]
    """How many rows were read, or 0 if any line is not plain."""
    at, size, count, spaced = _NONE, _U(len(text) - _SLACK), _NONE, delimiter == _SPACE
    bare = len(roles) == 2 and roles[0] == _SOURCE
    while at < size:
        if bare:  # the commonest line of all needs no look at the roles
            gap, ends[0, count], is_source = _id(text, at)
            end, ends[1, count], is_target = _id(text, gap + _ONE)
            if is_source & is_target & (text[gap] == delimiter) & (text[end] == _NEWLINE):
                at, count = end + _ONE, count + _ONE
                continue
        column = 0
        while True:
            while spaced and (text[at] == _SPACE or text[at] == _TAB):
                at += _ONE
            if (spaced or not column) and (text[at] == _NEWLINE or text[at] == _RETURN):
                break
            if column >= len(roles) and not open_ended:
                return _NONE
            role, first = roles[column] if column < len(roles) else _IGNORED, at
            if role <= _TARGET:
                at, ends[role, count], is_id = _id(text, first)
                if not is_id:
                    return _NONE
                if text[at] == _POINT and text[at + _ONE] == _ZERO:
                    at += _U(2)
            elif role == _WEIGHT:
                at, weights[count] = _real(text, first, decimal, stop)
                if not abs(weights[count]) < 2.0**53:
                    return _NONE
            elif role == _TAG:
                if text[at] != tag:
                    return _NONE
                at += _ONE
            else:
                while _SPACE <= text[at] < 128 and text[at] != delimiter:
                    if text[at] in (_QUOTE, _HASH, _PERCENT, _SLASH):
                        return _NONE
                    at += _ONE
            column += 1
            if text[at] != delimiter and not (spaced and text[at] == _TAB):
                break
            at += _ONE
        at += _U(text[at] == _RETURN)
        if text[at] != _NEWLINE or 0 < column < needed:
            return _NONE
        at += _ONE
        count += _U(column > 0)
    return count


# Nothing here allocates, and counting references to arrays would cost more than the parsing.
_scan = cached_jit(_scan_rows, _nrt=False)
