"""Spells whole arrays of numbers, many times faster than Python can one at a time.

Each number becomes one row of ASCII bytes, in which a zero byte is no character. Integers are
exact. Reals get 15 significant digits, the most that every decimal keeps through a float64.
"""

import numpy as np

from eegraph_tune.algorithms.base import infinity

_DIGITS = 15
_LARGEST = 1.79769313486231e308
"""Anything larger would round up to a numeral that reads back as infinity."""
_PLAIN_EXPONENTS = range(-4, _DIGITS)
"""Outside these powers of ten a real is written with an exponent."""


def cells(numbers: np.ndarray, end: int, has_infinity: bool = False) -> np.ndarray:
    """The rows, each closed by the byte `end`. An unsigned type's largest value may mean `inf`."""
    sign, words = _mark(numbers < 0, "-"), {}
    if numbers.dtype.kind == "f":
        words = {"inf": np.isinf(numbers), "nan": np.isnan(numbers)}
    elif has_infinity and numbers.dtype.kind == "u":
        words = {"inf": numbers == infinity(numbers.dtype)}
    words = {word: where for word, where in words.items() if where.any()}
    for where in words.values():
        numbers = np.where(where, 0, numbers)
    if numbers.dtype.kind == "f":
        columns = _real_or_whole(np.minimum(np.abs(numbers, dtype=np.float64), _LARGEST))
    else:
        columns = _integer(np.abs(numbers).astype(np.uint64))  # right for the least int64 too
    for word, where in words.items():
        columns = [column * ~where for column in columns]
        columns += [_mark(where, letter) for letter in word]
    columns = [sign, *columns, np.full(len(numbers), end, np.uint8)]
    return np.stack([column for column in columns if column.any()], axis=1)


def _mark(where: np.ndarray, character: str) -> np.ndarray:
    return where * np.uint8(ord(character))


def _digits(numbers: np.ndarray, count: int) -> list[np.ndarray]:
    """The last `count` decimal digits as characters, most significant first."""
    digits = []
    for _ in range(count):
        rest = numbers // 10
        digits.append((numbers - rest * 10).astype(np.uint8) + np.uint8(ord("0")))
        numbers = rest
    return digits[::-1]


def _integer(numbers: np.ndarray) -> list[np.ndarray]:
    *upper, units = _digits(numbers, len(str(numbers.max())))
    return [digit * (numbers >= 10 ** (len(upper) - at)) for at, digit in enumerate(upper)] + [
        units
    ]


def _real_or_whole(numbers: np.ndarray) -> list[np.ndarray]:
    """A float64 holds integers of one more digit than a real is given, and these stay exact."""
    whole = (numbers >= 10**_DIGITS) & (numbers <= 2**53) & (numbers == np.rint(numbers))
    if not whole.any():
        return _real(numbers)
    digits = _integer(np.where(whole, numbers, 0).astype(np.uint64))
    return [column * ~whole for column in _real(numbers)] + [column * whole for column in digits]


def _real(numbers: np.ndarray) -> list[np.ndarray]:
    significand, exponent = _decimal(numbers)
    plain = (exponent >= _PLAIN_EXPONENTS.start) & (exponent < _PLAIN_EXPONENTS.stop)
    point = np.where(plain, exponent, 0)  # the index of the digit that the point follows
    columns = [_mark(point < 0, "0"), _mark(point < 0, ".")]
    columns += [_mark(point < place, "0") for place in range(-1, _PLAIN_EXPONENTS.start, -1)]

    digits = _digits(significand, _DIGITS)
    last = np.zeros(len(numbers), np.int16)  # the index of the last digit that is not 0
    for at, digit in enumerate(digits):
        np.putmask(last, digit != ord("0"), at)
    shown = np.maximum(last, point)
    for at, digit in enumerate(digits):
        columns += [digit * (at <= shown), _mark((point == at) & (at < last), ".")]

    columns += [_mark(~plain, "e"), _mark(~plain & (exponent < 0), "-")]
    return columns + [digit * ~plain for digit in _integer(np.abs(exponent))]


def _decimal(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each number's significant digits as an integer, and the power of ten of the first."""

    def scaled(exponent: np.ndarray) -> np.ndarray:
        shift = _DIGITS - 1 - exponent.astype(np.float64)
        most = np.clip(shift, -300, 300)  # in two steps, since 10 ** 320 is no float
        size = 10 ** np.abs(most)
        with np.errstate(over="ignore", under="ignore"):
            moved = np.where(most < 0, numbers / size, numbers * size)
        return np.rint(moved * 10 ** (shift - most)).astype(np.uint64)

    exponent = np.floor(np.log10(np.where(numbers > 0, numbers, 1))).astype(np.int16)
    # Just under a power of ten the logarithm may round up, or the digits may.
    exponent -= (numbers > 0) & (scaled(exponent) <= 10 ** (_DIGITS - 1))
    exponent += scaled(exponent) >= 10**_DIGITS
    return scaled(exponent), exponent
