// Warp-wide building blocks. Every lane of the warp must call the collective ones together.
#pragma once
#include "core/abi.cuh"
#include "core/hardware.cuh"

#define DEVICE __device__ __forceinline__

constexpr u32 ALL_LANES = 0xffffffffu;

DEVICE u32 lane() { return threadIdx.x & 31; }
DEVICE u32 lanes_below() { return (1u << lane()) - 1; }
DEVICE u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
DEVICE u32 thread_count() { return gridDim.x * blockDim.x; }
DEVICE u32 warp_index() { return thread_index() >> 5; }
DEVICE u32 warp_count() { return thread_count() >> 5; }

// Numbers the warps so that neighbours lie in different blocks.
DEVICE u32 turn_across_blocks() { return (threadIdx.x >> 5) * gridDim.x + blockIdx.x; }

DEVICE u32 lanes_with(bool vote) { return __ballot_sync(ALL_LANES, vote); }
DEVICE bool any_lane(bool vote) { return lanes_with(vote) != 0; }

template <class T> DEVICE T from_lane(T value, u32 other) {
  return __shfl_sync(ALL_LANES, value, other);
}

template <class T> DEVICE T smaller(T x, T y) { return y < x ? y : x; }
template <class T> DEVICE T larger(T x, T y) { return y > x ? y : x; }
template <class T> DEVICE T divide_up(T x, T y) { return (x + y - 1) / y; }

// Folds each aligned group of `lanes` lanes; every lane gets its group's result.
template <class T, class Combine> DEVICE T fold_lanes(T value, u32 lanes, Combine combine) {
  for (u32 gap = lanes >> 1; gap; gap >>= 1)
    value = combine(value, __shfl_xor_sync(ALL_LANES, value, gap));
  return value;
}

template <class T> DEVICE T warp_sum(T value) {
  return fold_lanes(value, 32, [](T x, T y) { return x + y; });
}

// The sum over lanes `first` to this one.
template <class T> DEVICE T running_sum(T value, u32 first = 0) {
#pragma unroll
  for (u32 gap = 1; gap < 32; gap <<= 1) {
    T below = __shfl_up_sync(ALL_LANES, value, gap);
    if (lane() >= first + gap) value += below;
  }
  return value;
}

DEVICE u32 bitmap_words(u32 bits) { return (bits + 31) >> 5; }
DEVICE u32 bit_of(u32 index) { return 1u << (index & 31); }

// Sets a bit, and says whether this call was the one that did.
DEVICE bool claim_bit(u32* bitmap, u32 index) {
  return !(atomicOr(bitmap + (index >> 5), bit_of(index)) & bit_of(index));
}

// The last row that starts at or before `index`.
template <class T> DEVICE u32 row_holding(const T* starts, u32 rows, T index) {
  u32 low = 0, high = rows;
  while (high - low > 1) {
    u32 middle = low + (high - low) / 2;
    if (starts[middle] <= index) low = middle;
    else high = middle;
  }
  return low;
}

// Runs `body` once for each index under `count`, spread over the grid.
template <class T, class Body> DEVICE void for_each(T count, Body body) {
  for (T index = thread_index(); index < count; index += thread_count()) body(index);
}
