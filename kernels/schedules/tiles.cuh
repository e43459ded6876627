// Summing over in-arcs with the edge balance: a warp takes a tile of 128 consecutive arcs, whatever
// rows they belong to, so no degree can unbalance it. A bit an arc marks where rows start.
//
// Sums are stored by the row's rank among the rows that have arcs. Only a row that crosses a
// tile's border is added to atomically, and only such a row must start at 0. So there are two
// arrays of sums, and each round clears those rows in the next round's.
#pragma once
#include "core/arcs.cuh"

struct Tiles {
  static_assert(TILE_ARCS == 32 * 4, "a lane reads four arcs in one load");

  // `term(arc, neighbour)` is what an arc adds. Sums are anything that indexes like a pointer.
  template <class Real, class Term, class Sums>
  static DEVICE void sum_terms(const Args& a, const State& s, Term term, Sums sums,
                               Sums next_sums) {
    const Offset tiles = divide_up<u64>(a.arcs, TILE_ARCS);
    u32 calls = 0;
    uint4 ahead = neighbours(a, warp_index());
    for (Offset tile = warp_index(); tile < tiles && !overdue(s, calls); tile += warp_count()) {
      const Offset arc = tile * TILE_ARCS + lane() * 4;
      const u32 from[4] = {ahead.x, ahead.y, ahead.z, ahead.w};
      Real own[4];
      EACH_ARC(k) own[k] = arc + k < a.arcs ? term(arc + k, from[k]) : Real(0);
      u32 heads = a.row_heads[arc >> 5] >> (arc & 31) & (lane() ? 15 : 14);
      u32 first_row = a.tile_row[tile];
      ahead = neighbours(a, tile + warp_count());
      add_up(own, heads, first_row, sums, next_sums);
    }
  }

  // The array is padded, so a lane's last load may run past the last arc.
  static DEVICE uint4 neighbours(const Args& a, u64 tile) {
    u64 arc = tile * TILE_ARCS + lane() * 4;
    return arc < a.arcs ? __ldcs(reinterpret_cast<const uint4*>(
                              nearest(a.in_targets + arc, block().cached_targets)))
                        : uint4{};
  }

  template <class Real, class Sums> static DEVICE void add_up(const Real (&own)[4], u32 heads,
                                                              u32 first_row, Sums sums,
                                                              Sums next_sums) {
    Real tail = 0;
    u32 row = first_row, with_heads = 0;
    EACH_ARC(k) {
      u32 starts = lanes_with(heads >> k & 1);
      with_heads |= starts, row += __popc(starts & lanes_below());
      tail = heads >> k & 1 ? own[k] : tail + own[k];
    }
    u32 since = 31 - __clz(with_heads << (31 - lane()) >> (31 - lane()) | 1);
    Real run = __shfl_up_sync(ALL_LANES, running_sum(tail, since), 1);
    if (lane() == 0) run = 0;
    EACH_ARC(k) {
      if (heads >> k & 1) {
        if (row == first_row) atomicAdd(sums + row, double(run)), next_sums[row] = 0;
        else sums[row] = double(run);
        ++row, run = 0;
      }
      run += own[k];
    }
    if (lane() == 31) atomicAdd(sums + row, double(run)), next_sums[row] = 0;
  }
};
