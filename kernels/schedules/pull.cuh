// Pulling with the thread, lanes and warp balances: `a.lanes` lanes fold a vertex's in-arcs, and
// one of them stores the result. No atomics are needed.
//
// A gatherer has `Total`, `nothing()`, `combine(x, y)`, `term(edges, arc)` and `settle(v, total)`.
#pragma once
#include "core/arcs.cuh"

struct PullGroups {
  template <class Gatherer> static DEVICE void sweep(Gatherer& gatherer, bool both_ways = false) {
    using Total = typename Gatherer::Total;
    const Args& a = gatherer.a;
    const u32 shift = __ffs(a.lanes) - 1, rows = thread_count() >> shift;
    u32 calls = 0;
    for (u32 v = thread_index() >> shift; v - (lane() >> shift) < a.vertices; v += rows) {
      auto total = fold_row(gatherer, a.in_offsets, {a.in_targets, a.in_weights}, v);
      if (both_ways)
        total = Gatherer::combine(total, fold_row(gatherer, a.offsets, csr_edges(a), v));
      total = fold_lanes(total, a.lanes, [](Total x, Total y) { return Gatherer::combine(x, y); });
      if (v < a.vertices && (lane() & (a.lanes - 1)) == 0) gatherer.settle(v, total);
      if (overdue(gatherer.s, calls)) return;
    }
  }

  template <class Gatherer>
  static DEVICE auto fold_row(Gatherer& gatherer, const Offset* offsets, Edges edges, u32 v) {
    const u32 lanes = gatherer.a.lanes;
    typename Gatherer::Total total = Gatherer::nothing();
    if (v >= gatherer.a.vertices) return total;
    const Offset end = offsets[v + 1];
    u32 turns = 0;
    for (Offset arc = offsets[v] + (lane() & (lanes - 1)); arc < end; arc += lanes * UNROLL) {
      typename Gatherer::Total terms[UNROLL];
      EACH_ARC(k) {
        bool live = arc + k * lanes < end;
        terms[k] = live ? gatherer.term(edges, arc + k * lanes) : Gatherer::nothing();
        gatherer.arcs_read += live;
      }
      EACH_ARC(k) total = Gatherer::combine(total, terms[k]);
      if (++turns % 256 == 0 && now() > gatherer.s.deadline) break;
    }
    return total;
  }
};
