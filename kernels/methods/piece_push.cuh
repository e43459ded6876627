// Pushes a level of BFS from the queue of pieces. While one block can take all the pieces at once,
// it goes from level to level with no grid barrier.
#pragma once
#include "core/history.cuh"
#include "methods/piece_queue.cuh"

constexpr u32 MOST_LEVELS_ALONE = 256;  // in one phase, so that the driver's limits apply

struct PiecePush : PieceQueue {
  u32 hits = 0;
  using PieceQueue::PieceQueue;

  DEVICE u32* hops() const { return static_cast<u32*>(a.values); }

  DEVICE void push_piece(u64 piece, u32 round, bool look_first) {
    u32 ends[UNROLL], tried[UNROLL];
    bool won[UNROLL];
    EACH_ARC(k) {
      const u32 at = lane() % PIECE_LANES + PIECE_LANES * k;
      won[k] = piece != NO_PIECE && at <= piece % PIECE_ARCS, arcs_read += won[k];
      ends[k] = won[k] ? csr_edges(a).target(piece / PIECE_ARCS + at) : 0;
    }
    if (look_first) {
      drop_seen(ends, won);
      EACH_ARC(k) tried[k] = won[k] ? History::enter(ends[k]) : 0;
      EACH_ARC(k) won[k] &= tried[k] != ends[k];
    }
    claim_bits(seen(), ends, won);
    if (!any_lane(won[0] | won[1] | won[2] | won[3])) return;
    if (found.crowded()) queue_by_warp(round + 1);
    EACH_ARC(k) {
      if (won[k]) hops()[ends[k]] = round + 1, ++hits;
      found.push(won[k], ends[k]);
    }
  }

  DEVICE void push() {
    const u32 most_alone = WARP_PIECES * (blockDim.x >> 5), stride = WARP_PIECES * warp_count();
    if (a.persistent && s.count <= most_alone) {
      if (blockIdx.x == 0) push_alone(most_alone);
      return;
    }
    u32 first = WARP_PIECES * turn_across_blocks(), calls = 0;
    u64 piece = own_piece(first, s.count, s.round);
    const bool look_first = 16 * u64(s.count) > stride;
    if (look_first) History::clear();
    for (; first < s.count && !overdue(s, calls); first += stride) {
      const u64 ahead = own_piece(first + stride, s.count, s.round);
      push_piece(piece, s.round, look_first);
      piece = ahead;
    }
    queue_by_block(s.round + 1, false);
  }

  // Tallies the last level as `push` would. `best` counts the earlier levels, and its high
  // 32 bits hold the most vertices that one of those found.
  DEVICE void push_alone(u32 most) {
    const u32 first = WARP_PIECES * (threadIdx.x >> 5);
    u32 count = s.count, levels = 0, peak = 0;
    for (;; ++levels, peak = larger(peak, widest)) {
      const u32 round = s.round + levels;
      hits = found_arcs = 0;
      if (first < count) push_piece(own_piece(first, count, round), round, false);
      count = queue_by_block(round + 1, true);
      if (!count || count > smaller(most, a.piece_count) || levels == MOST_LEVELS_ALONE) break;
    }
    if (threadIdx.x) return;
    grid_tally(a, s).queued = count;
    warp_tally().best = u64(peak) << 32 | levels;
  }
};
