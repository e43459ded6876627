"""Compiled readers of one number in an array of bytes that ends in a newline."""

from functools import partial

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from eegraph_tune.support.jit import cached_jit

# Nothing here allocates, and counting references to arrays would cost more than the parsing.
compiled = partial(cached_jit, _nrt=False)

LONGEST_REAL = 63
SLACK = 8
"""Bytes that `digits` may look at past the last newline."""

# Unsigned places spare Numba a check for negative indices at every byte.
U = np.uint64
NONE, ONE, SIGN = U(0), U(1), U(2**63)

_PLUS, _MINUS, _POINT, _ZERO, _SMALL_E, _LARGE_E = b"+-.0eE"
_TEN, _EIGHT, _EXACT, _TENTH = U(10), U(8), U(2**53), U(2**64 // 10)
_ZEROS, _PAST_NINE, _TOP_BITS = (U(0x0101010101010101 * byte) for byte in (_ZERO, 0x76, 0x80))
_POWERS = np.array([float(10**power) for power in range(23)])

_strtod = types.ExternalFunction("strtod", types.float64(types.uintp, types.uintp))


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
def digits(text, start):  # type: ignore[no-untyped-def]
    """The end of the digits at `start`, and their value modulo 2^64.

    The first eight are read as one word, with no branch on how many there are: a loop would be
    mispredicted once for nearly every id.
    """
    word = _word_at(text, start) ^ _ZEROS
    count = _trailing_zeros(((word + _PAST_NINE) | word) & _TOP_BITS) >> U(3)
    word = word << (U(64) - _EIGHT * count) if count else NONE
    word = (word * _TEN + (word >> _EIGHT)) & U(0x00FF00FF00FF00FF)
    word = (word * U(100) + (word >> U(16))) & U(0x0000FFFF0000FFFF)
    value = (word * U(10_000) + (word >> U(32))) & U(0xFFFFFFFF)
    at = start + count
    if count == _EIGHT:
        while U(text[at]) - U(_ZERO) < _TEN:
            value = value * _TEN + U(text[at]) - U(_ZERO)
            at += ONE
    return at, value


@compiled
def fits(text, first, last, value, negative):  # type: ignore[no-untyped-def]
    """Whether these digits, which gave `value` modulo 2^64, are a 64-bit integer."""
    if negative:
        return last - first < U(20) and NONE < value <= SIGN
    if last - first != U(20):
        return last - first < U(20)
    leading = NONE
    for at in range(first, last - ONE):
        leading = leading * _TEN + U(text[at]) - U(_ZERO)
    return leading <= _TENTH and value >= leading * _TEN


@compiled
def real(text, start, decimal, spelling, stop):  # type: ignore[no-untyped-def]
    """The end of the number at `start` and its correctly rounded value, or NaN if there is none."""
    at = start
    if text[at] == _MINUS or text[at] == _PLUS:
        at += ONE
    mantissa, length, power, fraction = NONE, 0, 0, False
    while True:
        digit = U(text[at]) - U(_ZERO)
        if digit < _TEN:
            mantissa = mantissa * _TEN + digit
            length += 1
            power -= fraction
        elif text[at] == decimal and not fraction:
            fraction = True
        else:
            break
        at += ONE
    if text[at] == _SMALL_E or text[at] == _LARGE_E:
        at += ONE
        sign = -1 if text[at] == _MINUS else 1
        if text[at] == _MINUS or text[at] == _PLUS:
            at += ONE
        first, exponent = at, 0
        while _ZERO <= text[at] <= _ZERO + 9 and at - first < U(3):
            exponent = exponent * 10 + np.int64(text[at]) - _ZERO
            at += ONE
        power += sign * exponent
        length = length if at > first else 0
    size = np.int64(at - start)
    if not length or size > LONGEST_REAL:
        return at, np.nan
    if length < 20 and mantissa < _EXACT and abs(power) < len(_POWERS):
        # Both operands are exact, so the one operation rounds correctly.
        value = mantissa * _POWERS[power] if power >= 0 else mantissa / _POWERS[-power]
        return at, -value if text[start] == _MINUS else value
    for place in range(size):
        byte = text[start + U(place)]
        spelling[place] = _POINT if byte == decimal else byte
    spelling[size] = 0
    value = _strtod(spelling.ctypes.data, stop.ctypes.data)
    whole = stop[0] - spelling.ctypes.data == U(size)  # not so in a locale with decimal commas
    return at, value if whole else np.nan
