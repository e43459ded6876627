// A real number as the sum of two floats: about 46 bits, in the range of a float (Dekker, 1971).
//
// It stands in for double on cards that run double at 1/32 or 1/64 of float's rate. Converting
// between float and double is as slow there, so that is done on the bits.
#pragma once
#include "core/warp.cuh"

constexpr u32 FLOAT_BIAS = 127, DOUBLE_BIAS = 1023;
constexpr u32 FLOAT_DIGITS = 23, DOUBLE_DIGITS = 52, MORE_DIGITS = DOUBLE_DIGITS - FLOAT_DIGITS;

DEVICE int exponent_of(double x) {
  return int(__double_as_longlong(x) >> DOUBLE_DIGITS & 0x7ff) - int(DOUBLE_BIAS);
}

// x times 2^power. Both x and the result must be normal.
DEVICE double shifted(double x, int power) {
  return __longlong_as_double(__double_as_longlong(x) + power * (1ll << DOUBLE_DIGITS));
}

struct FloatPair {
  float high, low;

  FloatPair() = default;
  DEVICE FloatPair(float high, float low = 0) : high(high), low(low) {}
  DEVICE FloatPair(int small) : FloatPair(float(small)) {}
  DEVICE FloatPair(u32 x) : FloatPair(ordered_sum(x & ~0xffffu, x & 0xffffu)) {}
  DEVICE FloatPair(u64 x) : FloatPair(FloatPair(u32(x >> 32)) * 0x1p32f + u32(x)) {}

  // What is too small for a float becomes 0. It must not be too large.
  DEVICE FloatPair(double x) {
    const u64 bits = __double_as_longlong(x);
    const u32 exponent = larger(exponent_of(x) + int(FLOAT_BIAS), 0);
    const u32 unit = u32(bits >> 63) << 31 | exponent << FLOAT_DIGITS;
    high = exponent ? __uint_as_float(unit | last_bits(bits >> MORE_DIGITS, FLOAT_DIGITS)) : 0;
    low = last_bits(bits, MORE_DIGITS) * 0x1p-52f * __uint_as_float(unit);
  }

  DEVICE explicit operator float() const { return high + low; }

  DEVICE explicit operator double() const {
    const u32 bits = __float_as_uint(high), exponent = last_bits(bits >> FLOAT_DIGITS, 8);
    if (!exponent) return 0;
    const u32 inverse_unit = (bits >> 31 << 31) | (2 * FLOAT_BIAS - exponent) << FLOAT_DIGITS;
    const int rest = int(low * __uint_as_float(inverse_unit) * 0x1p52f);
    const long long digits = (u64(last_bits(bits, FLOAT_DIGITS)) << MORE_DIGITS) + rest;
    const u64 unit = u64((bits >> 31 << 11) + exponent + DOUBLE_BIAS - FLOAT_BIAS) << DOUBLE_DIGITS;
    // Negative digits borrow from the exponent, and under the unit each is worth half as much.
    return __longlong_as_double(unit + (digits < 0 ? 2 * digits : digits));
  }

  friend DEVICE FloatPair operator+(FloatPair x, FloatPair y) {
    const float sum = x.high + y.high, from_y = sum - x.high;
    const float lost = (x.high - (sum - from_y)) + (y.high - from_y);
    return ordered_sum(sum, lost + (x.low + y.low));
  }

  friend DEVICE FloatPair operator*(FloatPair x, FloatPair y) {
    const float product = __fmul_rn(x.high, y.high);  // which the compiler never fuses with a sum
    const float lost = fmaf(x.high, y.high, -product);
    return ordered_sum(product, fmaf(x.high, y.low, fmaf(x.low, y.high, lost)));
  }

  friend DEVICE FloatPair operator/(FloatPair x, FloatPair y) {
    const float quotient = x.high / y.high;
    return ordered_sum(quotient, (x - y * quotient).high / y.high);
  }

  friend DEVICE FloatPair operator-(FloatPair x) { return {-x.high, -x.low}; }
  friend DEVICE FloatPair operator-(FloatPair x, FloatPair y) { return x + -y; }
  friend DEVICE FloatPair fabs(FloatPair x) { return x.high < 0 ? -x : x; }
  friend DEVICE bool operator>(FloatPair x, FloatPair y) { return (x - y).high > 0; }
  friend DEVICE bool operator==(FloatPair x, FloatPair y) { return (x - y).high == 0; }
  DEVICE void operator+=(FloatPair x) { *this = *this + x; }

  friend DEVICE FloatPair __shfl_up_sync(u32 lanes, FloatPair x, u32 gap) {
    return {__shfl_up_sync(lanes, x.high, gap), __shfl_up_sync(lanes, x.low, gap)};
  }

  friend DEVICE FloatPair __shfl_xor_sync(u32 lanes, FloatPair x, u32 gap) {
    return {__shfl_xor_sync(lanes, x.high, gap), __shfl_xor_sync(lanes, x.low, gap)};
  }

 private:
  static DEVICE u32 last_bits(u64 bits, u32 count) { return u32(bits) & ((1u << count) - 1); }

  // Exact, if `large` is 0 or its last digit is worth no less than that of `small`.
  static DEVICE FloatPair ordered_sum(float large, float small) {
    const float sum = large + small;
    return {sum, small - (sum - large)};
  }
};
