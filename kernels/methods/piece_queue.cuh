// A search's frontier as a queue of pieces of rows, so that a level takes one step whatever the
// degrees.
#pragma once
#include "algorithms/bfs.cuh"
#include "methods/switching.cuh"

constexpr u32 PIECE_ARCS = 32;
constexpr u32 PIECE_LANES = PIECE_ARCS / UNROLL, WARP_PIECES = 32 / PIECE_LANES;
constexpr u64 NO_PIECE = ~0ull;

struct PieceQueue : Switching<Hops>::Search {
  using Switching<Hops>::Search::Search;
  u32 widest = 0;  // the vertices that a block found on the last level that it took alone

  // A piece is its first arc, and under that one less than its length.
  DEVICE u64* pieces(u32 round) const {
    return static_cast<u64*>(a.hub_pieces) + u64(round & 1) * a.piece_count;
  }

  // UNROLL rows a lane.
  struct Rows {
    Offset begin[UNROLL], degree[UNROLL];
    u32 before, total;  // pieces of the lanes below, and of the warp
  };

  static DEVICE u32 pieces_of(Offset degree) { return divide_up<Offset>(degree, PIECE_ARCS); }

  DEVICE Rows rows_of(const u32 (&vertices)[UNROLL], const bool (&live)[UNROLL]) {
    Rows rows;
    u32 own = 0;
    Offset end[UNROLL];
    EACH_ARC(k) rows.begin[k] = a.offsets[vertices[k]], end[k] = a.offsets[vertices[k] + 1];
    EACH_ARC(k) rows.degree[k] = live[k] ? end[k] - rows.begin[k] : 0;
    EACH_ARC(k) own += pieces_of(rows.degree[k]), found_arcs += rows.degree[k];
    const u32 until = running_sum(own);
    rows.before = until - own, rows.total = from_lane(until, 31);
    return rows;
  }

  // If there is no room for the pieces, the next round pulls.
  DEVICE void write_pieces(const Rows& rows, u32 start, u32 round) const {
    if (!rows.total || start + rows.total > a.piece_count) return;
    const auto write = [&](u32 place, Offset first, Offset arcs, u32 index) {
      const Offset at = Offset(index) * PIECE_ARCS;
      pieces(round)[place + index] =
          u64(first + at) * PIECE_ARCS + smaller<Offset>(arcs - at, PIECE_ARCS) - 1;
    };
    start += rows.before;
    EACH_ARC(k) {
      const u32 own = pieces_of(rows.degree[k]);
      for (u32 i = 0; own <= 8 && i < own; ++i) write(start, rows.begin[k], rows.degree[k], i);
      for (u32 hubs = lanes_with(own > 8); hubs; hubs &= hubs - 1) {
        const u32 hub = __ffs(hubs) - 1, place = from_lane(start, hub);
        const Offset first = from_lane(rows.begin[k], hub), arcs = from_lane(rows.degree[k], hub);
        for (u32 i = lane(); i < pieces_of(arcs); i += 32) write(place, first, arcs, i);
      }
      start += own;
    }
  }

  // Queues the rows of the last vertices that the warp found, to make room for more.
  DEVICE void queue_by_warp(u32 round) {
    const u32 taken = smaller(found.size, 32u * UNROLL);
    found.size -= taken;
    u32 vertices[UNROLL];
    bool live[UNROLL];
    __syncwarp();
    EACH_ARC(k) {
      live[k] = 32 * k + lane() < taken;
      vertices[k] = live[k] ? found.slots()[found.size + 32 * k + lane()] : 0;
    }
    __syncwarp();
    const Rows rows = rows_of(vertices, live);
    const u32 start = lane() == 0 ? atomicAdd(&grid_tally(a, s).queued, rows.total) : 0;
    write_pieces(rows, from_lane(start, 0), round);
  }

  struct Counts {
    u32 found[32];   // by warp
    u32 pieces[2];   // of the block, by the round's parity
    u32 start;
  };

  static DEVICE Counts& counts() { return *reinterpret_cast<Counts*>(block().scratch); }

  // Queues the rows of all that the block found, and returns how many pieces that made. Hubs are
  // often found together, so each warp takes some vertices from every warp's queue.
  DEVICE u32 queue_by_block(u32 round, bool alone) {
    if (found.crowded()) queue_by_warp(round);
    const u32 warps = blockDim.x >> 5, owner = threadIdx.x & (warps - 1);
    u32& made = counts().pieces[round & 1];
    if (lane() == 0) counts().found[threadIdx.x >> 5] = found.size;
    if (threadIdx.x == 0) made = 0;
    if (!__syncthreads_or(found.size)) return 0;
    found.size = 0;
    u32 vertices[UNROLL], start = 0;
    bool live[UNROLL];
    EACH_ARC(k) {
      const u32 slot = (threadIdx.x >> (__ffs(warps) - 1)) + 32 * k;
      live[k] = slot < counts().found[owner];
      vertices[k] = live[k] ? WarpQueue::slots(owner)[slot] : 0;
    }
    if (alone && threadIdx.x < 32) widest = warp_sum(lane() < warps ? counts().found[lane()] : 0);
    Rows rows = {};
    if (any_lane(live[0])) {
      rows = rows_of(vertices, live);
      start = from_lane(lane() == 0 ? atomicAdd(&made, rows.total) : 0, 0);
    }
    if (!alone) {
      __syncthreads();
      if (threadIdx.x == 0) counts().start = atomicAdd(&grid_tally(a, s).queued, made);
      __syncthreads();
      start += counts().start;
    }
    write_pieces(rows, start, round);
    if (alone) __syncthreads();
    return made;
  }

  // The warp takes the pieces from `first` on, as many as it has lanes for.
  DEVICE u64 own_piece(u32 first, u32 count, u32 round) const {
    const u32 index = first + lane() / PIECE_LANES;
    return index < count ? pieces(round)[index] : NO_PIECE;
  }
};
