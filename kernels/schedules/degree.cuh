// The degree balance: every vertex gets lanes in proportion to its arcs.
//
// A warp lays the short lists of its batch end to end and deals the arcs out to its lanes, so a
// leaf takes one lane. A hub's list is cut into pieces, which a second step deals out to all the
// warps of the grid.
//
// With `a.local`, a warp then goes on with the vertices that it has just discovered, for up to that
// many batches. A deep, thin frontier advances many hops for each grid barrier that way.
#pragma once
#include "core/arcs.cuh"

struct ByDegree {
  template <class Message> struct Piece {
    u32 vertex, number;
    Message message;
  };

  template <class Op> static DEVICE void sweep(Op& op) {
    if (op.s.step) return sweep_pieces(op);
    for_each_batch(op, [&](Row<typename Op::Message> row) {
      set_hubs_aside(op, row);
      expand(op, row);
    });
    for (u32 hops = 0, v = 0; hops < op.a.local; ++hops) {
      u32 taken = op.recall(v);
      if (!taken) return;
      auto row = open_row(op, lane() < taken, v);
      // The list of pieces has room for each hub once, so a hub waits for the next round.
      if (any_lane(row.end - row.begin > op.a.hub_degree)) return op.put_back(lane() < taken, v);
      expand(op, row);
    }
  }

  static DEVICE bool more(const Args&, State& s, const Tally& tally) {
    s.pieces = tally.pieces;
    return s.step++ == 0 && s.pieces;
  }

  template <class Op> static DEVICE void set_hubs_aside(Op& op, Row<typename Op::Message>& row) {
    const Offset degree = row.end - row.begin, limit = op.a.hub_degree;
    u32 hubs = lanes_with(degree > limit);
    if (!hubs) return;
    u32 own = degree > limit ? divide_up(degree, limit) : 0, until = running_sum(own);
    u32 start = lane() == 31 ? atomicAdd(&grid_tally(op.a, op.s).pieces, until) : 0;
    start = from_lane(start, 31) + until - own;
    auto* pieces = static_cast<Piece<typename Op::Message>*>(op.a.hub_pieces);
    for (; hubs; hubs &= hubs - 1) {
      u32 hub = __ffs(hubs) - 1, first = from_lane(start, hub), count = from_lane(own, hub);
      u32 vertex = from_lane(row.vertex, hub);
      auto message = from_lane(row.message, hub);
      for (u32 i = lane(); i < count; i += 32) pieces[first + i] = {vertex, i, message};
    }
    if (own) row.end = row.begin;
  }

  template <class Op> static DEVICE void expand(Op& op, const Row<typename Op::Message>& row) {
    const u32 degree = row.end - row.begin, until = running_sum(degree);
    const u32 total = from_lane(until, 31);
    const Offset shift = row.end - until;  // from a place in the joined lists to its arc
    for (u32 first = 0; first < total; first += 32 * UNROLL) {
      Arc<typename Op::Message> arcs[UNROLL];
      EACH_ARC(k) {
        u32 place = first + 32 * k + lane(), owner = 0;
        arcs[k] = {};
        if (k && first + 32 * k >= total) continue;
#pragma unroll
        for (u32 gap = 16; gap; gap >>= 1)
          if (from_lane(until, owner + gap - 1) <= place) owner += gap;
        arcs[k] = {place < total, from_lane(shift, owner) + place,
                   Op::uses_origin ? from_lane(row.vertex, owner) : 0,
                   from_lane(row.message, owner)};
      }
      op.visit(arcs, csr_edges(op.a));
    }
  }

  template <class Op> static DEVICE void sweep_pieces(Op& op) {
    const Args& a = op.a;
    auto* pieces = static_cast<const Piece<typename Op::Message>*>(a.hub_pieces);
    u32 calls = 0;
    for (u32 i = turn_across_blocks(); i < op.s.pieces && !overdue(op.s, calls);
         i += warp_count()) {
      auto piece = pieces[i];
      Offset begin = a.offsets[piece.vertex] + Offset(piece.number) * a.hub_degree;
      Offset arcs = smaller<Offset>(a.offsets[piece.vertex + 1] - begin, a.hub_degree);
      walk(op, csr_edges(a), {begin, begin + arcs, piece.vertex, piece.message}, begin + lane(),
           32);
    }
  }
};
