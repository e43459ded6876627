// The thread, lanes and warp balances: `a.lanes` lanes (1 to 32) share a vertex.
//
// A whole warp starts from the 128-byte boundary before the list, so that every request is merged
// and aligned. That is what makes reading pinned host memory fast (Min et al., EMOGI).
#pragma once
#include "core/arcs.cuh"

struct Groups : OneStep {
  template <class Op> static DEVICE void sweep(Op& op) {
    const u32 lanes = op.a.lanes, shift = __ffs(lanes) - 1, groups = 32 >> shift;
    for_each_batch(op, [&](const Row<typename Op::Message>& own) {
      u32 waiting = lanes_with(own.begin < own.end);
      while (waiting) {
        u32 first = (__ffs(waiting) - 1) & ~(groups - 1);
        waiting &= ~(ALL_LANES >> (32 - groups) << first);
        auto row = own.of_lane(first + (lane() >> shift));
        Offset start = lanes == 32 ? row.begin & ~Offset(31) : row.begin;
        walk(op, csr_edges(op.a), row, start + (lane() & (lanes - 1)), lanes);
      }
    });
  }
};
