// Betweenness centrality by Brandes's method: count the shortest paths from a source level by
// level, then go back through the levels and sum what each vertex is owed by those beyond it.
//
// A batch of sources shares every level's barrier. An item is a vertex as one source sees it:
// `slot * vertices + vertex`.
//
// A large grid has more shortest paths than a double can count. When the counts come near that,
// the batch starts again, and the rest of the query keeps their logarithms instead.
#pragma once
#include "core/fold.cuh"
#include "core/lists.cuh"
#include "core/own.cuh"
#include "schedules/push.cuh"

struct OwnArgs : Args {
  const u32* pivots;
  u32* hops;
  void* paths;
  u32* order;   // the items, level after level
  u32* starts;  // of each level in the order
  double scale;
  u32 pivot_count;
  u32 batch;
};

struct alignas(16) Paths {
  double count, owed;
};

struct Progress {
  u32 pivots_done, level, start, logarithms;
};

constexpr u32 UNREACHED = 0xffffffffu;
constexpr double MOST_PATHS = 1e290;  // leaves room for one more level

DEVICE void add_logarithm(double* total, double term) {
  u64* bits = reinterpret_cast<u64*>(total);
  for (u64 seen = __ldcg(bits), expected = ~seen; seen != expected;) {
    const double old = __longlong_as_double(expected = seen);
    const double sum = larger(old, term) + log2(1 + exp2(-fabs(old - term)));
    seen = atomicCAS(bits, expected, u64(__double_as_longlong(sum)));
  }
}

// The items of one level.
struct Level : Operator {
  using Message = u32;  // the item of the slot's first vertex
  static constexpr bool uses_origin = true;
  const OwnArgs& own = own_args(a);
  const Progress& at = own_state<Progress>(s);
  u32 base = 0;

  using Operator::Operator;
  DEVICE Paths& paths(u32 item) const { return static_cast<Paths*>(own.paths)[item]; }
  DEVICE u32 count() const { return a.activation == QUEUE ? s.count : a.vertices; }
  DEVICE bool awake(u32 v) const { return a.activation == QUEUE || own.hops[v] == at.level; }

  DEVICE u32 vertex(u32 index) {
    if (a.activation != QUEUE) return index;
    const u32 item = own.order[at.start + index], v = item % a.vertices;
    base = item - v;
    return v;
  }

  DEVICE bool emit(const Part& part, u32& message) {
    message = base, arcs_read += part.arcs;
    return true;
  }

  DEVICE void look(const Arc<u32> (&arcs)[UNROLL], const Edges& edges, u32 (&ends)[UNROLL],
                   u32 (&hops)[UNROLL]) const {
    EACH_ARC(k) ends[k] = arcs[k].live ? arcs[k].message + edges.target(arcs[k].index) : 0;
    // Intended race: outwards, an end may be found meanwhile. UNREACHED and the next level both
    // count as beyond this one, and an atomic decides who found it.
    EACH_ARC(k) hops[k] = arcs[k].live ? own.hops[ends[k]] : 0;
  }
};

struct Outwards : Level {
  u32 found = 0;
  bool overflows = false;

  using Level::Level;
  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
    const u32 next = at.level + 1;
    u32 ends[UNROLL], hops[UNROLL];
    double counts[UNROLL];
    bool fresh[UNROLL];
    look(arcs, edges, ends, hops);
    EACH_ARC(k) counts[k] = hops[k] >= next ? paths(arcs[k].message + arcs[k].origin).count : 0;
    u32 before[UNROLL];
    EACH_ARC(k) before[k] = hops[k] == UNREACHED ? atomicMin(own.hops + ends[k], next) : 0;
    EACH_ARC(k) fresh[k] = before[k] == UNREACHED;
    EACH_ARC(k) {
      if (hops[k] < next) continue;
      if (at.logarithms) add_logarithm(&paths(ends[k]).count, counts[k]);
      else atomicAdd(&paths(ends[k]).count, counts[k]);
      overflows |= __double_as_longlong(counts[k]) > __double_as_longlong(MOST_PATHS);
    }
    if (a.activation == QUEUE)
      return append(own.order + at.start + s.count, grid_tally(a, s).queued, fresh, ends);
    EACH_ARC(k) found += fresh[k];
  }
};

// `Math` has the type `Real` of the sums, and `ratio(x, y)` of two counts.
template <class Math> struct Inwards : Level {
  using Real = typename Math::Real;

  using Level::Level;
  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
    u32 ends[UNROLL], hops[UNROLL], items[UNROLL];
    double near[UNROLL];
    Real owed[UNROLL];
    Paths far[UNROLL];
    look(arcs, edges, ends, hops);
    EACH_ARC(k) {
      items[k] = arcs[k].live ? arcs[k].message + arcs[k].origin : NO_OWNER;
      if (hops[k] == at.level + 1) near[k] = paths(items[k]).count, far[k] = paths(ends[k]);
    }
    EACH_ARC(k) {
      owed[k] = 0;
      if (hops[k] != at.level + 1) continue;
      const double count = far[k].count;
      const Real share = at.logarithms ? exp2(near[k] - count) : Math::ratio(near[k], count);
      owed[k] = share * (1 + Real(far[k].owed));
    }
    sum_by_owner(items, owed, [&](u32 item, Real sum) {
      if (sum == 0) return;
      atomicAdd(&paths(item).owed, double(sum));
      atomicAdd(static_cast<double*>(a.values) + item % a.vertices, double(sum * own.scale));
    });
  }
};

template <class Schedule, class Math> struct Brandes {
  enum Phase { SEED, OUTWARDS, INWARDS };

  static DEVICE u32 sources(const OwnArgs& a, const Progress& at) {
    return smaller(a.batch, a.pivot_count - at.pivots_done);
  }

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == SEED) return seed(own_args(a), own_state<Progress>(s));
    if (s.phase == INWARDS) {
      Inwards<Math> op(a, s);
      Schedule::sweep(op);
      return count_into(warp_tally().arcs, op.arcs_read);
    }
    Outwards op(a, s);
    Schedule::sweep(op);
    count_into(warp_tally().arcs, op.arcs_read);
    count_into(warp_tally().found, op.found);
    tally_best(op.overflows);
  }

  static DEVICE void seed(const OwnArgs& a, const Progress& at) {
    const double none = at.logarithms ? -1e300 : 0, one = at.logarithms ? 0 : 1;
    for_each(sources(a, at) * a.vertices, [&](u32 item) {
      const u32 slot = item / a.vertices, v = item - slot * a.vertices;
      const bool is_source = v == a.pivots[at.pivots_done + slot];
      a.hops[item] = is_source ? 0 : UNREACHED;
      static_cast<Paths*>(a.paths)[item] = {is_source ? one : none, 0};
      if (is_source && a.activation == QUEUE) a.order[slot] = item;
      if (!slot && !at.pivots_done) static_cast<double*>(a.values)[v] = 0;
    });
  }

  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    Progress& at = own_state<Progress>(s);
    if (s.phase == SEED) {
      at.level = at.start = 0, s.count = sources(a, at), s.phase = OUTWARDS;
      return true;
    }
    if (Schedule::more(a, s, tally)) return false;
    close_round(s, divide_up(s.count, sources(a, at)));
    const u32 found = tally.queued + tally.found;
    if (tally.best) {
      at.logarithms = true, s.phase = SEED;
    } else if (found) {
      a.starts[at.level++] = at.start, at.start += s.count, s.count = found;
    } else if (at.level > 1) {  // the last level is owed nothing, and a source gets no credit
      const u32 start = __ldcg(a.starts + --at.level);
      s.count = at.start - start, at.start = start, s.phase = INWARDS;
    } else {
      at.pivots_done += sources(a, at), s.phase = SEED;
      if (at.pivots_done == a.pivot_count) s.outcome = DONE;
    }
    return true;
  }
};
