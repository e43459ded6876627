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

  // The tiles that one warp takes.
  struct Turns {
    Offset first, end;
    u32 stride;
  };

  struct Tile {
    uint4 neighbours;
    u32 heads, first_row;
  };

  static DEVICE Offset count(const Args& a) { return divide_up<u64>(a.arcs, TILE_ARCS); }
  static DEVICE Turns across_grid(Offset end) { return {warp_index(), end, warp_count()}; }

  // `term(arc, neighbour)` is what an arc adds. Sums are anything that indexes like a pointer.
  template <class Real, class Term, class Sums>
  static DEVICE void sum_terms(const Args& a, const State& s, Turns turns, Term term, Sums sums,
                               Sums next_sums) {
    u32 calls = 0;
    Tile ahead = load(a, turns.first, turns.end);
    Tile further = load(a, turns.first + turns.stride, turns.end);
    for (Offset tile = turns.first; tile < turns.end && !overdue(s, calls); tile += turns.stride) {
      const Offset arc = tile * TILE_ARCS + lane() * 4;
      const Tile now = ahead;
      ahead = further, further = load(a, tile + 2 * turns.stride, turns.end);
      const u32 from[4] = {now.neighbours.x, now.neighbours.y, now.neighbours.z, now.neighbours.w};
      Real own[4];
      EACH_ARC(k) own[k] = arc + k < a.arcs ? term(arc + k, from[k]) : Real(0);
      add_up(own, now.heads >> (arc & 31) & (lane() ? 15 : 14), now.first_row, sums, next_sums);
    }
  }

  // The array is padded, so a lane's last load may run past the last arc.
  static DEVICE Tile load(const Args& a, Offset tile, Offset end) {
    if (tile >= end) return {};
    const u64 arc = u64(tile) * TILE_ARCS + lane() * 4;
    const auto* four =
        reinterpret_cast<const uint4*>(nearest(a.in_targets + arc, block().cached_targets));
    return {arc < a.arcs ? __ldcs(four) : uint4{}, __ldcs(a.row_heads + (arc >> 5)),
            a.tile_row[tile]};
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
