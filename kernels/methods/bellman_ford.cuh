// All pairs by relaxing whole rows: a vertex is as far from everyone as its nearest way out is.
// On a sparse graph that is far less work than Floyd-Warshall's, and every read is coalesced.
//
// A warp takes one vertex and one strip of columns, and reads only the neighbours whose part of
// that strip has changed since it last looked.
#pragma once
#include "methods/matrix.cuh"

struct BellmanFord {
  enum Phase { RESET, RELAX, FINISH };
  static constexpr u32 STRIP = 32 * UNROLL;

  // `changed` holds 2 more than the last round in which a part changed; 1 is for the diagonal.
  static DEVICE void work(const Args& a, const State& s) {
    const Matrix matrix(a);
    const u32 parts = divide_up(a.vertices, STRIP) * a.vertices;
    if (s.phase == FINISH) return matrix.finish();
    if (s.phase == RESET) {
      matrix.reset();
      return for_each(parts, [&](u32 part) {
        own_args(a).changed[part] = part / a.vertices == part % a.vertices / STRIP;
      });
    }
    u32 improved = 0, calls = 0;
    for (u32 part = turn_across_blocks(); part < parts && !overdue(s, calls); part += warp_count())
      improved += relax(own_args(a), s, part / a.vertices, part % a.vertices);
    if (lane() == 0) warp_tally().found = improved;
  }

  static DEVICE bool relax(const OwnArgs& a, const State& s, u32 strip, u32 v) {
    const Matrix matrix(a);
    u32* changed = a.changed + strip * a.vertices;
    const u32 column = strip * STRIP + lane();
    Value best[UNROLL];
    bool looked = false;
    EACH_ARC(k) best[k] = Matrix::far();
    for (Offset first = a.offsets[v], end = a.offsets[v + 1]; first < end; first += 32) {
      const bool valid = first + lane() < end;
      const u32 next = valid ? a.targets[first + lane()] : 0;
      const Value weight = valid ? any_weight<Value>(a, csr_edges(a), first + lane()) : 0;
      u32 fresh = lanes_with(valid && __ldcg(changed + next) > s.round);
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
    EACH_ARC(k)
      if (best[k] < old[k]) matrix.at(v, column + 32 * k) = best[k], improved = true;
    if (!any_lane(improved)) return false;
    if (lane() == 0) changed[v] = s.round + 2;
    return true;
  }

  // A round's active vertices are the mean, over the strips, of those that improved.
  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == FINISH) s.outcome = DONE;
    if (s.phase == RELAX) close_round(s, divide_up<u64>(tally.found, divide_up(a.vertices, STRIP)));
    s.phase = s.phase == RESET || tally.found ? RELAX : FINISH;
    return true;
  }
};
