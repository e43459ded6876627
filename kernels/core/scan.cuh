// An exclusive prefix sum in place, in two passes of the grid. Each of the first SCAN_WARPS warps
// takes one stretch of the counts, and has a place in `stretch_sums`.
#pragma once
#include "core/warp.cuh"

constexpr u32 SCAN_WARPS = 2048;

template <class T> struct Scan {
  T* counts;
  u32 length;
  T* stretch_sums;

  template <class Body> DEVICE void for_stretch(Body body) const {
    const u32 each = divide_up(length, smaller(warp_count(), SCAN_WARPS) * 32) * 32;
    const u32 begin = warp_index() * each, end = smaller(begin + each, length);
    for (u32 i = begin + lane(); i - lane() < end; i += 32) body(i, i < end);
  }

  DEVICE void sum_stretches() const {
    if (warp_index() >= SCAN_WARPS) return;
    T sum = 0;
    for_stretch([&](u32 i, bool valid) { sum += valid ? counts[i] : 0; });
    sum = warp_sum(sum);
    if (lane() == 0) stretch_sums[warp_index()] = sum;
  }

  DEVICE void scan_stretches() const {
    if (warp_index() >= SCAN_WARPS) return;
    T before = 0;
    for (u32 warp = lane(); warp < warp_index(); warp += 32) before += stretch_sums[warp];
    before = warp_sum(before);
    for_stretch([&](u32 i, bool valid) {
      const T own = valid ? counts[i] : 0, until = running_sum(own);
      if (valid) counts[i] = before + until - own;
      before += from_lane(until, 31);
    });
  }
};
