// Lets an operator fold its arcs' values into their owners under any schedule. Arcs of one owner
// mostly lie side by side, in a lane or across lanes, so few atomic operations are left to do.
#pragma once
#include "core/arcs.cuh"

constexpr u32 NO_OWNER = 0xffffffffu;

// Calls `commit(owner, total)` once for each run of equal owners. The whole warp calls it together.
template <class T, class Combine, class Commit>
DEVICE void fold_by_owner(u32 (&owners)[UNROLL], T (&values)[UNROLL], Combine combine,
                          Commit commit) {
  EACH_ARC(k) {
    if (k + 1 < UNROLL && owners[k] == owners[(k + 1) % UNROLL]) {
      values[(k + 1) % UNROLL] = combine(values[k], values[(k + 1) % UNROLL]);
      owners[k] = NO_OWNER;
    }
    if (!any_lane(owners[k] != NO_OWNER)) continue;
    const bool starts = __shfl_up_sync(ALL_LANES, owners[k], 1) != owners[k];
    const u32 heads = lanes_with(starts || owners[k] == NO_OWNER) | 1;
    const u32 head = 31 - __clz(heads << (31 - lane()) >> (31 - lane()));
    T total = values[k];
    for (u32 gap = 1; any_lane(lane() >= head + gap); gap <<= 1) {
      const T below = __shfl_up_sync(ALL_LANES, total, gap);
      if (lane() >= head + gap) total = combine(below, total);
    }
    const bool ends = lane() == 31 || heads >> (lane() + 1) & 1;
    if (ends && owners[k] != NO_OWNER) commit(owners[k], total);
  }
}

template <class T, class Commit>
DEVICE void sum_by_owner(u32 (&owners)[UNROLL], T (&values)[UNROLL], Commit commit) {
  fold_by_owner(owners, values, [](T x, T y) { return x + y; }, commit);
}
