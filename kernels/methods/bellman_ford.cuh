// All pairs by relaxing whole rows: a vertex is as far from everyone as its nearest way out is.
// On a sparse graph that is far less work than Floyd-Warshall's, and every read is coalesced.
//
// A warp takes one vertex and one strip of columns, and reads only the neighbours whose part of
// that strip has changed since it last looked. A hub's arcs are shared among several warps.
#pragma once
#include "methods/matrix.cuh"
#include "methods/order.cuh"

struct BellmanFord {
  enum Phase { RESET, RELAX, FINISH };
  static constexpr u32 STRIP = 32 * UNROLL, HUB = 128;

  // `changed` holds 2 more than the last round in which a part changed; 1 is for the diagonal.
  static DEVICE void work(const Args& a, const State& s) {
    const Matrix matrix(a);
    const u32 strips = divide_up(a.vertices, STRIP);
    if (s.phase == FINISH) return matrix.finish();
    if (s.phase == RESET) {
      matrix.reset();
      return for_each(strips * a.vertices, [&](u32 part) {
        own_args(a).changed[part] = part / a.vertices == part % a.vertices / STRIP;
      });
    }
    const u32 windows = own_args(a).has_hubs ? divide_up<u64>(a.arcs, HUB) : 0;
    const u32 each = windows + a.vertices;
    u32 improved = 0, calls = 0;
    for (u32 task = turn_across_blocks(); task < strips * each && !overdue(s, calls);
         task += warp_count()) {
      const u32 strip = task / each, v = task % each - windows;
      if (v >= a.vertices) improved += relax_hubs(a, s, strip, task % each * HUB);
      else if (out_degree(a, v) <= HUB)
        improved += relax<false>(own_args(a), s, strip, v, a.offsets[v], a.offsets[v + 1]);
    }
    if (lane() == 0) warp_tally().found = improved;
  }

  // A hub that has arcs in a window of HUB arcs has its first or its last.
  static DEVICE u32 relax_hubs(const Args& a, const State& s, u32 strip, Offset begin) {
    const Offset end = smaller<Offset>(begin + HUB, a.arcs);
    const u32 own = row_holding(a.offsets, a.vertices, lane() ? end - 1 : begin);
    const u32 first = from_lane(own, 0), last = from_lane(own, 1);
    u32 improved = 0;
    for (u32 v = first; v <= last; v += larger(last - first, 1u))
      if (out_degree(a, v) > HUB)
        improved += relax<true>(own_args(a), s, strip, v, larger(begin, a.offsets[v]),
                                smaller(end, a.offsets[v + 1]));
    return improved;
  }

  template <bool shared_row> static DEVICE bool relax(const OwnArgs& a, const State& s, u32 strip,
                                                      u32 v, Offset begin, Offset end) {
    const Matrix matrix(a);
    u32* changed = a.changed + strip * a.vertices;
    const u32 column = strip * STRIP + lane();
    Value best[UNROLL];
    bool looked = false;
    EACH_ARC(k) best[k] = Matrix::far();
    for (Offset arc = begin + lane(); arc - lane() < end; arc += 32) {
      const u32 next = arc < end ? a.targets[arc] : 0;
      const Value weight = arc < end ? any_weight<Value>(a, csr_edges(a), arc) : 0;
      // Intended race: a neighbour's row and mark may be changing. Every entry is the length of
      // some path, and a new mark brings this warp back in the next round.
      u32 fresh = lanes_with(arc < end && __ldcg(changed + next) > s.round);
      for (looked |= fresh != 0; fresh;) {
#pragma unroll
        for (u32 turn = 0; turn < UNROLL; ++turn) {  // with none left, it reads nothing
          const u32 from = __ffs(fresh) - 1 & 31;
          const u32 row = fresh ? from_lane(next, from) : a.vertices;
          const Value way = from_lane(weight, from);
          EACH_ARC(k) best[k] = smaller<Value>(best[k], way + matrix.read(row, column + 32 * k));
          fresh &= fresh - 1;
        }
      }
    }
    if (!looked) return false;
    bool improved = false;
    Value old[UNROLL];
    EACH_ARC(k) old[k] = matrix.read(v, column + 32 * k);
    EACH_ARC(k) {
      if (best[k] >= old[k]) continue;
      if (shared_row) Smallest<Value>::improve(&matrix.at(v, column + 32 * k), best[k]);
      else matrix.at(v, column + 32 * k) = best[k];
      improved = true;
    }
    if (!any_lane(improved)) return false;
    // Intended race: a hub's warps all store the same mark.
    if (lane() == 0) changed[v] = s.round + 2;
    return true;
  }

  // A round's active vertices are the mean, over the strips, of those that improved.
  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    const u64 active = divide_up<u64>(tally.found, divide_up(a.vertices, STRIP));
    if (s.phase == FINISH) s.outcome = DONE;
    if (s.phase == RELAX) close_round(s, smaller<u64>(active, a.vertices));
    s.phase = s.phase == RESET || tally.found ? RELAX : FINISH;
    return true;
  }
};
