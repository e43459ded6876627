// Triangles at each vertex: list each vertex's later neighbours, then intersect the two lists of
// every edge. A schedule deals out the edges, and `Merge` or `Bisect` intersects.
#include "core/fold.cuh"
#include "core/own.cuh"
#include "schedules/push.cuh"

struct OwnArgs : Args {
  u32* later;  // each list starts where the vertex's row does, and keeps its order
  u32* later_count;
};

struct List {
  Offset begin = 0;
  u32 size = 0;
};

DEVICE bool is_later(const Args& a, u32 v, Offset degree, u32 other) {
  const Offset others = out_degree(a, other);
  return others > degree || (others == degree && other > v);
}

DEVICE void credit(const Args& a, u32 v, u64 triangles) {
  if (triangles) atomicAdd(static_cast<u64*>(a.values) + v, triangles);
}

// A lane lists a short row by itself, and the whole warp shares a long one.
struct Listing : Operator {
  using Message = u32;

  using Operator::Operator;
  DEVICE bool emit(const Part& part, u32&) {
    static_cast<u64*>(a.values)[part.vertex] = 0;
    if (!part.arcs) own_args(a).later_count[part.vertex] = 0;
    arcs_read += part.arcs;
    return true;
  }

  DEVICE void by_lane(const Row<u32>& row) const {
    u32 kept = 0;
    for (Offset arc = row.begin; arc < row.end; ++arc) {
      const u32 other = a.targets[arc];
      if (is_later(a, row.vertex, row.end - row.begin, other))
        own_args(a).later[row.begin + kept++] = other;
    }
    own_args(a).later_count[row.vertex] = kept;
  }

  DEVICE void by_warp(const Row<u32>& row) const {
    u32 kept = 0, calls = 0;
    for (Offset first = row.begin; first < row.end && !overdue(s, calls); first += 32 * UNROLL) {
      u32 others[UNROLL];
      bool wanted[UNROLL];
      EACH_ARC(k) {
        const Offset arc = first + 32 * k + lane();
        others[k] = arc < row.end ? a.targets[arc] : row.vertex;
      }
      EACH_ARC(k) wanted[k] = is_later(a, row.vertex, row.end - row.begin, others[k]);
      EACH_ARC(k) {
        const u32 votes = lanes_with(wanted[k]), place = kept + __popc(votes & lanes_below());
        if (wanted[k]) own_args(a).later[row.begin + place] = others[k];
        kept += __popc(votes);
      }
    }
    if (lane() == 0) own_args(a).later_count[row.vertex] = kept;
  }

  DEVICE void list() {
    for_each_batch(*this, [&](const Row<u32>& row) {
      const bool is_long = row.end - row.begin > 16;
      if (row.begin < row.end && !is_long) by_lane(row);
      for (u32 waiting = lanes_with(is_long); waiting; waiting &= waiting - 1)
        by_warp(row.of_lane(__ffs(waiting) - 1));
    });
  }
};

// Each lane walks its two lists side by side. `common` credits the third corners, and counts them.
struct Merge {
  static DEVICE u32 common(const OwnArgs& a, List one, List other) {
    u32 found = 0;
    for (u32 i = 0, j = 0; i < one.size && j < other.size;) {
      const u32 x = a.later[one.begin + i], y = a.later[other.begin + j];
      credit(a, x, x == y);
      found += x == y;
      i += x <= y;
      j += y <= x;
    }
    return found;
  }
};

// The warp lays its lanes' shorter lists end to end, and each lane seeks one entry at a time in
// the longer list that goes with it.
struct Bisect {
  static DEVICE u32 common(const OwnArgs& a, List one, List other) {
    const List few = one.size < other.size ? one : other;
    const List many = one.size < other.size ? other : one;
    const u32 until = running_sum(few.size), total = from_lane(until, 31);
    const Offset shift = few.begin + few.size - until;
    u32 found = 0;
    for (u32 first = 0; first < total; first += 32) {
      const u32 place = first + lane();
      u32 owner = 0;
#pragma unroll
      for (u32 gap = 16; gap; gap >>= 1)
        if (from_lane(until, owner + gap - 1) <= place) owner += gap;
      const Offset entry = from_lane(shift, owner) + place;
      const u32* list = a.later + from_lane(many.begin, owner);
      const u32 size = from_lane(many.size, owner);
      const u32 third = place < total ? a.later[entry] : 0;
      const bool closes = place < total && list[row_holding(list, size, third)] == third;
      credit(a, third, closes);
      const u32 votes = lanes_with(closes);
      found += votes_before(votes, first, until) - votes_before(votes, first, until - few.size);
    }
    return found;
  }

  // How many of the votes for the 32 places from `first` on are for places before `end`.
  static DEVICE u32 votes_before(u32 votes, u32 first, u32 end) {
    const u32 places = smaller(larger(end, first) - first, 32u);
    return __popc(votes & u32((1ull << places) - 1));
  }
};

template <class Way> struct Intersecting : Operator {
  using Message = u32;  // the vertex

  using Operator::Operator;
  DEVICE List later(u32 v) const { return {a.offsets[v], own_args(a).later_count[v]}; }

  DEVICE bool emit(const Part& part, u32& v) {
    v = part.vertex;
    if (later(v).size < 2) return false;
    arcs_read += part.arcs;
    return true;
  }

  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) const {
    u32 owners[UNROLL], ends[UNROLL];
    u64 found[UNROLL];
    EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
    EACH_ARC(k) {
      const u32 v = owners[k] = arcs[k].live ? arcs[k].message : NO_OWNER;
      const bool kept = arcs[k].live && is_later(a, v, out_degree(a, v), ends[k]);
      found[k] = Way::common(own_args(a), kept ? later(v) : List(), kept ? later(ends[k]) : List());
      credit(a, ends[k], found[k]);
    }
    sum_by_owner(owners, found, [&](u32 v, u64 sum) { credit(a, v, sum); });
  }
};

template <class Way, class Schedule> struct Triangles {
  enum Phase { LIST, INTERSECT };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == LIST) {
      Listing op(a, s);
      op.list();
      return count_into(warp_tally().arcs, op.arcs_read);
    }
    Intersecting<Way> op(a, s);
    Schedule::sweep(op);
    count_into(warp_tally().arcs, op.arcs_read);
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == INTERSECT && Schedule::more(a, s, tally)) return false;
    close_round(s, a.vertices);
    if (s.phase++ == INTERSECT) s.outcome = DONE;
    return true;
  }
};

OWN_KERNEL(bisect_degree, Triangles<Bisect, ByDegree>)
OWN_KERNEL(bisect_tables, Triangles<Bisect, Tables>)
OWN_KERNEL(merge_degree, Triangles<Merge, ByDegree>)
OWN_KERNEL(merge_groups, Triangles<Merge, Groups>)
OWN_KERNEL(merge_tables, Triangles<Merge, Tables>)
