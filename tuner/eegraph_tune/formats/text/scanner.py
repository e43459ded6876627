"""The compiled fast path for large tables of edges.

It takes only lines whose meaning is beyond doubt, and lists the others for `rows`, so it reports
no errors of its own. Every block ends in a newline, at which each inner loop stops.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, types

from eegraph_tune.formats.text.rows import Layout, NeedsNames

_SOURCE, _TARGET, _WEIGHT, _TAG, _IGNORED = range(5)
_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _PLUS, _MINUS, _POINT, _SLASH, _ZERO = b'\t\n\r "+-./0'
_HASH, _PERCENT, _SMALL_E, _LARGE_E = b"#%eE"
_NEGATIVE, _HUGE = 1, 2
_POWERS = np.array([float(10**power) for power in range(23)])
_LONGEST_REAL = 63

# Unsigned places spare Numba a check for negative indices at every byte.
_U = np.uint64
_NONE, _ONE, _TEN = _U(0), _U(1), _U(10)
_EXACT, _TENTH, _SIGN = _U(2**53), _U(2**64 // 10), _U(2**63)

_strtod = types.ExternalFunction("strtod", types.float64(types.uintp, types.uintp))


class Scanned(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    left: np.ndarray
    """Where each line starts that the scanner did not take."""


def scan(block: bytes, layout: Layout) -> Scanned:
    """The plain edges in a block of whole lines."""
    roles = np.full(max(layout.needed, layout.width or 0), _IGNORED, np.uint8)
    if layout.tag:
        roles[0] = _TAG
    if layout.weight is not None:
        roles[layout.weight] = _WEIGHT
    roles[[layout.source, layout.target]] = _SOURCE, _TARGET
    most = len(block) // 4 + 1
    ends, weights = np.empty((2, most), np.uint64), np.empty(most)
    left = np.empty(len(block) // 2 + 1, np.uint32)
    letters = map(ord, (layout.delimiter or "\0", layout.tag or "\0", layout.decimal or "."))
    limits = (0, 2**64 - 1) if layout.last_id is None else (1, layout.last_id)
    count, others, seen = _scan(
        np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8),
        *(roles, *letters, layout.width is None, *map(_U, limits), ends, weights, left),
    )
    if seen == _NEGATIVE | _HUGE:
        raise NeedsNames
    sources, targets = ends.view(np.uint64 if seen == _HUGE else np.int64)[:, :count]
    kept = None if layout.weight is None else weights[:count]
    return Scanned(sources, targets, kept, left[:others])


@njit(cache=True, nogil=True)
def _scan(  # type: ignore[no-untyped-def]
    text, roles, delimiter, tag, decimal, open_ended, low, high, ends, weights, left
):
    spelling = np.zeros(_LONGEST_REAL + 1, np.uint8)
    stop = np.zeros(1, np.uintp)
    blank = _SPACE if delimiter == _TAB else _TAB
    at, size, count, others, seen = _NONE, _U(len(text)), _NONE, 0, 0
    while at < size:
        start, plain, signs = at, True, 0
        if text[at] == _NEWLINE:
            at += _ONE
            continue
        while text[at] == _SPACE or text[at] == blank:
            at += _ONE
        for column in range(len(roles)):
            role = roles[column]
            quoted = text[at] == _QUOTE
            if quoted:
                at += _ONE
            first = at
            if role <= _TARGET:
                negative = text[at] == _MINUS
                if negative:
                    at += _ONE
                    first = at
                value = _NONE
                while _U(text[at]) - _U(_ZERO) < _TEN:
                    value = value * _TEN + _U(text[at]) - _U(_ZERO)
                    at += _ONE
                digits = at - first
                if digits > _U(18) or negative:
                    plain = _fits(text, first, at, value, negative) and low == _NONE
                    signs |= _NEGATIVE if negative else _HUGE if value >= _SIGN else 0
                    value = _NONE - value if negative else value
                if digits == _NONE or (digits > _ONE and text[first] == _ZERO):
                    plain = False
                if value < low or value > high:
                    plain = False
                ends[role, count] = value
            elif role == _WEIGHT:
                point = -1 if decimal == delimiter and not quoted else decimal
                at, weight = _real(text, at, point, spelling, stop)
                weights[count] = weight
                plain = abs(weight) < 2.0**53  # false for NaN too
            elif role == _TAG:
                plain = text[at] == tag
                at += _U(plain)
            else:
                at = _past_text(text, at, delimiter, quoted)
                mark = text[first]
                plain = mark != _HASH and mark != _PERCENT and mark != _SLASH and mark < 128
                plain = plain and (delimiter != 0 or at > first)
            if quoted:
                plain = plain and text[at] == _QUOTE
                at += _U(plain)
            first = at
            while text[at] == _SPACE or text[at] == blank:
                at += _ONE
            parted = at > first
            if delimiter:
                parted = text[at] == delimiter
                at += _U(parted)
                while text[at] == _SPACE or text[at] == blank:
                    at += _ONE
            if not plain or not parted:
                plain = plain and column == len(roles) - 1
                break
        if text[at] == _RETURN:
            at += _ONE
        if text[at] != _NEWLINE:
            plain = plain and open_ended and parted
            while text[at] != _NEWLINE:
                plain = plain and text[at] != _QUOTE and text[at] != 0
                at += _ONE
        at += _ONE
        if plain:
            count += _ONE
            seen |= signs
        else:
            left[others] = start
            others += 1
    return count, others, seen


@njit(cache=True, nogil=True)
def _fits(text, first, last, value, negative):  # type: ignore[no-untyped-def]
    """Whether these digits, which gave `value` modulo 2^64, are a 64-bit integer."""
    if negative:
        return last - first < _U(20) and _NONE < value <= _SIGN
    if last - first != _U(20):
        return last - first < _U(20)
    leading = _NONE
    for at in range(first, last - _ONE):
        leading = leading * _TEN + _U(text[at]) - _U(_ZERO)
    return leading <= _TENTH and value >= leading * _TEN


@njit(cache=True, nogil=True)
def _past_text(text, at, delimiter, quoted):  # type: ignore[no-untyped-def]
    """The end of an ignored field, or the first byte in it that needs a closer look."""
    while text[at] >= _SPACE and text[at] != _QUOTE:
        if not quoted and text[at] == (delimiter or _SPACE):
            break
        if not quoted and not delimiter and text[at] >= 128:  # it may be a kind of space
            break
        at += _ONE
    return at


@njit(cache=True, nogil=True)
def _real(text, start, decimal, spelling, stop):  # type: ignore[no-untyped-def]
    """The end of the number at `start` and its correctly rounded value, or NaN if there is none."""
    at = start
    if text[at] == _MINUS or text[at] == _PLUS:
        at += _ONE
    mantissa, digits, power, fraction = _NONE, 0, 0, False
    while True:
        digit = _U(text[at]) - _U(_ZERO)
        if digit < _TEN:
            mantissa = mantissa * _TEN + digit
            digits += 1
            power -= fraction
        elif text[at] == decimal and not fraction:
            fraction = True
        else:
            break
        at += _ONE
    if text[at] == _SMALL_E or text[at] == _LARGE_E:
        at += _ONE
        sign = -1 if text[at] == _MINUS else 1
        if text[at] == _MINUS or text[at] == _PLUS:
            at += _ONE
        first, exponent = at, 0
        while _ZERO <= text[at] <= _ZERO + 9 and at - first < _U(3):
            exponent = exponent * 10 + np.int64(text[at]) - _ZERO
            at += _ONE
        power += sign * exponent
        digits = digits if at > first else 0
    length = np.int64(at - start)
    if not digits or length > _LONGEST_REAL:
        return at, np.nan
    if digits < 20 and mantissa < _EXACT and abs(power) < len(_POWERS):
        # Both operands are exact, so the one operation rounds correctly.
        value = mantissa * _POWERS[power] if power >= 0 else mantissa / _POWERS[-power]
        return at, -value if text[start] == _MINUS else value
    for place in range(length):
        byte = text[start + _U(place)]
        spelling[place] = _POINT if byte == decimal else byte
    spelling[length] = 0
    value = _strtod(spelling.ctypes.data, stop.ctypes.data)
    whole = stop[0] - spelling.ctypes.data == _U(length)  # not so in a locale with decimal commas
    return at, value if whole else np.nan
