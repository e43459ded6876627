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
  u32 by_arc;  // the result has a row for each arc: its two ends and its total
};

struct alignas(16) Paths {
  double count, owed;
};

struct Progress {
  u32 pivots_done, level, start, logarithms;
  double bound;  // with weights, the distance up to which items are relaxed in this round
};

enum Phase { SEED, OUTWARDS, INWARDS, RELAX, COUNT };  // the last two only with weights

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

DEVICE u32 batch_sources(const OwnArgs& a, const Progress& at) {
  return smaller(a.batch, a.pivot_count - at.pivots_done);
}

// The count of paths with which an item starts.
DEVICE double first_count(const Progress& at, bool is_source) {
  return at.logarithms ? (is_source ? 0 : -1e300) : is_source;
}

// Adds one vertex's paths to another's, and says whether they are too many to go on counting.
DEVICE bool add_paths(const Progress& at, double* total, double count) {
  if (at.logarithms) add_logarithm(total, count);
  else atomicAdd(total, count);
  return __double_as_longlong(count) > __double_as_longlong(MOST_PATHS);
}

DEVICE void clear_result(const OwnArgs& a) {
  double* values = static_cast<double*>(a.values);
  if (!a.by_arc) return for_each(a.vertices, [&](u32 v) { values[v] = 0; });
  for_each(a.arcs, [&](u64 arc) {
    const u32 tail = row_holding(a.offsets, a.vertices, Offset(arc)), head = a.targets[arc];
    const bool turned = !a.directed && head < tail;
    values[3 * arc] = turned ? head : tail;
    values[3 * arc + 1] = turned ? tail : head;
    values[3 * arc + 2] = 0;
  });
}

// Plans the round after a level: the next one out, the next one in, or another batch.
DEVICE void after_level(const OwnArgs& a, State& s, const Tally& tally) {
  Progress& at = own_state<Progress>(s);
  const u32 found = tally.queued + tally.found;
  if (tally.best) {
    at.logarithms = true, s.phase = SEED;
  } else if (found) {
    a.starts[at.level++] = at.start, at.start += s.count, s.count = found;
  } else if (at.level > !a.by_arc) {  // the last level is owed nothing, and a source gets no credit
    const u32 start = __ldcg(a.starts + --at.level);
    s.count = at.start - start, at.start = start, s.phase = INWARDS;
  } else {
    at.pivots_done += batch_sources(a, at), s.phase = SEED;
    if (at.pivots_done == a.pivot_count) s.outcome = DONE;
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
    return a.activation == QUEUE ? vertex_of(own.order[at.start + index]) : index;
  }

  DEVICE u32 vertex_of(u32 item) {
    const u32 v = item % a.vertices;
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

  // Which arcs lie on shortest paths, once all the distances are known.
  DEVICE void trace(const Arc<u32> (&arcs)[UNROLL], const Edges& edges, u32 (&ends)[UNROLL],
                    bool (&shortest)[UNROLL]) const {
    u32 hops[UNROLL];
    look(arcs, edges, ends, hops);
    EACH_ARC(k) shortest[k] = hops[k] == at.level + 1;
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
    EACH_ARC(k)
      if (hops[k] >= next) overflows |= add_paths(at, &paths(ends[k]).count, counts[k]);
    if (a.activation == QUEUE)
      return append(own.order + at.start + s.count, grid_tally(a, s).queued, fresh, ends);
    EACH_ARC(k) found += fresh[k];
  }
};

struct InDouble {
  using Real = double;
  static DEVICE double ratio(double x, double y) { return x / y; }
};

// `Math` has the type `Real` of the sums, and `ratio(x, y)` of two counts.
template <class Math, class Items = Level> struct Inwards : Items {
  using Real = typename Math::Real;
  using Items::at;
  using Items::Items;
  using Items::own;
  using Items::paths;

  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
    double* values = static_cast<double*>(own.values);
    u32 ends[UNROLL], items[UNROLL];
    bool shortest[UNROLL];
    double near[UNROLL];
    Real owed[UNROLL];
    Paths far[UNROLL];
    this->trace(arcs, edges, ends, shortest);
    EACH_ARC(k) {
      items[k] = arcs[k].live ? arcs[k].message + arcs[k].origin : NO_OWNER;
      if (shortest[k]) near[k] = paths(items[k]).count, far[k] = paths(ends[k]);
    }
    EACH_ARC(k) {
      owed[k] = 0;
      if (!shortest[k]) continue;
      const double count = far[k].count;
      const Real share = at.logarithms ? exp2(near[k] - count) : Math::ratio(near[k], count);
      owed[k] = share * (1 + Real(far[k].owed));
      if (own.by_arc) atomicAdd(values + 3ull * arcs[k].index + 2, double(owed[k] * own.scale));
    }
    sum_by_owner(items, owed, [&](u32 item, Real sum) {
      if (sum == 0) return;
      atomicAdd(&paths(item).owed, double(sum));
      if (!own.by_arc) atomicAdd(values + item % own.vertices, double(sum * own.scale));
    });
  }
};

template <class Schedule, class Math> struct Brandes {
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
    if (!at.pivots_done) clear_result(a);
    for_each(batch_sources(a, at) * a.vertices, [&](u32 item) {
      const u32 slot = item / a.vertices, v = item - slot * a.vertices;
      const bool is_source = v == a.pivots[at.pivots_done + slot];
      a.hops[item] = is_source ? 0 : UNREACHED;
      static_cast<Paths*>(a.paths)[item] = {first_count(at, is_source), 0};
      if (is_source && a.activation == QUEUE) a.order[slot] = item;
    });
  }

  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    Progress& at = own_state<Progress>(s);
    if (s.phase == SEED) {
      at.level = at.start = 0, s.count = batch_sources(a, at), s.phase = OUTWARDS;
      return true;
    }
    if (Schedule::more(a, s, tally)) return false;
    close_round(s, divide_up(s.count, batch_sources(a, at)));
    after_level(a, s, tally);
    return true;
  }
};
