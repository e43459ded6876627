// The two orders in which values improve. A rule derives from one, and adds:
//   initial(v, source)     a vertex's value before the first round
//   offer(value, weight)   what a vertex with this value offers along an arc of this weight
// No value is negative, so the bits of a double order as an unsigned integer's do.
#pragma once
#include "core/warp.cuh"

template <class T> struct Encoding {
  using Bits = T;
  static DEVICE T infinity() { return ~T(0); }
  static DEVICE T bits(T value) { return value; }
  static DEVICE T value(T bits) { return bits; }
};

template <> struct Encoding<double> {
  using Bits = u64;
  static DEVICE double infinity() { return value(0x7ffull << 52); }
  static DEVICE u64 bits(double value) { return __double_as_longlong(value); }
  static DEVICE double value(u64 bits) { return __longlong_as_double(bits); }
};

template <class T, bool smaller_wins> struct Order {
  using Value = T;
  using Code = Encoding<T>;
  static constexpr bool weighted = true;
  static constexpr bool sourced = true;     // only the source starts active
  static constexpr bool both_ways = false;  // arcs also carry values backwards

  static DEVICE T worst() { return smaller_wins ? Code::infinity() : T(0); }
  static DEVICE bool better(T x, T y) { return smaller_wins ? x < y : x > y; }

  // Stores `value` if it beats what is there, and returns what was there.
  static DEVICE T improve(T* place, T value) {
    auto* bits = reinterpret_cast<typename Code::Bits*>(place);
    auto own = Code::bits(value);
    return Code::value(smaller_wins ? atomicMin(bits, own) : atomicMax(bits, own));
  }

  // A position for bucketing: better values lie lower.
  static DEVICE double key(T value) { return smaller_wins ? double(value) : -double(value); }

  // An integer that is larger for better values, and its inverse.
  static DEVICE u64 merit(T value) { return Code::bits(value) ^ (smaller_wins ? ~0ull : 0); }
  static DEVICE T with_merit(u64 merit) { return Code::value(merit ^ (smaller_wins ? ~0ull : 0)); }
};

template <class T> using Smallest = Order<T, true>;
template <class T> using Largest = Order<T, false>;
